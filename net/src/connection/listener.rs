//! The server's end of every connection.

use std::net::SocketAddr;
use std::time::Duration;

use super::channel::{Connection, PayloadError};
use super::crypto;
use super::handshake::{Incoming, ListenerConfig, Request, ServerHandshake};
use super::owned_transport::OwnedTransport;
use super::packet::{connection_id, kind};
use super::reason::DisconnectReason;
use super::registry::{EntryState, MAX_PEERS, Peer, Registry};
use super::session::{ClosePacket, Data, Opened, Scratch};
use super::slot::{Slot, SlotState};
use crate::transport::{MAX_DATAGRAM, Transport};

// A round is the calls to `poll` until it returns `None`. These limits bound its work.
const MAX_DATAGRAMS_PER_ROUND: usize = 2048;
const EXTRA_DATAGRAMS_PER_PEER: usize = 16;
const MAX_HANDSHAKES_PER_ROUND: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ListenerEvent {
    /// `user` comes from the client's token.
    Connected {
        peer: Peer,
        greeting: Vec<u8>,
        user: Option<u64>,
    },
    /// Its acknowledgements and messages are already in the peer's [`Connection`].
    Datagram {
        peer: Peer,
        seq: u64,
    },
    /// It timed out or lost its address, and its slot is kept. `Reconnected` or `Disconnected` follows.
    Away {
        peer: Peer,
    },
    /// It has a new [`Connection`], which begins from nothing.
    Reconnected {
        peer: Peer,
    },
    Disconnected {
        peer: Peer,
        reason: DisconnectReason,
    },
}

pub(crate) struct Listener {
    pub(super) transport: OwnedTransport,
    pub(super) handshake: ServerHandshake,
    pub(super) registry: Registry,
    pub(super) slots: Vec<Slot>,
    pub(super) live: usize,
    pub(super) max_peers: usize,
    pub max_spectators: usize,
    pub max_peers_per_host: Option<usize>,
    /// How long the slot of a peer that timed out is kept for it.
    reconnect_window: Duration,
    pub(super) scratch: Scratch,
    inbox: Vec<u8>,
    /// The sender and length of the datagram in `inbox`, if it must be handled again because it has
    /// more events to raise. A client's first datagram can raise three: `Disconnected` for the peer
    /// that it replaces, `Connected` and `Datagram`.
    unfinished: Option<(SocketAddr, usize)>,
    round: Round,
    /// When the last round ended. A datagram's reported wait is capped at the time since then,
    /// because a real socket's wait can exceed all the time that has passed on a virtual clock.
    last_round: Duration,
    rejected: u64,
}

#[derive(Clone, Copy)]
enum Round {
    Receiving {
        taken: usize,
    },
    /// Timeouts are checked after receiving, so that a stall in this process does not time out
    /// peers whose datagrams are waiting in the socket.
    CheckingPeers {
        next: Peer,
    },
}

/// The result of handling one datagram.
pub(super) enum Outcome {
    Rejected,
    Handled,
    Event(ListenerEvent),
    /// Return this event to the caller, and then handle the same datagram again.
    EventThenRetry(ListenerEvent),
}

impl Listener {
    pub fn new(transport: Box<dyn Transport + Send>, config: ListenerConfig) -> Self {
        Self {
            max_peers: config.max_peers.min(MAX_PEERS),
            max_spectators: 0,
            max_peers_per_host: None,
            reconnect_window: Duration::ZERO,
            handshake: ServerHandshake::new(config, transport.needs_encryption()),
            transport: OwnedTransport::new(transport),
            registry: Registry::default(),
            slots: Vec::new(),
            live: 0,
            scratch: Scratch::default(),
            inbox: vec![0; MAX_DATAGRAM],
            unfinished: None,
            round: Round::Receiving { taken: 0 },
            last_round: Duration::ZERO,
            rejected: 0,
        }
    }

