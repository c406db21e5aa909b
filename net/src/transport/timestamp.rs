//! Turns the kernel's receive timestamps, which follow the wall clock, into `Instant`s.

use std::time::{Duration, Instant, SystemTime};

/// Both clocks, read at one moment.
#[derive(Clone, Copy, Debug)]
pub(super) struct ClockReading {
    monotonic: Instant,
    /// Since the Unix epoch, as the kernel's timestamps are.
    wall: Duration,
}

impl ClockReading {
    pub fn now() -> Self {
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { monotonic: Instant::now(), wall }
    }
}

/// When a datagram with this timestamp arrived, given that it did so between two readings.
///
/// The wall clock may have been adjusted between the readings, and then only one of them converts
/// the timestamp correctly. The later result is the safer one: too short a wait makes one ping read
/// high, whereas too long a wait would be mistaken for the path's shortest round trip.
pub(super) fn arrival(timestamp: Duration, before: ClockReading, after: ClockReading) -> Instant {
    let interval = after.monotonic.saturating_duration_since(before.monotonic);
    let counted_forwards = timestamp.saturating_sub(before.wall);
    let counted_backwards = interval.saturating_sub(after.wall.saturating_sub(timestamp));
    before.monotonic + counted_forwards.max(counted_backwards).min(interval)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The wait, in milliseconds, of a datagram that came 30 ms into 50 ms between two readings.
    fn wait_ms(step_before_arrival_ms: i64, step_after_arrival_ms: i64) -> u128 {
        let wall = |ms: i64| Duration::from_millis((1_000_000_000 + ms) as u64);
        let before = ClockReading { monotonic: Instant::now(), wall: wall(0) };
        let after = ClockReading {
            monotonic: before.monotonic + Duration::from_millis(50),
            wall: wall(50 + step_before_arrival_ms + step_after_arrival_ms),
        };
        (after.monotonic - arrival(wall(30 + step_before_arrival_ms), before, after)).as_millis()
    }

    #[test]
    fn a_step_of_the_wall_clock_never_lengthens_a_wait() {
        assert_eq!(wait_ms(0, 0), 20);
        for step_ms in [5, 3_600_000] {
            assert_eq!(wait_ms(0, step_ms), 20);
            assert_eq!(wait_ms(-step_ms, 0), 20);
            assert!(wait_ms(step_ms, 0) < 20);
            assert!(wait_ms(0, -step_ms) < 20);
        }
    }
}
