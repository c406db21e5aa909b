//! lightyear, over raw connections: its whole transport, with no encryption and no socket.
//! Prediction and interpolation are compiled out, since they add to every message.

use std::net::{Ipv4Addr, SocketAddr};

use bevy::prelude::*;
use lightyear::prelude::client::{ClientPlugins, RawClient};
use lightyear::prelude::server::{RawServer, ServerPlugins};
use lightyear::prelude::{
    AppComponentExt, CompressionConfig, Link, LinkOf, Linked, LocalAddr, NetworkTarget, PeerAddr,
    Replicate, ReplicationReceiver, ReplicationSender, Transport,
};

use super::apps::{Library, Side};
use super::layout::Replicable;
use crate::replication::contender::Datagrams;
use crate::replication::state::TICK;

pub struct Lightyear {
    pub compression: CompressionConfig,
}

impl Lightyear {
    fn connect(&self, world: &mut World, link: impl Bundle) -> Entity {
        let transport = Transport::default().with_compression(self.compression);
        world.spawn((Link::default(), transport, link)).insert(Linked).id()
    }
}

impl Library for Lightyear {
    // It measures round trips by the wall clock but times out packets by the app's. In a run
    // faster than real time, every packet would count as lost before its ack came.
    const NEEDS_REAL_TIME: bool = true;

    fn add_plugins(app: &mut App, side: Side) {
        match side {
            Side::Server => app.add_plugins(ServerPlugins { tick_duration: TICK }),
            Side::Client => app.add_plugins(ClientPlugins { tick_duration: TICK }),
        };
    }

    fn register<P: Replicable>(app: &mut App) {
        app.component::<P>().replicate();
    }

    fn marker() -> impl Bundle {
        Replicate::to_clients(NetworkTarget::All)
    }

    fn serve(&mut self, world: &mut World, clients: usize) -> Vec<Entity> {
        let server = world.spawn(RawServer).insert(Linked).id();
        let link = |client| (LinkOf { server }, PeerAddr(address(client)), ReplicationSender);
        (0..clients).map(|client| self.connect(world, link(client))).collect()
    }

    fn join(&self, world: &mut World, client: usize) -> Entity {
        self.connect(world, (RawClient, LocalAddr(address(client)), ReplicationReceiver))
    }

    fn receive(world: &mut World, _side: Side, link: Entity, datagram: &[u8]) {
        link_mut(world, link).recv.push_raw(datagram.into());
    }

    fn flush_server(&self, world: &mut World, links: &[Entity], outbox: &mut Datagrams) {
        for (client, &link) in links.iter().enumerate() {
            Self::flush_client(world, link, client, outbox);
        }
    }

    fn flush_client(world: &mut World, link: Entity, client: usize, outbox: &mut Datagrams) {
        for datagram in link_mut(world, link).send.drain() {
            outbox.push(client, &[&datagram]);
        }
    }
}

fn link_mut(world: &mut World, link: Entity) -> Mut<'_, Link> {
    world.get_mut(link).expect("links last for the whole run")
}

/// A raw connection is named by its address. Nothing is bound to it.
fn address(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 1 + client as u16).into()
}
