//! A complete server. This file holds the start of a tick; the others add to its methods.
//!
//! # One tick
//!
//! 1. [`Server::receive`] begins the tick and reads every waiting datagram. Moves go into their
//!    client's buffer, acks move its baselines on, and RPCs that pass the checks in `calls` become
//!    events. No game code runs here.
//! 2. The game polls the events, and runs the moves that are due (`moves`). If a resulting state
//!    differs from the checksum that the client sent, the next snapshot corrects it. The entities that
//!    the client predicts are written after each move (`peer_world`), and the game can overrule them
//!    (`predicted`).
//! 3. The game writes replicated state and makes RPCs (`entities`).
//! 4. For each shot, `views` checks what the shooter says that it saw, and rewinds targets to that.
//!    A rewind only reads history, so the live world is never moved. `shots.rs` wraps that in
//!    one call: [`Server::judge`] for a shot that hits at once, or [`Server::launch`] and
//!    [`Server::fly`] for a projectile.
//! 5. [`Server::send`] ends the tick (`send`). If a snapshot is due, a first pass over the clients
//!    updates each one's scope and asks `budget` how much it may be sent. The deltas that they share
//!    are then encoded once, and a last pass writes each client's datagrams. A pool of threads may
//!    share all three (`workers`).
//!
//! `clients` keeps the list of clients, and `peer` all that is kept for one. `level` changes the level,
//! and `loading` sends it to a client. `logging` and `logged_shots` write the shot log.
//! The front pages of the crate's `moves`, `replicate`,
//! `rewind` and `shots` describe the layers below.

mod budget;
mod calls;
mod clients;
mod config;
mod entities;
mod event;
mod event_log;
mod level;
mod loading;
mod logged_shots;
mod logging;
mod moves;
mod peer;
mod peer_world;
mod predicted;
mod recipient;
mod send;
mod shots;
mod snapshot_writer;
mod views;
mod workers;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use budget::Budget;
pub use config::{InvalidConfig, LevelConfig, ServerConfig};
pub use event::{CallRefusal, PeerStats, ServerEvent};
use loading::OfferedLevel;
use peer::Peer;

use crate::connection::{Identity, Listener, ListenerConfig, ListenerEvent};
use crate::protocol::{LONGEST_SKIP, PointOfInterest, Welcome};
use crate::replicate::{Store, Table, UnreliableMulticasts};
use crate::schema::expecting;
use crate::transport::Transport;
use crate::wire::message_kind::MessageKind;
use crate::wire::{Malformed, codec};
use crate::world::Nearby;
use crate::{CorrectionCause, DisconnectReason, Networked, Tick, TickRate};

/// A peer's recent round trip falls by at most this fraction of a tick with each datagram.
const ROUND_TRIP_FALL: u32 = 20;
/// A link counts as interrupted when its client is silent, or its snapshots are queued, this long.
const INTERRUPTION: Duration = Duration::from_millis(200);