    pub fn keep_places_for(&mut self, window: Duration) {
        self.reconnect_window = window;
        self.handshake.keeps_places = !window.is_zero();
    }

    /// Sets what later handshakes are checked against, and are told.
    pub fn set_level(&mut self, level: u64, welcome: Vec<u8>) {
        self.handshake.set_level(level, welcome);
    }

    /// Call until `None` each tick. On a `Datagram` event, `body` holds that datagram's body.
    pub fn poll(&mut self, now: Duration, body: &mut Vec<u8>) -> Option<ListenerEvent> {
        while let Some((from, length)) = self.unfinished.take().or_else(|| self.receive(now)) {
            let inbox = std::mem::take(&mut self.inbox);
            let outcome = self.handle(from, inbox.get(..length).unwrap_or_default(), now, body);
            self.inbox = inbox;
            match outcome {
                Outcome::Rejected => self.rejected += 1,
                Outcome::Handled => {}
                Outcome::Event(event) => return Some(event),
                Outcome::EventThenRetry(event) => {
                    self.unfinished = Some((from, length));
                    return Some(event);
                }
            }
        }
        let first = if let Round::CheckingPeers { next } = self.round { next } else { 0 };
        let failure = |slot: &Slot| match slot.state {
            SlotState::Live => slot.session.failure(now),
            SlotState::Kept { until } => (now >= until).then_some(DisconnectReason::TimedOut),
            SlotState::Free => None,
        };
        let mut slots = self.slots.iter().enumerate().skip(first);
        let failed = slots.find_map(|(peer, slot)| Some((peer, failure(slot)?)));
        if let Some((peer, reason)) = failed {
            self.round = Round::CheckingPeers { next: peer + 1 };
            return Some(self.evict(peer, reason, now));
        }
        self.registry.expire(now);
        for _ in 0..MAX_HANDSHAKES_PER_ROUND {
            let Some(request) = self.handshake.poll_request() else { break };
            self.process_request(&request, now);
        }
        self.transport.get().flush(now);
        self.round = Round::Receiving { taken: 0 };
        self.last_round = now;
        None
    }

    pub fn peer_count(&self) -> usize {
        self.live
    }

    pub fn is_spectator(&self, peer: Peer) -> bool {
        self.slots[peer].is_spectator
    }

    /// Whether a peer that has just connected needs no loading, because it came with the present level.
    pub fn has_level(&self, peer: Peer) -> bool {
        self.slots[peer].has_level
    }

    /// From now on, the peer's join token stays used however it leaves.
    pub fn handle_loaded(&mut self, peer: Peer) {
        self.slots[peer].returnable_ticket = None;
    }

    /// Stays readable after the peer has gone, until its slot is reused.
    pub fn connection(&self, peer: Peer) -> &Connection {
        &self.slots[peer].session.connection
    }

    pub fn connection_mut(&mut self, peer: Peer) -> &mut Connection {
        &mut self.slots[peer].session.connection
    }

    /// The address at which the peer last proved that it receives.
    pub fn peer_addr(&self, peer: Peer) -> SocketAddr {
        self.slots[peer].session.address
    }

    /// Sends one datagram: acknowledgements, `body`, and up to `message_room` bytes of messages
    /// with their headers. Returns its size as UDP payload, or 0 if the peer has gone.
    pub fn send(&mut self, peer: Peer, body: &[u8], message_room: usize, now: Duration) -> usize {
        let send = |to, datagram: &[u8]| self.transport.get().send(to, datagram, now);
        self.slots
            .get_mut(peer)
            .map_or(0, |slot| slot.send(send, &mut self.scratch, body, message_room, now))
    }

    /// The slots by peer, which can be sent from on other threads, and the transport that takes what they send.
    pub fn slots_and_transport(&mut self) -> (&mut [Slot], &mut dyn Transport) {
        (&mut self.slots, self.transport.get())
    }

    pub fn flush(&mut self, now: Duration) {
        self.transport.get().flush(now);
    }

