//! What a client knows once the server has let it in, and how a datagram adds to it.

use std::collections::VecDeque;
use std::time::Duration;

use super::ClientEvent;
use super::calls::CallPacer;
use super::clock::Clocks;
use super::local_player::LocalPlayer;
use crate::connection::Connection;
use crate::moves::{AckAssembler, MoveAck};
use crate::protocol::{SnapshotHead, Throttle, Welcome};
use crate::replicate::{Message, Replica, Table, Update};
use crate::wire::bits::BitReader;
use crate::wire::{Malformed, codec};
use crate::{ClientId, EntityId, Networked, Rules, Tick};

/// Samples are kept this much longer than the server's baselines need.
const SAMPLE_SLACK: Duration = Duration::from_millis(500);

pub(super) struct Session<S, I> {
    pub welcome: Welcome,
    pub replica: Replica,
    pub you: Option<(ClientId, EntityId)>,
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
    pub fn new(welcome: &[u8], rules: &Rules) -> Result<Self, Malformed> {
        let welcome = Some(codec::decode(welcome)?).filter(Welcome::is_sane).ok_or(Malformed)?;
        let rate = welcome.tick_rate;
        let history_ticks = welcome.history_ticks;
        let replica =
            Replica::new(Table::new(rules, rate), history_ticks, rate.ticks_covering(SAMPLE_SLACK));
        Ok(Session {
            welcome,
            throttle: Throttle::None,
            calls: CallPacer::new(&replica.table),
            replica,
            you: None,
            newest: None,
            clocks: None,
            player: None,
            move_ack: None,
            move_ack_tick: None,
            assembler: AckAssembler::default(),
        })
    }

    pub fn handle_datagram(
        &mut self,
        body: &[u8],
        connection: &mut Connection,
        now: Duration,
        events: &mut VecDeque<ClientEvent>,
    ) -> Result<(), Malformed> {
        if !body.is_empty() {
            self.handle_snapshot(body, now, events)?;
        }
        while let Some(seq) = connection.poll_acked() {
            self.player.iter_mut().for_each(|player| player.unacked.handle_ack(seq));
        }
        while let Some(message) = connection.poll_message() {
            self.you.ok_or(Malformed)?;
            events.push_back(ClientEvent::Call(
                Message::open(&self.replica.table, &message, false)?.decode()?,
            ));
        }
        Ok(())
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
        if self.you.is_none() {
            self.you = you;
            events.push_back(ClientEvent::Connected);
        }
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
        self.replica.apply(&mut from, tick, &mut |update| {
            events.push_back(match update {
                Update::Spawned(entity) => ClientEvent::Spawned(entity),
                Update::Despawned(entity) => ClientEvent::Despawned(entity),
                Update::Changed(change) => ClientEvent::Changed(change),
            });
        })?;
        from.finish()
    }
}
