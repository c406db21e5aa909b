//! A complete client. This file holds the steps of a frame; the others hold its parts.
//!
//! A *move* is one tick of the player's input. The client has two clocks, which `clock` explains: it
//! makes moves at *own time*, ahead of the server, and draws others at *view time*, behind it.
//!
//! # One frame
//!
//! 1. [`Client::receive`] reads every waiting datagram. `session` takes each apart: entities go to the
//!    replica, RPCs become events, and reports of how late moves came go to the clocks. Then the clocks
//!    move on to the present. Last, `local_player` compares the newest *move ack*, the server's answer
//!    to the last move that it ran, with what it had predicted. If they differ it replays the later
//!    moves.
//! 2. [`Client::predict`] makes one move for each tick that own time has entered: none in some fast
//!    frames, several in a slow one.
//! 3. [`Client::send`] sends the moves that the server may lack (`unacked_moves`), with acks, and with
//!    the RPCs that their rate allows (`calls`).
//! 4. The game draws its own player at own time, from [`Client::between_moves`], and everything else at
//!    view time, from `entities`. Neither changes until the next `receive`, except by new moves, so
//!    [`Client::view`] can tell the server exactly what the frame showed.
//!
//! # Beyond the player
//!
//! For a step that uses its [`StepWorld`](crate::StepWorld), `saved_worlds` keeps what each move read
//! and what became of its predicted entities. `predicted` draws those, and `event_ledger` turns the
//! events of every run of a move into one [`ClientEvent::Step`] to play.
//!
//! # Shooting
//!
//! `latch.rs` holds the [`InputLatch`], and [`Client::update_latched`], which runs a frame with one.
//! The latch keeps a key press that is shorter than a tick until a move takes it, and gives a move
//! that fires the view of the frame in which the trigger was pulled.
//!
//! # Joining
//!
//! The handshake ends with the server's welcome, which creates the session. The first snapshot says who
//! the client is. The first that carries the player's state starts the clocks and the prediction, and
//! until then no move is due. A spectator's clocks start with its first snapshot.
//!
//! A change of level (`level`, `loading`) and a reconnect each take the session back to before its first
//! snapshot. `receiving` holds the first step of a frame.

mod calls;
mod clock;
mod clock_offset;
mod config;
mod entities;
mod event;
mod event_ledger;
mod latch;
mod lateness;
mod level;
mod loading;
mod local_player;
mod predicted;
mod receiving;
mod saved_worlds;
mod session;
mod unacked_moves;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use clock::Clocks;
pub use config::ClientConfig;
pub use event::{ClientEvent, ClientStats, Correction};
pub use latch::InputLatch;
use local_player::NewMove;
use session::Session;

use crate::connection::{Connection, Dialer, DialerConfig, Identity, JoinOptions, MAX_BODY, Pace};
use crate::moves::ReadView;
use crate::protocol::{PointOfInterest, plain_name};
use crate::replicate::Table;
use crate::shots::eye_between;
use crate::transport::Transport;
use crate::wire::bits::BitWriter;
use crate::wire::codec;
use crate::world::ReplicaSource;
use crate::{
    DisconnectReason, DownloadError, LinkStats, Networked, Predictor, StepEvent, Tick, TickRate,
    View, WorldMovement,
};

/// Datagrams that follow a packet of moves to work off a backlog of messages.
const MAX_MESSAGE_DATAGRAMS: usize = 4;
/// How much may be sent at once until the path's limit is known. It is small, because a queue on
/// the way up makes moves late.
const FREE_BURST_BYTES: usize = 3600;

/// A player whose predicted state is an `S` and whose moves are `I`s.
///
/// Call [`update`](Self::update) once a frame, at any frame rate, then draw. For more control, that
/// is [`receive`](Self::receive), [`predict`](Self::predict) while a [move is due](Self::due_move),
/// and [`send`](Self::send). To shoot, call [`update_latched`](Self::update_latched) in its place.
pub struct Client<S, I> {
    dialer: Dialer,
    config: ClientConfig,
    session: Option<Session<S, I>>,
    ended: Option<DisconnectReason>,
    events: VecDeque<ClientEvent>,
    /// How many at the end of `events` have come since the last `receive`, from moves or from leaving.
    late_events: usize,
    /// Every step event so far, if the test kit wants them.
    pub(crate) step_event_log: Option<Vec<StepEvent>>,
    point_of_interest: PointOfInterest,
    stats: ClientStats,
    /// As of the last time-out, so that the counts of bytes go on from there.
    earlier_link: LinkStats,
    body: Vec<u8>,
    out: BitWriter,
    now: Duration,
    has_new_moves: bool,
    last_sent: Duration,
}