    /// Tells the peer why, and frees its slot. No event follows.
    pub fn disconnect(&mut self, peer: Peer, reason: DisconnectReason, now: Duration) {
        if let Some(slot) = self.slots.get(peer).filter(|slot| slot.is_live()) {
            let close_packet = ClosePacket::send(&slot.session, reason, self.transport.get(), now);
            self.free_slot(peer, Some(close_packet), now);
        }
        self.slots.get_mut(peer).into_iter().for_each(|slot| slot.state = SlotState::Free);
    }

    /// Datagrams that were junk, forged, damaged, repeated or too late.
    pub fn packets_rejected(&self) -> u64 {
        self.rejected
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.transport.local_addr()
    }

    #[cfg(test)]
    pub fn connections_remembered(&self) -> usize {
        self.registry.len()
    }

    fn receive(&mut self, now: Duration) -> Option<(SocketAddr, usize)> {
        let Round::Receiving { taken } = &mut self.round else { return None };
        *taken += 1;
        let allowed = *taken <= MAX_DATAGRAMS_PER_ROUND + EXTRA_DATAGRAMS_PER_PEER * self.live;
        allowed.then(|| self.transport.get().receive(&mut self.inbox, now))?
    }

    fn handle(
        &mut self,
        from: SocketAddr,
        datagram: &[u8],
        now: Duration,
        body: &mut Vec<u8>,
    ) -> Outcome {
        let Some(id) = connection_id(datagram) else {
            return self.handle_handshake(from, datagram, now);
        };
        if let Some(peer) = self.registry.live_peer(id) {
            return self.handle_peer(peer, from, datagram, now, body);
        }
        let Some(entry) = self.registry.get_mut(id) else { return Outcome::Rejected };
        match &mut entry.state {
            EntryState::Live(_) => Outcome::Rejected,
            EntryState::Pending(_) => self.confirm(id, datagram, now),
            EntryState::Closed(_) if entry.address != from => Outcome::Rejected,
            EntryState::Closed(close_packet) => {
                if let Some(close_packet) =
                    close_packet.as_mut().filter(|_| datagram[0] != kind::CLOSE)
                {
                    close_packet.repeat(from, self.transport.get(), now);
                }
                Outcome::Handled
            }
        }
    }

    fn handle_handshake(&mut self, from: SocketAddr, datagram: &[u8], now: Duration) -> Outcome {
        match self.handshake.handle(from, datagram, now) {
            None => return Outcome::Rejected,
            Some(Incoming::Reply(reply)) => self.transport.get().send(from, &reply, now),
            Some(Incoming::Request(request)) => {
                if !self.handle_repeated_request(&request, now) {
                    self.handshake.enqueue(request);
                }
            }
        }
        Outcome::Handled
    }

    /// Returns true if the request needs no processing, because it is a duplicate or a later
    /// attempt has replaced it. A pending client is sent its `Accept` again.
    fn handle_repeated_request(&mut self, request: &Request, now: Duration) -> bool {
        let mut known = false;
        for (_, entry) in self.registry.at(request.from) {
            let same = entry.attempt == request.attempt;
            known |= same || entry.began > request.began;
            if same && let EntryState::Pending(pending) = &entry.state {
                self.transport.get().send(request.from, &pending.1.accept, now);
            }
        }
        known
    }

