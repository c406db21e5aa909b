//! The small game that the other modules play.

use std::time::Duration;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    ClientEvent, ClientId, EntityId, Field, Interpolate, Movement, Quantised, Rules, ServerConfig,
    ServerEvent, StepContext, Tick,
};
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

pub const LINKS: [LinkProfile; 4] =
    [LinkProfile::PERFECT, LinkProfile::AVERAGE, LinkProfile::BAD, LinkProfile::AWFUL];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub x: i32,
    pub speed: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stick(pub i8);

pub struct Walk;

impl Movement for Walk {
    type State = Body;
    type Input = Stick;

    fn step(&mut self, body: &mut Body, stick: &Stick, _: StepContext) {
        body.speed = body.speed / 2 + i32::from(stick.0);
        body.x = body.x.wrapping_add(body.speed);
    }
}

/// The tick counter wraps ten seconds in.
pub fn config(rules: Rules) -> ServerConfig {
    let mut config = ServerConfig::new(rules);
    config.start_tick = Tick(u32::MAX - 600);
    config.max_rewind = seconds(1.0);
    config
}

pub fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// Bytes that have no run in common with those of another seed.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Pcg32::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

pub type Server = hindsight_net::Server<Body, Stick>;

/// A point on a line, in whole steps on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    pub speed: f32,
    pub x: f32,
}

impl Interpolate for Spot {
    fn interpolate(&self, next: &Spot, fraction: f32) -> Spot {
        let [speed, x] = [self.speed, self.x].interpolate(&[next.speed, next.x], fraction);
        Spot { speed, x }
    }

    fn extrapolate(&self, seconds: f32) -> Spot {
        Spot { x: self.x + self.speed * seconds, ..*self }
    }
}

impl Quantised for Spot {
    const FIELDS: &[Field] = &[Field::changing_by(8), Field::changing_by(2).moved_by(0, 1.0)];

    fn to_fields(&self, fields: &mut [i32]) {
        fields.copy_from_slice(&[self.speed, self.x].map(|value| value.round() as i32));
    }

    fn from_fields(fields: &[i32]) -> Spot {
        Spot { speed: fields[0] as f32, x: fields[1] as f32 }
    }
}

/// Keeps every event, with the index of the player that got it.
#[derive(Default)]
pub struct Log {
    pub server: Vec<ServerEvent>,
    pub clients: Vec<(usize, ClientEvent)>,
}

impl Log {
    pub fn of(&self, player: usize) -> impl Iterator<Item = &ClientEvent> {
        self.clients.iter().filter(move |(index, _)| *index == player).map(|(_, event)| event)
    }

    pub fn calls<T: 'static>(&self, player: usize) -> impl Iterator<Item = &T> {
        self.of(player).filter_map(|event| match event {
            ClientEvent::Call(call) => call.of(),
            _ => None,
        })
    }

    pub fn server_calls<T: 'static>(&self) -> impl Iterator<Item = &T> {
        self.server.iter().filter_map(|event| match event {
            ServerEvent::Call { call, .. } => call.of(),
            _ => None,
        })
    }
}

impl Hooks<Walk> for Log {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        self.server.extend(std::iter::from_fn(|| server.poll_event()));
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Walk>) {
        self.clients.extend(std::iter::from_fn(|| Some((index, player.client.poll_event()?))));
    }
}

/// A rig with one settled player on each of `links`.
pub fn settled<H: Hooks<Walk>>(
    config: ServerConfig,
    links: &[LinkProfile],
    seed: u64,
    hooks: H,
) -> Rig<Walk, H> {
    println!("seed {seed}, {links:?}");
    let mut rig = Rig::with_hooks(config, Walk, seed, hooks);
    for &link in links {
        rig.join(Walk, link);
    }
    rig.settle();
    rig
}

pub fn ids<H>(rig: &Rig<Walk, H>, player: usize) -> (ClientId, EntityId) {
    let client = &rig.players[player].client;
    client.id().zip(client.entity()).expect("the player has joined")
}

/// How many seeds a property test tries: `HINDSIGHT_SEEDS`, or else `quick`.
pub fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("HINDSIGHT_SEEDS").map_or(quick, |count| count.parse().expect("a number"))
}
