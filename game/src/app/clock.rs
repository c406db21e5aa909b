//! The wall clock, and worker threads that can be stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use super::failure::Failure;

/// How long to sleep between checks when polling for something that should happen soon.
pub const SHORT_WAIT: Duration = Duration::from_millis(4);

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

pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Tells a [`Worker`] that it is time to return.
#[derive(Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn is_asked(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A thread that is stopped and joined by [`Worker::finish`], or when this is dropped.
pub struct Worker<T> {
    stop: Stop,
    thread: Option<JoinHandle<T>>,
}

impl<T: Send + 'static> Worker<T> {
    pub fn spawn(
        name: &str,
        work: impl FnOnce(Stop) -> T + Send + 'static,
    ) -> Result<Worker<T>, Failure> {
        let stop = Stop::default();
        let theirs = stop.clone();
        let thread = thread::Builder::new().name(name.into()).spawn(move || work(theirs));
        Ok(Worker { stop, thread: Some(thread.map_err(Failure::cannot("start a thread"))?) })
    }

    pub fn has_returned(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn finish(mut self) -> T {
        self.stop.0.store(true, Ordering::Relaxed);
        let thread = self.thread.take().expect("only this and `drop` take the thread");
        thread.join().unwrap_or_else(|bug| std::panic::resume_unwind(bug))
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.stop.0.store(true, Ordering::Relaxed);
        // If the thread panicked, the panic hook has already printed it.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
