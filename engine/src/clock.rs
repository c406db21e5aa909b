//! A fixed-step clock, driven by the time that its caller passes in.

use std::time::Duration;

const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// A fixed-step clock with bounded catch-up. Step 0 is due at the first reading.
///
/// After a stall it skips the steps that it cannot catch up on, instead of running them late. A
/// step's index therefore always corresponds to the elapsed time, and other machines that follow
/// this clock stay in sync with it.
#[derive(Clone, Debug)]
pub struct FixedClock {
    hz: u128,
    max_catch_up: u64,
    start: Option<Duration>,
    next: u64,
}

/// One step that is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Steps since the start, skipped ones included.
    pub index: u64,
    /// When it fell due, on the caller's clock.
    pub due: Duration,
}

impl FixedClock {
    /// A clock of `hz` steps a second, which runs at most `max_catch_up` steps to catch up with one
    /// value of `now`. If either argument is zero, it is treated as one.
    pub fn new(hz: u32, max_catch_up: u32) -> Self {
        let max_catch_up = max_catch_up.max(1).into();
        FixedClock { hz: hz.max(1).into(), max_catch_up, start: None, next: 0 }
    }

    /// The next step that is due at `now`, if any.
    pub fn poll(&mut self, now: Duration) -> Option<Step> {
        let elapsed = now.checked_sub(*self.start.get_or_insert(now))?;
        let newest = (elapsed.as_nanos() * self.hz / NANOS_PER_SECOND) as u64;
        if self.next > newest {
            return None;
        }
        self.next = self.next.max((newest + 1).saturating_sub(self.max_catch_up));
        let step = Step { index: self.next, due: self.next_due() };
        self.next += 1;
        Some(step)
    }

    /// When the next step falls due, to sleep until then. Zero before the first reading.
    pub fn next_due(&self) -> Duration {
        let nanos = (u128::from(self.next) * NANOS_PER_SECOND).div_ceil(self.hz);
        self.start.unwrap_or_default() + Duration::from_nanos(nanos as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn due(clock: &mut FixedClock, now: Duration) -> Vec<u64> {
        std::iter::from_fn(|| clock.poll(now)).map(|step| step.index).collect()
    }

    #[test]
    fn an_hour_of_steps_does_not_drift() {
        let mut clock = FixedClock::new(60, 8);
        for index in 0..=216_000 {
            let now = clock.next_due();
            assert_eq!(due(&mut clock, now), [index]);
        }
        assert_eq!(clock.next_due(), Duration::from_nanos(3_600_016_666_667));
    }

    #[test]
    fn a_stall_skips_all_but_the_newest_steps() {
        let mut clock = FixedClock::new(60, 3);
        assert_eq!(due(&mut clock, Duration::from_secs(5)), [0]);
        assert_eq!(due(&mut clock, Duration::from_secs(7)), [118, 119, 120]);
        assert_eq!(due(&mut clock, Duration::from_secs(1)), []);
    }
}
