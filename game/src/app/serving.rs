//! The server's thread. Nothing else runs on it, so no window or bot can make a tick late.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use hindsight_game::recording::{Pace, Recorder};
use hindsight_game::server::{GameServer, ServerSetup};

use super::clock::{Clock, Stop, Worker};
use super::failure::Failure;
use super::figures::{Board, Ledger, ServerSummary};
use super::logs;
use super::sockets::AnyTransport;

/// After closing, for this long the goodbye is repeated to any client that missed it.
const LINGER: Duration = Duration::from_millis(400);

pub struct Duties {
    pub clock: Clock,
    pub board: Board,
    pub status_every: Option<Duration>,
    pub record: Option<PathBuf>,
}

pub type ServerThread = Worker<Result<ServerSummary, Failure>>;

/// Returns once the server has taken its setup, or with its reason for refusing it.
pub fn start(
    transport: AnyTransport,
    setup: ServerSetup,
    duties: Duties,
) -> Result<ServerThread, Failure> {
    let (started, has_started) = mpsc::channel();
    // A server cannot move between threads, so it is made on its own.
    let thread = Worker::spawn("server", move |stop| {
        let config = setup.net.clone();
        let mut server = GameServer::new(transport, setup)?;
        let attach = |path| Recorder::attach(&mut server, &config, path, Pace::Live);
        let recorder = duties.record.as_deref().map(attach).transpose()?;
        let _still_waited_for = started.send(());
        let summary = run(&mut server, &duties, &stop);
        close(&mut server, duties.clock);
        if let Some(Err(error)) = recorder.map(Recorder::finish) {
            logs::tell(&format!("hindsight: the recording is incomplete: {error}"));
        }
        Ok(summary)
    })?;
    match has_started.recv() {
        Ok(()) => Ok(thread),
        Err(_) => Err(thread.finish().err().expect("only a failure returns before the start")),
    }
}

fn run(server: &mut GameServer, duties: &Duties, stop: &Stop) -> ServerSummary {
    let (clock, mut ledger) = (duties.clock, Ledger::new());
    let mut last_status = clock.now();
    while !stop.is_asked() {
        let began = clock.now();
        if server.poll_tick(began).is_none() {
            clock.sleep_until(server.next_due());
            continue;
        }
        ledger.handle_tick(server, clock.now() - began);
        duties.board.post(ledger.figures);
        if duties.status_every.is_some_and(|every| began >= last_status + every) {
            last_status = began;
            ledger.log_status();
        }
    }
    ledger.summary()
}

fn close(server: &mut GameServer, clock: Clock) {
    let players = server.links().by_player.len();
    if players > 0 {
        tracing::info!(players, "closing");
    }
    let until = clock.now() + if players > 0 { LINGER } else { Duration::ZERO };
    server.net_mut().close();
    while clock.now() < until {
        clock.sleep_until(server.next_due());
        server.poll_tick(clock.now());
        // Someone may have been half-way in.
        server.net_mut().close();
    }
}
