//! Keeps Bevy's entities like those that the client holds, draws or predicts.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use hindsight_net::{ClientEvent, EntityId, Interpolate, Predicted};
use serde::Serialize;

use crate::components::keep;
use crate::messages::Deliveries;
use crate::{
    LocalPlayer, NetClient, NetClientEvent, NetEntities, NetEntity, Owner, PlayerInput,
    PlayerState, PredictedBy, SendCall,
};

#[derive(Resource, Default)]
pub(crate) struct Tracking {
    /// The server's id for each entity that a step spawned. One Bevy entity stands for both ids.
    aliases: BTreeMap<EntityId, EntityId>,
    /// The entities that were spawned in this frame, and so need all of their components.
    fresh: Vec<EntityId>,
    /// Those that this frame draws, some of which the client does not hold.
    drawn: BTreeSet<EntityId>,
    /// Those that a step has despawned, though the client still holds the server's copy.
    ended: Vec<EntityId>,
}

impl Tracking {
    fn resolve(&self, id: EntityId) -> EntityId {
        self.aliases.get(&id).copied().unwrap_or(id)
    }

    fn find_or_spawn(
        &mut self,
        id: EntityId,
        entities: &mut NetEntities,
        commands: &mut Commands,
    ) -> Entity {
        entities.get(id).unwrap_or_else(|| {
            self.fresh.push(id);
            entities.spawn(id, commands).id()
        })
    }
}

/// Before the first move, so that the step is told its player.
pub(crate) fn spawn_player<S: PlayerState, I: PlayerInput>(
    client: Res<NetClient<S, I>>,
    (mut entities, mut tracking): (ResMut<NetEntities>, ResMut<Tracking>),
    players: Query<(), With<LocalPlayer>>,
    mut commands: Commands,
) {
    let Some(id) = client.entity().filter(|_| client.state().is_some()) else { return };
    let player = tracking.find_or_spawn(id, &mut entities, &mut commands);
    if !players.contains(player) {
        commands.entity(player).try_insert(LocalPlayer);
    }
}

pub(crate) fn spawn<S: PlayerState, I: PlayerInput>(
    client: Res<NetClient<S, I>>,
    (mut entities, mut tracking): (ResMut<NetEntities>, ResMut<Tracking>),
    mut commands: Commands,
) {
    let renamed = |&id: &EntityId| Some((id, client.replicated_id(id).filter(|&it| it != id)?));
    for (provisional, replicated) in entities.0.keys().filter_map(renamed).collect::<Vec<_>>() {
        let Some(entity) = entities.0.remove(&provisional) else { continue };
        entities.0.insert(replicated, entity).inspect(|&twin| commands.entity(twin).try_despawn());
        commands.entity(entity).try_insert(NetEntity(replicated));
        tracking.aliases.insert(provisional, replicated);
        tracking.fresh.push(replicated);
    }
    for event in &client.events {
        if let &ClientEvent::Spawned(id) = event {
            tracking.find_or_spawn(id, &mut entities, &mut commands);
        }
    }
}

pub(crate) fn draw<
    S: PlayerState,
    I: PlayerInput,
    T: Component<Mutability = Mutable> + Interpolate,
>(
    client: Res<NetClient<S, I>>,
    (mut entities, mut tracking): (ResMut<NetEntities>, ResMut<Tracking>),
    mut copies: Query<(Entity, &NetEntity, &mut T, Has<PredictedBy>)>,
    mut commands: Commands,
) {
    let mut drawn = BTreeSet::new();
    for (id, value) in client.drawn::<T>() {
        let id = client.replicated_id(id).unwrap_or(tracking.resolve(id));
        let entity = tracking.find_or_spawn(id, &mut entities, &mut commands);
        drawn.insert(id);
        match copies.get_mut(entity) {
            Ok((_, _, mut copy, _)) => *copy = value,
            Err(_) => _ = commands.entity(entity).try_insert(value),
        }
    }
    for (entity, id, _, was_predicted) in &copies {
        let id = tracking.resolve(id.0);
        if !drawn.contains(&id) {
            commands.entity(entity).try_remove::<T>();
            tracking.ended.extend(was_predicted.then_some(id));
        }
    }
    tracking.drawn.append(&mut drawn);
}