/// A move that the client should make now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DueMove {
    /// The tick that it is for.
    pub tick: Tick,
    /// It fell due during a stall, and the server has run that tick with no keys held. Do the same.
    pub is_missed: bool,
    /// It is the last of this frame, so the frame's [`View`] fits it. A slow frame's earlier moves
    /// end before the time that was drawn, so a shot in one of those starts from where it ends.
    pub is_newest: bool,
    /// It is the first on a new level or a new connection.
    pub(crate) is_after_restart: bool,
}

impl<S: Networked, I: Networked> Client<S, I> {
    /// A client that starts to connect at its first update.
    pub fn new(
        transport: impl Transport + Send + 'static,
        server: SocketAddr,
        config: ClientConfig,
    ) -> Self {
        let rules = Table::new(&config.rules, TickRate::default()).fingerprint::<S, I>();
        let dialing = DialerConfig {
            identity: Identity { version: config.version, rules, level: config.level },
            options: JoinOptions {
                takes_any_level: config.takes_any_level,
                is_spectator: config.is_spectator,
            },
            credential: config.credential.clone(),
            greeting: plain_name(&config.name).into_bytes(),
        };
        Client {
            dialer: Dialer::new(Box::new(transport), server, dialing),
            config,
            session: None,
            ended: None,
            events: VecDeque::new(),
            late_events: 0,
            step_event_log: None,
            point_of_interest: None,
            stats: ClientStats::default(),
            earlier_link: LinkStats::default(),
            body: Vec::new(),
            out: BitWriter::default(),
            now: Duration::ZERO,
            has_new_moves: false,
            last_sent: Duration::ZERO,
        }
    }

