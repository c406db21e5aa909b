//! The client's resource, its frame and its own player.

use std::io;
use std::net::ToSocketAddrs;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_time::{Fixed, Real, Time, Virtual};
use hindsight_net::transport::{UdpTransport, route};
use hindsight_net::{Client, ClientConfig, ClientEvent, InputLatch, Moment, Smoothing};

use crate::step::{PlayerRules, SystemMovement};
use crate::{DrawnState, Eye, NetEntities, PlayerInput, PlayerState};

const CORRECTION_FADE: Duration = Duration::from_millis(100);
/// A correction that moves the eye further, as a spawn does, is shown at once.
const LONGEST_FADED: f32 = 1.0;

/// What the local player holds. Write it in `PreUpdate` or in `Update`: the plugin takes it before
/// the next fixed loop, as the answer to the frame that is then on screen.
#[derive(Resource, Clone, Debug, Default)]
pub struct LocalInput<I: PlayerInput>(pub I);

/// Insert it to connect, and remove it to leave. It gives the whole of
/// [`Client`](hindsight_net::Client), but leave its frame and its events to the plugin.
#[derive(Resource)]
pub struct NetClient<S: PlayerState, I: PlayerInput> {
    client: Client<S, I>,
    pub(crate) has_started: bool,
    smoothing: Smoothing<3>,
    /// This frame's.
    pub(crate) events: Vec<ClientEvent>,
}

impl<S: PlayerState, I: PlayerInput> NetClient<S, I> {
    /// A client of the server at `HOST:PORT`, over UDP. Make `config` from the
    /// [`NetRules`](crate::NetRules).
    pub fn connect(address: impl ToSocketAddrs, config: ClientConfig) -> io::Result<Self> {
        let (local, server) = route(address)?;
        Ok(Self::new(Client::new(UdpTransport::bind(local)?, server, config)))
    }

    /// A client on any transport.
    pub fn new(client: Client<S, I>) -> Self {
        NetClient {
            client,
            has_started: false,
            smoothing: Smoothing::new(CORRECTION_FADE),
            events: Vec::new(),
        }
    }
}

impl<S: PlayerState, I: PlayerInput> Deref for NetClient<S, I> {
    type Target = Client<S, I>;

    fn deref(&self) -> &Client<S, I> {
        &self.client
    }
}

impl<S: PlayerState, I: PlayerInput> DerefMut for NetClient<S, I> {
    fn deref_mut(&mut self) -> &mut Client<S, I> {
        &mut self.client
    }
}

impl<S: PlayerState, I: PlayerInput> Drop for NetClient<S, I> {
    fn drop(&mut self) {
        self.client.disconnect();
    }
}

/// `None` in a game with no buttons, whose moves take the input as it is.
#[derive(Resource)]
pub(crate) struct Latch<I: PlayerInput>(pub Option<InputLatch<I>>);

fn movement_of<'w, S: PlayerState, I: PlayerInput>(
    client: &Client<S, I>,
    world: &'w mut World,
) -> SystemMovement<'w, S, I> {
    let player = client.entity().and_then(|id| world.resource::<NetEntities>().get(id));
    SystemMovement::new(
        world,
        player.unwrap_or(Entity::PLACEHOLDER),
        client.tick_rate().unwrap_or_default(),
    )
}

pub(crate) fn receive<S: PlayerState, I: PlayerInput>(world: &mut World) {
    world.resource_scope(|world, mut client: Mut<NetClient<S, I>>| {
        client.has_started = true;
        let input = world.resource::<LocalInput<I>>().0.clone();
        if let Some(latch) = &mut world.resource_mut::<Latch<I>>().0 {
            latch.record(input, client.view());
        }
        let now = world.resource::<Time<Real>>().elapsed();
        let mut movement = movement_of(&client, world);
        client.receive(now, &mut movement);
    });
}

/// Has the fixed schedule run once for each move that is due. The client's clock runs a little fast
/// or slow, to keep its moves arriving in time, and Bevy's must follow it.
pub(crate) fn steer_fixed_clock<S: PlayerState, I: PlayerInput>(
    client: Res<NetClient<S, I>>,
    frame: Res<Time<Virtual>>,
    mut fixed: ResMut<Time<Fixed>>,
) {
    let Some((predictor, view)) = client.predictor().zip(client.view()) else { return };
    let Some(rate) =
        client.tick_rate().filter(|_| client.ended().is_none() && !client.is_reconnecting())
    else {
        return;
    };
    // The newest move ends within a tick after own time.
    let ticks = view.own_time().since(Moment::from(predictor.tick())) + 1.0;
    let overstep = fixed.overstep();
    fixed.set_timestep(rate.interval());
    fixed.discard_overstep(overstep);
    // The fixed loop is about to add the frame's own time.
    fixed
        .accumulate_overstep(rate.interval().mul_f64(ticks.max(0.0)).saturating_sub(frame.delta()));
}

/// Makes up to `MOST` of the moves that are due.
pub(crate) fn predict<S: PlayerState, I: PlayerInput, const MOST: usize>(world: &mut World) {
    world.resource_scope(|world, mut client: Mut<NetClient<S, I>>| {
        let mut movement = movement_of(&client, world);
        for _ in 0..MOST {
            let Some(due) = client.due_move() else { break };
            let latched =
                movement.world.resource_mut::<Latch<I>>().0.as_mut().map(|latch| latch.take(due));
            let (input, view) = latched.unwrap_or_else(|| match due.is_missed {
                true => (I::default(), None),
                false => (movement.world.resource::<LocalInput<I>>().0.clone(), None),
            });
            client.predict(&mut movement, input, view);
        }
        let player = movement.player;
        if let Some((mut component, state)) = world.get_mut::<S>(player).zip(client.state()) {
            component.set_if_neq(state.clone());
        }
    });
}

pub(crate) fn send<S: PlayerState, I: PlayerInput>(client: ResMut<NetClient<S, I>>) {
    let NetClient { client, events, .. } = client.into_inner();
    client.send();
    events.extend(std::iter::from_fn(|| client.poll_event()));
}

pub(crate) fn draw_player<S: PlayerState, I: PlayerInput>(
    client: ResMut<NetClient<S, I>>,
    rules: Res<PlayerRules<S, I>>,
    entities: Res<NetEntities>,
    time: Res<Time<Real>>,
    states: Query<(), With<S>>,
    mut commands: Commands,
) {
    let NetClient { client, smoothing, events, .. } = client.into_inner();
    let player = client.entity().and_then(|id| entities.get(id));
    let Some((player, (before, after, fraction))) = player.zip(client.between_moves()) else {
        return;
    };
    let mut commands = commands.entity(player);
    commands.try_insert(DrawnState { before: before.clone(), after: after.clone(), fraction });
    if let Some(state) = client.state().filter(|_| !states.contains(player)) {
        commands.try_insert(state.clone());
    }

    let Some(eye_of) = rules.eye_of else { return };
    smoothing.advance(time.delta());
    for event in events {
        let ClientEvent::Corrected(correction) = event else { continue };
        let Some([was, is]) = correction.newest.as_ref().and_then(|pair| pair.player::<S>()) else {
            continue;
        };
        match eye_of(&was) - eye_of(&is) {
            error if error.length() <= LONGEST_FADED => smoothing.absorb(error.into()),
            _ => smoothing.clear(),
        }
    }
    if let Some(exact) = client.eye(|state| eye_of(state).into()).map(Vec3::from) {
        commands.try_insert(Eye { exact, smoothed: exact + Vec3::from(smoothing.offset()) });
    }
}
