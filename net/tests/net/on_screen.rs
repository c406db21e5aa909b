//! Whatever was on the shooter's screen rewinds, and nothing else.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hindsight_net::testkit::{Hooks, Player};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    CheckedView, Client, ClientId, EntityId, Field, Interest, Interpolate, Quantised, Rule, Rules,
    Tick, ViewFault,
};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use crate::walk::{Body, LINKS, Server, Spot, Stick, Walk, config, seconds, seeds, settled};

/// Each `N` is a type of its own, so that it can have a rule of its own.
#[derive(Clone, Serialize, Deserialize)]
struct Probe<const N: usize>(Spot);

impl<const N: usize> Interpolate for Probe<N> {
    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        Probe(self.0.interpolate(&next.0, fraction))
    }

    fn extrapolate(&self, seconds: f32) -> Self {
        Probe(self.0.extrapolate(seconds))
    }
}

impl<const N: usize> Quantised for Probe<N> {
    const FIELDS: &[Field] = Spot::FIELDS;

    fn to_fields(&self, fields: &mut [i32]) {
        self.0.to_fields(fields);
    }

    fn from_fields(fields: &[i32]) -> Self {
        Probe(Spot::from_fields(fields))
    }
}

const AUDIENCES: [&str; 5] = ["everyone", "owner_only", "skip_owner", "initial_only", "when"];

#[derive(Clone, Copy, Debug)]
struct Choice {
    audience: &'static str,
    is_quantised: bool,
    delays_despawn: bool,
}

type Bits = [u32; 2];

fn bits<const N: usize>(Probe(spot): Probe<N>) -> Bits {
    [spot.speed, spot.x].map(f32::to_bits)
}

/// The calls for one `Probe<N>`, so that the test can choose a type by its number.
struct ProbeType {
    add_rule: fn(Rules, Choice) -> Rules,
    set: fn(&mut Server, EntityId, Spot, Option<Tick>),
    remove: fn(&mut Server, EntityId),
    rewind: fn(&Server, &CheckedView, EntityId) -> Option<Bits>,
    interpolated: fn(&Client<Body, Stick>, EntityId) -> Option<Bits>,
    drawn: fn(&Client<Body, Stick>) -> BTreeMap<EntityId, Bits>,
}

const fn probe_type<const N: usize>() -> ProbeType {
    ProbeType {
        add_rule: |rules, choice| {
            let rule = match choice.audience {
                "everyone" => Rule::<Probe<N>>::everyone(),
                "owner_only" => Rule::owner_only(),
                "skip_owner" => Rule::skip_owner(),
                "initial_only" => Rule::initial_only(),
                _ => Rule::when(|probe: &Probe<N>, viewer| {
                    viewer.is_owner || (probe.0.speed < 0.0) == (viewer.team == 1)
                }),
            };
            let rule = if choice.is_quantised { rule.quantised() } else { rule };
            rules.state(if choice.delays_despawn {
                rule.delay_despawn()
            } else {
                rule.interpolated()
            })
        },
        set: |server, entity, spot, time| match time {
            Some(time) => server.set_at(entity, &Probe::<N>(spot), time).unwrap(),
            None => server.set(entity, &Probe::<N>(spot)).unwrap(),
        },
        remove: |server, entity| server.remove::<Probe<N>>(entity).unwrap(),
        rewind: |server, view, entity| server.rewind::<Probe<N>>(view, entity).map(bits),
        interpolated: |client, entity| client.interpolated::<Probe<N>>(entity).map(bits),
        drawn: |client| client.drawn::<Probe<N>>().map(|(entity, it)| (entity, bits(it))).collect(),
    }
}

const TYPES: [ProbeType; 5] =
    [probe_type::<0>(), probe_type::<1>(), probe_type::<2>(), probe_type::<3>(), probe_type::<4>()];

