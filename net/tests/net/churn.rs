//! Whatever the server does and the link loses, each client ends up with what the rules allow it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use hindsight_net::testkit::{Hooks, Player};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{ClientEvent, ClientId, EntityId, Field, Interest, Quantised, Rule, Rules};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Server, Spot, Walk, config, ids, seconds, seeds, settled};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Public(u32, String);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Secret(u32);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ForOthers(u32);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Initial(u32);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ForTeam(u32);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Packed(i32);

impl Quantised for Packed {
    const FIELDS: &[Field] = &[Field::changing_by(3)];

    fn to_fields(&self, fields: &mut [i32]) {
        fields[0] = self.0;
    }

    fn from_fields(fields: &[i32]) -> Packed {
        Packed(fields[0])
    }
}

fn rules() -> Rules {
    Rules::new()
        .state(Rule::<Public>::everyone().on_change())
        .state(Rule::<Secret>::owner_only())
        .state(Rule::<ForOthers>::skip_owner())
        .state(Rule::<Initial>::initial_only())
        .state(Rule::<ForTeam>::when(|value, viewer| value.0 % 2 == viewer.team))
        .state(Rule::<Packed>::owner_only().quantised())
        .state(Rule::<Spot>::everyone().quantised().interpolated())
        .state(Rule::<f32>::skip_owner().interpolated())
}

const REACH: f32 = 50.0;

struct Churn {
    random: Pcg32,
    is_on: bool,
    lasting: Vec<EntityId>,
    /// With the ticks that each has left.
    fleeting: Vec<(EntityId, u32)>,
    spawned: u32,
    places: BTreeMap<EntityId, f32>,
    teams: BTreeMap<ClientId, u32>,
    hidden: BTreeSet<(ClientId, EntityId)>,
    initials: BTreeSet<(EntityId, u32)>,
    /// What each player holds, going by its events alone.
    told: BTreeMap<(usize, EntityId), Option<Public>>,
}

impl Churn {
    fn spawn(&mut self, server: &mut Server) -> EntityId {
        let entity = server.spawn().unwrap();
        self.spawned += 1;
        (0..3).for_each(|_| self.meddle(server, entity));
        entity
    }

    fn meddle(&mut self, server: &mut Server, entity: EntityId) {
        let clients: Vec<_> = server.clients().collect();
        let client = clients.get(self.random.random_range(0..=clients.len())).copied();
        let n: u32 = self.random.random_range(0..6);
        let done = match self.random.random_range(0..16) {
            0 | 1 => server.set(entity, &Public(n, "x".repeat(n as usize * 9))),
            2 => server.set(entity, &Secret(n)),
            3 => server.set(entity, &ForOthers(n)),
            4 => {
                self.initials.insert((entity, n));
                server.set(entity, &Initial(n))
            }
            5 => server.set(entity, &ForTeam(n)),
            6 => server.set(entity, &Packed(self.random.random::<i32>() >> (n * 6))),
            7 | 8 => {
                server.set(entity, &Spot { speed: n as f32, x: self.random.random::<i16>().into() })
            }
            9 => server.set(entity, &(n as f32)),
            10 => server.set_owner(entity, client),
            11 => match n {
                0 => server.remove::<Public>(entity),
                1 => server.remove::<Secret>(entity),
                2 => server.remove::<ForTeam>(entity),
                3 => server.remove::<Packed>(entity),
                4 => server.remove::<Spot>(entity),
                _ => server.remove::<f32>(entity),
            },
            12 => server.teleport(entity),
            13 => {
                if let Some(client) = client.filter(|&one| !self.hidden.remove(&(one, entity))) {
                    self.hidden.insert((client, entity));
                }
                server.set_priority(entity, n as f32)
            }
            _ => self.place(server, entity),
        };
        done.unwrap();
    }

    fn place(
        &mut self,
        server: &mut Server,
        entity: EntityId,
    ) -> Result<(), hindsight_net::ReplicationError> {
        let x = self.random.random_range(-60..60) as f32;
        self.places.insert(entity, x);
        server.place(entity, [x, 0.0, 0.0])
    }

    fn stir(&mut self, server: &mut Server) {
        while self.lasting.len() < 40 {
            let entity = self.spawn(server);
            self.lasting.push(entity);
        }
        for _ in 0..self.random.random_range(0..8) {
            let (entity, life) = (self.spawn(server), self.random.random_range(0..6));
            self.fleeting.push((entity, life));
            let other = self.lasting[self.random.random_range(0..40)];
            self.meddle(server, other);
        }
        if self.random.random_ratio(1, 10) {
            server.despawn(self.lasting.swap_remove(self.random.random_range(0..40))).unwrap();
        }
        for client in server.clients() {
            if self.random.random_ratio(1, 60) {
                self.teams.insert(client, self.random.random_range(0..2));
                server.set_team(client, self.teams[&client]);
                self.place(server, server.entity_of(client).unwrap()).unwrap();
            }
        }
    }
}

