//! A step reads replicated entities as its client drew them.

use std::collections::BTreeMap;

use hindsight_net::testkit::{Hooks, Player, Rig, cheat};
use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{
    EntityId, Located, Moment, Rule, Rules, Server, StepWorld, View, WorldMovement,
};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::walk::{LINKS, Spot, seconds, seeds};
use crate::yard::{counting, settled};

impl Located for Spot {
    fn position(&self) -> [f32; 3] {
        [self.x, 0.0, 0.0]
    }
}

fn rules() -> Rules {
    Rules::new().state(Rule::<Spot>::everyone().quantised().interpolated())
}

#[derive(Clone, Debug, PartialEq)]
struct Read {
    time: Moment,
    all: Vec<(EntityId, Spot)>,
}

/// Notes what each run of each move has read. The state is where it asks.
#[derive(Clone, Default)]
struct Reader(BTreeMap<u32, Vec<Read>>);

impl WorldMovement for Reader {
    type State = f32;
    type Input = ();

    fn step_in(&mut self, x: &mut f32, _: &(), world: &mut StepWorld) {
        let all: Vec<_> = world.all::<Spot>().collect();
        let near: Vec<_> = world.near::<Spot>([*x, 0.0, 0.0], 40.0).collect();
        assert!(near.iter().eq(all.iter().filter(|(_, spot)| (spot.x - *x).abs() <= 40.0)));
        assert!(all.iter().all(|&(id, spot)| world.read(id) == Some(spot)));
        let time = world.view_time();
        self.0.entry(world.tick().0).or_default().push(Read { time, all });
    }
}

/// Spots that wander, jump, come and go, and shoves that make the player replay.
struct Wandering {
    random: Pcg32,
    spots: Vec<(EntityId, Spot)>,
}

impl Hooks<Reader> for Wandering {
    fn server_tick(&mut self, server: &mut Server<f32, ()>, _: &mut Reader) {
        let random = &mut self.random;
        if self.spots.len() < 12 && random.random_ratio(1, 10) {
            self.spots.push((server.spawn().unwrap(), Spot { speed: 0.0, x: 0.0 }));
        }
        self.spots.retain_mut(|(id, spot)| {
            match random.random_range(0..300) {
                0 => return server.despawn(*id).is_err(),
                1 => {
                    spot.x = random.random_range(-200.0..200.0);
                    server.teleport(*id).unwrap();
                }
                2..12 => spot.speed = random.random_range(-2..3) as f32 * 60.0,
                _ => spot.x += spot.speed / 60.0,
            }
            server.set(*id, spot).is_ok()
        });
        for client in server.clients() {
            server.set(server.entity_of(client).unwrap(), &Spot { speed: 0.0, x: 0.0 }).unwrap();
            if random.random_ratio(1, 30) {
                server.alter(client, |x| *x = random.random_range(-100.0..100.0));
            }
        }
    }
}

#[test]
fn every_replay_and_the_server_read_what_the_first_run_read() {
    for seed in seeds(8) {
        let hooks = Wandering { random: Pcg32::seed_from_u64(seed), spots: Vec::new() };
        let mut rig = settled(rules(), Reader::default(), &[LINKS[seed as usize % 4]], seed, hooks);
        rig.players[0].fps = [60, 24, 144][seed as usize % 3];
        let start = rig.players[0].client.predictor().unwrap().tick();
        rig.run(seconds(12.0));
        let own = rig.players[0].client.entity().unwrap();
        let (mut compared, mut replays, mut values) = (0, 0, 0);
        let stats = rig.server.stats(rig.players[0].client.id().unwrap()).unwrap();
        let mut unequal = 0;
        for tick in (1..660).map(|ticks| (start + ticks).0) {
            let [first, later @ ..] = &rig.players[0].movement.0[&tick][..] else { unreachable!() };
            assert!(later.iter().all(|replayed| replayed == first), "move {tick}");
            assert!(first.all.iter().all(|(id, _)| *id != own));
            unequal += u64::from(rig.movement.0[&tick] != [first.clone()]);
            compared += 1;
            replays += later.len();
            values += first.all.len();
        }
        println!("{compared} moves, {replays} replayed, {values} values, {unequal} unequal");
        assert!(unequal <= stats.moves_forced && replays > 10 && values > 2000);
    }
}

