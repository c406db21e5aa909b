//! The server's connections by id and by address, from the handshake until a while after they end.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use super::handshake::{AttemptId, PendingClient, host};
use super::packet::ConnectionId;
use super::session::{ClosePacket, Session, data_down};

/// The index of a slot. It is reused only after its client has gone for good.
pub(crate) type Peer = usize;

/// Low enough that connection ids cannot run out, even with as many pending clients again and
/// [`MAX_CLOSED`] closed connections.
pub(super) const MAX_PEERS: usize = 16_384;
const MAX_CLOSED: usize = 4096;
/// How long a closed connection is remembered. It is longer than a cookie's lifetime, so a late
/// `Connect` cannot reopen the connection.
const LINGER: Duration = Duration::from_secs(30);

pub(super) struct Entry {
    pub address: SocketAddr,
    pub attempt: AttemptId,
    /// When its cookie was issued.
    pub began: Duration,
    pub state: EntryState,
}

pub(super) enum EntryState {
    Pending(Box<(Session, PendingClient)>),
    Live(Peer),
    /// Holds the close packet to resend, if the server sent one.
    Closed(Option<ClosePacket>),
}

#[derive(Default)]
pub(super) struct Registry {
    entries: BTreeMap<ConnectionId, Entry>,
    by_address: BTreeSet<(SocketAddr, ConnectionId)>,
    pending: BTreeSet<ConnectionId>,
    /// The slot of each live connection, sorted by id. It is searched for every datagram, so it is
    /// kept compact.
    live: Vec<(ConnectionId, u16)>,
    /// Closed connections and when to forget each, soonest first.
    closed: VecDeque<(ConnectionId, Duration)>,
    last_id: ConnectionId,
}

impl Registry {
    pub fn get_mut(&mut self, id: ConnectionId) -> Option<&mut Entry> {
        self.entries.get_mut(&id)
    }

    #[inline]
    pub fn live_peer(&self, id: ConnectionId) -> Option<Peer> {
        let at = self.live.binary_search_by_key(&id, |(id, _)| *id).ok()?;
        Some(self.live[at].1.into())
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn at(&self, address: SocketAddr) -> impl Iterator<Item = (ConnectionId, &Entry)> {
        let here = self.by_address.range((address, 0)..=(address, ConnectionId::MAX));
        here.map(|&(_, id)| (id, &self.entries[&id]))
    }

    pub fn peer_at(&self, address: SocketAddr) -> Option<Peer> {
        self.at(address).find_map(|(_, entry)| match entry.state {
            EntryState::Live(peer) => Some(peer),
            _ => None,
        })
    }

    /// How many slots are reserved for pending players, or for pending spectators. One that will
    /// replace a peer at its own address needs none, and one that reconnects has its own.
    pub fn reserved(&self, for_spectators: bool) -> usize {
        let needs_slot = |(address, client): &(SocketAddr, &PendingClient)| {
            client.options.is_spectator == for_spectators
                && !client.is_reconnect
                && self.peer_at(*address).is_none()
        };
        self.pending_clients().filter(needs_slot).count()
    }

    pub fn pending_clients(&self) -> impl Iterator<Item = (SocketAddr, &PendingClient)> {
        self.pending.iter().filter_map(|id| match &self.entries[id] {
            Entry { address, state: EntryState::Pending(it), .. } => Some((*address, &it.1)),
            _ => None,
        })
    }

    /// How many other addresses on the same host as `address` are connected or pending.
    pub fn others_on_host(&self, address: SocketAddr) -> usize {
        let ids = self.live.iter().map(|(id, _)| id).chain(&self.pending);
        let addresses = ids.map(|id| self.entries[id].address);
        let others = addresses.filter(|&other| other != address && host(other) == host(address));
        others.collect::<BTreeSet<_>>().len()
    }

    /// Returns an unused id. Its low 7 bits differ from those of other connections at `address`,
    /// because the server's data datagrams carry only those bits.
    pub fn new_id(&mut self, address: SocketAddr) -> ConnectionId {
        let alike: Vec<u8> = self.at(address).take(16).map(|(id, _)| data_down(id)).collect();
        loop {
            self.last_id = self.last_id.wrapping_add(1);
            let id = self.last_id;
            if !self.entries.contains_key(&id) && !alike.contains(&data_down(id)) {
                return id;
            }
        }
    }

    /// Closes the pending connection at `address`, if there is one.
    pub fn close_pending_at(&mut self, address: SocketAddr, now: Duration) {
        let client = self.at(address).map(|(id, _)| id).find(|id| self.pending.contains(id));
        if let Some(id) = client {
            self.close(id, None, now);
        }
    }

    pub fn insert_pending(&mut self, id: ConnectionId, entry: Entry) {
        self.pending.insert(id);
        self.by_address.insert((entry.address, id));
        self.entries.insert(id, entry);
    }

    /// Makes a pending client the peer in slot `peer`, and returns its session.
    pub fn promote(&mut self, id: ConnectionId, peer: Peer) -> Option<(Session, PendingClient)> {
        self.pending.remove(&id);
        let state =
            std::mem::replace(&mut self.entries.get_mut(&id)?.state, EntryState::Live(peer));
        self.live.insert(self.live.partition_point(|(other, _)| *other < id), (id, peer as u16));
        match state {
            EntryState::Pending(pending) => Some(*pending),
            _ => None,
        }
    }

    pub fn migrate(&mut self, id: ConnectionId, address: SocketAddr) {
        if let Some(entry) = self.entries.get_mut(&id) {
            self.by_address.remove(&(std::mem::replace(&mut entry.address, address), id));
            self.by_address.insert((address, id));
        }
    }

    pub fn close(&mut self, id: ConnectionId, close_packet: Option<ClosePacket>, now: Duration) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        entry.state = EntryState::Closed(close_packet);
        self.pending.remove(&id);
        self.live.retain(|(other, _)| *other != id);
        self.closed.push_back((id, now + LINGER));
        self.forget(now);
    }

    /// Closes pending connections that have timed out, and forgets connections that closed long
    /// ago.
    pub fn expire(&mut self, now: Duration) {
        let silent = |id: &ConnectionId| match &self.entries[id].state {
            EntryState::Pending(pending) => pending.0.failure(now).is_some(),
            _ => false,
        };
        for id in self.pending.iter().copied().filter(silent).collect::<Vec<_>>() {
            self.close(id, None, now);
        }
        self.forget(now);
    }

    fn forget(&mut self, now: Duration) {
        while let Some(&(id, until)) = self.closed.front()
            && (until <= now || self.closed.len() > MAX_CLOSED)
        {
            self.closed.pop_front();
            if let Some(entry) = self.entries.remove(&id) {
                self.by_address.remove(&(entry.address, id));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_wrap_round_a_peer_that_stays_while_closed_ones_stay_bounded() {
        let mut registry = Registry::default();
        let mut add = |port: u16| {
            let address = SocketAddr::from(([127, 0, 0, 1], port));
            let id = registry.new_id(address);
            let entry =
                Entry { address, attempt: 0, began: Duration::ZERO, state: EntryState::Live(0) };
            registry.insert_pending(id, entry);
            match port {
                0 => _ = registry.promote(id, 0),
                _ => registry.close(id, None, Duration::ZERO),
            }
            id
        };
        let staying = add(0);
        assert!((1..=60_000).cycle().take(70_000).all(|port| add(port) != staying));
        assert_eq!((registry.len(), registry.by_address.len()), (MAX_CLOSED + 1, MAX_CLOSED + 1));
        registry.expire(LINGER);
        assert_eq!((registry.len(), registry.by_address.len()), (1, 1));
    }
}
