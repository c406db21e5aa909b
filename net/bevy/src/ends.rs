//! An app is a server, a client or neither, and may change from one to another.

use bevy_ecs::prelude::*;

use crate::client_entities::Tracking;
use crate::server_entities::LastOwner;
use crate::{
    NetClient, NetEntities, NetEntity, NetServer, Owner, Player, PlayerInput, PlayerState,
    PredictedBy,
};

#[derive(Clone, Copy, Default, PartialEq)]
enum End {
    #[default]
    Neither,
    Server,
    Client,
}

/// The end whose entities are in [`NetEntities`].
#[derive(Resource, Default)]
pub(crate) struct PresentEnd(End);

type OfClient = Or<(With<Player>, With<PredictedBy>)>;

/// Clears away what an end that is gone or replaced has left. A client's entities all go. Of a
/// server's, the game's own stay, and the next server sends them afresh.
pub(crate) fn follow_change<S: PlayerState, I: PlayerInput>(
    server: Option<Res<NetServer<S, I>>>,
    client: Option<Res<NetClient<S, I>>>,
    (mut present, mut entities): (ResMut<PresentEnd>, ResMut<NetEntities>),
    of_clients: Query<(), OfClient>,
    mut commands: Commands,
) {
    if server.is_some() && client.is_some() {
        tracing::error!(
            "an app cannot be both a server and a client, so its `NetClient` was removed"
        );
        commands.remove_resource::<NetClient<S, I>>();
    }
    let (end, is_new) = match (server, client) {
        (Some(server), _) => (End::Server, !server.has_started()),
        (None, Some(client)) => (End::Client, !client.has_started),
        (None, None) => (End::Neither, false),
    };
    let was = std::mem::replace(&mut present.0, end);
    if was == end && !is_new {
        return;
    }
    for entity in std::mem::take(&mut entities.0).into_values() {
        match was == End::Client || of_clients.contains(entity) {
            true => commands.entity(entity).try_despawn(),
            false => _ = commands.entity(entity).try_remove::<(NetEntity, Owner, LastOwner)>(),
        }
    }
    commands.insert_resource(Tracking::default());
}

/// One that is inserted in the middle of a tick waits for the next.
pub(crate) fn is_serving<S: PlayerState, I: PlayerInput>(
    server: Option<Res<NetServer<S, I>>>,
) -> bool {
    server.is_some_and(|server| server.has_started())
}

pub(crate) fn is_playing<S: PlayerState, I: PlayerInput>(
    client: Option<Res<NetClient<S, I>>>,
) -> bool {
    client.is_some_and(|client| client.has_started)
}
