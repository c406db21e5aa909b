//! The listener's part of the handshake: whether there is room for a client, and which slot it gets.

use std::net::SocketAddr;
use std::time::Duration;

use super::handshake::{JoinOptions, PendingClient, Request, Ticket, host};
use super::listener::{Listener, ListenerEvent, Outcome};
use super::packet::ConnectionId;
use super::reason::DisconnectReason;
use super::registry::{Entry, EntryState, Peer};
use super::session::{ClosePacket, Opened, Session, Side};
use super::slot::{Slot, SlotState};
use crate::transport::is_in_memory;

/// How many handshakes for one kept place may be under way. Whoever has seen one can replay it from
/// other addresses, though they cannot finish it.
const MAX_PENDING_RECONNECTS: usize = 3;

impl Listener {
    pub(super) fn process_request(&mut self, request: &Request, now: Duration) {
        let &Request { from, attempt, began, .. } = request;
        let room = [false, true].map(|is_spectator| match request.reconnects_to() {
            Some(ticket) => self.check_reconnect(ticket, from),
            None => self.check_room(is_spectator, from),
        });
        let find_room = |options: JoinOptions| {
            room[usize::from(options.is_spectator)].map(|()| self.registry.new_id(from))
        };
        match self.handshake.authenticate(request, find_room, now) {
            Ok((keys, client)) => {
                let transport = self.transport.get();
                transport.send(from, &client.accept, now);
                let session = Session::new(Side::Server, keys, transport.overhead_to(from), now);
                let id = session.id;
                let state = EntryState::Pending(Box::new((session, client)));
                self.registry.close_pending_at(from, now);
                self.registry.insert_pending(id, Entry { address: from, attempt, began, state });
            }
            Err(reason) => {
                tracing::debug!(%from, %reason, "refused a client");
                self.transport.get().send(from, &request.refusal(reason), now);
            }
        }
    }

    /// Pending clients count too, or one host could reserve every slot by never finishing its
    /// handshakes.
    fn check_room(&self, is_spectator: bool, from: SocketAddr) -> Result<(), DisconnectReason> {
        let is_replacing = self.registry.at(from).any(|(_, entry)| match &entry.state {
            EntryState::Pending(pending) => pending.1.options.is_spectator == is_spectator,
            EntryState::Live(peer) => {
                !self.handshake.keeps_places && self.slots[*peer].is_spectator == is_spectator
            }
            EntryState::Closed(_) => false,
        });
        if !is_replacing {
            self.check_count(is_spectator, self.registry.reserved(is_spectator))?;
        }
        // Players in this process are exempt from the limit.
        let limit = self.max_peers_per_host.filter(|_| !is_in_memory(from));
        let on_host = || self.registry.others_on_host(from) + self.places_kept_on_host(from);
        let is_full = limit.is_some_and(|limit| on_host() >= limit);
        if is_full { Err(DisconnectReason::TooManyFromHost) } else { Ok(()) }
    }

    /// With the one that a newcomer at `from` would displace. If these did not count, one host could
    /// fill the server by timing out again and again.
    fn places_kept_on_host(&self, from: SocketAddr) -> usize {
        let is_kept = |slot: &&Slot| match slot.state {
            SlotState::Kept { .. } => host(slot.session.address) == host(from),
            SlotState::Live => self.handshake.keeps_places && slot.session.address == from,
            SlotState::Free => false,
        };
        self.slots.iter().filter(is_kept).count()
    }

    fn check_count(&self, is_spectator: bool, reserved: usize) -> Result<(), DisconnectReason> {
        let (limit, refusal) = match is_spectator {
            true => (self.max_spectators, DisconnectReason::NoRoomToSpectate),
            false => (self.max_peers, DisconnectReason::Full),
        };
        let taken = self.slots.iter().filter(|slot| slot.state != SlotState::Free);
        let alike = taken.filter(|slot| slot.is_spectator == is_spectator).count();
        if alike + reserved < limit { Ok(()) } else { Err(refusal) }
    }