    /// One whole frame at `now`, on any steady clock: receives, makes each due move with `input`,
    /// and sends. Returns how many moves it made, so that you can keep a tap until one has taken it.
    pub fn update<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        now: Duration,
        movement: &mut M,
        input: &I,
    ) -> usize {
        self.receive(now, movement);
        let made = self.make_due_moves(movement, input);
        self.send();
        made
    }

    /// Reads the network, replays if corrected, and moves the clocks on to `now`.
    pub fn receive<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        now: Duration,
        movement: &mut M,
    ) {
        // A game that polls between `receive` and `predict` has not had its moves' events yet.
        let read_by_now = self.events.len().saturating_sub(std::mem::take(&mut self.late_events));
        self.events.drain(..read_by_now);
        self.now = now;
        self.draw_earlier(0.0);
        if self.ended.is_some() {
            return;
        }
        let newest = self.session.as_ref().and_then(|session| session.newest);
        if self
            .read_datagrams()
            .and_then(|()| self.update_clocks_and_player(newest, movement))
            .is_err()
        {
            self.dialer.disconnect(now);
            self.end(DisconnectReason::ProtocolViolation);
        }
        self.take_step_events();
        if let Some(session) = self.session.as_mut().filter(|_| self.ended.is_none()) {
            self.events.extend(session.replica.table.mistakes.take_new().map(ClientEvent::Mistake));
        }
    }

    /// The next thing that happened in the last `receive`, or in a move. The next `receive` drops
    /// what is unread of the last.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.events.pop_front()
    }

    /// The move to make next, until the prediction has caught up with the clock.
    pub fn due_move(&self) -> Option<DueMove> {
        let session = self.session.as_ref().filter(|_| self.is_connected())?;
        let tick = session.player.as_ref()?.predictor.tick() + 1;
        let overdue = (session.clocks.as_ref()?.own_time().tick() + 1).since(tick);
        let is_missed = overdue > session.welcome.move_timeout_ticks as i32;
        let is_after_restart = session.is_restarted;
        (overdue >= 0).then_some(DueMove {
            tick,
            is_missed,
            is_newest: overdue == 0,
            is_after_restart,
        })
    }

    /// Makes the move that is due, if one is. Give a move that fires the [`view`](Self::view) of
    /// the frame in which the trigger was pulled, as an [`InputLatch`] does.
    pub fn predict<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        input: I,
        view: Option<View>,
    ) {
        let Some(due) = self.due_move() else { return };
        // A slow frame makes several moves, and draws the player in the last. When the server runs
        // an earlier one, it does not yet know where the eye was in that frame. So a shot in such a
        // move keeps the frame's targets, but starts from the eye at the end of the move.
        let view = view.filter(|&view| self.is_of_this_level(view));
        let is_early = !due.is_newest && view == self.view();
        let view = view
            .map(|view| if is_early { View { own_time: due.tick.into(), ..view } } else { view });
        let Some(read_view) = self.view().map(ReadView::new) else { return };
        let Some(Session {
            player: Some(player),
            clocks: Some(clocks),
            replica,
            you: Some((client, Some(entity))),
            welcome,
            is_restarted,
            ..
        }) = &mut self.session
        else {
            return;
        };
        let source = ReplicaSource::new(replica, welcome.tick_rate, (*client, *entity));
        *is_restarted = false;
        let next = NewMove { input, view, read_view, is_missed: due.is_missed };
        clocks.handle_move_made(player.predict(movement, next, source));
        self.stats.moves_sent += 1;
        self.has_new_moves = true;
        self.late_events += self.take_step_events();
    }

    /// Sends the moves that the server lacks, with acks and RPCs, at most about once a tick, and
    /// less often on a path that is too narrow for that.
    pub fn send(&mut self) {
        let Some((session, connection)) = self.session.as_mut().zip(self.dialer.connection_mut())
        else {
            return;
        };
        // The server's rate rises only as fast as acks tell it about the path.
        let is_downloading = session.loading.as_ref().is_some_and(|it| it.progress().is_some());
        let interval = session.welcome.tick_rate.interval();
        let pause = if is_downloading { interval * 3 / 4 } else { interval * 3 };
        let has_sent_lately = self.now < self.last_sent + pause;
        if self.ended.is_some() || has_sent_lately && !self.has_new_moves {
            return;
        }
        let room = match connection.pace(FREE_BURST_BYTES, self.now) {
            Pace::Wait => return,
            Pace::Heartbeat => 0,
            Pace::Send(bytes) => bytes,
        };
        self.out.clear();
        if let (Some(player), Some(clocks)) = (&mut session.player, &session.clocks) {
            let view_delay = clocks.own_time().since(clocks.view_time());
            player.write_packet(&mut self.out, connection.next_seq(), view_delay);
        }
        // It is sent from the start, or the first snapshots would hold every entity.
        let is_watching = self.config.is_spectator;
        let point = is_watching.then(|| codec::encode(&self.point_of_interest).unwrap_or_default());
        let mut body = point.as_deref().unwrap_or(self.out.bytes());
        let overhead = connection.overhead();
        let moves_bytes = body.len() + overhead;
        let mut message_room = 0;
        if room > 0 {
            // Calls get a share even if the moves take it all, and an unreliable one cannot be cut.
            let unreliable = connection.unreliable_bytes(self.now).min(MAX_BODY);
            message_room = room.saturating_sub(moves_bytes).max(room / 2).max(unreliable);
        }
        for _ in 0..=MAX_MESSAGE_DATAGRAMS {
            let size = self.dialer.send(body, message_room, self.now);
            message_room = message_room.saturating_sub(size.saturating_sub(body.len() + overhead));
            body = &[];
            let is_worth_another = |connection: &Connection| {
                message_room > 2 * overhead && connection.has_messages(self.now)
            };
            if !self.dialer.connection().is_some_and(is_worth_another) {
                break;
            }
        }
        self.has_new_moves = false;
        self.last_sent = self.now;
    }

    /// Leaves, and tells the server. Its `Disconnected` event can be polled at once, or after the next
    /// `receive`.
    pub fn disconnect(&mut self) {
        if self.ended.is_none() {
            self.dialer.disconnect(self.now);
            let before = self.events.len();
            self.end(DisconnectReason::Left);
            self.late_events += self.events.len() - before;
        }
    }

    /// Why the connection is over; `None` while it is being made or is up.
    pub fn ended(&self) -> Option<&DisconnectReason> {
        self.ended.as_ref()
    }

    /// Whether the client is playing, and its clocks have had their first three seconds to settle.
    pub fn is_settled(&self) -> bool {
        self.is_connected() && self.clocks().is_some_and(Clocks::is_settled)
    }

    /// Whether the connection has timed out, and the client is trying to get its place back.
    pub fn is_reconnecting(&self) -> bool {
        self.dialer.is_reconnecting()
    }

    /// The server's tick rate, once it has answered.
    pub fn tick_rate(&self) -> Option<TickRate> {
        Some(self.session.as_ref()?.welcome.tick_rate)
    }

    /// The server's [`welcome`](crate::ServerConfig::welcome), once it has answered. It is known
    /// before the first move is due, and changes with each [`LoadLevel`](ClientEvent::LoadLevel).
    pub fn welcome(&self) -> Option<&[u8]> {
        Some(&self.session.as_ref()?.welcome.game)
    }

    /// The state after the newest move, once play has begun.
    pub fn state(&self) -> Option<&S> {
        Some(self.predictor()?.state())
    }

    /// The saved moves, once play has begun.
    pub fn predictor(&self) -> Option<&Predictor<S, I>> {
        Some(&self.session.as_ref()?.player.as_ref()?.predictor)
    }

    /// The two predicted states to draw the player between in this frame, and how far between.
    pub fn between_moves(&self) -> Option<(&S, &S, f32)> {
        let predictor = self.predictor()?;
        let time = self.clocks()?.own_time();
        let after = predictor.state_at(time.tick() + 1).unwrap_or(predictor.state());
        Some((predictor.state_at(time.tick()).unwrap_or(after), after, time.fraction()))
    }

    /// The player's eye in this frame, which is where the server starts the frame's shots if
    /// `eye_of` is what it [tracks](crate::Server::track_eyes).
    ///
    /// It is right only once the frame's moves have been made: after [`update`](Self::update), or
    /// when no move [is due](Self::due_move). Before that, it may be the eye of an earlier move.
    pub fn eye(&self, eye_of: impl Fn(&S) -> [f32; 3]) -> Option<[f32; 3]> {
        let (before, after, fraction) = self.between_moves()?;
        Some(eye_between([before, after].map(eye_of), fraction))
    }

    /// What this frame draws: it holds from one `receive` to the next.
    pub fn view(&self) -> Option<View> {
        let clocks = self.clocks()?;
        let applied = self.dialer.connection()?.received();
        Some(View { time: clocks.view_time(), own_time: clocks.own_time(), applied })
    }

    /// For an engine that can step only in fixed updates, and draws frames between them: moves the picture
    /// back by up to one tick, until the next [`receive`](Self::receive). Call it in each frame, after the
    /// fixed update has made its moves, with how much of a tick is left until the next.
    ///
    /// Everything drawn then moves smoothly at any frame rate, and the [`view`](Self::view) stays exact.
    pub fn draw_earlier(&mut self, ticks: f32) {
        if let Some(Session { clocks: Some(clocks), .. }) = &mut self.session {
            clocks.drawn_earlier = if ticks > 0.0 { ticks.min(1.0).into() } else { 0.0 };
        }
    }

    /// The counts so far.
    pub fn stats(&self) -> ClientStats {
        self.stats
    }

    pub(crate) fn make_due_moves<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        movement: &mut M,
        input: &I,
    ) -> usize {
        let mut made = 0;
        while let Some(due) = self.due_move() {
            let input = if due.is_missed { self.idle_input() } else { input.clone() };
            self.predict(movement, input, None);
            made += usize::from(!due.is_missed);
        }
        made
    }

    pub(crate) fn idle_input(&self) -> I {
        self.config.rules.player.idle()
    }

    pub(crate) fn unread_events(&self) -> impl Iterator<Item = &ClientEvent> {
        self.events.iter()
    }

    pub(crate) fn ignore_pacing(&mut self) {
        if let Some(Session { clocks: Some(clocks), .. }) = &mut self.session {
            clocks.heeds_arrivals = false;
        }
    }

    pub(crate) fn forge_read_views(&mut self, forge: local_player::ViewForger) {
        if let Some(Session { player: Some(player), .. }) = &mut self.session {
            player.forge_read_view = Some(forge);
        }
    }

    fn clocks(&self) -> Option<&Clocks> {
        self.session.as_ref()?.clocks.as_ref()
    }

    fn is_connected(&self) -> bool {
        self.ended.is_none() && self.dialer.connection().is_some()
    }

    /// A frame of an earlier connection may pass, but the server refuses it, because it names
    /// datagrams that were never sent on this one.
    fn is_of_this_level(&self, view: View) -> bool {
        self.session.as_ref().is_some_and(|it| view.applied.newest >= it.first_snapshot_seq)
    }

    fn cancel_step_events(&mut self) {
        if let Some(Session { player: Some(player), .. }) = &mut self.session {
            player.events.cancel_all();
        }
        self.take_step_events();
    }

    fn end(&mut self, reason: DisconnectReason) {
        self.cancel_step_events();
        let loading = self.session.as_mut().and_then(|session| session.loading.take());
        if let Some((received, bytes)) = loading.and_then(|loading| loading.progress()) {
            let error = DownloadError::CutShort { received, bytes, reason };
            self.events.push_back(ClientEvent::DownloadFailed(error));
        }
        self.ended = Some(reason);
        self.events.push_back(ClientEvent::Disconnected(reason));
    }

    /// Queues the ledger's news for the game, and returns how much there was.
    fn take_step_events(&mut self) -> usize {
        let Some(Session { player, cancelled: news, .. }) = &mut self.session else { return 0 };
        player.iter_mut().for_each(|player| news.append(&mut player.events.news));
        self.step_event_log.iter_mut().for_each(|log| log.extend_from_slice(news));
        let count = news.len();
        self.events.extend(news.drain(..).map(ClientEvent::Step));
        count
    }
}