/// The authority for players whose predicted state is an `S` and whose moves are `I`s.
///
/// Each tick is [`receive`](Self::receive), then your game ([`poll_event`](Self::poll_event),
/// [`simulate`](Self::simulate), [`set`](Self::set)), then [`send`](Self::send).
pub struct Server<S, I> {
    listener: Listener,
    /// By the listener's slot.
    peers: Vec<Option<Peer<S, I>>>,
    joins: Vec<u32>,
    departed: Vec<clients::Departed<S>>,
    level: OfferedLevel,
    /// Without the game's part, which is the level's.
    welcome: Welcome,
    store: Store,
    multicasts: UnreliableMulticasts,
    sender: send::Sender,
    judges: shots::Judges,
    log: Option<logging::Logger>,
    nearby: Nearby,
    eye_of: Option<shots::EyeOf<S>>,
    events: VecDeque<ServerEvent>,
    /// Those whom the game or `send` dropped, to be told of in the next tick.
    dropped: Vec<ServerEvent>,
    body: Vec<u8>,
    rate: TickRate,
    snapshot_rate: u32,
    max_rewind: Duration,
    start_tick: Tick,
    started: Option<Duration>,
    /// Ticks since the start; unlike a [`Tick`], it does not wrap.
    elapsed: u64,
    now: Duration,
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// A server that listens on `transport`. Its clock starts at the first `receive`.
    pub fn new(
        transport: impl Transport + Send + 'static,
        config: ServerConfig,
    ) -> Result<Self, InvalidConfig> {
        config.validate()?;
        let level =
            LevelConfig { level: config.level, welcome: config.welcome, files: config.level_files };
        level.validate()?;
        config::check_defaults::<S, I>(config.rules.player)?;
        let rate = config.tick_rate;
        let start_tick = config.start_tick;
        let snapshot_rate = config.snapshot_rate.unwrap_or(rate.hz());
        let history_ticks = rate.ticks_covering(config.max_rewind + LONGEST_SKIP);
        let table = Table::new(&config.rules, rate);
        let move_timeout_ticks = rate.ticks_covering(config.move_timeout);
        let welcome = Welcome {
            tick_rate: rate,
            snapshot_rate,
            history_ticks,
            move_timeout_ticks,
            reconnect_seconds: config.reconnect_window.as_secs_f64().ceil() as u16,
            game: Vec::new(),
        };
        let listening = ListenerConfig {
            identity: Identity {
                version: config.version,
                rules: table.fingerprint::<S, I>(),
                level: config.level,
            },
            access: config.access,
            max_peers: config.max_clients,
            welcome: welcome.encode_with(&level.welcome),
        };
        let budget = Budget::new(config.bytes_per_second, rate, snapshot_rate);
        let mut listener = Listener::new(Box::new(transport), listening);
        listener.max_peers_per_host = config.max_clients_per_host;
        listener.max_spectators = config.max_spectators;
        listener.keep_places_for(config.reconnect_window);
        Ok(Server {
            listener,
            peers: Vec::new(),
            joins: Vec::new(),
            departed: Vec::new(),
            level: OfferedLevel::new(level),
            welcome,
            store: Store::new(table, start_tick, history_ticks),
            multicasts: UnreliableMulticasts::default(),
            sender: send::Sender::new(config.interest, budget, config.threads)?,
            judges: shots::Judges::new(),
            log: None,
            nearby: Nearby::default(),
            eye_of: None,
            events: VecDeque::new(),
            dropped: Vec::new(),
            body: Vec::new(),
            rate,
            snapshot_rate,
            max_rewind: config.max_rewind,
            start_tick,
            started: None,
            elapsed: 0,
            now: Duration::ZERO,
        })
    }

    /// If a new tick is due at `now`, on any steady clock, begins it, reads the network and returns
    /// true. Otherwise it does nothing, so call it as often as you like.
    ///
    /// The tick always tells the time. If you call late, ticks are skipped, and the players' moves
    /// for them are caught up over the next ones.
    pub fn receive(&mut self, now: Duration) -> bool {
        let is_first = self.started.is_none();
        let since_start = now.saturating_sub(*self.started.get_or_insert(now));
        let elapsed = (since_start.as_nanos() * u128::from(self.rate.hz()) / 1_000_000_000) as u64;
        if elapsed <= self.elapsed && !is_first {
            return false;
        }
        self.elapsed = elapsed;
        self.now = now;
        self.store.tick = self.tick();
        self.events.clear();
        self.forget_departed();
        self.events.extend(self.dropped.drain(..));

        let mut body = std::mem::take(&mut self.body);
        while let Some(event) = self.listener.poll(now, &mut body) {
            match event {
                ListenerEvent::Connected { peer, greeting, user } => {
                    self.admit(peer, &greeting, user)
                }
                ListenerEvent::Away { peer } => self.handle_away(peer),
                ListenerEvent::Reconnected { peer } => self.handle_reconnect(peer),
                ListenerEvent::Disconnected { peer, reason } => {
                    let event = self.forget(peer, reason);
                    self.events.extend(event);
                }
                ListenerEvent::Datagram { peer, seq } => {
                    if self.handle_datagram(peer, seq, &body).is_err() {
                        let event = self.expel(peer, DisconnectReason::ProtocolViolation);
                        self.events.extend(event);
                    }
                }
            }
        }
        self.body = body;
        let tick = self.tick();
        for peer in self.peers.iter_mut().flatten() {
            let client = peer.id;
            let report = |tick| self.events.push_back(ServerEvent::ShotVoided { client, tick });
            peer.moves.take_void_shots(tick, report);
            if let Some(error) = peer.player.rejected.take() {
                // The log takes it once, because a step that fails may do so in every tick.
                self.store.table.mistakes.note(error.clone());
                self.events.push_back(ServerEvent::StateRejected { client, error });
            }
        }
        self.log_voided_shots();
        self.events.extend(self.store.table.mistakes.take_new().map(ServerEvent::Mistake));
        true
    }

