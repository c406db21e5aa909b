//! Keeps the server's replicated entities like Bevy's.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use hindsight_net::ReplicationError;
use serde::Serialize;

use crate::components::keep;
use crate::{
    NetEntities, NetEntity, NetServer, Owner, Player, PlayerInput, PlayerState, PredictedBy,
    Replicated, SendCall, Teleported,
};

/// The entity's `T` has been written. It shows a removal, whose own message may be gone by the next
/// tick.
#[derive(Component)]
pub(crate) struct Written<T: Send + Sync + 'static>(PhantomData<T>);

/// The owner as the server last had it, which tells whether the game or a step has changed that.
#[derive(Component, PartialEq)]
pub(crate) struct LastOwner(Owner);

fn report(written: Result<(), ReplicationError>) {
    if let Err(error) = written {
        tracing::error!("{error}");
    }
}

pub(crate) fn spawn_and_despawn<S: PlayerState, I: PlayerInput>(
    mut server: ResMut<NetServer<S, I>>,
    mut entities: ResMut<NetEntities>,
    replicated: Query<(Entity, Has<NetEntity>), With<Replicated>>,
    mut commands: Commands,
) {
    entities.despawn_unless(&mut commands, |id| server.holds(id));
    for (id, entity) in entities.0.extract_if(.., |_, entity| !replicated.contains(*entity)) {
        // A client cannot play without its entity.
        match server.owner(id).filter(|&owner| server.entity_of(owner) == Some(id)) {
            Some(client) => server.kick(client),
            None => report(server.despawn(id)),
        }
        commands.entity(entity).try_remove::<(NetEntity, LastOwner)>();
    }
    for (entity, _) in replicated.iter().filter(|&(_, has_id)| !has_id) {
        report(server.spawn().map(|id| {
            entities.0.insert(id, entity);
            commands.entity(entity).try_insert(NetEntity(id));
        }));
    }
}

type Placed<'a> = (
    Entity,
    &'a NetEntity,
    Option<&'a Transform>,
    Has<Teleported>,
    Option<&'a Owner>,
    Option<&'a LastOwner>,
);

pub(crate) fn write_places_and_owners<S: PlayerState, I: PlayerInput>(
    mut server: ResMut<NetServer<S, I>>,
    placed: Query<Placed>,
    mut commands: Commands,
) {
    for (entity, &NetEntity(id), transform, has_teleported, owner, last) in &placed {
        if !server.holds(id) {
            continue;
        }
        if let Some(transform) = transform.filter(|_| server.predicted_by(id).is_none()) {
            report(server.place(id, transform.translation.to_array()));
        }
        if has_teleported {
            report(server.teleport(id));
            commands.entity(entity).try_remove::<Teleported>();
        }
        if owner != last.map(|last| &last.0) {
            report(server.set_owner(id, owner.map(|owner| owner.0)));
        }
        let actual = server.owner(id).map(Owner);
        keep(&mut commands, entity, owner, actual);
        keep(&mut commands, entity, last, actual.map(LastOwner));
    }
}

type Replicable<'a, T> =
    (Entity, Ref<'a, NetEntity>, Option<Ref<'a, T>>, Option<&'a Player>, Has<Written<T>>);
type HasOrHad<T> = Or<(With<T>, With<Written<T>>)>;

pub(crate) fn write<S: PlayerState, I: PlayerInput, T: Component, const IS_INTERPOLATED: bool>(
    mut server: ResMut<NetServer<S, I>>,
    components: Query<Replicable<T>, HasOrHad<T>>,
    mut commands: Commands,
) {
    for (entity, id, value, player, is_written) in components.iter() {
        if !server.holds(id.0) {
            continue;
        }
        let Some(value) = value else {
            report(server.remove::<T>(id.0));
            commands.entity(entity).try_remove::<Written<T>>();
            continue;
        };
        if let Some(player) = player.filter(|_| IS_INTERPOLATED) {
            // It follows from the player's last move, which may lag the tick.
            let time = server.state_time(player.client);
            report(server.set_at(id.0, &*value, time));
        } else if value.is_changed() || id.is_changed() || server.needs_rewrite {
            report(server.set(id.0, &*value));
        }
        if !is_written {
            commands.entity(entity).try_insert(Written::<T>(PhantomData));
        }
    }
}

/// Copies what steps have made of predicted entities into Bevy's.
pub(crate) fn read_predicted<S: PlayerState, I: PlayerInput, T: Component<Mutability = Mutable>>(
    server: Res<NetServer<S, I>>,
    mut entities: ResMut<NetEntities>,
    mut copies: Query<(&mut T, Option<&PredictedBy>)>,
    mut commands: Commands,
) {
    for id in server.entities() {
        let predictor = server.predicted_by(id).map(PredictedBy);
        match entities.get(id) {
            Some(entity) => {
                let Ok((mut copy, was)) = copies.get_mut(entity) else { continue };
                // The move that releases an entity moves it too.
                if predictor.is_some() || was.is_some() {
                    server.get(id).into_iter().for_each(|value| *copy = value);
                    keep(&mut commands, entity, was, predictor);
                }
            }
            None => {
                let Some(value) = server.get::<T>(id) else { continue };
                let entity = entities.spawn(id, &mut commands).id();
                keep(&mut commands, entity, None, predictor);
                commands.entity(entity).insert(value);
            }
        }
    }
}

pub(crate) fn send_calls<S: PlayerState, I: PlayerInput, T: Serialize + Send + Sync + 'static>(
    mut server: ResMut<NetServer<S, I>>,
    mut calls: MessageReader<SendCall<T>>,
    ids: Query<&NetEntity>,
) {
    for SendCall { entity, value } in calls.read() {
        match ids.get(*entity) {
            Ok(id) => report(server.call(id.0, value)),
            Err(_) => {
                tracing::error!("a call was dropped: {entity} is gone, or is not `Replicated`")
            }
        }
    }
}
