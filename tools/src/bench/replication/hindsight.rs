//! The workload through Hindsight's ready server and clients, as an embedder would write it.

use std::time::Duration;

use hindsight_net::{
    Client, ClientConfig, EntityId, Field, Interpolate, Movement, Quantised, Rule, Rules, Server,
    ServerConfig, ServerEvent, StepContext,
};
use serde::{Deserialize, Serialize};

use super::contender::{Contender, Datagrams, Entry};
use super::port::{Port, address_of};
use super::workload::{self, ANGLE_BITS, Character, TICK_RATE};

/// The two setups: quantised, and plain serde. Both are interpolated, so both also pay for the
/// rewind history.
pub fn entries() -> [Entry; 2] {
    let entry = |library, setup, motion: fn() -> Rule<Motion>| Entry {
        library,
        setup,
        start: Box::new(move |characters| Box::new(Hindsight::new(characters.len(), motion()))),
    };
    [
        entry("hindsight", "quantised", || Rule::everyone().interpolated().quantised()),
        entry("hindsight with plain serde", "whole numbers", || Rule::everyone().interpolated()),
    ]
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

struct Hindsight {
    server: Server<(), ()>,
    port: Port,
    /// A character is the entity of the client with its index, once that has joined.
    entities: Vec<Option<EntityId>>,
    clients: Vec<(Client<(), ()>, Port)>,
    ticks: u64,
}

impl Hindsight {
    fn new(players: usize, motion: Rule<Motion>) -> Hindsight {
        let rules = Rules::new()
            .state(motion)
            .state(Rule::<Status>::everyone())
            .state(Rule::<Index>::initial_only());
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
        Hindsight { server, port, entities: vec![None; players], clients, ticks: 0 }
    }

    fn now(&self) -> Duration {
        Duration::from_nanos((self.ticks * 1_000_000_000).div_ceil(TICK_RATE.into()))
    }
}

impl Contender for Hindsight {
    fn tick_server(&mut self, characters: &[Character], inbox: &Datagrams, outbox: &mut Datagrams) {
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
            for (entity, character) in self.entities.iter().zip(characters) {
                let Some(entity) = *entity else { continue };
                let workload::Quantised { position_mm, velocity_cm_s, yaw, pitch, flags, health } =
                    character.quantise();
                let motion = Motion { velocity_cm_s, position_mm, view: [yaw, pitch] };
                server.set(entity, &motion).expect(FITS);
                server.set(entity, &Status { flags, health }).expect(FITS);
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

    fn seen_by(&mut self, index: usize) -> Vec<(usize, Character)> {
        let (client, _) = &self.clients[index];
        let character = |entity| {
            let Motion { velocity_cm_s, position_mm, view: [yaw, pitch] } = client.get(entity)?;
            let Status { flags, health } = client.get(entity)?;
            let Index(index) = client.get(entity)?;
            let held =
                workload::Quantised { position_mm, velocity_cm_s, yaw, pitch, flags, health };
            Some((index, held.restore()))
        };
        client.entities().filter_map(character).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::run::{Plan, run};
    use super::*;

    #[test]
    fn both_paths_replicate_the_workload_and_the_quantised_one_is_small() {
        let plan = Plan { players: 32, ticks: 60, seed: 3 };
        let [quantised, plain] = entries().map(|entry| run(&entry, plan).unwrap().bytes);
        assert!(quantised < 5.5 && plain > 2.0 * quantised, "{quantised} and {plain}");
    }
}