pub(crate) fn mark_predicted<S: PlayerState, I: PlayerInput, T: Component + Predicted>(
    client: Res<NetClient<S, I>>,
    tracking: Res<Tracking>,
    copies: Query<(Entity, &NetEntity, Option<&PredictedBy>), With<T>>,
    mut commands: Commands,
) {
    let predicted: Vec<_> = client.predicted::<T>().map(|(id, _)| tracking.resolve(id)).collect();
    for (entity, id, marker) in &copies {
        let predictor = client.id().filter(|_| predicted.contains(&id.0));
        keep(&mut commands, entity, marker, predictor.map(PredictedBy));
    }
}

pub(crate) fn copy<S: PlayerState, I: PlayerInput, T: Component>(
    client: Res<NetClient<S, I>>,
    (entities, tracking): (Res<NetEntities>, Res<Tracking>),
    mut commands: Commands,
) {
    let changed = client.events.iter().filter_map(|event| match event {
        ClientEvent::Changed(change) => change.of::<T>().map(|_| change.entity()),
        _ => None,
    });
    for id in BTreeSet::from_iter(changed.chain(tracking.fresh.iter().copied())) {
        let Some(entity) = entities.get(id) else { continue };
        match client.get::<T>(id) {
            Some(value) => commands.entity(entity).try_insert(value),
            None => commands.entity(entity).try_remove::<T>(),
        };
    }
}

pub(crate) fn deliver_events<S: PlayerState, I: PlayerInput>(
    mut client: ResMut<NetClient<S, I>>,
    (entities, deliveries): (Res<NetEntities>, Res<Deliveries>),
    mut commands: Commands,
) {
    let player = client.entity().and_then(|id| entities.get(id)).unwrap_or(Entity::PLACEHOLDER);
    for event in client.events.drain(..) {
        match event {
            ClientEvent::Call(call) => {
                let entity = entities.get(call.entity()).unwrap_or(Entity::PLACEHOLDER);
                deliveries.call(&call, entity, None, &mut commands);
            }
            ClientEvent::Step(event) => deliveries.event(&event, player, &mut commands),
            ClientEvent::Changed(_) => {}
            other => _ = commands.write_message(NetClientEvent(other)),
        }
    }
}

pub(crate) fn despawn<S: PlayerState, I: PlayerInput>(
    client: Res<NetClient<S, I>>,
    (mut entities, tracking): (ResMut<NetEntities>, ResMut<Tracking>),
    owned: Query<(Entity, &NetEntity, Option<&Owner>)>,
    mut commands: Commands,
) {
    for (entity, id, owner) in &owned {
        keep(&mut commands, entity, owner, client.owner(id.0).map(Owner));
    }
    let Tracking { aliases, fresh, drawn, ended } = tracking.into_inner();
    let player = client.entity().filter(|_| client.state().is_some());
    entities.despawn_unless(&mut commands, |id| {
        drawn.contains(&id) || Some(id) == player || client.holds(id) && !ended.contains(&id)
    });
    aliases.retain(|_, &mut replicated| entities.get(replicated).is_some());
    fresh.clear();
    drawn.clear();
    ended.clear();
}

pub(crate) fn send_calls<S: PlayerState, I: PlayerInput, T: Serialize + Send + Sync + 'static>(
    mut client: ResMut<NetClient<S, I>>,
    mut calls: MessageReader<SendCall<T>>,
    ids: Query<&NetEntity>,
) {
    for SendCall { entity, value } in calls.read() {
        match ids.get(*entity).map(|id| client.call(id.0, value)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => tracing::error!("a call was dropped: {error}"),
            Err(_) => tracing::error!("a call was dropped: {entity} is gone, or is not replicated"),
        }
    }
}
