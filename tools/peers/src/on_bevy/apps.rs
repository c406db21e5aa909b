//! A server and its clients as headless Bevy apps, whichever library joins them.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_replicon::prelude::Remote;

use super::fields::{Row, from_row, to_row};
use super::layout::{Layout, Part, Visitor};
use crate::replication::contender::{Contender, Datagrams};
use crate::replication::workload::{Character, TICK};

#[derive(Clone, Copy)]
pub enum Side {
    Server,
    Client,
}

/// What differs between the libraries. A link is the entity that stands for a connection.
pub trait Library: 'static {
    const NEEDS_REAL_TIME: bool;

    fn add_plugins(app: &mut App, side: Side);
    fn register<P: Part>(app: &mut App);
    /// What makes an entity replicate to every client.
    fn marker() -> impl Bundle;
    /// Starts the server, and returns its link to each client.
    fn serve(&mut self, world: &mut World, clients: usize) -> Vec<Entity>;
    /// Returns the client's link to the server.
    fn join(&self, world: &mut World, client: usize) -> Entity;
    fn receive(world: &mut World, side: Side, link: Entity, datagram: &[u8]);
    /// Moves what the server has sent to `outbox`.
    fn flush_server(&self, world: &mut World, links: &[Entity], outbox: &mut Datagrams);
    /// Moves what a client has sent to `outbox`.
    fn flush_client(world: &mut World, link: Entity, client: usize, outbox: &mut Datagrams);
}

pub struct Apps<L> {
    library: L,
    layout: Layout,
    server: App,
    server_links: Vec<Entity>,
    characters: Vec<Entity>,
    rows: Vec<Row>,
    /// Each with its link.
    clients: Vec<(App, Entity)>,
}

impl<L: Library> Apps<L> {
    pub fn new(mut library: L, layout: Layout, characters: &[Character]) -> Self {
        let players = characters.len();
        let mut server = App::new();
        // Spawned before the plugins take the low indices, which are a byte shorter on the wire.
        let characters: Vec<_> =
            (0..players).map(|_| server.world_mut().spawn_empty().id()).collect();
        set_up::<L>(&mut server, Side::Server, layout);
        let server_links = library.serve(server.world_mut(), players);
        for &character in &characters {
            server.world_mut().entity_mut(character).insert(L::marker());
        }
        let clients = (0..players)
            .map(|client| {
                let mut app = App::new();
                set_up::<L>(&mut app, Side::Client, layout);
                let link = library.join(app.world_mut(), client);
                // The state becomes "connected" only in an update, and must be so before data comes.
                app.update();
                (app, link)
            })
            .collect();
        Self { library, layout, server, server_links, characters, rows: Vec::new(), clients }
    }
}

impl<L: Library> Contender for Apps<L> {
    fn tick_server(&mut self, characters: &[Character], inbox: &Datagrams, outbox: &mut Datagrams) {
        let world = self.server.world_mut();
        for (client, datagram) in inbox.iter() {
            L::receive(world, Side::Server, self.server_links[client], datagram);
        }
        self.rows.clear();
        self.rows.extend(characters.iter().enumerate().map(|(index, each)| to_row(index, each)));
        self.layout.for_each_part(&mut Write {
            world,
            entities: &self.characters,
            rows: &self.rows,
        });
        self.server.update();
        self.library.flush_server(self.server.world_mut(), &self.server_links, outbox);
    }

    fn tick_client(&mut self, client: usize, inbox: &[&[u8]], outbox: &mut Datagrams) {
        let (app, link) = &mut self.clients[client];
        for datagram in inbox {
            L::receive(app.world_mut(), Side::Client, *link, datagram);
        }
        app.update();
        L::flush_client(app.world_mut(), *link, client, outbox);
    }

    fn seen_by(&mut self, client: usize) -> Vec<(usize, Character)> {
        let world = self.clients[client].0.world_mut();
        let mut replicas = world.query_filtered::<EntityRef, With<Remote>>();
        let read = |entity| {
            let mut read = Read { entity, row: Row::default() };
            self.layout.for_each_part(&mut read);
            from_row(read.row)
        };
        replicas.iter(world).map(read).collect()
    }

    fn needs_real_time(&self) -> bool {
        L::NEEDS_REAL_TIME
    }
}

fn set_up<L: Library>(app: &mut App, side: Side, layout: Layout) {
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatesPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    L::add_plugins(app, side);
    layout.for_each_part(&mut Register::<L>(app, default()));
    app.finish();
    app.cleanup();
}

struct Register<'a, L>(&'a mut App, std::marker::PhantomData<L>);

impl<L: Library> Visitor for Register<'_, L> {
    fn visit<P: Part>(&mut self) {
        L::register::<P>(self.0);
    }
}

struct Write<'a> {
    world: &'a mut World,
    entities: &'a [Entity],
    rows: &'a [Row],
}

impl Visitor for Write<'_> {
    fn visit<P: Part>(&mut self) {
        for (&entity, row) in self.entities.iter().zip(self.rows) {
            if let Some(mut part) = self.world.get_mut::<P>(entity) {
                // A plain assignment would count as a change, and be sent.
                part.set_if_neq(P::pack(row));
            } else {
                self.world.entity_mut(entity).insert(P::pack(row));
            }
        }
    }
}

/// A part that has not arrived leaves zeros, which fail the check.
struct Read<'a> {
    entity: EntityRef<'a>,
    row: Row,
}

impl Visitor for Read<'_> {
    fn visit<P: Part>(&mut self) {
        if let Some(part) = self.entity.get::<P>() {
            part.unpack(&mut self.row);
        }
    }
}
