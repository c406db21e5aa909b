//! Finds the shots whose moves never ran, so that each of them gets a verdict too.
//!
//! A shot is a move with a view. A client names it in every packet until one is acknowledged: as a
//! move while it could still run, and after that by its tick alone.

use std::collections::VecDeque;

use crate::Tick;

/// More than a client can fire in an outage that it survives. Further ones get no verdict.
pub(crate) const MAX_OPEN_SHOTS: usize = 4096;

pub(super) struct ShotLedger {
    /// In order, each with whether it has run or has been reported as void.
    shots: VecDeque<(Tick, bool)>,
    /// The client has stopped naming older shots, so only an overtaken packet still does.
    horizon: Tick,
}

impl ShotLedger {
    pub fn new(now: Tick) -> ShotLedger {
        ShotLedger { shots: VecDeque::new(), horizon: now }
    }

    pub fn handle_named(&mut self, tick: Tick) {
        if let Err(at) = self.find(tick)
            && !self.horizon.is_after(tick)
            && self.shots.len() < MAX_OPEN_SHOTS
        {
            self.shots.insert(at, (tick, false));
        }
    }

    /// `tick` is the oldest that a packet named.
    pub fn forget_before(&mut self, tick: Tick) {
        if tick.is_after(self.horizon) {
            self.horizon = tick;
        }
        let is_done = |&mut (shot, is_settled): &mut _| is_settled && self.horizon.is_after(shot);
        while self.shots.pop_front_if(is_done).is_some() {}
    }

    pub fn handle_run(&mut self, tick: Tick) {
        if let Ok(at) = self.find(tick) {
            self.shots[at].1 = true;
        }
    }

    /// Gives each shot that has not run, and that `cannot_run` now, to `report`, once.
    pub fn take_void(&mut self, cannot_run: impl Fn(Tick) -> bool, mut report: impl FnMut(Tick)) {
        for (tick, is_settled) in &mut self.shots {
            if !*is_settled && cannot_run(*tick) {
                *is_settled = true;
                report(*tick);
            }
        }
    }

    fn find(&self, tick: Tick) -> Result<usize, usize> {
        self.shots.binary_search_by(|(other, _)| other.since(tick).cmp(&0))
    }
}
