//! Who is on the server: joining, timing out, reconnecting and leaving.

use std::net::SocketAddr;

use smallvec::SmallVec;

use super::loading::Loading;
use super::peer::Peer;
use super::{PeerStats, Server, ServerEvent};
use crate::moves::MoveBuffer;
use crate::protocol::plain_name;
use crate::replicate::{Pool, SavedValues};
use crate::{ClientId, DisconnectReason, EntityId, Networked};

/// What a client had when it went, until the tick after its event.
pub(super) struct Departed<S> {
    client: ClientId,
    state: S,
    components: SavedValues,
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// The clients that play, in a steady order, with those who are [loading](Self::is_loading) or
    /// [away](Self::is_away). It is a copy, so a loop over it may change the server.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> + use<S, I> {
        self.ids_where(|peer| !peer.is_spectator()).into_iter()
    }

    /// The spectators, as [`clients`](Self::clients) lists players.
    pub fn spectators(&self) -> impl Iterator<Item = ClientId> + use<S, I> {
        self.ids_where(Peer::is_spectator).into_iter()
    }

    /// The entity that was spawned for a client when it joined.
    pub fn entity_of(&self, client: ClientId) -> Option<EntityId> {
        self.peer(client)?.replication.entity
    }

    /// Where a spectator says that it is looking from.
    pub fn point_of_interest(&self, spectator: ClientId) -> Option<[f32; 3]> {
        self.connected(spectator)?.replication.point_of_interest
    }

    /// Whether a client has timed out, and its place is being kept.
    pub fn is_away(&self, client: ClientId) -> bool {
        self.connected(client).is_some_and(|peer| peer.is_away)
    }

    /// A client's address, which may change while it plays.
    pub fn address_of(&self, client: ClientId) -> Option<SocketAddr> {
        Some(self.listener.peer_addr(self.connected(client)?.id.slot()))
    }

    /// A client's counts. Those of its link begin again when it reconnects.
    pub fn stats(&self, client: ClientId) -> Option<PeerStats> {
        let stats = self.connected(client)?.stats;
        Some(PeerStats { link: self.listener.connection(client.slot()).stats(), ..stats })
    }

    /// The last state of a client that is gone, in the tick of its `Disconnected` event.
    pub fn final_state(&self, client: ClientId) -> Option<&S> {
        Some(&self.departed.iter().find(|it| it.client == client)?.state)
    }

    /// As [`final_state`](Self::final_state), for a component of the client's own entity.
    pub fn final_component<T: 'static>(&self, client: ClientId) -> Option<T> {
        self.store.get_saved(&self.departed.iter().find(|it| it.client == client)?.components)
    }

    /// Disconnects a client and tells it why. Its `Disconnected` event comes in the next tick.
    pub fn kick(&mut self, client: ClientId) {
        self.disconnect(client, DisconnectReason::Kicked);
    }

    /// [`kick`](Self::kick), with a reason of your choice, such as
    /// [`Banned`](DisconnectReason::Banned). Whom to keep out afterwards is up to you.
    pub fn disconnect(&mut self, client: ClientId, reason: DisconnectReason) {
        if self.connected(client).is_some() {
            let event = self.expel(client.slot(), reason);
            self.dropped.extend(event);
        }
    }

    /// Tells every client that the server is closing, and disconnects it.
    pub fn close(&mut self) {
        for client in self.ids_where(|_| true) {
            self.disconnect(client, DisconnectReason::ServerClosed);
        }
        self.listener.flush(self.now);
    }

    /// A player or a spectator.
    pub(super) fn connected(&self, client: ClientId) -> Option<&Peer<S, I>> {
        self.peers.get(client.slot())?.as_ref().filter(|peer| peer.id == client)
    }

    pub(super) fn connected_mut(&mut self, client: ClientId) -> Option<&mut Peer<S, I>> {
        self.peers.get_mut(client.slot())?.as_mut().filter(|peer| peer.id == client)
    }

    /// A player, and never a spectator.
    pub(super) fn peer(&self, client: ClientId) -> Option<&Peer<S, I>> {
        self.connected(client).filter(|peer| !peer.is_spectator())
    }

    pub(super) fn peer_mut(&mut self, client: ClientId) -> Option<&mut Peer<S, I>> {
        self.connected_mut(client).filter(|peer| !peer.is_spectator())
    }

    pub(super) fn new_move_buffer(&self) -> MoveBuffer<I> {
        MoveBuffer::new(self.tick(), self.rate, self.welcome.move_timeout_ticks)
    }

    pub(super) fn admit(&mut self, slot: usize, greeting: &[u8], user: Option<u64>) {
        let plays = !self.listener.is_spectator(slot);
        let Ok(entity) = plays.then(|| self.store.spawn(Pool::Players)).transpose() else {
            return self.listener.disconnect(slot, DisconnectReason::Full, self.now);
        };
        if self.peers.len() <= slot {
            self.peers.resize_with(slot + 1, || None);
            self.joins.resize(slot + 1, 0);
        }
        let client = ClientId::new(slot, self.joins[slot]);
        self.joins[slot] = self.joins[slot].wrapping_add(1);
        let _just_spawned = entity.map(|entity| self.store.set_owner(entity, Some(client)));
        let mut peer = Peer::new(client, entity, &self.store, self.new_move_buffer());
        let is_loading = !self.listener.has_level(slot);
        peer.loading = is_loading.then(Loading::default);
        let name = plain_name(&String::from_utf8_lossy(greeting));
        peer.name.clone_from(&name);
        self.peers[slot] = Some(peer);

        self.events.push_back(match entity {
            Some(entity) => ServerEvent::Connected { client, entity, name, user, is_loading },
            None => ServerEvent::SpectatorConnected { client, name, user },
        });
    }

    pub(super) fn handle_away(&mut self, slot: usize) {
        let Some(Some(peer)) = self.peers.get_mut(slot) else { return };
        peer.is_away = true;
        // What waits in it was judged by what the client held, and it will hold nothing.
        peer.outbox = Default::default();
        self.events.push_back(ServerEvent::Away { client: peer.id });
    }

    pub(super) fn handle_reconnect(&mut self, slot: usize) {
        let moves = self.new_move_buffer();
        let Some(Some(peer)) = self.peers.get_mut(slot) else { return };
        peer.is_away = false;
        peer.first_seq_in = 0;
        peer.first_seq_out = 0;
        // Its notice may have been lost with the old connection.
        peer.loading = peer.loading.take().map(|_| Loading::default());
        peer.restart(&self.store, moves);
        self.events.push_back(ServerEvent::Reconnected { client: peer.id });
    }

    pub(super) fn expel(&mut self, slot: usize, reason: DisconnectReason) -> Option<ServerEvent> {
        self.listener.disconnect(slot, reason, self.now);
        self.forget(slot, reason)
    }

    pub(super) fn forget(&mut self, slot: usize, reason: DisconnectReason) -> Option<ServerEvent> {
        let mut peer = self.peers.get_mut(slot)?.take()?;
        let client = peer.id;
        if let Some(entity) = peer.replication.entity {
            let components = self.store.save_values(entity);
            let last_run = peer.moves.last_run().unwrap_or(self.tick());
            peer.world.end_all(client, last_run, &mut self.store);
            let _perhaps_despawned_by_the_game = self.store.despawn(entity);
            self.store.disown_all(client);
            self.departed.push(Departed { client, state: peer.player.state, components });
        }
        self.log_leave(client, reason);
        Some(ServerEvent::Disconnected { client, reason })
    }

    /// Call it as a tick begins, to keep only those whose event is yet to come.
    pub(super) fn forget_departed(&mut self) {
        self.departed.retain(|departed| {
            self.dropped.iter().any(|event| {
                matches!(event, ServerEvent::Disconnected { client, .. } if *client == departed.client)
            })
        });
    }

    fn ids_where(&self, counts: impl Fn(&Peer<S, I>) -> bool) -> SmallVec<[ClientId; 128]> {
        self.peers.iter().flatten().filter(|peer| counts(peer)).map(|peer| peer.id).collect()
    }
}