/// The frame's own picture, for each move that was made in one.
#[derive(Default)]
struct Drawing(Vec<(View, f32)>);

impl Hooks<Reader> for Drawing {
    fn server_tick(&mut self, server: &mut Server<f32, ()>, _: &mut Reader) {
        if let Some(entity) = server.clients().nth(1).and_then(|it| server.entity_of(it)) {
            let x = (server.tick().0.wrapping_mul(64) % 65536) as f32;
            server.set(entity, &Spot { speed: 3840.0, x }).unwrap();
        }
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Reader>) {
        let drawn = player.client.view().zip(player.client.drawn::<Spot>().next());
        self.0.extend(drawn.filter(|_| index == 0).map(|(view, (_, spot))| (view, spot.x)));
    }
}

#[test]
fn a_move_reads_the_picture_that_is_drawn_as_it_starts() {
    let mut rig =
        settled(rules(), Reader::default(), &[LinkProfile::BAD; 2], 1, Drawing::default());
    rig.players[0].fps = 1000;
    rig.hooks.0.clear();
    rig.run(seconds(3.0));
    let starts =
        rig.hooks.0.windows(2).filter(|it| it[0].0.own_time().tick() != it[1].0.own_time().tick());
    let errors: Vec<_> = starts
        .map(|frames| {
            let (view, drawn) = frames[1];
            let read = &rig.players[0].movement.0[&(view.own_time().tick() + 1).0][0];
            (read.all[0].1.x - drawn).abs() / 64.0
        })
        .collect();
    // A frame is 0.06 ticks, and the delay is rounded to 0.03.
    assert!(errors.len() > 170 && errors.iter().all(|&ticks| ticks < 0.1), "{errors:?}");
}

/// Walks right, but not into a spot.
#[derive(Clone)]
struct Walker {
    reads: bool,
}

const DOOR: Spot = Spot { speed: 0.0, x: 50.0 };
const OUT_OF_THE_WAY: Spot = Spot { speed: 0.0, x: 47.0 };

impl WorldMovement for Walker {
    type State = i32;
    type Input = bool;

    fn step_in(&mut self, x: &mut i32, walks: &bool, world: &mut StepWorld) {
        let ahead = *x + i32::from(*walks);
        let mut near = self.reads.then(|| world.near::<Spot>([*x as f32, 0.0, 0.0], 5.0));
        if near.iter_mut().flatten().all(|(_, spot)| spot.x != ahead as f32) {
            *x = ahead;
        }
    }
}

fn before_a_door(movement: Walker, link: LinkProfile, x: i32) -> (Rig<Walker>, EntityId) {
    let mut rig = settled(rules(), movement, &[link], 1, ());
    let door = rig.server.spawn().unwrap();
    rig.server.set(door, &OUT_OF_THE_WAY).unwrap();
    rig.server.alter(rig.players[0].client.id().unwrap(), |state| *state = x);
    rig.run(seconds(2.0));
    (rig, door)
}

#[test]
fn a_move_that_finds_nothing_adds_no_byte_and_one_that_does_adds_little() {
    let bytes_sent = |reads, x| {
        let (mut rig, _) = before_a_door(Walker { reads }, LinkProfile::BAD, x);
        let before = rig.players[0].client.stats().link.bytes_sent;
        rig.run(seconds(10.0));
        rig.players[0].client.stats().link.bytes_sent - before
    };
    assert_eq!(bytes_sent(true, 0), bytes_sent(false, 0));
    let per_packet = (bytes_sent(true, 49) - bytes_sent(false, 49)) as f64 / 600.0;
    println!("reading adds {per_packet:.1} bytes to a packet");
    // Such a packet repeats the moves of a round trip, which on this link is 18 ticks and more.
    assert!((9.0..1.6 * 18.0).contains(&per_packet));
}

#[test]
fn a_wall_that_appears_in_the_way_costs_no_correction() {
    for link in &LINKS[..3] {
        let mut rig = settled(rules(), Walker { reads: true }, &[*link], 1, ());
        let corrections = counting(&rig);
        rig.players[0].input = true;
        for _ in 0..40 {
            let x = *rig.players[0].client.state().unwrap() as f32;
            let wall = rig.server.spawn().unwrap();
            rig.server.set(wall, &Spot { speed: 0.0, x: x + 30.0 }).unwrap();
            rig.run(seconds(0.9));
            assert_eq!(*rig.players[0].client.state().unwrap() as f32, x + 29.0);
            rig.server.despawn(wall).unwrap();
            rig.run(seconds(0.5));
        }
        assert_eq!(corrections(&rig), [0]);
    }
}

