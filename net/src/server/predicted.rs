//! The server's say over predicted entities.

use std::any::{TypeId, type_name};

use super::Server;
use super::peer_world::PeerWorld;
use crate::predict::PredictedType;
use crate::wire::codec;
use crate::world::{Alias, End};
use crate::{ClientId, CorrectionCause, EntityId, Networked, Predicted, ReplicationError, Tick};

impl<S: Networked, I: Networked> Server<S, I> {
    /// Has a client predict an entity's `T` from now on, as if its step had
    /// [possessed](crate::StepWorld::possess) it. The client becomes the owner, and is corrected once.
    /// So is any client that it is taken from.
    pub fn possess<T: Predicted>(
        &mut self,
        client: ClientId,
        entity: EntityId,
    ) -> Result<(), ReplicationError> {
        let rule = self.store.table.predicted_rule(TypeId::of::<T>());
        rule.ok_or(ReplicationError::NoRule(type_name::<T>()))?;
        self.store.owner(entity)?;
        if self.prediction_of::<T>(entity).is_some_and(|(predicting, ..)| predicting == client) {
            return Ok(());
        }
        let tick = self.state_time(client);
        let world = &self.peer(client).ok_or(ReplicationError::NotConnected)?.world;
        // The client may still be drawing it under the id that it spawned it with.
        let alias = world.aliases.iter().find(|alias| alias.replicated == entity);
        let known = alias.map_or(entity, |alias| alias.provisional);
        let id = world.entry_for(entity).map_or(known, |entry| entry.id);
        let mut state = world.state.clone();
        let value = self.store.get::<T>(entity).and_then(|value| codec::encode(&value).ok());
        if !value.is_some_and(|value| state.put(id, PredictedType::of::<T>(), value, tick)) {
            return Err(ReplicationError::CannotPredict(entity));
        }
        self.release(entity);
        self.alter_world(client, |world, _| world.state = state);
        Ok(())
    }

    /// Takes an entity back from the client that predicts it, if one does. It is left with no owner,
    /// and that client is corrected once.
    pub fn release(&mut self, entity: EntityId) {
        self.end_prediction(entity, End::Released);
    }

    /// The client that predicts an entity. While one does, the server should not move it.
    pub fn predicted_by(&self, entity: EntityId) -> Option<ClientId> {
        let owner = self.owner(entity)?;
        self.peer(owner)?.world.entry_for(entity).map(|_| owner)
    }

    /// The replicated entity that a client's steps know as `entity`. Only for one that they
    /// [spawned](crate::StepWorld::spawn) is that another id. That is kept for three seconds after its
    /// prediction ends.
    pub fn replicated_id(&self, client: ClientId, entity: EntityId) -> Option<EntityId> {
        Alias::resolve(&self.peer(client)?.world.aliases, entity)
    }

    /// False if nobody predicts the entity.
    pub(super) fn end_prediction(&mut self, entity: EntityId, end: fn(Tick) -> End) -> bool {
        let Some(client) = self.predicted_by(entity) else { return false };
        self.alter_world(client, |world, tick| {
            let id = world.entry_for(entity).map(|entry| entry.id);
            id.inspect(|&id| _ = world.state.end(id, end(tick)));
        });
        true
    }

    /// The client that predicts the entity's `T`, with the id that its steps know and their type.
    #[inline]
    pub(super) fn prediction_of<T: 'static>(
        &self,
        entity: EntityId,
    ) -> Option<(ClientId, EntityId, &'static PredictedType)> {
        let owner = Some(entity)
            .filter(|_| self.store.table.has_predicted)
            .and_then(|it| self.owner(it))?;
        let entry = self.peer(owner)?.world.entry_for(entity).filter(|it| it.of_type.is::<T>())?;
        Some((owner, entry.id, entry.of_type))
    }

    /// Writes a component, which corrects the client that predicts it, if one does.
    #[inline]
    pub(super) fn write<T: 'static>(
        &mut self,
        entity: EntityId,
        value: &T,
        time: Option<Tick>,
    ) -> Result<(), ReplicationError> {
        let Some((client, id, of_type)) = self.prediction_of::<T>(entity) else {
            return self.store.set(entity, value, time);
        };
        if self.store.is_present(entity, value) {
            return Ok(());
        }
        let state =
            (of_type.encode)(value).ok_or(ReplicationError::Unsendable(type_name::<T>()))?;
        let mut has_fitted = false;
        self.alter_world(client, |world, tick| {
            has_fitted = world.state.put(id, of_type, state, tick)
        });
        if has_fitted { Ok(()) } else { Err(ReplicationError::CannotPredict(entity)) }
    }

    /// `change` also gets the tick of the client's last move.
    fn alter_world(&mut self, client: ClientId, change: impl FnOnce(&mut PeerWorld, Tick)) {
        let tick = self.state_time(client);
        let Some(Some(peer)) = self.peers.get_mut(client.slot()) else { return };
        change(&mut peer.world, tick);
        peer.world.publish(client, tick, &mut self.store);
        let cause = CorrectionCause::act("predicted_entity");
        peer.stats.corrections += u64::from(peer.player.revise(cause));
    }
}
