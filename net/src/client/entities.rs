//! Replicated entities and RPCs, on a client.

use serde::Serialize;

use super::Client;
use crate::replicate::{Message, Replica};
use crate::schema::{Dynamic, Schema};
use crate::{Between, ClientId, EntityId, Interpolate, Networked, ReplicationError};

impl<S: Networked, I: Networked> Client<S, I> {
    /// The server's name for this client, once connected.
    pub fn id(&self) -> Option<ClientId> {
        Some(self.session.as_ref()?.you?.0)
    }

    /// The entity that the server spawned for this client, once connected. A spectator has none.
    pub fn entity(&self) -> Option<EntityId> {
        self.session.as_ref()?.you?.1
    }

    /// For a spectator: where [interest](crate::Interest) is measured from. With `None`, as at first,
    /// it is sent every entity. A point that is not finite counts as `None`.
    pub fn set_point_of_interest(&mut self, point: impl Into<Option<[f32; 3]>>) {
        self.point_of_interest = point.into().filter(|it| it.iter().all(|axis| axis.is_finite()));
    }

    /// Every entity that this client holds.
    pub fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.replica().into_iter().flat_map(Replica::ids)
    }

    /// Whether this client holds the entity.
    pub fn holds(&self, entity: EntityId) -> bool {
        self.replica().is_some_and(|replica| replica.contains(entity))
    }

    /// The owner of an entity that this client holds.
    pub fn owner(&self, entity: EntityId) -> Option<ClientId> {
        self.replica()?.owner(entity)
    }

    /// The newest value of a component.
    pub fn get<T: 'static>(&self, entity: EntityId) -> Option<T> {
        self.replica()?.get(entity)
    }

    /// An interpolated component as this frame draws it. [`Server::rewind`](crate::Server::rewind)
    /// gives the very same value for this frame's [`view`](Self::view), except for an entity that this
    /// client predicts, which is drawn at its own time.
    ///
    /// If its rule is not [interpolated](crate::Rule::interpolated), this is the newest value, and
    /// the client reports a [`Mistake`](crate::ClientEvent::Mistake).
    pub fn interpolated<T: Interpolate + 'static>(&self, entity: EntityId) -> Option<T> {
        if !self.replica()?.table.check_interpolated::<T>() {
            return self.get(entity);
        }
        let replicated = self.replicated_id(entity);
        let is_it =
            |id| id == entity || replicated.is_some() && self.replicated_id(id) == replicated;
        if let Some((_, predicted)) = self.drawn_predicted().find(|(id, _)| is_it(*id)) {
            return Some(predicted);
        }
        let copy = replicated.filter(|&id| !self.hides_copy::<T>(id))?;
        Some(self.between::<T>(copy)?.value(self.tick_rate()?))
    }

    /// The two samples behind [`interpolated`](Self::interpolated), to convert before blending. They
    /// are always the replicated ones, also for an entity that this client predicts.
    pub fn between<T: 'static>(&self, entity: EntityId) -> Option<Between<T>> {
        self.replica()?.table.check_interpolated::<T>();
        self.replica()?.around(entity, self.clocks()?.view_time())
    }

    /// Every `T` to draw in this frame, as [`interpolated`](Self::interpolated) gives it. That
    /// includes entities which are no longer held, but whose
    /// [despawn is delayed](crate::Rule::delay_despawn), and those that this client predicts. Each
    /// comes exactly once, also while its prediction begins or ends.
    pub fn drawn<T: Interpolate + 'static>(&self) -> impl Iterator<Item = (EntityId, T)> {
        let has_samples = self.replica().is_some_and(|it| it.table.check_interpolated::<T>());
        let newest = self.replica().filter(|_| !has_samples).into_iter();
        let frame = self.replica().filter(|_| has_samples).zip(self.clocks()).zip(self.tick_rate());
        let copies = frame.into_iter().flat_map(|((replica, clocks), rate)| {
            let all = replica.all_around::<T>(clocks.view_time());
            all.map(move |(entity, between)| (entity, between.value(rate)))
        });
        let copies = copies.filter(|(entity, _)| !self.hides_copy::<T>(*entity));
        copies.chain(newest.flat_map(Replica::all_newest)).chain(self.drawn_predicted())
    }

    /// [`get`](Self::get), for a component that is described at run time.
    pub fn get_dynamic(&self, entity: EntityId, schema: Schema) -> Option<Dynamic> {
        let replica = self.replica()?;
        replica.read(replica.table.dynamic_reader(schema).ok()?, entity)
    }

    /// [`interpolated`](Self::interpolated), for a component that is described at run time.
    pub fn interpolated_dynamic(&self, entity: EntityId, schema: Schema) -> Option<Dynamic> {
        let replica = self.replica()?;
        if replica.table.check_sampled::<Dynamic>(&[schema]).is_err() {
            return self.get_dynamic(entity, schema);
        }
        let reader = replica.table.dynamic_reader(schema).ok()?;
        let samples = replica.read_around(reader, entity, self.clocks()?.view_time())?;
        Some(samples.value(self.tick_rate()?))
    }

    /// [`drawn`](Self::drawn), for a component that is described at run time.
    pub fn drawn_dynamic(&self, schema: Schema) -> impl Iterator<Item = (EntityId, Dynamic)> {
        let entities = self.replica().into_iter().flat_map(Replica::drawable_ids);
        entities.filter_map(move |id| Some((id, self.interpolated_dynamic(id, schema)?)))
    }

    /// Makes an RPC to the server, on an entity that this client owns.
    ///
    /// Calls keep to their [rate](crate::Rpc::per_second). A reliable one that is over it waits its
    /// turn, with every later reliable call behind it, so each that is accepted arrives. An
    /// unreliable one is dropped.
    pub fn call<T: Serialize + 'static>(
        &mut self,
        entity: EntityId,
        rpc: &T,
    ) -> Result<(), ReplicationError> {
        let entity = self.replicated_id(entity).ok_or(ReplicationError::NoEntity(entity))?;
        let connected = self
            .session
            .as_mut()
            .zip(self.dialer.connection_mut())
            .filter(|(session, _)| self.ended.is_none() && session.loading.is_none());
        let (session, connection) = connected.ok_or(ReplicationError::NotConnected)?;
        let message = Message::new(&session.replica.table, entity, rpc, true)?;
        let row = &session.replica.table.rpcs[message.rule];
        if row.per_second == 0 {
            return Err(ReplicationError::NoRule(row.name));
        }
        // A call must not reach the server before the news that its level has been loaded.
        if !session.unsent.is_empty() {
            session.queue_messages(connection, self.now);
        }
        session.calls.call(message, connection)
    }

    fn replica(&self) -> Option<&Replica> {
        Some(&self.session.as_ref()?.replica)
    }
}
