//! Where a shooter's eye has recently been.

use std::collections::VecDeque;
use std::time::Duration;

use crate::{Moment, Tick, TickRate};

/// As far back as a checked view's `own_time` reaches, with room for the moves of one tick.
const MEMORY: Duration = Duration::from_millis(350);
/// At a low tick rate, the moves that are caught up in one tick take longer than that room.
const SPARE_MOVES: u32 = 4;

/// The eye at the start and at the end of each recent move, oldest first. Both are kept, because
/// the server may push or teleport a player between two moves.
#[derive(Default)]
pub(crate) struct EyeHistory(VecDeque<(Tick, [[f32; 3]; 2])>);

impl EyeHistory {
    pub fn record(&mut self, tick: Tick, eyes: [[f32; 3]; 2], rate: TickRate) {
        if self.0.len() > (rate.ticks_covering(MEMORY) + SPARE_MOVES) as usize {
            self.0.pop_front();
        }
        self.0.push_back((tick, eyes));
    }

    pub fn newest_move(&self) -> Option<Tick> {
        Some(self.0.back()?.0)
    }

    /// A time beyond the moves that are held gets the nearest eye that is.
    pub fn at(&self, time: Moment) -> Option<[f32; 3]> {
        match self.0.iter().find(|(tick, _)| tick.is_after(time.tick())) {
            Some(&(tick, eyes)) if tick == time.tick() + 1 => {
                Some(eye_between(eyes, time.fraction()))
            }
            Some(&(_, [from, _])) => Some(from),
            None => self.0.back().map(|&(_, [_, to])| to),
        }
    }
}

/// The eye part of the way through a move. Client and server share this, to get the same bits.
pub(crate) fn eye_between([from, to]: [[f32; 3]; 2], fraction: f32) -> [f32; 3] {
    std::array::from_fn(|axis| to[axis] * fraction + from[axis] * (1.0 - fraction))
}