struct Target {
    entity: EntityId,
    /// By type.
    spots: [Option<Spot>; TYPES.len()],
    /// How many ticks its writes lag, if they are made with `set_at`.
    lag: Option<u32>,
    /// It is despawned with a chance of one in this many, in each tick.
    life: u32,
}

/// What one client had in one frame.
struct Frame {
    /// By type.
    drawn: [BTreeMap<EntityId, Bits>; TYPES.len()],
    held: BTreeSet<EntityId>,
}

struct World {
    random: Pcg32,
    choices: [Choice; TYPES.len()],
    population: usize,
    targets: Vec<Target>,
    ever_spawned: Vec<EntityId>,
    hidden: BTreeSet<(ClientId, EntityId)>,
    /// When each kind of thing last happened to each entity.
    happened: BTreeMap<EntityId, BTreeMap<&'static str, Tick>>,
    frames: HashMap<(ClientId, Tick), Frame>,
    cases: BTreeMap<&'static str, u64>,
}

impl World {
    fn random_spot(&mut self) -> Spot {
        Spot {
            speed: self.random.random_range(-600.0..600.0),
            x: self.random.random_range(-99.0..99.0),
        }
    }

    fn spawn(&mut self, server: &mut Server) {
        let entity = server.spawn().unwrap();
        let spots = std::array::from_fn(|_| {
            Some(self.random_spot()).filter(|_| self.random.random_ratio(2, 3))
        });
        let lag = self.random.random_ratio(1, 4).then_some(0);
        let life = *[3, 30, 100, 2000].choose(&mut self.random).unwrap();
        let clients: Vec<_> = server.clients().collect();
        server.set_owner(entity, clients.choose(&mut self.random).copied()).unwrap();
        self.ever_spawned.push(entity);
        self.targets.push(Target { entity, spots, lag, life });
    }

    fn meddle(&mut self, server: &mut Server, at: usize) {
        let clients: Vec<_> = server.clients().collect();
        let client = *clients.choose(&mut self.random).unwrap();
        let kind = self.random.random_range(0..TYPES.len());
        let spot = self.random_spot();
        let Target { entity, ref mut spots, .. } = self.targets[at];
        let what = match self.random.random_range(0..10) {
            0 | 1 => {
                (TYPES[kind].remove)(server, entity);
                spots[kind] = None;
                "lately stripped of a component"
            }
            2 => {
                (TYPES[kind].remove)(server, entity);
                spots[kind] = Some(spot);
                "lately given a component again"
            }
            3 | 4 => {
                spots[kind] = Some(Spot { x: spots[kind].unwrap_or(spot).x, ..spot });
                "lately turned"
            }
            5 => {
                spots.iter_mut().flatten().for_each(|spot| spot.speed = 0.0);
                "lately stopped"
            }
            6 => {
                spots.iter_mut().flatten().for_each(|spot| spot.x += 5000.0);
                server.teleport(entity).unwrap();
                "lately teleported"
            }
            7 => {
                let owner = self.random.random_ratio(3, 4).then_some(client);
                server.set_owner(entity, owner).unwrap();
                "lately given away"
            }
            8 => {
                if !self.hidden.remove(&(client, entity)) {
                    self.hidden.insert((client, entity));
                }
                "lately filtered"
            }
            _ => {
                server.place(entity, [self.random.random_range(-70.0..70.0), 0.0, 0.0]).unwrap();
                "lately placed"
            }
        };
        self.happened.entry(entity).or_default().insert(what, server.tick());
    }

