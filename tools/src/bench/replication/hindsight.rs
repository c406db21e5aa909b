//! The workload through Hindsight's ready server and clients, as an embedder would write it.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::time::Duration;

use hindsight_net::{
    Client, ClientConfig, EntityId, Field, Interpolate, Movement, Quantised, Rule, Rules, Server,
    ServerConfig, ServerEvent, StepContext,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::check::Seen;
use super::contender::{Contender, Datagrams, Entry};
use super::port::{Port, address_of};
use super::state::{self, ANGLE_BITS, Character, Gear, Rocket, State, TICK_RATE};
use super::workload::Kind;

/// The set-ups: a hand-written `Quantised`, plain serde of whole numbers, the derive macro, and plain
/// serde of floats. All are interpolated, so all also pay for the rewind history.
pub fn entries() -> [Entry; 4] {
    fn entry<M: Form>(library: &'static str, setup: &'static str, rule: fn() -> Rule<M>) -> Entry {
        let start = move |kind, players| Box::new(Hindsight::new(kind, players, rule())) as _;
        Entry { library, setup, start: Box::new(start) }
    }
    [
        entry::<Motion>("hindsight", "quantised", || Rule::everyone().interpolated().quantised()),
        entry::<Motion>("hindsight with plain serde", "whole numbers", || {
            Rule::everyone().interpolated()
        }),
        entry::<DerivedMotion>("hindsight", "derived", || {
            Rule::everyone().interpolated().quantised()
        }),
        entry::<DerivedMotion>("hindsight with plain serde", "floats", || {
            Rule::everyone().interpolated()
        }),
    ]
}

/// A character's motion, as one set-up replicates it.
trait Form: Serialize + DeserializeOwned + Send + 'static {
    fn of(character: &Character) -> Self;
    fn with(self, status: Status) -> Character;
}

#[derive(Clone, Serialize, Deserialize, Interpolate, Quantised)]
struct DerivedMotion {
    #[net(step = 0.01, changes_by = 1000)]
    velocity: [f32; 3],
    #[net(step = 0.001, moved_by = velocity, changes_by = 1)]
    position: [f32; 3],
    #[net(angle, bits = ANGLE_BITS as u8, changes_by = 200)]
    yaw: f32,
    #[net(angle, bits = ANGLE_BITS as u8, changes_by = 32)]
    pitch: f32,
}

impl Form for DerivedMotion {
    fn of(&Character { position, velocity, yaw, pitch, .. }: &Character) -> Self {
        DerivedMotion { velocity, position, yaw, pitch }
    }

    fn with(self, Status { flags, health }: Status) -> Character {
        let DerivedMotion { velocity, position, yaw, pitch } = self;
        Character { position, velocity, yaw, pitch, flags, health }
    }
}

impl Form for Motion {
    fn of(character: &Character) -> Self {
        let state::Quantised { position_mm, velocity_cm_s, yaw, pitch, .. } = character.quantise();
        Motion { velocity_cm_s, position_mm, view: [yaw, pitch] }
    }