    fn check_reconnect(&self, ticket: Ticket, from: SocketAddr) -> Result<(), DisconnectReason> {
        self.place_of(ticket)?;
        let others = self.registry.pending_clients().filter(|(address, client)| {
            *address != from && client.reconnect_ticket == Some(ticket)
        });
        // The client takes this refusal for a passing one, and tries again.
        if others.count() < MAX_PENDING_RECONNECTS { Ok(()) } else { Err(DisconnectReason::Full) }
    }

    /// It may still be live, if the client timed out first.
    fn place_of(&self, ticket: Ticket) -> Result<Peer, DisconnectReason> {
        let is_it =
            |slot: &Slot| slot.state != SlotState::Free && slot.reconnect_ticket == Some(ticket);
        self.slots.iter().position(is_it).ok_or(DisconnectReason::PlaceNotKept)
    }

    /// Promotes a pending client to a peer, if this datagram proves that it holds the keys.
    pub(super) fn confirm(&mut self, id: ConnectionId, datagram: &[u8], now: Duration) -> Outcome {
        let Some(&mut Entry { address, attempt, state: EntryState::Pending(ref pending), .. }) =
            self.registry.get_mut(id)
        else {
            return Outcome::Rejected;
        };
        match pending.0.open(datagram, &mut self.scratch) {
            Some(Opened::Data(_)) => {}
            Some(Opened::Close(_)) => {
                self.registry.close(id, None, now);
                return Outcome::Handled;
            }
            _ => return Outcome::Rejected,
        }
        let ticket = pending.1.reconnect_ticket.filter(|_| pending.1.is_reconnect);
        let own_place = ticket.and_then(|ticket| self.place_of(ticket).ok());
        if let Some(old) = own_place.filter(|&peer| self.slots[peer].is_live()) {
            return Outcome::EventThenRetry(self.evict(old, DisconnectReason::TimedOut, now));
        }
        if let Some(old) = self.registry.peer_at(address) {
            return Outcome::EventThenRetry(self.evict(old, DisconnectReason::Replaced, now));
        }
        let free = self.slots.iter().position(|slot| slot.state == SlotState::Free);
        let peer = own_place.or(free).unwrap_or(self.slots.len());
        let Some((session, client)) = self.registry.promote(id, peer) else {
            return Outcome::Rejected;
        };
        let admitted = match own_place {
            Some(_) => Ok(ListenerEvent::Reconnected { peer }),
            None => self.admit(peer, &client, now),
        };
        let event = match admitted {
            Ok(event) => event,
            Err(reason) => {
                let close_packet = ClosePacket::send(&session, reason, self.transport.get(), now);
                self.registry.close(id, Some(close_packet), now);
                return Outcome::Handled;
            }
        };
        let PendingClient { options, welcome_number, ticket, reconnect_ticket, .. } = client;
        let has_level = !options.takes_any_level && welcome_number == self.handshake.welcome_number;
        let returnable_ticket = match own_place {
            Some(place) => self.slots[place].returnable_ticket,
            None => ticket.filter(|_| !has_level),
        };
        let slot = Slot {
            session,
            attempt,
            state: SlotState::Live,
            is_spectator: own_place.map_or(options.is_spectator, |it| self.slots[it].is_spectator),
            has_level,
            reconnect_ticket,
            returnable_ticket,
        };
        match self.slots.get_mut(peer) {
            Some(vacant) => *vacant = slot,
            None => self.slots.push(slot),
        }
        self.live += 1;
        self.transport.get().admit(address);
        Outcome::EventThenRetry(event)
    }

    /// The last checks on a client that has no place of its own.
    fn admit(
        &mut self,
        peer: Peer,
        client: &PendingClient,
        now: Duration,
    ) -> Result<ListenerEvent, DisconnectReason> {
        if client.is_reconnect {
            return Err(DisconnectReason::PlaceNotKept);
        }
        self.check_count(client.options.is_spectator, 0)?;
        client.ticket.map_or(Ok(()), |ticket| self.handshake.spend(ticket, now))?;
        let user = client.ticket.map(|ticket| ticket.user());
        Ok(ListenerEvent::Connected { peer, greeting: client.greeting.clone(), user })
    }
}
