//! bevy_replicon. It has no transport of its own, so each message travels as one datagram behind
//! a byte that names its channel. A real transport would add more time and more bytes.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::backend::channels::ServerChannel;
use bytes::Bytes;

use super::apps::{Library, Side};
use super::layout::Replicable;
use crate::replication::contender::{Datagrams, Direction, MAX_DATAGRAM_BYTES};

#[derive(Default)]
pub struct Replicon {
    client_of_link: EntityHashMap<usize>,
}

impl Library for Replicon {
    const NEEDS_REAL_TIME: bool = false;

    fn add_plugins(app: &mut App, side: Side) {
        let plugins = RepliconPlugins
            .set(RepliconSharedPlugin { auth_method: AuthMethod::None })
            .set(ServerPlugin::new(PostUpdate));
        app.add_plugins(match side {
            Side::Server => plugins.disable::<ClientPlugin>().disable::<ClientMessagePlugin>(),
            Side::Client => plugins.disable::<ServerPlugin>().disable::<ServerMessagePlugin>(),
        });
    }

    fn register<P: Replicable>(app: &mut App) {
        app.replicate::<P>();
    }

    fn needs_reliable(datagram: &[u8], direction: Direction) -> bool {
        matches!(direction, Direction::Up) || datagram[0] == ServerChannel::Updates as u8
    }

    fn marker() -> impl Bundle {
        Replicated
    }

    fn serve(&mut self, world: &mut World, clients: usize) -> Vec<Entity> {
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        let max_size = MAX_DATAGRAM_BYTES - 1;
        let links: Vec<_> =
            (0..clients).map(|_| world.spawn(ConnectedClient { max_size }).id()).collect();
        self.client_of_link = links.iter().copied().zip(0..).collect();
        links
    }

    fn join(&self, world: &mut World, _client: usize) -> Entity {
        world.resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        // A client's connection is a resource.
        Entity::PLACEHOLDER
    }

    fn receive(world: &mut World, side: Side, link: Entity, datagram: &[u8]) {
        let (channel, message) = (datagram[0], Bytes::copy_from_slice(&datagram[1..]));
        match side {
            Side::Server => {
                world.resource_mut::<ServerMessages>().insert_received(link, channel, message);
            }
            Side::Client => {
                world.resource_mut::<ClientMessages>().insert_received(channel, message)
            }
        }
    }

    fn flush_server(&self, world: &mut World, _links: &[Entity], outbox: &mut Datagrams) {
        for (link, channel, message) in world.resource_mut::<ServerMessages>().drain_sent() {
            outbox.push(self.client_of_link[&link], &[&[channel as u8], &message]);
        }
    }

    fn flush_client(world: &mut World, _link: Entity, client: usize, outbox: &mut Datagrams) {
        for (channel, message) in world.resource_mut::<ClientMessages>().drain_sent() {
            outbox.push(client, &[&[channel as u8], &message]);
        }
    }
}