    fn step(&mut self, server: &mut Server) {
        while self.targets.len() < self.population {
            self.spawn(server);
        }
        for at in 0..self.targets.len() {
            // Half of them are left alone for longer than history reaches.
            while self.random.random_ratio(1, if at % 2 == 0 { 12 } else { 300 }) {
                self.meddle(server, at);
            }
        }
        for Target { entity, spots, lag, .. } in &mut self.targets {
            if let Some(lag) = lag {
                *lag = if self.random.random_ratio(1, 3) { 0 } else { *lag + 1 };
            }
            for (kind, spot) in TYPES.iter().zip(spots) {
                let Some(spot) = spot else { continue };
                spot.x += spot.speed / 60.0;
                (kind.set)(server, *entity, *spot, lag.map(|lag| server.tick() - lag));
            }
        }
        for target in self.targets.extract_if(.., |it| self.random.random_ratio(1, it.life)) {
            if target.life == 30 {
                server.set_owner(target.entity, server.clients().next()).unwrap();
            }
            server.despawn(target.entity).unwrap();
        }
        for client in server.clients() {
            if self.random.random_ratio(1, 90) {
                server.set_team(client, self.random.random_range(0..2));
                let place = [self.random.random_range(-20.0..20.0), 0.0, 0.0];
                server.place(server.entity_of(client).unwrap(), place).unwrap();
            }
        }
    }

    fn compare(&mut self, server: &Server, view: &CheckedView, frame: &Frame) {
        let mut count = |case| *self.cases.entry(case).or_default() += 1;
        count("unclamped views");
        for &entity in &self.ever_spawned {
            let target = self.targets.iter().find(|target| target.entity == entity);
            let is_held = frame.held.contains(&entity);
            for (at, (kind, choice)) in TYPES.iter().zip(self.choices).enumerate() {
                let drawn = frame.drawn[at].get(&entity).copied();
                assert_eq!(
                    (kind.rewind)(server, view, entity),
                    drawn,
                    "{entity}, {choice:?}, in tick {}, {view:?}, after {:?}",
                    server.tick(),
                    self.happened.get(&entity),
                );
                let exists = target.is_some_and(|target| target.spots[at].is_some());
                if drawn.is_none() {
                    if exists {
                        count(if is_held { "not drawn, though held" } else { "out of scope" });
                    }
                    continue;
                }
                assert!(is_held || choice.delays_despawn);
                count(choice.audience);
                count(if choice.is_quantised { "quantised" } else { "through serde" });
                count(match target {
                    _ if !is_held => "drawn after its despawn arrived",
                    None => "since despawned",
                    Some(_) if !exists => "since removed",
                    Some(_) => "still there",
                });
                if !entity.to_string().ends_with("v0") {
                    count("in a reused slot");
                }
                let happened = self.happened.get(&entity).into_iter().flatten();
                happened
                    .filter(|(_, tick)| server.tick().since(**tick) < 30)
                    .for_each(|(what, _)| count(what));
            }
            if TYPES.iter().zip(&frame.drawn).any(|(_, drawn)| drawn.contains_key(&entity)) {
                assert!(server.ticks_seen(view, entity).next().is_some(), "{entity}");
            }
        }
    }
}

impl Hooks<Walk> for World {
    fn server_tick(&mut self, server: &mut Server, walk: &mut Walk) {
        let shots = server.simulate(walk);
        self.step(server);
        for (client, shot) in shots {
            let frame = self.frames.remove(&(client, shot.tick));
            match server.check_view(client, &shot).ok().zip(frame) {
                Some((view, frame)) if view.clamped.is_none() => {
                    self.compare(server, &view, &frame)
                }
                Some((view, _)) if view.clamped == Some(ViewFault::Starved) => {
                    *self.cases.entry("starved views").or_default() += 1
                }
                _ => *self.cases.entry("clamped views").or_default() += 1,
            }
        }
        server.send_where(|client, entity| !self.hidden.contains(&(client, entity)));
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Walk>) {
        let client = &mut player.client;
        while client.due_move().is_some_and(|due| !due.is_newest) {
            client.predict(&mut Walk, Stick(0), None);
        }
        let is_firing = self.population > 0 && self.random.random_ratio(1, 4);
        let Some(due) = client.due_move().filter(|_| is_firing) else { return };
        let drawn = TYPES.each_ref().map(|kind| (kind.drawn)(client));
        for (kind, drawn) in TYPES.iter().zip(&drawn) {
            for &entity in &self.ever_spawned {
                assert_eq!((kind.interpolated)(client, entity), drawn.get(&entity).copied());
            }
        }
        let frame = Frame { drawn, held: client.entities().collect() };
        self.frames.insert((client.id().unwrap(), due.tick), frame);
        client.predict(&mut Walk, Stick(0), client.view());
    }
}

