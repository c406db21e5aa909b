//! Small levels to test on, and a character to walk about them.

use std::path::PathBuf;

use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::{Level, LevelSource, Spawn, Surface};
use hindsight_game::math::Vec3;
use hindsight_game::movement::{Ground, Motion, Tuning, step};
use hindsight_net::{MoveFlags, Tick, TickRate};

pub const RATES: [u32; 3] = [20, 60, 128];
pub const RADIUS: f32 = 0.35;
pub const NONE: MoveFlags = MoveFlags::empty();

pub type Triangles = Vec<[Vec3; 3]>;

pub fn v(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, y, z)
}

pub fn quad(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> Triangles {
    vec![[a, b, c], [a, c, d]]
}

/// A square that faces up.
pub fn floor(half: f32, y: f32) -> Triangles {
    quad(v(-half, y, -half), v(-half, y, half), v(half, y, half), v(half, y, -half))
}

pub fn block(low: Vec3, high: Vec3) -> Triangles {
    let outline = [(low.x, low.z), (low.x, high.z), (high.x, high.z), (high.x, low.z)];
    let [below, above] = [low.y, high.y].map(|y| outline.map(|(x, z)| v(x, y, z)));
    let sides =
        (0..4).flat_map(|i| quad(below[i], below[(i + 1) % 4], above[(i + 1) % 4], above[i]));
    let top = quad(above[0], above[1], above[2], above[3]);
    sides.chain(top).chain(quad(below[3], below[2], below[1], below[0])).collect()
}

/// A side view, as `(x, y)` points, stretched 40 m along Z.
pub fn profile(points: &[(f32, f32)]) -> Triangles {
    let strip = |pair: &[(f32, f32)]| {
        let at = |index: usize, z| v(pair[index].0, pair[index].1, z);
        quad(at(0, -20.0), at(0, 20.0), at(1, 20.0), at(1, -20.0))
    };
    points.windows(2).flat_map(strip).collect()
}

/// A square of `cells` by `cells` pairs of triangles, at the heights that `height` gives.
pub fn terrain(cells: u16, side: f32, height: impl Fn(f32, f32) -> f32) -> Triangles {
    let at = |column: u16, row: u16| {
        let [x, z] = [column, row].map(|n| (f32::from(n) / f32::from(cells) - 0.5) * side);
        v(x, height(x, z), z)
    };
    let cell = |(x, z)| quad(at(x, z), at(x, z + 1), at(x + 1, z + 1), at(x + 1, z));
    (0..cells).flat_map(|x| (0..cells).map(move |z| (x, z))).flat_map(cell).collect()
}

pub fn source_of(parts: &[Triangles]) -> LevelSource {
    let surfaces = vec![Surface::plain(parts.concat(), [128; 3])];
    LevelSource { surfaces, ..LevelSource::default() }
}

pub fn level_of(parts: &[Triangles]) -> Level {
    let spawns = vec![Spawn { feet: Vec3::zeros(), yaw: 0.0 }];
    Level::from_source(LevelSource { spawns, ..source_of(parts) }).unwrap()
}

pub fn sample(name: &str) -> Level {
    let folder = PathBuf::from(std::env::var_os("HINDSIGHT_SAMPLES").expect("HINDSIGHT_SAMPLES"));
    Level::load(&folder.join("levels").join(name), 1.0).unwrap()
}

pub fn towards(x: f32, z: f32, flags: MoveFlags) -> MoveInput {
    MoveInput { stick: [0, 127], aim: Aim::along(v(x, 0.0, z)), flags }
}

pub fn holding(flags: MoveFlags) -> MoveInput {
    MoveInput { flags, ..MoveInput::default() }
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32, within: f32) {
    assert!((actual - expected).abs() <= within, "{actual} is not within {within} of {expected}");
}

#[derive(Clone)]
pub struct Walker<'a> {
    pub level: &'a Level,
    pub tuning: Tuning,
    pub rate: TickRate,
    pub tick: Tick,
    pub motion: Motion,
}

impl<'a> Walker<'a> {
    pub fn new(level: &'a Level, hz: u32, feet: Vec3) -> Walker<'a> {
        let tuning = Tuning::default();
        let rate = TickRate::new(hz).unwrap();
        Walker { level, tuning, rate, tick: Tick(0), motion: Motion::standing_at(feet) }
    }

    pub fn ground(&self) -> Ground<'_> {
        Ground { level: self.level, tuning: &self.tuning, rate: self.rate }
    }

    pub fn feet(&self) -> Vec3 {
        self.motion.feet(self.level, self.tick.into(), self.rate)
    }

    pub fn step(&mut self, input: MoveInput) -> Motion {
        self.tick += 1;
        let ground = Ground { level: self.level, tuning: &self.tuning, rate: self.rate };
        step(&mut self.motion, &input, self.tick, &ground);
        self.motion
    }

    /// The state after each tick.
    pub fn hold(&mut self, input: MoveInput, seconds: f32) -> Vec<Motion> {
        (0..(seconds * self.rate.hz() as f32).round() as u32).map(|_| self.step(input)).collect()
    }

    pub fn wait(&mut self, seconds: f32) -> Vec<Motion> {
        self.hold(holding(NONE), seconds)
    }
}
