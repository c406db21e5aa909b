//! What each datagram to one client held: the ground for its baselines and its rewinds.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use crate::Tick;
use crate::connection::Window;

/// The entities in a datagram, as rising runs of slots.
pub(super) type Slots = SmallVec<[Range<u16>; 4]>;

pub(crate) struct Sent {
    pub seq: u64,
    pub tick: Tick,
    /// False for a datagram that carried only messages.
    pub is_snapshot: bool,
    pub acked: bool,
    /// The newest move that the client had made when it first acknowledged this.
    pub acked_with_move: Option<Tick>,
    pub(super) slots: Slots,
}

impl Sent {
    /// A client takes no datagram from before its window, so for those its acks are final.
    pub fn was_applied(&self, window: Window) -> bool {
        if self.seq + u64::from(u64::BITS) <= window.newest {
            self.acked
        } else {
            window.contains(self.seq)
        }
    }

    pub(super) fn holds(&self, slot: u16) -> bool {
        let at = self.slots.partition_point(|run| run.end <= slot);
        self.slots.get(at).is_some_and(|run| run.start <= slot)
    }
}

/// Every datagram of the last while, in order and with no gap.
#[derive(Default)]
pub(crate) struct SentLog {
    sent: VecDeque<Sent>,
    spare: Slots,
}

impl SentLog {
    pub fn push(&mut self, seq: u64, tick: Tick, is_snapshot: bool) -> &mut Sent {
        let slots = std::mem::take(&mut self.spare);
        self.sent.push_back_mut(Sent {
            seq,
            tick,
            is_snapshot,
            acked: false,
            acked_with_move: None,
            slots,
        })
    }

    pub fn forget_before(&mut self, tick: Tick) {
        while let Some(old) = self.sent.pop_front_if(|oldest| tick.is_after(oldest.tick)) {
            self.spare = old.slots;
            self.spare.clear();
        }
    }

    pub(super) fn get_mut(&mut self, seq: u64) -> Option<&mut Sent> {
        let index = seq.checked_sub(self.sent.front()?.seq)?;
        self.sent.get_mut(index as usize)
    }

    pub(super) fn oldest_tick(&self) -> Option<Tick> {
        Some(self.sent.front()?.tick)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Sent> {
        self.sent.iter().rev()
    }
}
