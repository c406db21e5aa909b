//! The wall clock.

use std::thread;
use std::time::Duration;

use web_time::Instant;

/// Monotonic time since [`Clock::start`]. All copies read the same time.
#[derive(Clone, Copy)]
pub struct Clock(Instant);

impl Clock {
    pub fn start() -> Clock {
        Clock(Instant::now())
    }

    pub fn now(self) -> Duration {
        self.0.elapsed()
    }

    pub fn sleep_until(self, time: Duration) {
        thread::sleep(time.saturating_sub(self.now()));
    }

    /// Sleeps until the next multiple of `interval`. After a late frame it does not try to catch
    /// up.
    pub fn sleep_to_next(self, interval: Duration) {
        let into = self.now().as_nanos() % interval.as_nanos();
        thread::sleep(interval - Duration::from_nanos(into as u64));
    }
}
