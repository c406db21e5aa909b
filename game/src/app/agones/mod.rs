//! `serve --agones`: tells the Agones SDK how this server stands.
//!
//! The calls come from threads of their own, which only read the statistics that the server publishes. So
//! the SDK cannot delay a tick, and a slow answer to one kind of call delays no other. Nothing is sent
//! until `ready` has been accepted, except the certificate's hashes, which an allocation must find.

mod allocation;
mod sdk;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use allocation::Allocation;
pub use sdk::Sdk;
use sdk::SdkError;

use super::clock::Clock;
use super::failure::Failure;
use super::server_stats::SharedStats;
use super::web::CertificateHashes;

/// Between calls of one kind. Agones's usual period for health is five seconds.
const INTERVAL: Duration = Duration::from_secs(1);
const READY_INTERVAL: Duration = Duration::from_millis(250);
const SHUTDOWN_ATTEMPTS: usize = 8;
const PLAYER_COUNTER: &str = "players";
const HASHES_ANNOTATION: &str = "certificate-hashes";

/// What there is to tell about a server that is listening.
pub struct ServerInfo {
    pub stats: SharedStats,
    pub max_guests: usize,
    pub hashes: Option<CertificateHashes>,
}

pub struct Agones(Arc<Reporter>);

struct Reporter {
    sdk: Sdk,
    server: ServerInfo,
    clock: Clock,
    allocation: Mutex<Allocation>,
    is_ready: AtomicBool,
    is_stopping: AtomicBool,
}

impl Agones {
    pub fn start(sdk: Sdk, server: ServerInfo) -> Result<Agones, Failure> {
        let reporter = Arc::new(Reporter {
            sdk,
            server,
            clock: Clock::start(),
            allocation: Mutex::default(),
            is_ready: AtomicBool::new(false),
            is_stopping: AtomicBool::new(false),
        });
        let jobs = [
            Reporter::become_ready,
            Reporter::send_health,
            Reporter::send_players,
            Reporter::watch_state,
        ];
        for job in jobs {
            let reporter = reporter.clone();
            // Never joined, so that a call that hangs cannot keep the server from stopping.
            let thread = thread::Builder::new().name("agones".into()).spawn(move || job(&reporter));
            thread.map_err(Failure::cannot("start a thread"))?;
        }
        Ok(Agones(reporter))
    }

    pub fn is_match_over(&self) -> bool {
        let reporter = &self.0;
        let ending =
            reporter.allocation().poll(&reporter.server.stats.read(), reporter.clock.now());
        if let Some(ending) = ending {
            tracing::info!("the allocated match is over: {ending}");
            reporter.is_stopping.store(true, Ordering::Relaxed);
        }
        ending.is_some()
    }

    /// Tries for a few seconds. If it fails, Agones still sees the process end.
    pub fn shut_down(self) {
        let reporter = &self.0;
        reporter.is_stopping.store(true, Ordering::Relaxed);
        let attempts =
            if reporter.is_ready.load(Ordering::Relaxed) { SHUTDOWN_ATTEMPTS } else { 1 };
        let began = Clock::start();
        let mut log = FailureLog::new("shutdown");
        for attempt in 1..=attempts {
            let is_done = log.check(reporter.sdk.shutdown()).is_some();
            if is_done || attempt == attempts || began.now() >= sdk::TIMEOUT {
                return;
            }
            thread::sleep(INTERVAL);
        }
    }
}

impl Reporter {
    /// Sends the certificate's hashes, then `ready`, and then any new hashes.
    fn become_ready(&self) {
        let mut annotation_log = FailureLog::new("annotation");
        let mut ready_log = FailureLog::new("ready");
        let mut told_hashes = String::new();
        let mut may_be_ready = false;
        while !self.is_stopping.load(Ordering::Relaxed) {
            let hashes = self.server.hashes.as_ref().map_or(String::new(), |get| get().join(","));
            if hashes != told_hashes
                && annotation_log.check(self.sdk.annotate(HASHES_ANNOTATION, &hashes)).is_some()
            {
                told_hashes.clone_from(&hashes);
            }
            if hashes == told_hashes && !self.is_ready.load(Ordering::Relaxed) {
                // A second `ready` would take an allocated server back from its players.
                let is_allocated = if may_be_ready { self.sdk.is_allocated() } else { Ok(false) };
                let outcome =
                    is_allocated.and_then(|it| if it { Ok(()) } else { self.sdk.ready() });
                may_be_ready |= outcome.as_ref().is_err_and(SdkError::is_unanswered);
                if ready_log.check(outcome).is_some() {
                    tracing::info!("Agones has been told that the server is ready");
                    self.is_ready.store(true, Ordering::Relaxed);
                }
            }
            let is_ready = self.is_ready.load(Ordering::Relaxed);
            thread::sleep(if is_ready { INTERVAL } else { READY_INTERVAL });
        }
    }

    fn send_health(&self) {
        let mut log = FailureLog::new("health");
        let mut last_ticks = 0;
        self.repeat_while_ready(|| {
            let ticks = self.server.stats.read().ticks;
            if std::mem::replace(&mut last_ticks, ticks) != ticks {
                log.check(self.sdk.health());
            }
        });
    }

    fn send_players(&self) {
        let mut log = FailureLog::new("the count of players");
        let mut told = None;
        self.repeat_while_ready(|| {
            let count = self.server.stats.read().guests;
            if told != Some(count) {
                let sent = self.sdk.set_counter(PLAYER_COUNTER, count, self.server.max_guests);
                told = log.check(sent).map(|()| count);
            }
        });
    }

    fn watch_state(&self) {
        let mut log = FailureLog::new("gameserver");
        self.repeat_while_ready(|| {
            let stats = self.server.stats.read();
            if let Some(is_allocated) = log.check(self.sdk.is_allocated()) {
                self.allocation().handle_state(is_allocated, &stats, self.clock.now());
            }
        });
    }

    fn repeat_while_ready(&self, mut call: impl FnMut()) {
        while !self.is_stopping.load(Ordering::Relaxed) {
            let began = self.clock.now();
            let is_ready = self.is_ready.load(Ordering::Relaxed);
            if is_ready {
                call();
            }
            self.clock.sleep_until(began + if is_ready { INTERVAL } else { READY_INTERVAL });
        }
    }

    fn allocation(&self) -> MutexGuard<'_, Allocation> {
        self.allocation.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Logs only the first of a run of failures, since each call is tried again and again.
struct FailureLog {
    call: &'static str,
    is_failing: bool,
}

impl FailureLog {
    fn new(call: &'static str) -> FailureLog {
        FailureLog { call, is_failing: false }
    }

    fn check<T>(&mut self, outcome: Result<T, SdkError>) -> Option<T> {
        let was_failing = std::mem::replace(&mut self.is_failing, outcome.is_err());
        if let (Err(error), false) = (&outcome, was_failing) {
            tracing::warn!(call = self.call, "the Agones SDK failed: {error}");
        }
        outcome.ok()
    }
}