/// Plays one random match, and returns how often each kind of case was compared.
fn play(seed: u64) -> BTreeMap<&'static str, u64> {
    let mut random = Pcg32::seed_from_u64(seed);
    let choices = std::array::from_fn(|_| Choice {
        audience: AUDIENCES.choose(&mut random).unwrap(),
        is_quantised: random.random(),
        delays_despawn: random.random(),
    });
    let rules = TYPES
        .iter()
        .zip(choices)
        .fold(Rules::new(), |rules, (kind, choice)| (kind.add_rule)(rules, choice));
    let mut config = config(rules);
    let mut interest = Interest::within(50.0);
    interest.near = 20.0;
    interest.far_ticks = *[1, 6].choose(&mut random).unwrap();
    config.interest = random.random_ratio(3, 4).then_some(interest);
    config.bytes_per_second = *[None, None, Some(12_000), Some(3000)].choose(&mut random).unwrap();
    config.snapshot_rate = *[None, None, Some(20), Some(7)].choose(&mut random).unwrap();
    config.max_rewind = seconds(*[1.0, 2.0].choose(&mut random).unwrap());
    let reordering = LinkProfile::new(seconds(0.02), seconds(0.15), 0.2, 0.1).unwrap();
    let links = [LINKS[seed as usize % 4], LinkProfile::BAD, reordering];
    let world = World {
        random,
        choices,
        population: 0,
        targets: Vec::new(),
        ever_spawned: Vec::new(),
        hidden: BTreeSet::new(),
        happened: BTreeMap::new(),
        frames: HashMap::new(),
        cases: BTreeMap::new(),
    };
    // So tight that some entities wait for longer than history reaches.
    if seed % 8 == 7 {
        config.bytes_per_second = Some(1000);
    }
    let mut rig = settled(config, &links, seed, world);
    rig.players[0].fps = [60, 144, 37][seed as usize % 3];
    rig.hooks.population = 24;
    rig.run(seconds(6.0));
    match seed % 5 {
        0 => rig.players[1].link.outage_until(rig.now() + seconds(0.6)),
        1 => rig.players[1].stall(seconds(0.4)),
        2 => rig.stall_server(seconds(0.1)),
        3 => rig.players[0].link.outage_until(rig.now() + seconds(3.5)),
        _ => {}
    }
    rig.run(seconds(6.0));
    assert!(rig.players.iter().all(|player| player.client.ended().is_none()));
    rig.hooks.cases
}

#[test]
fn a_rewind_gives_what_the_client_drew_of_every_entity_and_component() {
    let mut cases = BTreeMap::<_, u64>::new();
    for (case, count) in seeds(16).flat_map(play) {
        *cases.entry(case).or_default() += count;
    }
    println!("{cases:#?}");
    let others = [
        "quantised",
        "through serde",
        "out of scope",
        "not drawn, though held",
        "since removed",
        "since despawned",
        "drawn after its despawn arrived",
        "in a reused slot",
        "lately stripped of a component",
        "lately given a component again",
        "lately stopped",
        "lately teleported",
        "lately given away",
        "lately filtered",
        "lately placed",
    ];
    for case in AUDIENCES.into_iter().chain(others) {
        assert!(cases.get(case).is_some_and(|&count| count > 1000), "too few: {case}");
    }
    assert!(cases["starved views"] > 100);
    assert!(cases["unclamped views"] > 4 * (cases["clamped views"] + cases["starved views"]));
}
