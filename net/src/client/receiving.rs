//! The first step of a frame: reading datagrams, moving the clocks on and reconciling.

use std::time::Duration;

use super::clock::{Clocks, LinkTiming, Restart};
use super::local_player::LocalPlayer;
use super::session::Session;
use super::{Client, ClientEvent};
use crate::connection::DialerEvent;
use crate::protocol::Throttle;
use crate::wire::Malformed;
use crate::world::ReplicaSource;
use crate::{Networked, Tick, WorldMovement};

impl<S: Networked, I: Networked> Client<S, I> {
    pub(super) fn read_datagrams(&mut self) -> Result<(), Malformed> {
        while let Some(event) = self.dialer.poll(self.now, &mut self.body) {
            match event {
                DialerEvent::Connected { welcome } => {
                    self.handle_connected(&welcome)?;
                    // The game reads the welcome before anything is predicted with it.
                    break;
                }
                DialerEvent::Datagram { seq } => {
                    let (session, connection) =
                        self.session.as_mut().zip(self.dialer.connection_mut()).ok_or(Malformed)?;
                    session.handle_datagram(
                        (seq, &self.body),
                        connection,
                        self.now,
                        &mut self.events,
                    )?;
                    // A client that has not been told who it is has no place to come back to.
                    if session.you.is_some() {
                        let seconds = session.welcome.reconnect_seconds.into();
                        self.dialer.reconnect_window = Duration::from_secs(seconds);
                    }
                }
                DialerEvent::Reconnecting => {
                    self.earlier_link = self.stats.link;
                    self.cancel_step_events();
                    self.events.push_back(ClientEvent::Reconnecting);
                }
                DialerEvent::Disconnected(reason) => {
                    self.end(reason);
                    break;
                }
            }
        }
        if let Some((session, connection)) = self.session.as_mut().zip(self.dialer.connection_mut())
        {
            session.apply_streamed(&mut self.events)?;
            session.queue_messages(connection, self.now);
            self.stats.link = connection.stats();
            self.stats.link.bytes_sent += self.earlier_link.bytes_sent;
            self.stats.link.bytes_received += self.earlier_link.bytes_received;
            match session.throttle {
                Throttle::None => self.stats.downlink_bandwidth = None,
                Throttle::Bandwidth(bytes) => self.stats.downlink_bandwidth = Some(bytes),
                Throttle::Heartbeat => {}
            }
        }
        Ok(())
    }

    fn handle_connected(&mut self, welcome: &[u8]) -> Result<(), Malformed> {
        match &mut self.session {
            Some(session) => session.handle_reconnect(&mut self.events),
            None => self.session = Some(Session::new(welcome, &self.config)?),
        }
        Ok(())
    }

    /// Starts or advances the clocks, and reconciles the prediction with the newest move ack.
    /// `was_newest` is the newest snapshot as it was before this frame's datagrams.
    pub(super) fn update_clocks_and_player<M: WorldMovement<State = S, Input = I>>(
        &mut self,
        was_newest: Option<Tick>,
        movement: &mut M,
    ) -> Result<(), Malformed> {
        let connection = self.dialer.connection_mut().filter(|_| self.ended.is_none());
        let Some((session, connection)) = self.session.as_mut().zip(connection) else {
            return Ok(());
        };
        let Some((newest, (client, entity))) = session.newest.zip(session.you) else {
            return Ok(());
        };
        let (round_trip, deviation) = connection.round_trip();
        let link = LinkTiming { round_trip, deviation, is_blocked: connection.is_blocked() };
        let move_ack = session.move_ack.take();
        let is_newer = was_newest != Some(newest);
        let Some(clocks) = &mut session.clocks else {
            let clocks = Clocks::new(newest, self.now, link, &session.welcome);
            if entity.is_none() {
                session.clocks = Some(clocks.without_rewind_cap());
            } else if let Some(state) = move_ack.and_then(|move_ack| move_ack.state) {
                let (tick, table) = (clocks.own_time().tick(), &session.replica.table);
                session.player = Some(LocalPlayer::new(tick, &state, &session.welcome, table)?);
                session.clocks = Some(clocks);
            }
            return Ok(());
        };
        if is_newer {
            clocks.handle_newer_snapshot(newest, session.throttle == Throttle::Heartbeat, self.now);
        }
        clocks.advance(link, self.now);
        let Some((player, entity)) = session.player.as_mut().zip(entity) else { return Ok(()) };
        if is_newer && clocks.repair_lead(link) == Some(Restart::Backwards) {
            player.restart_at(clocks.own_time().tick());
        }
        let source =
            ReplicaSource::new(&session.replica, session.welcome.tick_rate, (client, entity));
        player.worlds.update_aliases(source);
        if let Some(move_ack) = move_ack
            && let Some(correction) = player.handle_move_ack(
                movement,
                &move_ack,
                source,
                self.config.explain_corrections,
            )?
        {
            self.stats.corrections += 1;
            self.stats.mispredictions += u64::from(correction.is_misprediction);
            let report = correction.cause.report(correction.tick);
            let _only_the_log_misses_it = connection.send_reliable(&report);
            self.events.push_back(ClientEvent::Corrected(correction));
            player.worlds.update_aliases(source);
        }
        player.skip_if_far_behind(clocks.own_time().tick());
        Ok(())
    }
}