    fn handle_peer(
        &mut self,
        peer: Peer,
        from: SocketAddr,
        datagram: &[u8],
        now: Duration,
        body: &mut Vec<u8>,
    ) -> Outcome {
        let Slot { session, attempt, .. } = &mut self.slots[peer];
        let waited = self.transport.get().waited().min(now.saturating_sub(self.last_round));
        match session.open(datagram, &mut self.scratch) {
            Some(Opened::Data(data @ Data { seq, .. })) => {
                match session.accept(data, waited, now, body) {
                    Ok(false) => Outcome::Handled,
                    Ok(true) => {
                        // The datagram is authentic, but its source address could be spoofed. Probe
                        // the new address, and keep sending to the old one until the probe is
                        // answered.
                        if from != session.address && seq == session.connection.received().newest {
                            let secret = self.handshake.path_secret(from, *attempt, seq);
                            self.transport.get().send(from, &session.seal_path(seq, secret), now);
                        }
                        Outcome::Event(ListenerEvent::Datagram { peer, seq })
                    }
                    Err(PayloadError::Backlogged) => Outcome::Rejected,
                    Err(PayloadError::Malformed) => {
                        self.rejected += 1;
                        Outcome::Event(self.evict(peer, DisconnectReason::ProtocolViolation, now))
                    }
                }
            }
            Some(Opened::Path { seq, secret })
                if crypto::same(&secret, &self.handshake.path_secret(from, *attempt, seq)) =>
            {
                self.migrate(peer, from, seq, now)
            }
            Some(Opened::Close(reason)) => {
                self.free_slot(peer, None, now);
                // Only believe reasons that a client can detect. It cannot claim that it was
                // kicked, or that the server is full.
                let is_client_reason =
                    matches!(reason, DisconnectReason::TimedOut | DisconnectReason::MtuTooSmall);
                let reason = if is_client_reason { reason } else { DisconnectReason::Left };
                // A client learns only now that it cannot play the level, and may try again with
                // other settings. The close is sealed, and ends the connection, so it cannot be
                // forged or replayed.
                if !is_client_reason && let Some(ticket) = self.slots[peer].returnable_ticket.take()
                {
                    self.handshake.give_back(&ticket);
                }
                Outcome::Event(self.keep_place_or_end(peer, reason, now))
            }
            _ => Outcome::Rejected,
        }
    }

    fn migrate(&mut self, peer: Peer, address: SocketAddr, seq: u64, now: Duration) -> Outcome {
        match self.registry.peer_at(address) {
            Some(other) if other != peer => {
                return Outcome::EventThenRetry(self.evict(other, DisconnectReason::Replaced, now));
            }
            Some(_) => {}
            None => {
                let session = &mut self.slots[peer].session;
                tracing::debug!(peer, from = %session.address, to = %address, "a client moved");
                self.transport.get().release(std::mem::replace(&mut session.address, address));
                self.transport.get().admit(address);
                self.registry.migrate(session.id, address);
            }
        }
        self.slots[peer].session.path_checked = seq;
        Outcome::Handled
    }

    pub(super) fn evict(
        &mut self,
        peer: Peer,
        reason: DisconnectReason,
        now: Duration,
    ) -> ListenerEvent {
        let was_live = self.slots[peer].is_live();
        self.disconnect(peer, reason, now);
        match was_live {
            true => self.keep_place_or_end(peer, reason, now),
            false => ListenerEvent::Disconnected { peer, reason },
        }
    }

    /// For a peer whose connection has just ended.
    fn keep_place_or_end(
        &mut self,
        peer: Peer,
        reason: DisconnectReason,
        now: Duration,
    ) -> ListenerEvent {
        let slot = &mut self.slots[peer];
        // A router may give a silent player's address to someone else, who must not end its place.
        let may_return = matches!(reason, DisconnectReason::TimedOut | DisconnectReason::Replaced);
        if !may_return || slot.reconnect_ticket.is_none() {
            return ListenerEvent::Disconnected { peer, reason };
        }
        slot.state = SlotState::Kept { until: now + self.reconnect_window };
        ListenerEvent::Away { peer }
    }

    fn free_slot(&mut self, peer: Peer, close_packet: Option<ClosePacket>, now: Duration) {
        let slot = &mut self.slots[peer];
        slot.state = SlotState::Free;
        slot.session.connection.stop_sending();
        self.live -= 1;
        self.transport.get().release(slot.session.address);
        self.registry.close(slot.session.id, close_packet, now);
    }
}
