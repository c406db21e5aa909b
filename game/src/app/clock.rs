//! The wall clock, and worker threads that can be stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

pub use hindsight_game::play::Clock;

use super::failure::Failure;

/// How long to sleep between checks when polling for something that should happen soon.
pub const SHORT_WAIT: Duration = Duration::from_millis(4);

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
