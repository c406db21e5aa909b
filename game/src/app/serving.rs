//! The server's thread. Nothing else runs on it, so no window or bot can make a tick late.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use hindsight_game::recording::{Pace, Recorder};
use hindsight_game::server::{GameServer, ServerSetup};

use super::clock::{Clock, Stop, Worker};
use super::failure::Failure;
use super::logs;
use super::server_stats::{ServerSummary, SharedStats, StatsCollector};
use super::sockets::AnyTransport;

/// How long the server keeps running after it closes, to resend the close packet to any client that
/// missed it.
const LINGER: Duration = Duration::from_millis(400);

pub struct ServerThreadConfig {
    pub clock: Clock,
    pub shared_stats: SharedStats,
    pub status_every: Option<Duration>,
    pub record: Option<PathBuf>,
}

type Job = Box<dyn FnOnce(&mut GameServer) + Send>;

pub struct ServerThread {
    worker: Worker<Result<ServerSummary, Failure>>,
    jobs: mpsc::Sender<Job>,
}

impl ServerThread {
    /// Runs `job` between two ticks, and waits for it. `None` if the server has stopped.
    pub fn call<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut GameServer) -> R + Send + 'static,
    ) -> Option<R> {
        let (answer, answered) = mpsc::channel();
        self.jobs.send(Box::new(move |server| drop(answer.send(job(server))))).ok()?;
        answered.recv().ok()
    }

    pub fn has_returned(&self) -> bool {
        self.worker.has_returned()
    }

    pub fn finish(self) -> Result<ServerSummary, Failure> {
        self.worker.finish()
    }
}

/// Starts the server's thread. Returns once the server is running, or with the error that kept it
/// from starting.
pub fn start(
    transport: AnyTransport,
    setup: ServerSetup,
    thread_config: ServerThreadConfig,
) -> Result<ServerThread, Failure> {
    let (started, has_started) = mpsc::channel();
    let (jobs, waiting_jobs) = mpsc::channel();
    // The game's server is not `Send`, so it is created on the thread that runs it.
    let worker = Worker::spawn("server", move |stop| {
        let config = setup.net.clone();
        let mut server = GameServer::new(transport, setup)?;
        let attach = |path| Recorder::attach(&mut server, &config, path, Pace::Live);
        let recorder = thread_config.record.as_deref().map(attach).transpose()?;
        let _still_waited_for = started.send(());
        let summary = run(&mut server, &thread_config, &waiting_jobs, &stop);
        close(&mut server, thread_config.clock);
        if let Some(Err(error)) = recorder.map(Recorder::finish) {
            logs::tell(&format!("hindsight: the recording is incomplete: {error}"));
        }
        Ok(summary)
    })?;
    match has_started.recv() {
        Ok(()) => Ok(ServerThread { worker, jobs }),
        Err(_) => Err(worker.finish().err().expect("only a failure returns before the start")),
    }
}

fn run(
    server: &mut GameServer,
    thread_config: &ServerThreadConfig,
    jobs: &mpsc::Receiver<Job>,
    stop: &Stop,
) -> ServerSummary {
    let clock = thread_config.clock;
    let mut collector = StatsCollector::new();
    let mut last_status = clock.now();
    while !stop.is_asked() {
        let began = clock.now();
        if server.poll_tick(began).is_none() {
            clock.sleep_until(server.next_due());
            continue;
        }
        collector.handle_tick(server, clock.now() - began);
        thread_config.shared_stats.publish(collector.stats);
        jobs.try_iter().for_each(|job| job(server));
        if thread_config.status_every.is_some_and(|every| began >= last_status + every) {
            last_status = began;
            collector.log_status();
        }
    }
    collector.summary()
}

fn close(server: &mut GameServer, clock: Clock) {
    let players = server.links().members.iter().count();
    if players > 0 {
        tracing::info!(players, "closing");
    }
    let until = clock.now() + if players > 0 { LINGER } else { Duration::ZERO };
    server.net_mut().close();
    while clock.now() < until {
        clock.sleep_until(server.next_due());
        server.poll_tick(clock.now());
        // Close again, in case a client was in the middle of its handshake and has just connected.
        server.net_mut().close();
    }
}
