//! What a client knows once the server has let it in, and how a datagram adds to it.

use std::collections::VecDeque;
use std::time::Duration;

use super::calls::CallPacer;
use super::clock::Clocks;
use super::loading::Loading;
use super::local_player::LocalPlayer;
use super::{ClientConfig, ClientEvent};
use crate::connection::Connection;
use crate::level::{Notice, ToClient, ToServer, read_message, write_message};
use crate::moves::{AckAssembler, MoveAck};
use crate::protocol::{SnapshotHead, Throttle, Welcome};
use crate::replicate::{Message, Replica, Table, Update};
use crate::wire::bits::BitReader;
use crate::wire::message_kind::MessageKind;
use crate::wire::{Malformed, codec};
use crate::{ClientId, EntityId, Networked, StepEvent, Tick};

/// Samples are kept this much longer than the server's baselines need.
const SAMPLE_SLACK: Duration = Duration::from_millis(500);

pub(super) struct Session<S, I> {
    pub welcome: Welcome,
    pub replica: Replica,
    /// A spectator has no entity.
    pub you: Option<(ClientId, Option<EntityId>)>,
    pub level: Option<u64>,
    pub loading: Option<Loading>,
    /// Messages about loading that the connection has yet to take.
    pub unsent: VecDeque<ToServer>,
    /// The server's datagrams before this one are of an earlier level.
    first_seq: u64,
    /// The datagram that brought the first snapshot since the session last began again.
    pub first_snapshot_seq: u64,
    /// It has begun again, and has made no move since.
    pub is_restarted: bool,
    /// The step events that beginning again has cancelled.
    pub cancelled: Vec<StepEvent>,
    pub newest: Option<Tick>,
    /// As the newest snapshot told.
    pub throttle: Throttle,
    pub calls: CallPacer,
    pub clocks: Option<Clocks>,
    pub player: Option<LocalPlayer<S, I>>,
    /// Only the newest matters, so a backlog of datagrams costs one replay.
    pub move_ack: Option<MoveAck>,
    move_ack_tick: Option<Tick>,
    assembler: AckAssembler,
}

impl<S: Networked, I: Networked> Session<S, I> {
    pub fn new(welcome: &[u8], config: &ClientConfig) -> Result<Self, Malformed> {
        let welcome = Some(codec::decode(welcome)?).filter(Welcome::is_sane).ok_or(Malformed)?;
        let rate = welcome.tick_rate;
        let history_ticks = welcome.history_ticks;
        let replica = Replica::new(
            Table::new(&config.rules, rate),
            history_ticks,
            rate.ticks_covering(SAMPLE_SLACK),
        );
        Ok(Session {
            welcome,
            throttle: Throttle::None,
            calls: CallPacer::new(&replica.table),
            replica,
            you: None,
            level: (!config.takes_any_level).then_some(config.level),
            loading: None,
            unsent: VecDeque::new(),
            first_seq: 0,
            first_snapshot_seq: 0,
            is_restarted: false,
            cancelled: Vec::new(),
            newest: None,
            clocks: None,
            player: None,
            move_ack: None,
            move_ack_tick: None,
            assembler: AckAssembler::default(),
        })
    }

    /// For a new connection to the same place on the server.
    pub fn handle_reconnect(&mut self, events: &mut VecDeque<ClientEvent>) {
        self.restart(events);
        self.calls = CallPacer::new(&self.replica.table);
        self.first_seq = 0;
        // If the server still waits for the level to be loaded, it says so again.
        self.loading = None;
        events.push_back(ClientEvent::Reconnected);
    }

    pub fn handle_datagram(
        &mut self,
        (seq, body): (u64, &[u8]),
        connection: &mut Connection,
        now: Duration,
        events: &mut VecDeque<ClientEvent>,
    ) -> Result<(), Malformed> {
        if !body.is_empty() && seq >= self.first_seq && self.loading.is_none() {
            if self.newest.is_none() {
                self.first_snapshot_seq = seq;
            }
            self.handle_snapshot(body, now, events)?;
        }
        while let Some(seq) = connection.poll_acked() {
            self.player.iter_mut().for_each(|player| player.unacked.handle_ack(seq));
        }
        while let Some(message) = connection.poll_message() {
            match MessageKind::split(&message)? {
                (MessageKind::Call, call) => {
                    self.you.ok_or(Malformed)?;
                    let call = Message::open(&self.replica.table, call, false)?;
                    // An unreliable call may have been overtaken by the notice of another level.
                    if call.row.reliable || seq >= self.first_seq && self.newest.is_some() {
                        events.push_back(ClientEvent::Call(call.decode()?));
                    }
                }
                (MessageKind::Correction, _) => return Err(Malformed),
                (MessageKind::Streamed, message) => self.replica.handle_streamed(message)?,
                (MessageKind::Loading, message) => match read_message(message)? {
                    (ToClient::Notice(notice), _) => {
                        self.handle_notice(notice, connection, events)?
                    }
                    (ToClient::Part { notice, file }, part) => {
                        if let Some(loading) =
                            self.loading.as_mut().filter(|it| it.notice == notice)
                        {
                            loading.handle_part(file, part, events)?;
                        }
                    }
                },
            }
        }
        Ok(())
    }

