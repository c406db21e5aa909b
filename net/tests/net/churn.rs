//! Whatever the server does and the link loses, each client ends up with what the rules allow it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    ClientEvent, ClientId, EntityId, Field, Interest, LevelConfig, Quantised, Rule, Rules,
    ServerConfig,
};
use proptest::test_runner::TestCaseResult;
use proptest::{prop_assert, prop_assert_eq};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use crate::walk::{LINKS, Server, Spot, Walk, config, ids, noise, seconds, seeds, settled};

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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct List(Vec<u32>);
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct TeamMap(BTreeMap<u16, u64>);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct LargeSecret(Vec<u8>);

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
        .state(Rule::<List>::everyone().on_change())
        .state(Rule::<TeamMap>::when(|map, viewer| viewer.is_on_team(map.0.len() as u32 % 2)))
        .state(Rule::<LargeSecret>::owner_only())
}

const REACH: f32 = 50.0;

struct Churn {
    random: Pcg32,
    is_on: bool,
    has_large_values: bool,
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
    told_lists: BTreeMap<(usize, EntityId), List>,
    /// Every list that an entity has had.
    lists: BTreeSet<(EntityId, Vec<u32>)>,
}

impl Churn {
    fn new(seed: u64) -> Churn {
        Churn {
            random: Pcg32::seed_from_u64(seed),
            is_on: false,
            has_large_values: false,
            lasting: Vec::new(),
            fleeting: Vec::new(),
            spawned: 0,
            places: BTreeMap::new(),
            teams: BTreeMap::new(),
            hidden: BTreeSet::new(),
            initials: BTreeSet::new(),
            told: BTreeMap::new(),
            told_lists: BTreeMap::new(),
            lists: BTreeSet::new(),
        }
    }

    fn change_level(&mut self, server: &mut Server) {
        server.change_level(LevelConfig::new(self.random.random_range(0..3))).unwrap();
        self.lasting.clear();
        self.fleeting.clear();
        self.places.clear();
    }

    /// The lengths lie on both sides of what is patched, and of what fits in a snapshot.
    fn write_large_value(&mut self, server: &mut Server, entity: EntityId) {
        let random = &mut self.random;
        let len = [0, 5, 8, 40, 120, 190, 400][random.random_range(0..7)];
        let done = match random.random_range(0..16) {
            0..9 => {
                let old = server.get(entity).filter(|_| random.random_ratio(7, 8));
                let List(mut list) =
                    old.unwrap_or_else(|| List(random.random_iter().take(len).collect()));
                let at = random.random_range(0..=list.len());
                let removed = random.random_range(0..3).min(list.len() - at);
                let added = vec![random.random(); random.random_range(0..3)];
                list.splice(at..at + removed, added);
                self.lists.insert((entity, list.clone()));
                server.set(entity, &List(list))
            }
            9..12 => {
                let new = || TeamMap((0..len as u16 / 2).map(|key| (key, u64::MAX)).collect());
                let mut map = server.get(entity).unwrap_or_else(new);
                map.0.insert(random.random_range(0..100), random.random());
                server.set(entity, &map)
            }
            12 => {
                let len = if random.random_ratio(1, 40) { 65_000 } else { 5 * len };
                server.set(entity, &LargeSecret(noise(random.random_range(0..2), len)))
            }
            13 => server.remove::<List>(entity),
            14 => server.remove::<TeamMap>(entity),
            _ => server.remove::<LargeSecret>(entity),
        };
        done.unwrap();
    }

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
        if self.has_large_values {
            // The first few are written most, so that their patches build on one another.
            let among = [3, 3, 40][self.random.random_range(0..3)];
            let lasting = self.lasting[self.random.random_range(0..among)];
            let fleeting = self.fleeting.last().filter(|_| self.random.random_ratio(1, 10));
            self.write_large_value(server, fleeting.map_or(lasting, |(entity, _)| *entity));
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
                ClientEvent::Despawned(id) => {
                    assert!(self.told.remove(&(index, id)).is_some());
                    self.told_lists.remove(&(index, id));
                }
                ClientEvent::Changed(ref change) if let Some((old, new)) = change.of::<List>() => {
                    let key = (index, change.entity());
                    assert!(self.told.contains_key(&key) && old != new);
                    assert_eq!(self.told_lists.remove(&key).as_ref(), old);
                    if let Some(new) = new {
                        assert!(self.lists.contains(&(key.1, new.0.clone())), "a torn list");
                        self.told_lists.insert(key, new.clone());
                    }
                }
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

fn check_holds<T: Debug + PartialEq + 'static>(
    (server, player, entity): (&Server, &Player<Walk>, EntityId),
    is_allowed: impl Fn(&T) -> bool,
) -> TestCaseResult {
    prop_assert_eq!(
        player.client.get::<T>(entity),
        server.get(entity).filter(is_allowed),
        "{}",
        entity
    );
    Ok(())
}

fn check_holds_what_it_may(
    server: &Server,
    churn: &Churn,
    index: usize,
    player: &Player<Walk>,
) -> TestCaseResult {
    let (client, id) = (&player.client, player.client.id());
    prop_assert!(id.is_some(), "it has not joined");
    let id = id.unwrap();
    prop_assert_eq!(client.ended(), None);
    let mut alive = churn.lasting.clone();
    alive.extend(server.clients().filter_map(|client| server.entity_of(client)));
    let held: BTreeSet<_> = client.entities().collect();
    prop_assert!(held.iter().all(|entity| alive.contains(entity)), "a dead entity is held");
    let told = churn.told.keys().filter(|(player, _)| *player == index);
    prop_assert_eq!(told.map(|(_, entity)| *entity).collect::<BTreeSet<_>>(), held.clone());

    let point = server.point_of_interest(id).map(|[x, ..]| x);
    let eye = client.entity().map_or(point.as_ref(), |entity| churn.places.get(&entity));
    for entity in alive {
        let is_owner = server.owner(entity) == Some(id);
        let distance = eye.zip(churn.places.get(&entity)).map_or(0.0, |(a, b)| (a - b).abs());
        let within = |reach| is_owner || distance <= reach && !churn.hidden.contains(&(id, entity));
        if !held.contains(&entity) {
            prop_assert!(!within(REACH), "{} is missing", entity);
            continue;
        }
        prop_assert!(within(REACH * 1.1), "{} is out of interest", entity);
        prop_assert_eq!(client.owner(entity), server.owner(entity));
        prop_assert_eq!(&churn.told[&(index, entity)], &client.get(entity));
        prop_assert_eq!(churn.told_lists.get(&(index, entity)).cloned(), client.get(entity));
        let at = (server, player, entity);
        let given_team = churn.teams.get(&id).copied();
        let team = given_team.or(client.entity().map(|_| 0));
        check_holds::<List>(at, |_| true)?;
        check_holds::<TeamMap>(at, |map| Some(map.0.len() as u32 % 2) == given_team)?;
        check_holds::<LargeSecret>(at, |_| is_owner)?;
        check_holds::<Public>(at, |_| true)?;
        check_holds::<Secret>(at, |_| is_owner)?;
        check_holds::<ForOthers>(at, |_| !is_owner)?;
        check_holds::<ForTeam>(at, |value| Some(value.0 % 2) == team)?;
        check_holds::<Packed>(at, |_| is_owner)?;
        check_holds::<Spot>(at, |_| true)?;
        check_holds::<f32>(at, |_| !is_owner)?;
        prop_assert_eq!(
            client.interpolated::<Spot>(entity),
            server.get(entity),
            "{} at rest",
            entity
        );
        match client.get::<Initial>(entity) {
            Some(first) => prop_assert!(churn.initials.contains(&(entity, first.0))),
            None => prop_assert_eq!(server.get::<Initial>(entity), None),
        }
    }
    Ok(())
}

fn varied_config(seed: u64) -> ServerConfig {
    let mut config = config(rules());
    let mut interest = Interest::within(REACH);
    (interest.near, interest.far_ticks) = (20.0, [1, 6][seed as usize % 2]);
    config.interest = Some(interest);
    config.bytes_per_second = [None, Some(20_000), Some(4000)][seed as usize % 3];
    config.snapshot_rate = [None, None, Some(20), Some(7)][seed as usize % 4];
    config
}

fn wild() -> LinkProfile {
    LinkProfile::new(seconds(0.0), seconds(0.7), 0.4, 0.3).unwrap()
}

#[test]
fn each_client_ends_up_with_exactly_what_the_rules_allow() {
    for seed in seeds(12) {
        let links = [&[LinkProfile::BAD], &LINKS[..]].concat();
        let mut rig = settled(varied_config(seed), &links, seed, Churn::new(seed));
        rig.players[2].link.set_profile(wild());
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
            check_holds_what_it_may(&rig.server, &rig.hooks, index, player).unwrap();
        }
    }
}

