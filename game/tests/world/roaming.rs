//! Long random walks, checked by parry's distance query and not by our own.

use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::math::{Ray, Vec3};
use hindsight_game::movement::Motion;
use hindsight_net::{MoveFlags, Tick};
use parry3d::math::Vector;
use parry3d::query::PointQuery;
use parry3d::shape::TriMesh;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::movers::rider;
use crate::test_levels::*;

/// Measures how far a level's fixed triangles reach into a character.
pub struct Gauge(TriMesh);

impl Gauge {
    pub fn new(level: &Level) -> Gauge {
        let corners = level.surfaces().iter().flat_map(|surface| surface.triangles.as_flattened());
        let corners: Vec<_> = corners.map(|at| Vector::new(at.x, at.y, at.z)).collect();
        let indices = (0..corners.len() as u32).step_by(3).map(|n| [n, n + 1, n + 2]).collect();
        Gauge(TriMesh::new(corners, indices).unwrap())
    }

    pub fn depth(&self, walker: &Walker) -> f32 {
        let feet = walker.feet();
        let top = 1.8 - 0.55 * walker.motion.crouch - RADIUS;
        let depth_at = |height: f32| {
            let centre = Vector::new(feet.x, feet.y + height, feet.z);
            RADIUS - self.0.distance_to_local_point(centre, false)
        };
        [RADIUS, (RADIUS + top) / 2.0, top].map(depth_at).into_iter().fold(f32::MIN, f32::max)
    }
}

fn random_input(random: &mut Pcg32) -> MoveInput {
    let mut flags = MoveFlags::from_bits_retain(random.random());
    flags.set(MoveFlags::CROUCH, random.random_ratio(1, 6));
    let stick = if random.random_ratio(1, 4) { random.random() } else { [0, 127] };
    MoveInput { stick, aim: Aim { yaw: random.random(), pitch: 0 }, flags }
}

fn can_get_away(walker: &Walker) -> bool {
    (0..16).any(|way| {
        let mut trial = walker.clone();
        trial.step(holding(NONE));
        let flags = if way < 8 { NONE } else { MoveFlags::JUMP };
        let aim = Aim { yaw: (way % 8) << 13, pitch: 0 };
        trial.hold(MoveInput { stick: [0, 127], aim, flags }, 0.5);
        (trial.feet() - walker.feet()).norm() > 0.7
    })
}

/// Ten minutes, from a new start every `spell` seconds. Gives the number of falls out of the world.
fn roam<'a>(seed: u64, spell: u32, start: impl Fn(&mut Pcg32) -> Walker<'a>) -> u32 {
    let mut random = Pcg32::seed_from_u64(seed);
    let gauge = Gauge::new(start(&mut random).level);
    let fixed = level_of(&[Vec::from_iter(
        start(&mut random).level.surfaces().iter().flat_map(|surface| surface.triangles.clone()),
    )]);
    let mut falls = 0;
    for _ in 0..600 / spell {
        let mut walker = start(&mut random);
        let hz = walker.rate.hz();
        let mut input = MoveInput::default();
        for tick in 0..spell * hz {
            if random.random_ratio(2, hz) {
                input = random_input(&mut random);
            }
            if random.random_ratio(1, 20 * hz) {
                let way = Aim { yaw: random.random(), pitch: 0 }.forward();
                walker.motion.push(way * 60.0 + Vec3::y() * random.random_range(-5.0..4.0));
            }
            let before = (walker.feet(), walker.motion);
            walker.step(input);
            let case = || format!("seed {seed}, {hz} Hz, {before:?} {input:?} {:?}", walker.motion);
            assert!(gauge.depth(&walker) < 0.004, "penetrates: {}", case());
            // A tick may go round a corner, but a short one cannot end across a surface.
            let moved = walker.feet() - before.0;
            let ray = Ray { origin: before.0 + Vec3::y() * 0.8, direction: moved.normalize() };
            let crossed = fixed.cast_ray(&ray, moved.norm(), walker.tick.into(), walker.rate);
            assert!(moved.norm() > 0.7 || crossed.is_none(), "passes through: {}", case());
            assert!(tick % (2 * hz) != 0 || can_get_away(&walker), "is stuck: {}", case());
            if walker.feet().y < walker.level.kill_height() {
                falls += 1;
                break;
            }
        }
    }
    falls
}

fn anywhere<'a>(level: &'a Level) -> impl Fn(&mut Pcg32) -> Walker<'a> {
    |random| {
        Walker::new(level, RATES[random.random_range(0..3)], level.paths().random_point(random))
    }
}

#[test]
fn the_gauge_sees_penetration() {
    let level = Level::arena();
    assert_near(Gauge::new(&level).depth(&Walker::new(&level, 60, v(0.0, -0.1, 0.0))), 0.1, 1e-4);
}

#[test]
fn nobody_sticks_in_or_falls_out_of_the_arena() {
    assert_eq!(roam(1, 20, anywhere(&Level::arena())), 0);
}

#[test]
fn nobody_sticks_or_falls_around_the_movers() {
    let level = Level::arena();
    let start = |random: &mut Pcg32| {
        let hz = RATES[random.random_range(0..3)];
        rider(&level, random.random_range(0..2), hz, Tick(random.random()))
    };
    assert_eq!(roam(2, 4, start), 0);
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn nobody_sticks_in_or_passes_through_the_samples() {
    for name in ["dungeon.obj", "playground.glb"] {
        let level = sample(name);
        for seed in 0..4 {
            println!("{name}: walked off an edge {} times", roam(seed, 20, anywhere(&level)));
        }
    }
}

/// Any change here changes every stored recording's replay and splits clients from servers.
#[test]
fn a_long_scripted_run_has_a_pinned_hash() {
    let level = Level::arena();
    let mut hash = xxhash_rust::xxh3::Xxh3::new();
    let mut walker = rider(&level, 0, 60, Tick(u32::MAX - 9000));
    for spell in 0..1200u32 {
        let bits = xxhash_rust::xxh3::xxh3_64(&spell.to_le_bytes()).to_le_bytes();
        if spell % 20 == 0 {
            walker.motion = match spell as usize / 20 {
                n if n % 3 == 0 => Motion::riding(bits[7] % 2, &level),
                n => Motion::standing_at(level.spawns()[n].feet),
            };
        }
        let input = MoveInput {
            stick: [bits[0] as i8, 127],
            aim: Aim { yaw: u16::from_le_bytes([bits[1], bits[2]]), pitch: 0 },
            flags: MoveFlags::from_bits_retain(bits[3] & bits[4]),
        };
        for motion in walker.hold(input, 0.5) {
            let numbers = motion.position.iter().chain(&motion.velocity);
            for number in numbers.chain([&motion.crouch, &motion.eye_lag]) {
                hash.update(&number.to_le_bytes());
            }
        }
    }
    assert_eq!((level.fingerprint(), hash.digest()), (0x60e9ea859e283b09, 0x42a52a88b9660558));
}
