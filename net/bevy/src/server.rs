//! The server's resource, its tick and its players.

use std::io;
use std::net::ToSocketAddrs;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use hindsight_net::transport::UdpTransport;
use hindsight_net::{Server, ServerConfig, ServerEvent, WorldMovement};

use crate::messages::Deliveries;
use crate::shots::Fired;
use crate::step::{PlayerRules, SystemMovement};
use crate::{NetEntities, NetServerEvent, Owner, Player, PlayerInput, PlayerState};

const BUSY: &str =
    "`PoseTargets` and the level's system cannot use the server, which is judging a shot";

/// Insert it to start a server, and remove it to close that. It gives the whole of
/// [`Server`](hindsight_net::Server), but leave its tick, its events and its components to the
/// plugin.
///
/// The step does not have this resource. [`PoseTargets`](crate::PoseTargets) and the level's system
/// may ask whether it exists, but panic if they use it.
#[derive(Resource)]
pub struct NetServer<S: PlayerState, I: PlayerInput> {
    /// `None` while it judges a shot.
    pub(crate) server: Option<Box<Server<S, I>>>,
    /// One for each run of the fixed schedule.
    ticks: u64,
    pub(crate) fired: Vec<Fired<I>>,
    /// A change of level takes every component from the players' entities.
    pub(crate) needs_rewrite: bool,
}

impl<S: PlayerState, I: PlayerInput> NetServer<S, I> {
    /// A server on a UDP socket, such as `0.0.0.0:7777`. Make `config` from the
    /// [`NetRules`](crate::NetRules).
    pub fn listen(address: impl ToSocketAddrs, config: ServerConfig) -> io::Result<Self> {
        let address = address.to_socket_addrs()?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
        let server = Server::new(UdpTransport::bind(address)?, config);
        Ok(Self::new(server.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?))
    }

    /// A server on any transport, which has yet to begin a tick.
    pub fn new(server: Server<S, I>) -> Self {
        NetServer {
            server: Some(Box::new(server)),
            ticks: 0,
            fired: Vec::new(),
            needs_rewrite: true,
        }
    }

    pub(crate) fn has_started(&self) -> bool {
        self.ticks > 0
    }
}

impl<S: PlayerState, I: PlayerInput> Deref for NetServer<S, I> {
    type Target = Server<S, I>;

    fn deref(&self) -> &Server<S, I> {
        self.server.as_ref().expect(BUSY)
    }
}

impl<S: PlayerState, I: PlayerInput> DerefMut for NetServer<S, I> {
    fn deref_mut(&mut self) -> &mut Server<S, I> {
        self.server.as_mut().expect(BUSY)
    }
}

impl<S: PlayerState, I: PlayerInput> Drop for NetServer<S, I> {
    fn drop(&mut self) {
        self.server.iter_mut().for_each(|server| server.close());
    }
}

/// A player's state as its component last agreed with the server, so that only the game's own
/// changes to the component count as acts.
#[derive(Component, Default)]
pub(crate) struct Agreed<S: PlayerState>(S);

pub(crate) fn receive<S: PlayerState, I: PlayerInput>(
    mut server: ResMut<NetServer<S, I>>,
    rules: Res<PlayerRules<S, I>>,
    mut fixed: ResMut<Time<Fixed>>,
) {
    if !server.has_started() {
        fixed.set_timestep(server.tick_rate().interval());
        if let Some(eye_of) = rules.eye_of {
            server.track_eyes(move |state| eye_of(state).into());
        }
    }
    if server.fired.drain(..).len() > 0 {
        tracing::error!(
            "a step has fired, but nothing can be hit: the plugin needs `with_targets`"
        );
    }
    // Counted, and rounded up, because the fixed clock's own sum would fall just short of each
    // tick.
    let nanos = (u128::from(server.ticks) * 1_000_000_000).div_ceil(server.tick_rate().hz().into());
    server.ticks += 1;
    server.receive(Duration::from_nanos(nanos as u64));
}

pub(crate) fn handle_events<S: PlayerState, I: PlayerInput>(
    mut server: ResMut<NetServer<S, I>>,
    mut entities: ResMut<NetEntities>,
    deliveries: Res<Deliveries>,
    mut commands: Commands,
) {
    while let Some(event) = server.poll_event() {
        match &event {
            &ServerEvent::Connected { client, entity, ref name, user, .. } => {
                let player = Player { client, name: name.clone(), user };
                entities.spawn(entity, &mut commands).insert((
                    player,
                    Owner(client),
                    S::default(),
                    Agreed::<S>::default(),
                ));
            }
            ServerEvent::Loaded { .. } => server.needs_rewrite = true,
            ServerEvent::Call { client, call, .. } => {
                if let Some(entity) = entities.get(call.entity()) {
                    deliveries.call(call, entity, Some(*client), &mut commands);
                }
                continue;
            }
            ServerEvent::Step { client, event, .. } => {
                if let Some(player) = server.entity_of(*client).and_then(|id| entities.get(id)) {
                    deliveries.event(event, player, &mut commands);
                }
                continue;
            }
            _ => {}
        }
        commands.write_message(NetServerEvent(event));
    }
    entities.despawn_unless(&mut commands, |id| server.holds(id));
}

/// Whatever a system has done to a player's state is an act of the server's.
pub(crate) fn alter_states<S: PlayerState, I: PlayerInput>(
    mut server: ResMut<NetServer<S, I>>,
    mut players: Query<(&Player, &S, &mut Agreed<S>), Changed<S>>,
) {
    for (player, changed, mut agreed) in &mut players {
        if agreed.0 != *changed {
            agreed.0.clone_from(changed);
            server.alter(player.client, |state| state.clone_from(changed));
        }
    }
}

pub(crate) fn run_moves<S: PlayerState, I: PlayerInput>(world: &mut World) {
    world.resource_scope(|world, server: Mut<NetServer<S, I>>| {
        let NetServer { server: Some(server), fired, .. } = server.into_inner() else { return };
        let mut movement =
            SystemMovement::<S, I>::new(world, Entity::PLACEHOLDER, server.tick_rate());
        let idle = I::default();
        for client in server.clients() {
            let entities = movement.world.resource::<NetEntities>();
            let Some(shooter) = server.entity_of(client).and_then(|id| entities.get(id)) else {
                continue;
            };
            movement.player = shooter;
            while let Some(next) = server.poll_move(client) {
                let input = next.input.as_ref().unwrap_or(&idle);
                server.run_move_in(client, &next, |state, world| {
                    movement.step_in(state, input, world)
                });
                let attacks = movement.attacks.drain(..);
                fired.extend(attacks.map(|attack| Fired {
                    shooter,
                    client,
                    fired_in: next.clone(),
                    attack,
                }));
            }
            if let Some((mut entity, state)) =
                movement.world.get_entity_mut(shooter).ok().zip(server.state(client))
            {
                entity.get_mut::<S>().map(|mut component| component.set_if_neq(state.clone()));
                entity.insert(Agreed(state.clone()));
            }
        }
    });
}

pub(crate) fn send<S: PlayerState, I: PlayerInput>(mut server: ResMut<NetServer<S, I>>) {
    server.needs_rewrite = false;
    server.send();
}
