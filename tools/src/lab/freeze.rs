//! Measures the longest time that a running client went without making a move.

use std::time::Duration;

#[derive(Default)]
pub(super) struct FreezeTimer {
    /// The time up to which everything has been counted or excused.
    counted_until: Duration,
    moves_made: u64,
    current: Duration,
    longest: Duration,
}

impl FreezeTimer {
    pub fn new(now: Duration, moves_made: u64) -> FreezeTimer {
        FreezeTimer { counted_until: now, moves_made, ..FreezeTimer::default() }
    }

    /// `moves_made` is the client's total so far.
    pub fn observe(&mut self, now: Duration, moves_made: u64) {
        self.count_until(now);
        if std::mem::replace(&mut self.moves_made, moves_made) != moves_made {
            self.current = Duration::ZERO;
        }
    }

    /// Leaves out a time in which the client was not running. A freeze can go on across it.
    pub fn exclude(&mut self, from: Duration, until: Duration) {
        self.count_until(from);
        self.counted_until = self.counted_until.max(until);
    }

    pub fn longest(&self) -> Duration {
        self.longest
    }

    fn count_until(&mut self, now: Duration) {
        self.current += now.saturating_sub(self.counted_until);
        self.counted_until = self.counted_until.max(now);
        self.longest = self.longest.max(self.current);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_freeze_goes_on_across_a_stall_which_is_not_counted() {
        let s = Duration::from_secs;
        let mut timer = FreezeTimer::new(s(100), 7);
        timer.observe(s(101), 8);
        timer.observe(s(102), 8);
        timer.exclude(s(103), s(113));
        timer.exclude(s(104), s(105));
        timer.observe(s(114), 9);
        timer.observe(s(116), 10);
        assert_eq!(timer.longest(), s(3));
        timer.observe(s(121), 10);
        assert_eq!(timer.longest(), s(5));
    }
}
