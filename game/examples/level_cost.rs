//! Measures what a level costs: opening it, a movement step, a ray and a route.

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::{Level, LevelError};
use hindsight_game::math::{Ray, Vec3};
use hindsight_game::movement::{Ground, Motion, Tuning, step};
use hindsight_net::{MoveFlags, Tick, TickRate};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

fn main() {
    for name in std::env::args().skip(1) {
        if let Err(error) = measure(&name) {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }
}

/// The mean time of `count` calls, in the quickest of five rounds.
fn time(count: u32, mut call: impl FnMut(u32)) -> Duration {
    let round = |_| {
        let start = Instant::now();
        (0..count).for_each(&mut call);
        start.elapsed() / count
    };
    (0..5).map(round).min().unwrap_or_default()
}

fn measure(name: &str) -> Result<(), LevelError> {
    let start = Instant::now();
    let level = Level::open(name, Path::new(""), 1.0)?;
    let paths = level.paths();
    let opening = start.elapsed();

    let mut random = Pcg32::seed_from_u64(1);
    let ground = Ground { level: &level, tuning: &Tuning::default(), rate: TickRate::default() };
    let (mut motion, mut input) = (Motion::default(), MoveInput::default());
    let stepping = time(60_000, |tick| {
        if tick % 600 == 0 {
            motion = Motion::standing_at(paths.random_point(&mut random));
        }
        if tick % 30 == 0 {
            let flags = MoveFlags::from_bits_retain(random.random::<u8>() & random.random::<u8>());
            input =
                MoveInput { stick: [0, 127], aim: Aim { yaw: random.random(), pitch: 0 }, flags };
        }
        step(black_box(&mut motion), &input, Tick(tick), &ground);
    });
    let casting = time(20_000, |tick| {
        let origin = paths.random_point(&mut random) + Vec3::y() * 1.65;
        let aim = Aim { yaw: random.random(), pitch: random.random_range(-2000..2000) };
        let ray = Ray { origin, direction: aim.direction() };
        black_box(level.cast_ray(&ray, 500.0, Tick(tick).into(), ground.rate));
    });
    let routing = time(100, |_| {
        black_box(paths.route(paths.random_point(&mut random), paths.random_point(&mut random)));
    });
    println!(
        "{name}: open with paths {opening:.1?}, step {stepping:.1?}, ray {casting:.1?}, route {routing:.1?}"
    );
    Ok(())
}