    /// The next thing that happened in this tick's `receive`. The next tick drops what is unread.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// The present tick.
    pub fn tick(&self) -> Tick {
        self.start_tick + self.elapsed as u32
    }

    /// Ticks a second.
    pub fn tick_rate(&self) -> TickRate {
        self.rate
    }

    /// Where it listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.listener.local_addr()
    }

    /// How many datagrams were thrown away as junk, forged or repeated.
    pub fn packets_rejected(&self) -> u64 {
        self.listener.packets_rejected()
    }

    fn handle_datagram(&mut self, slot: usize, seq: u64, body: &[u8]) -> Result<(), Malformed> {
        let tick = self.tick();
        let Some(Some(peer)) = self.peers.get_mut(slot) else { return Ok(()) };
        let connection = self.listener.connection_mut(slot);
        let silent_ticks = tick.since(std::mem::replace(&mut peer.last_heard, tick));
        if f64::from(silent_ticks - 1) > self.rate.ticks_in(INTERRUPTION)
            || connection.is_blocked()
            || connection.queue_delay() > INTERRUPTION
        {
            peer.last_interrupted = tick;
        }
        let (round_trip, deviation) = connection.round_trip();
        let fallen = peer.recent_round_trip.saturating_sub(self.rate.interval() / ROUND_TRIP_FALL);
        peer.recent_round_trip = fallen.max(round_trip + 4 * deviation);
        let is_of_old_level = peer.loading.is_some() || seq < peer.first_seq_in;
        let mut newest_move = None;
        if body.is_empty() {
            // It carries nothing but acks and messages.
        } else if peer.is_spectator() {
            let point: PointOfInterest = codec::decode(body)?;
            if seq == connection.received().newest {
                peer.replication.point_of_interest = point;
            }
        } else if !is_of_old_level {
            let read = || peer.moves.handle_packet(body, tick, connection.next_seq() - 1);
            newest_move = expecting(self.store.table.player.input, read)?;
        }
        if peer.moves.is_out_of_time() {
            peer.last_interrupted = tick;
        }
        while let Some(seq) = connection.poll_acked() {
            peer.last_acked =
                peer.replication.handle_ack(seq, newest_move, &self.store).or(peer.last_acked);
            peer.event_log.handle_ack(seq);
        }
        while let Some(message) = self.listener.connection_mut(slot).poll_message() {
            match (MessageKind::split(&message)?, &mut self.peers[slot]) {
                ((MessageKind::Call, call), Some(peer)) => {
                    let call = (call, seq);
                    self.events.push_back(calls::admit(peer, call, &self.store, self.rate)?);
                }
                ((MessageKind::Correction, report), Some(peer)) => {
                    let client = peer.id;
                    self.log_correction(client, CorrectionCause::read_report(report)?);
                }
                ((MessageKind::Loading, message), _) => {
                    self.handle_loading_message(slot, message)?
                }
                _ => return Err(Malformed),
            }
        }
        Ok(())
    }
}