/// Does one thing, at random, that begins a client's replication again or moves its interest.
fn disturb(rig: &mut Rig<Walk, Churn>) {
    let random = &mut rig.hooks.random;
    let index = random.random_range(0..rig.players.len());
    let x = random.random_range(-60..60) as f32;
    match random.random_range(0..8) {
        0 => rig.hooks.change_level(&mut rig.server),
        1 | 2 if rig.players[index].client.id().is_some() => {
            let outage = seconds(random.random_range(9.0..13.0));
            rig.players[index].link.outage_until(rig.now() + outage);
        }
        3 => rig.players[index].loads_at_once ^= true,
        4 => {
            let mut config = rig.client_config();
            config.takes_any_level = true;
            config.is_spectator = x < 0.0;
            rig.join_with(config, Walk, LinkProfile::BAD);
        }
        _ => rig.players[index].client.set_point_of_interest([x, 0.0, 0.0]),
    }
}

#[test]
fn the_same_holds_with_large_values_spectators_changes_of_level_and_reconnects() {
    for seed in seeds(6) {
        let mut config = varied_config(seed);
        config.max_spectators = 64;
        config.reconnect_window = seconds(600.0);
        let churn = Churn { has_large_values: true, ..Churn::new(seed) };
        let mut rig = settled(config, &LINKS, seed, churn);
        let mut watching = rig.client_config();
        watching.is_spectator = true;
        rig.join_with(watching, Walk, LinkProfile::BAD);
        rig.settle();
        rig.players[1].link.set_profile(wild());
        rig.hooks.is_on = true;
        for _ in 0..24 {
            let pause = seconds(rig.hooks.random.random_range(0.0..1.5));
            rig.run(pause);
            disturb(&mut rig);
        }
        rig.run(seconds(2.0));
        rig.hooks.is_on = false;
        rig.players.iter_mut().for_each(|player| player.loads_at_once = true);
        rig.run(seconds(20.0));
        let check_all = |rig: &Rig<Walk, Churn>| {
            rig.players.iter().enumerate().try_for_each(|(index, player)| {
                check_holds_what_it_may(&rig.server, &rig.hooks, index, player)
            })
        };
        // On the wild link the rate can stay at its floor, where 64 kB takes minutes.
        while check_all(&rig).is_err() && rig.now() < seconds(900.0) {
            rig.run(seconds(10.0));
        }
        println!("all had arrived by {:.0?}", rig.now());
        rig.run(seconds(5.0));
        check_all(&rig).unwrap();
        assert!(rig.hooks.lists.len() > 300);
    }
}