    /// Call it once a frame, after the datagrams.
    pub fn apply_streamed(&mut self, events: &mut VecDeque<ClientEvent>) -> Result<(), Malformed> {
        self.replica.apply_streamed(&mut |update| events.push_back(event_of(update)))
    }

    /// Hands the connection the messages that are waiting for it.
    pub fn queue_messages(&mut self, connection: &mut Connection, now: Duration) {
        let mut send =
            |message: &mut ToServer| connection.send_reliable(&write_message(message, &[]));
        while self.unsent.pop_front_if(|message| send(message).is_ok()).is_some() {}
        self.calls.advance(connection, now);
    }

    fn handle_notice(
        &mut self,
        notice: Notice,
        connection: &mut Connection,
        events: &mut VecDeque<ClientEvent>,
    ) -> Result<(), Malformed> {
        self.loading = Some(Loading::new(&notice, connection.next_seq())?);
        self.note_identity(Some(notice.you), events);
        self.restart(events);
        self.calls.clear();
        connection.clear_unreliable();
        self.first_seq = notice.first_seq;
        self.level = Some(notice.level);
        self.welcome.game = notice.welcome;
        events.push_back(ClientEvent::LoadLevel(notice.level));
        Ok(())
    }

    /// Drops every entity, the clocks and the prediction. The next snapshot is as the first.
    fn restart(&mut self, events: &mut VecDeque<ClientEvent>) {
        self.replica.clear(&mut |update| events.push_back(event_of(update)));
        if let Some(mut player) = self.player.take() {
            player.events.cancel_all();
            self.cancelled.append(&mut player.events.news);
        }
        self.unsent.clear();
        self.is_restarted = true;
        self.newest = None;
        self.clocks = None;
        self.move_ack = None;
        self.move_ack_tick = None;
        self.assembler = AckAssembler::default();
    }

    fn note_identity(
        &mut self,
        you: Option<(ClientId, Option<EntityId>)>,
        events: &mut VecDeque<ClientEvent>,
    ) {
        if self.you.is_none() {
            self.you = you;
            events.push_back(ClientEvent::Connected);
        }
    }

    fn handle_snapshot(
        &mut self,
        body: &[u8],
        now: Duration,
        events: &mut VecDeque<ClientEvent>,
    ) -> Result<(), Malformed> {
        let mut from = BitReader::new(body);
        let SnapshotHead { tick, you, throttle, move_ack, world_part } =
            SnapshotHead::read(&mut from, self.newest)?;
        self.note_identity(you, events);
        if self.newest.is_none_or(|newest| tick.is_after(newest)) {
            self.newest = Some(tick);
            self.throttle = throttle;
        }
        if let Some((clocks, arrival)) =
            self.clocks.as_mut().zip(move_ack.as_ref().and_then(|a| a.arrival))
        {
            clocks.handle_arrival(arrival, now);
        }
        let move_ack = self.assembler.handle(tick, move_ack, world_part);
        // One that says nothing must not replace one with events, which the server takes for delivered.
        if move_ack.as_ref().is_some_and(|it| it.ack.is_some() || it.state.is_some())
            && self.move_ack_tick.is_none_or(|move_ack_tick| tick.is_after(move_ack_tick))
        {
            self.move_ack = move_ack;
            self.move_ack_tick = Some(tick);
        }
        self.replica.apply(&mut from, tick, &mut |update| events.push_back(event_of(update)))?;
        from.finish()
    }
}

fn event_of(update: Update) -> ClientEvent {
    match update {
        Update::Spawned(entity) => ClientEvent::Spawned(entity),
        Update::Despawned(entity) => ClientEvent::Despawned(entity),
        Update::Changed(change) => ClientEvent::Changed(change),
    }
}