    fn with(self, Status { flags, health }: Status) -> Character {
        let Motion { velocity_cm_s, position_mm, view: [yaw, pitch] } = self;
        state::Quantised { position_mm, velocity_cm_s, yaw, pitch, flags, health }.restore()
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Motion {
    velocity_cm_s: [i16; 3],
    position_mm: [i32; 3],
    view: [u16; 2],
}

#[derive(Serialize, Deserialize)]
struct Status {
    flags: u8,
    health: u8,
}

/// Which of the workload's characters an entity is.
#[derive(Serialize, Deserialize)]
struct Index(usize);

impl Quantised for Motion {
    const FIELDS: &[Field] = &[
        Field::changing_by(500),
        Field::changing_by(500),
        Field::changing_by(500),
        Field::changing_by(1).moved_by(0, 10.0),
        Field::changing_by(1).moved_by(1, 10.0),
        Field::changing_by(1).moved_by(2, 10.0),
        Field::changing_by(128).wrapping(ANGLE_BITS as u8),
        Field::changing_by(32).wrapping(ANGLE_BITS as u8),
    ];

    fn to_fields(&self, fields: &mut [i32]) {
        fields[..3].copy_from_slice(&self.velocity_cm_s.map(i32::from));
        fields[3..6].copy_from_slice(&self.position_mm);
        fields[6..].copy_from_slice(&self.view.map(i32::from));
    }

    fn from_fields(fields: &[i32]) -> Motion {
        Motion {
            velocity_cm_s: [0, 1, 2].map(|at| fields[at] as i16),
            position_mm: [3, 4, 5].map(|at| fields[at]),
            view: [6, 7].map(|at| fields[at] as u16),
        }
    }
}

impl Interpolate for Motion {
    fn interpolate(&self, next: &Motion, fraction: f32) -> Motion {
        let [from, to] = [self, next].map(|motion| motion.position_mm.map(|mm| mm as f32));
        Motion { position_mm: from.interpolate(&to, fraction).map(|mm| mm as i32), ..self.clone() }
    }
}

/// Acks are sent with moves, so clients make empty moves. The server's time includes running them.
struct Idle;

impl Movement for Idle {
    type State = ();
    type Input = ();

    fn step(&mut self, _: &mut (), _: &(), _: StepContext) {}
}

struct Hindsight<M> {
    server: Server<(), ()>,
    port: Port,
    /// A character is the entity of the client with its index, once that has joined.
    entities: Vec<Option<EntityId>>,
    rockets: HashMap<u16, EntityId>,
    clients: Vec<(Client<(), ()>, Port)>,
    ticks: u64,
    form: PhantomData<M>,
}

impl<M: Form> Hindsight<M> {
    fn new(kind: Kind, players: usize, motion: Rule<M>) -> Self {
        let mut rules = Rules::new()
            .state(motion)
            .state(Rule::<Status>::everyone())
            .state(Rule::<Index>::initial_only());
        if kind == Kind::Game {
            rules = rules.state(Rule::<Gear>::owner_only()).state(Rule::<Rocket>::initial_only());
        }
        let client = |index: usize| {
            let port = Port::default();
            let mut config = ClientConfig::new(rules.clone());
            config.name = index.to_string();
            (Client::new(port.clone(), address_of(index), config), port)
        };
        let clients = (0..players).map(client).collect();
        let port = Port::default();
        let mut config = ServerConfig::new(rules);
        config.max_clients = players;
        let server = Server::new(port.clone(), config).expect("a plan has from 1 to 512 players");
        Hindsight {
            server,
            port,
            entities: vec![None; players],
            rockets: HashMap::new(),
            clients,
            ticks: 0,
            form: PhantomData,
        }
    }

    fn now(&self) -> Duration {
        Duration::from_nanos((self.ticks * 1_000_000_000).div_ceil(TICK_RATE.into()))
    }
}

impl<M: Form> Contender for Hindsight<M> {
    fn tick_server(&mut self, state: &State, inbox: &Datagrams, outbox: &mut Datagrams) {
        const FITS: &str = "the entity lives, and the type has a rule";
        let now = self.now();
        let server = &mut self.server;
        self.port.exchange(inbox.iter(), outbox, || {
            server.receive(now);
            while let Some(event) = server.poll_event() {
                if let ServerEvent::Connected { entity, name, .. } = event {
                    let index = name.parse().expect("clients are named by their index");
                    server.set(entity, &Index(index)).expect(FITS);
                    self.entities[index] = Some(entity);
                }
            }
            server.simulate(&mut Idle);
            for (entity, character) in self.entities.iter().zip(&state.characters) {
                let Some(entity) = *entity else { continue };
                let &Character { flags, health, .. } = character;
                server.set(entity, &M::of(character)).expect(FITS);
                server.set(entity, &Status { flags, health }).expect(FITS);
            }
            for (entity, gear) in self.entities.iter().zip(&state.gear) {
                entity.inspect(|&entity| server.set(entity, gear).expect(FITS));
            }
            for entity in state.landed.iter().filter_map(|id| self.rockets.remove(id)) {
                server.despawn(entity).expect(FITS);
            }
            for rocket in &state.launched {
                let entity = server.spawn().expect("few rockets fly at once");
                server.set(entity, rocket).expect(FITS);
                self.rockets.insert(rocket.id, entity);
            }
            server.send();
        });
        self.ticks += 1;
    }

    fn tick_client(&mut self, index: usize, inbox: &[&[u8]], outbox: &mut Datagrams) {
        let now = self.now();
        let (client, port) = &mut self.clients[index];
        port.exchange(inbox.iter().map(|&datagram| (index, datagram)), outbox, || {
            client.update(now, &mut Idle, &());
        });
    }

    fn seen_by(&mut self, index: usize) -> Seen {
        let (client, _) = &self.clients[index];
        let character = |entity| {
            let Index(index) = client.get(entity)?;
            Some((index, client.get::<M>(entity)?.with(client.get(entity)?)))
        };
        let gear = |entity| Some((client.get::<Index>(entity)?.0, client.get(entity)?));
        Seen {
            characters: client.entities().filter_map(character).collect(),
            gear: client.entities().filter_map(gear).collect(),
            rockets: client.entities().filter_map(|entity| client.get(entity)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::run::{Plan, run};
    use super::*;

    #[test]
    fn every_set_up_replicates_the_workload_in_few_bytes() {
        let plan = Plan { kind: Kind::Flat, players: 32, ticks: 60, seed: 3 };
        let bytes = entries().map(|entry| run(&entry, plan).unwrap().bytes);
        let [quantised, plain, derived, floats] = bytes;
        assert!(quantised < 5.5 && derived < 5.5 && plain < 12.4, "{bytes:?}");
        assert!(floats < size_of::<DerivedMotion>() as f64, "{bytes:?}");
    }

    #[test]
    fn with_loss_a_client_is_behind_only_in_the_ticks_that_it_loses() {
        for entry in entries() {
            let plan = Plan { kind: Kind::Game, players: 32, ticks: 240, seed: 3 };
            let measured = run(&entry, plan).unwrap();
            assert!((0.97..0.99).contains(&measured.up_to_date), "{measured:?}");
        }
    }
}