impl Hooks<Walk> for Churn {
    fn server_tick(&mut self, server: &mut Server, _: &mut Walk) {
        if self.is_on {
            self.stir(server);
        }
        self.fleeting.retain_mut(|(entity, life)| match life.checked_sub(1) {
            Some(left) => std::mem::replace(life, left) > 0,
            None => server.despawn(*entity).map(|()| false).unwrap(),
        });
        server.simulate(&mut Walk);
        server.send_where(|client, entity| !self.hidden.contains(&(client, entity)));
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Walk>) {
        while let Some(event) = player.client.poll_event() {
            match event {
                ClientEvent::Spawned(id) => assert_eq!(self.told.insert((index, id), None), None),
                ClientEvent::Despawned(id) => assert!(self.told.remove(&(index, id)).is_some()),
                ClientEvent::Changed(change) => {
                    let (old, new) = change.of::<Public>().unwrap();
                    let before = self.told.insert((index, change.entity()), new.cloned());
                    assert_eq!(before, Some(old.cloned()));
                    assert_ne!(old, new);
                }
                _ => {}
            }
        }
    }
}

#[track_caller]
fn assert_holds<T: Debug + PartialEq + 'static>(
    (server, player, entity): (&Server, &Player<Walk>, EntityId),
    is_allowed: impl Fn(&T) -> bool,
) {
    assert_eq!(player.client.get::<T>(entity), server.get(entity).filter(is_allowed), "{entity}");
}

fn assert_holds_what_it_may(server: &Server, churn: &Churn, index: usize, player: &Player<Walk>) {
    let (client, id) = (&player.client, player.client.id().unwrap());
    assert_eq!(client.ended(), None);
    let mut alive = churn.lasting.clone();
    alive.extend(server.clients().filter_map(|client| server.entity_of(client)));
    let held: BTreeSet<_> = client.entities().collect();
    assert!(held.iter().all(|entity| alive.contains(entity)), "a dead entity is held");
    let told = churn.told.keys().filter(|(player, _)| *player == index);
    assert_eq!(told.map(|(_, entity)| *entity).collect::<BTreeSet<_>>(), held);

    let eye = churn.places.get(&client.entity().unwrap());
    for entity in alive {
        let is_owner = server.owner(entity) == Some(id);
        let distance = eye.zip(churn.places.get(&entity)).map_or(0.0, |(a, b)| (a - b).abs());
        let within = |reach| is_owner || distance <= reach && !churn.hidden.contains(&(id, entity));
        if !held.contains(&entity) {
            assert!(!within(REACH), "{entity} is missing");
            continue;
        }
        assert!(within(REACH * 1.1), "{entity} is out of interest");
        assert_eq!(client.owner(entity), server.owner(entity));
        assert_eq!(churn.told[&(index, entity)], client.get(entity));
        let (at, team) = ((server, player, entity), churn.teams.get(&id).copied().unwrap_or(0));
        assert_holds::<Public>(at, |_| true);
        assert_holds::<Secret>(at, |_| is_owner);
        assert_holds::<ForOthers>(at, |_| !is_owner);
        assert_holds::<ForTeam>(at, |value| value.0 % 2 == team);
        assert_holds::<Packed>(at, |_| is_owner);
        assert_holds::<Spot>(at, |_| true);
        assert_holds::<f32>(at, |_| !is_owner);
        assert_eq!(client.interpolated::<Spot>(entity), server.get(entity), "{entity} at rest");
        match client.get::<Initial>(entity) {
            Some(first) => assert!(churn.initials.contains(&(entity, first.0))),
            None => assert_eq!(server.get::<Initial>(entity), None),
        }
    }
}

#[test]
fn each_client_ends_up_with_exactly_what_the_rules_allow() {
    let wild = LinkProfile::new(seconds(0.0), seconds(0.7), 0.4, 0.3).unwrap();
    for seed in seeds(12) {
        let mut config = config(rules());
        let mut interest = Interest::within(REACH);
        (interest.near, interest.far_ticks) = (20.0, [1, 6][seed as usize % 2]);
        config.interest = Some(interest);
        config.bytes_per_second = [None, Some(20_000), Some(4000)][seed as usize % 3];
        config.snapshot_rate = [None, None, Some(20), Some(7)][seed as usize % 4];
        let churn = Churn {
            random: Pcg32::seed_from_u64(seed),
            is_on: false,
            lasting: Vec::new(),
            fleeting: Vec::new(),
            spawned: 0,
            places: BTreeMap::new(),
            teams: BTreeMap::new(),
            hidden: BTreeSet::new(),
            initials: BTreeSet::new(),
            told: BTreeMap::new(),
        };
        let mut rig = settled(config, &[&[LinkProfile::BAD], &LINKS[..]].concat(), seed, churn);
        rig.players[2].link.set_profile(wild);
        rig.hooks.is_on = true;
        rig.run(seconds(4.0));
        rig.server.kick(ids(&rig, 0).0);
        rig.join(Walk, LinkProfile::AWFUL);
        rig.players[3].link.outage_until(rig.now() + seconds(4.0));
        rig.players[1].stall(seconds(1.5));
        rig.run(seconds(8.0));
        rig.hooks.is_on = false;
        rig.run(seconds(10.0));

        assert!(rig.hooks.spawned > 2000);
        for (index, player) in rig.players.iter().enumerate().skip(1) {
            assert_holds_what_it_may(&rig.server, &rig.hooks, index, player);
        }
    }
}