#[test]
fn bumping_into_what_only_a_stale_picture_still_holds_is_no_misprediction() {
    let (mut rig, door) = before_a_door(Walker { reads: true }, LinkProfile::PERFECT, 49);
    rig.server.set(door, &DOOR).unwrap();
    rig.run(seconds(1.0));
    rig.players[0].input = true;
    rig.players[0].link.pause_until(Direction::Incoming, rig.now() + seconds(3.0));
    rig.server.despawn(door).unwrap();
    let before = rig.players[0].corrections().len();
    rig.run(seconds(6.0));
    let corrections = &rig.players[0].corrections()[before..];
    let causes: Vec<_> = corrections.iter().map(|it| it.cause.name()).collect();
    assert!(!causes.is_empty() && causes.iter().all(|&it| it == "unforeseen"), "{causes:?}");
}

/// Its state depends on the exact time at which it reads a spot nearby.
#[derive(Clone)]
struct Watcher;

impl WorldMovement for Watcher {
    type State = [f32; 2];
    type Input = ();

    fn step_in(&mut self, [x, seen]: &mut [f32; 2], _: &(), world: &mut StepWorld) {
        if world.near::<Spot>([*x, 0.0, 0.0], 5.0).next().is_some() {
            *seen += world.view_time().fraction();
        }
    }
}

#[test]
fn being_put_beside_something_costs_at_most_one_more_correction_for_all_the_moves_on_their_way() {
    let cost = |seed| {
        let mut rig = settled(rules(), Watcher, &[LinkProfile::BAD], seed, ());
        let door = rig.server.spawn().unwrap();
        rig.server.set(door, &DOOR).unwrap();
        rig.run(seconds(1.0));
        let corrections = counting(&rig);
        rig.server.alter(rig.players[0].client.id().unwrap(), |state| state[0] = DOOR.x);
        rig.run(seconds(3.0));
        assert_eq!(rig.players[0].mispredictions().next(), None);
        corrections(&rig)[0]
    };
    // While the view delay is steady, the server's picture is right even without a view.
    let costs: Vec<_> = (1..=16).map(cost).collect();
    assert_eq!(costs.iter().max(), Some(&2), "{costs:?}");
}

type Forger = Box<dyn FnMut(View) -> Option<View> + Send + Sync>;

#[test]
fn no_forged_view_gets_through_a_door_that_shut_long_ago() {
    let mut first = None;
    let forgers: [(&str, Forger); 5] = [
        ("older", Box::new(|view| Some(cheat::older_view(view, 150.0)))),
        ("far older", Box::new(|view| Some(cheat::older_view(view, 9999.0)))),
        ("with a gap", Box::new(|view| Some(cheat::view_with_gap(view, 63)))),
        ("frozen", Box::new(move |view| Some(*first.get_or_insert(view)))),
        ("none", Box::new(|_| None)),
    ];
    for (name, forge) in forgers {
        let (mut rig, door) = before_a_door(Walker { reads: true }, LinkProfile::AVERAGE, 49);
        cheat::forge_read_views(&mut rig.players[0].client, forge);
        rig.run(seconds(0.1));
        rig.server.set(door, &DOOR).unwrap();
        rig.run(seconds(0.6));
        rig.players[0].input = true;
        rig.run(seconds(4.0));
        assert_eq!(rig.server_state(0), Some(&49), "{name}");
    }
}

#[test]
fn a_door_that_shut_within_the_view_delay_is_still_open_to_that_player() {
    let (mut rig, door) = before_a_door(Walker { reads: true }, LinkProfile::BAD, 49);
    let corrections = counting(&rig);
    rig.server.set(door, &DOOR).unwrap();
    rig.run(seconds(0.05));
    rig.players[0].input = true;
    rig.run(seconds(1.0));
    assert!(*rig.server_state(0).unwrap() > 80 && corrections(&rig) == [0]);
}
