//! The components that tie Bevy's entities to the network's.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use hindsight_net::{ClientId, EntityId};

/// On the server: sends this entity to clients, with those of its components that have a rule. If
/// it has a `Transform`, that is its place for interest. A client's copies have it too.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Replicated;

/// An entity's id, which is the same on the server and on every client. The plugin inserts it. Put
/// the id, and never an `Entity`, in a replicated component or a call.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct NetEntity(pub EntityId);

/// On the server: a client's own entity, which comes and goes with it. It also has the player's
/// state as a component. Change that, and the client is corrected once.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct Player {
    /// The client.
    pub client: ClientId,
    /// The name that it gave.
    pub name: String,
    /// The user in its token, if it had one.
    pub user: Option<u64>,
}

/// On a client: its own entity. Once play begins it has the player's state after the newest move, a
/// [`DrawnState`], and an [`Eye`] if the plugin knows where that is.
#[derive(Component, Clone, Copy, Debug)]
pub struct LocalPlayer;

/// The client that owns an entity. Insert it or remove it on the server, and clients' copies
/// follow.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner(pub ClientId);

/// The client whose step moves this entity. The server's systems should leave it alone meanwhile. A
/// client has this only on what it predicts itself.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct PredictedBy(pub ClientId);

/// On the server: the entity jumps in this tick, so nothing is drawn or rewound between the two
/// ends. The plugin removes it again.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Teleported;

/// The two states to draw the local player between in this frame.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct DrawnState<S: Send + Sync + 'static> {
    /// The earlier.
    pub before: S,
    /// The later.
    pub after: S,
    /// How far between them, from 0 to 1.
    pub fraction: f32,
}

/// The local player's eye in this frame.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Eye {
    /// Where the server starts this frame's shots.
    pub exact: Vec3,
    /// Where to put the camera: the same, but with the jump of a small correction faded out.
    pub smoothed: Vec3,
}

/// Finds the entity that has a [`NetEntity`].
#[derive(Resource, Debug, Default)]
pub struct NetEntities(pub(crate) BTreeMap<EntityId, Entity>);

impl NetEntities {
    /// `None` if it is gone, or this client does not hold it.
    pub fn get(&self, id: EntityId) -> Option<Entity> {
        self.0.get(&id).copied()
    }

    pub(crate) fn spawn<'a>(
        &mut self,
        id: EntityId,
        commands: &'a mut Commands,
    ) -> EntityCommands<'a> {
        let spawned = commands.spawn((Replicated, NetEntity(id)));
        self.0.insert(id, spawned.id());
        spawned
    }

    pub(crate) fn despawn_unless(
        &mut self,
        commands: &mut Commands,
        mut stays: impl FnMut(EntityId) -> bool,
    ) {
        for (_, entity) in self.0.extract_if(.., |&id, _| !stays(id)) {
            commands.entity(entity).try_despawn();
        }
    }
}

/// Inserts a component, or removes it for `None`, unless the entity is so already.
pub(crate) fn keep<T: Component + PartialEq>(
    commands: &mut Commands,
    entity: Entity,
    has: Option<&T>,
    wanted: Option<T>,
) {
    match wanted {
        _ if has == wanted.as_ref() => {}
        Some(component) => _ = commands.entity(entity).try_insert(component),
        None => _ = commands.entity(entity).try_remove::<T>(),
    }
}
