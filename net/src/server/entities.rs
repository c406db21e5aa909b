//! Replicated entities and RPCs, on the server.

use serde::Serialize;

use super::Server;
use crate::replicate::{Message, Pool, Route};
use crate::schema::{Dynamic, Schema};
use crate::world::End;
use crate::{ClientId, EntityId, Networked, ReplicationError, Tick};

impl<S: Networked, I: Networked> Server<S, I> {
    /// A new entity, with no components and no owner.
    pub fn spawn(&mut self) -> Result<EntityId, ReplicationError> {
        self.store.spawn(Pool::Others)
    }

    /// Every entity, with the clients' own and those that steps spawned.
    pub fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.store.ids()
    }

    /// Whether the entity exists.
    pub fn holds(&self, entity: EntityId) -> bool {
        self.store.owner(entity).is_ok()
    }

    /// Removes an entity, here and from every client. One that predicted it is corrected.
    pub fn despawn(&mut self, entity: EntityId) -> Result<(), ReplicationError> {
        if self.end_prediction(entity, End::Despawned) {
            Ok(())
        } else {
            self.store.despawn(entity)
        }
    }

    /// Adds or writes a component. Writing the value that it already has sends nothing. If a client
    /// [predicts](Self::predicted_by) the component, it is corrected to this value.
    ///
    /// A value that is neither interpolated nor quantised may take 64 KiB, and a change to a long one
    /// costs about the bytes that changed. While an entity's components fit in 1,000 bytes, they reach
    /// a client together. Beyond that the largest travel by themselves: each is always seen whole, but
    /// may come later than its entity.
    pub fn set<T: 'static>(&mut self, entity: EntityId, value: &T) -> Result<(), ReplicationError> {
        self.write(entity, value, None)
    }

    /// Writes an interpolated component as of `time`, in every tick. With a player's
    /// [`state_time`](Self::state_time), a wait for a late move is no stutter to others.
    pub fn set_at<T: 'static>(
        &mut self,
        entity: EntityId,
        value: &T,
        time: Tick,
    ) -> Result<(), ReplicationError> {
        self.write(entity, value, Some(time))
    }

    /// A component as clients receive it.
    pub fn get<T: 'static>(&self, entity: EntityId) -> Option<T> {
        self.store.get(entity)
    }

    /// Takes a component away, if the entity has it.
    pub fn remove<T: 'static>(&mut self, entity: EntityId) -> Result<(), ReplicationError> {
        if self.prediction_of::<T>(entity).is_some() {
            self.release(entity);
        }
        self.store.remove::<T>(entity)
    }

    /// [`get`](Self::get), for a component that is described at run time.
    pub fn get_dynamic(&self, entity: EntityId, schema: Schema) -> Option<Dynamic> {
        self.store.read(self.store.table.dynamic_reader(schema).ok()?, entity)
    }

    /// [`remove`](Self::remove), for a component that is described at run time.
    pub fn remove_dynamic(
        &mut self,
        entity: EntityId,
        schema: Schema,
    ) -> Result<(), ReplicationError> {
        self.store.remove_dynamic(entity, schema)
    }

    /// Says that the entity jumps in this tick, so nothing is drawn or rewound between the two ends.
    pub fn teleport(&mut self, entity: EntityId) -> Result<(), ReplicationError> {
        self.store.teleport(entity)
    }

    /// The entity's owner, if it exists and has one.
    pub fn owner(&self, entity: EntityId) -> Option<ClientId> {
        self.store.owner(entity).ok()?
    }

    /// Gives an entity to a client, or to nobody. Owner-only components follow by themselves. Another
    /// client that predicts it stops doing so; to have the new owner predict it, use
    /// [`possess`](Self::possess).
    pub fn set_owner(
        &mut self,
        entity: EntityId,
        owner: Option<ClientId>,
    ) -> Result<(), ReplicationError> {
        let owner = owner.filter(|&client| self.peer(client).is_some());
        if self.owner(entity) != owner {
            self.release(entity);
        }
        self.store.set_owner(entity, owner)
    }

    /// Says where an entity is, for [`Interest`](crate::Interest) and for its share of a budget.
    /// The second axis is up. `None` makes it interest everyone again.
    pub fn place(
        &mut self,
        entity: EntityId,
        position: impl Into<Option<[f32; 3]>>,
    ) -> Result<(), ReplicationError> {
        self.store.place(entity, position.into())
    }

    /// Weighs an entity's share of a tight budget, from 0.1 to 100. It is 1 at first.
    pub fn set_priority(
        &mut self,
        entity: EntityId,
        priority: f32,
    ) -> Result<(), ReplicationError> {
        self.store.set_priority(entity, priority)
    }

    /// Puts a client on a team, for [`Viewer::is_on_team`](crate::Viewer::is_on_team).
    pub fn set_team(&mut self, client: ClientId, team: u32) {
        if let Some(peer) = self.connected_mut(client) {
            peer.replication.team = Some(team);
        }
    }

    /// Leaves a client on no team, as it was when it joined.
    pub fn clear_team(&mut self, client: ClientId) {
        if let Some(peer) = self.connected_mut(client) {
            peer.replication.team = None;
        }
    }

    /// Makes an RPC on an entity, to whomever its rule names.
    ///
    /// It waits until the client holds that entity and any other named in the payload. A client
    /// that is not to hold the entity does not get the call; one that is not to hold an entity in
    /// the payload gets an id that it does not know.
    pub fn call<T: Serialize + 'static>(
        &mut self,
        entity: EntityId,
        rpc: &T,
    ) -> Result<(), ReplicationError> {
        self.call_within(entity, rpc, None)
    }

    /// [`call`](Self::call), for something that happens at `position`, such as a blast. It goes only to
    /// the clients whose [`Interest`](crate::Interest) reaches that far. Even the owner may be left out.
    pub fn call_near<T: Serialize + 'static>(
        &mut self,
        entity: EntityId,
        rpc: &T,
        position: [f32; 3],
    ) -> Result<(), ReplicationError> {
        self.call_within(entity, rpc, Some(position))
    }

    fn call_within<T: Serialize + 'static>(
        &mut self,
        entity: EntityId,
        rpc: &T,
        position: Option<[f32; 3]>,
    ) -> Result<(), ReplicationError> {
        let message = Message::new(&self.store.table, entity, rpc, false)?;
        let owner = self.store.owner(entity)?;
        let skipped = owner.filter(|_| message.route == Route::ToOthers);
        let peers = match message.route {
            Route::ToOwner => {
                let slot = owner.ok_or(ReplicationError::NoOwner(entity))?.slot();
                &mut self.peers[slot..=slot]
            }
            _ if message.reliable || position.is_some() => &mut self.peers[..],
            _ => {
                self.multicasts.push(message, self.store.tick, skipped);
                return Ok(());
            }
        };
        let waits = message.reliable && !self.store.table.rpcs[message.rule].skips_absent;
        let mut behind = Vec::new();
        for peer in peers.iter_mut().flatten().filter(|peer| Some(peer.id) != skipped) {
            let is_far = |at| !self.sender.grid.reaches(peer.replication.place(&self.store), at);
            if !waits && !peer.is_in_level() || position.is_some_and(is_far) {
                continue;
            }
            if peer.outbox.push(&message, self.store.tick).is_err() {
                behind.push(peer.id);
            }
        }
        if behind.is_empty() { Ok(()) } else { Err(ReplicationError::ClientsBehind(behind)) }
    }
}
