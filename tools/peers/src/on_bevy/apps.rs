//! A server and its clients as headless Bevy apps, whichever library joins them.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_replicon::prelude::{AppRuleExt, AppVisibilityExt, EntityDiffExt, Remote};

use super::extras::{Carried, Flying, Owner};
use super::fields::{Row, from_row, to_row};
use super::layout::{Layout, Part, Pose, Replicable, Visitor};
use crate::replication::check::Seen;
use crate::replication::contender::{Contender, Datagrams, Direction};
use crate::replication::state::{State, TICK};
use crate::replication::workload::Kind;

#[derive(Clone, Copy)]
pub enum Side {
    Server,
    Client,
}

/// What differs between the libraries. A link is the entity that stands for a connection.
pub trait Library: 'static {
    const NEEDS_REAL_TIME: bool;

    fn add_plugins(app: &mut App, side: Side);
    fn register<P: Replicable>(app: &mut App);
    /// As [`Contender::needs_reliable`].
    fn needs_reliable(_datagram: &[u8], _direction: Direction) -> bool {
        false
    }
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
    rockets: HashMap<u16, Entity>,
    rows: Vec<Row>,
    /// Each with its link.
    clients: Vec<(App, Entity)>,
}

impl<L: Library> Apps<L> {
    pub fn new(mut library: L, layout: Layout, kind: Kind, players: usize) -> Self {
        let mut server = App::new();
        // Spawned before the plugins take the low indices, which are a byte shorter on the wire.
        let characters: Vec<_> =
            (0..players).map(|_| server.world_mut().spawn_empty().id()).collect();
        set_up::<L>(&mut server, Side::Server, layout, kind);
        let server_links = library.serve(server.world_mut(), players);
        for &character in &characters {
            server.world_mut().entity_mut(character).insert(L::marker());
        }
        if kind == Kind::Game {
            for (index, &entity) in
                characters.iter().enumerate().chain(server_links.iter().enumerate())
            {
                server.world_mut().entity_mut(entity).insert(Owner(index));
            }
        }
        let clients = (0..players)
            .map(|client| {
                let mut app = App::new();
                set_up::<L>(&mut app, Side::Client, layout, kind);
                let link = library.join(app.world_mut(), client);
                // The state becomes "connected" only in an update, and must be so before data comes.
                app.update();
                (app, link)
            })
            .collect();
        let (rockets, rows) = default();
        Self { library, layout, server, server_links, characters, rockets, rows, clients }
    }
}

impl<L: Library> Contender for Apps<L> {
    fn tick_server(&mut self, state: &State, inbox: &Datagrams, outbox: &mut Datagrams) {
        let world = self.server.world_mut();
        for (client, datagram) in inbox.iter() {
            L::receive(world, Side::Server, self.server_links[client], datagram);
        }
        self.rows.clear();
        self.rows
            .extend(state.characters.iter().enumerate().map(|(index, each)| to_row(index, each)));
        self.layout.for_each_part(&mut Write {
            world,
            entities: &self.characters,
            rows: &self.rows,
        });
        for (&entity, &gear) in self.characters.iter().zip(&state.gear) {
            write(world, entity, Carried(gear));
        }
        for entity in state.landed.iter().filter_map(|id| self.rockets.remove(id)) {
            world.despawn(entity);
        }
        for &rocket in &state.launched {
            self.rockets.insert(rocket.id, world.spawn((Flying(rocket), L::marker())).id());
        }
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

    fn seen_by(&mut self, client: usize) -> Seen {
        let world = self.clients[client].0.world_mut();
        let mut replicas = world.query_filtered::<EntityRef, With<Remote>>();
        let mut seen = Seen::default();
        for entity in replicas.iter(world) {
            if let Some(&Flying(rocket)) = entity.get() {
                seen.rockets.push(rocket);
                continue;
            }
            let mut read = Read { entity, row: Row::default() };
            self.layout.for_each_part(&mut read);
            let (index, character) = from_row(read.row);
            seen.characters.push((index, character));
            seen.gear.extend(entity.get().map(|&Carried(gear)| (index, gear)));
        }
        seen
    }

    fn needs_reliable(&self, datagram: &[u8], direction: Direction) -> bool {
        L::needs_reliable(datagram, direction)
    }

    fn needs_real_time(&self) -> bool {
        L::NEEDS_REAL_TIME
    }
}

fn set_up<L: Library>(app: &mut App, side: Side, layout: Layout, kind: Kind) {
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatesPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    L::add_plugins(app, side);
    layout.for_each_part(&mut Register::<L>(app, default()));
    if kind == Kind::Game {
        L::register::<Carried>(app);
        L::register::<Flying>(app);
        if matches!(side, Side::Server) {
            app.add_visibility_filter::<Owner>();
        }
    }
    app.finish();
    app.cleanup();
}

struct Register<'a, L>(&'a mut App, std::marker::PhantomData<L>);

impl<L: Library> Visitor for Register<'_, L> {
    fn visit<P: Part>(&mut self) {
        L::register::<P>(self.0);
    }

    fn visit_diffed_pose(&mut self) {
        self.0.replicate_diff::<Pose>();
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
            write(self.world, entity, P::pack(row));
        }
    }

    fn visit_diffed_pose(&mut self) {
        for (&entity, row) in self.entities.iter().zip(self.rows) {
            match self.world.get::<Pose>(entity).and_then(|pose| pose.diff_to(row)) {
                Some(diff) => {
                    self.world.entity_mut(entity).apply_diff::<Pose>(diff).expect("it has a pose")
                }
                None => write(self.world, entity, Pose::pack(row)),
            }
        }
    }
}

fn write<C: Replicable>(world: &mut World, entity: Entity, value: C) {
    if let Some(mut component) = world.get_mut::<C>(entity) {
        // A plain assignment would count as a change, and be sent.
        component.set_if_neq(value);
    } else {
        world.entity_mut(entity).insert(value);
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
