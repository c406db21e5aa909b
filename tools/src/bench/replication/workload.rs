//! The replication workload: N running characters, each seen by all of N clients.
//!
//! It needs no trigonometry, so one seed gives the same bits everywhere.

use std::f32::consts::TAU;
use std::fmt;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// Snapshots a second.
pub const TICK_RATE: u32 = 60;
/// The time between snapshots.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);
/// The resolution of an angle: a turn has `1 << ANGLE_BITS` steps.
pub const ANGLE_BITS: u32 = 12;

const POSITION_STEP_M: f32 = 0.001;
const VELOCITY_STEP_M_S: f32 = 0.01;
const ANGLE_STEP_RAD: f32 = TAU / (1 << ANGLE_BITS) as f32;

const SPEED_M_S: f32 = 6.0;
/// Characters turn back once they are this far from the middle of the level.
const ROAMING_RADIUS_M: f32 = 100.0;
const YAW_RAD_PER_TICK: f32 = 1.0_f32.to_radians();
const PITCH_RAD_PER_TICK: f32 = 0.2_f32.to_radians();
/// The view turns back once it is this far from level.
const PITCH_LIMIT_RAD: f32 = 45.0_f32.to_radians();
const TICKS_BETWEEN_STATUS_CHANGES: u32 = 10 * TICK_RATE;

/// How many ticks old the newest acknowledged snapshot of `client` is when the server builds the
/// next one. Ages are spread evenly from 2 to 12 over the clients.
pub fn ack_age_ticks(client: usize, clients: usize) -> usize {
    2 + client * 11 / clients
}

/// What is replicated, in metres, seconds and radians. +Y is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Character {
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    pub yaw: f32,
    pub pitch: f32,
    pub flags: u8,
    pub health: u8,
}

/// A character at the coarsest precision that the workload allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantised {
    pub position_mm: [i32; 3],
    pub velocity_cm_s: [i16; 3],
    /// In [`ANGLE_BITS`] bits, as is `pitch`.
    pub yaw: u16,
    pub pitch: u16,
    pub flags: u8,
    pub health: u8,
}

impl Character {
    pub fn quantise(&self) -> Quantised {
        let angle = |rad: f32| ((rad / ANGLE_STEP_RAD).round() as i32).rem_euclid(1 << ANGLE_BITS);
        Quantised {
            position_mm: self.position.map(|m| (m / POSITION_STEP_M).round() as i32),
            velocity_cm_s: self.velocity.map(|m_s| (m_s / VELOCITY_STEP_M_S).round() as i16),
            yaw: angle(self.yaw) as u16,
            pitch: angle(self.pitch) as u16,
            flags: self.flags,
            health: self.health,
        }
    }

    /// The first field in which `seen` is further from `self` than rounding explains.
    fn wrong_field(&self, seen: &Character) -> Option<&'static str> {
        // Half a step, and a little for the rounding of `f32` itself. NaN is never near.
        let near = |error: f32, step: f32| error.abs() <= 0.53 * step;
        let vectors = |a: [f32; 3], b: [f32; 3], step| (0..3).all(|i| near(a[i] - b[i], step));
        let angles = |a: f32, b: f32| near(wrap_angle(a - b), ANGLE_STEP_RAD);
        [
            ("position", vectors(self.position, seen.position, POSITION_STEP_M)),
            ("velocity", vectors(self.velocity, seen.velocity, VELOCITY_STEP_M_S)),
            ("yaw", angles(self.yaw, seen.yaw)),
            ("pitch", angles(self.pitch, seen.pitch)),
            ("flags", self.flags == seen.flags),
            ("health", self.health == seen.health),
        ]
        .into_iter()
        .find_map(|(field, right)| (!right).then_some(field))
    }
}

impl Quantised {
    pub fn restore(&self) -> Character {
        Character {
            position: self.position_mm.map(|mm| mm as f32 * POSITION_STEP_M),
            velocity: self.velocity_cm_s.map(|cm_s| f32::from(cm_s) * VELOCITY_STEP_M_S),
            yaw: wrap_angle(f32::from(self.yaw) * ANGLE_STEP_RAD),
            pitch: wrap_angle(f32::from(self.pitch) * ANGLE_STEP_RAD),
            flags: self.flags,
            health: self.health,
        }
    }
}

/// How a client's picture differs from the server's. Characters are named by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Missing { character: usize },
    Extra { character: usize },
    Wrong { character: usize, field: &'static str },
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing { character } => write!(f, "character {character} is missing"),
            Self::Extra { character } => write!(f, "character {character} is unknown or repeated"),
            Self::Wrong { character, field } => {
                write!(f, "character {character} has the wrong {field}")
            }
        }
    }
}

impl std::error::Error for Mismatch {}

/// Characters that run over level ground at 6 m/s and change heading about once a second, while
/// their view turns by about 1° of yaw and 0.2° of pitch a tick.
pub struct Workload {
    rng: Pcg64Mcg,
    characters: Vec<Character>,
    /// Yaw and pitch of each character.
    turns: Vec<[Turn; 2]>,
}

impl Workload {
    pub fn new(characters: usize, seed: u64) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let turns = (0..characters)
            .map(|_| [YAW_RAD_PER_TICK, PITCH_RAD_PER_TICK].map(|rate| Turn::new(rate, &mut rng)))
            .collect();
        let characters = (0..characters)
            .map(|_| Character {
                position: point_in_disc(&mut rng).map(|unit| unit * ROAMING_RADIUS_M),
                velocity: running_velocity(&mut rng),
                yaw: rng.random_range(-0.5..0.5) * TAU,
                pitch: rng.random_range(-0.5..0.5) * PITCH_LIMIT_RAD,
                flags: rng.random(),
                health: rng.random_range(1..=100),
            })
            .collect();
        Self { rng, characters, turns }
    }

    pub fn characters(&self) -> &[Character] {
        &self.characters
    }

    /// Advances every character by one tick.
    pub fn step(&mut self) {
        let rng = &mut self.rng;
        for (character, [yaw, pitch]) in self.characters.iter_mut().zip(&mut self.turns) {
            run(character, rng);
            character.yaw = wrap_angle(character.yaw + yaw.step(rng));
            if character.pitch.abs() > PITCH_LIMIT_RAD {
                pitch.wanted = pitch.wanted.copysign(-character.pitch);
            }
            character.pitch += pitch.step(rng);
            // These changes are rare enough to cost almost nothing, but they catch a library that
            // never sends them again.
            if rng.random_ratio(1, TICKS_BETWEEN_STATUS_CHANGES) {
                character.flags ^= 1 << rng.random_range(0..u8::BITS);
                character.health = rng.random_range(1..=100);
            }
        }
    }

    /// Checks that a client holds each character once, under its index, as it is now and at the
    /// workload's precision or finer.
    pub fn check(
        &self,
        seen: impl IntoIterator<Item = (usize, Character)>,
    ) -> Result<(), Mismatch> {
        let mut unseen: Vec<_> = self.characters.iter().map(Some).collect();
        for (character, state) in seen {
            let truth = unseen.get_mut(character).and_then(Option::take);
            if let Some(field) = truth.ok_or(Mismatch::Extra { character })?.wrong_field(&state) {
                return Err(Mismatch::Wrong { character, field });
            }
        }
        match unseen.iter().position(Option::is_some) {
            Some(character) => Err(Mismatch::Missing { character }),
            None => Ok(()),
        }
    }
}

/// One view angle's rate, in radians a tick. It eases towards a rate that is drawn anew about once
/// a second, because a constant one would flatter any coder that extrapolates.
struct Turn {
    typical: f32,
    wanted: f32,
    rate: f32,
}

impl Turn {
    /// The share of the gap to the wanted rate that one tick closes.
    const EASING: f32 = 0.2;

    fn new(typical: f32, rng: &mut Pcg64Mcg) -> Self {
        let rate = Self::draw(typical, rng);
        Self { typical, wanted: rate, rate }
    }

    fn draw(typical: f32, rng: &mut Pcg64Mcg) -> f32 {
        let sign = if rng.random() { 1.0 } else { -1.0 };
        sign * typical * rng.random_range(0.6..1.5)
    }

    fn step(&mut self, rng: &mut Pcg64Mcg) -> f32 {
        if rng.random_ratio(1, TICK_RATE) {
            self.wanted = Self::draw(self.typical, rng);
        }
        self.rate += (self.wanted - self.rate) * Self::EASING;
        self.rate
    }
}

fn run(Character { position, velocity, .. }: &mut Character, rng: &mut Pcg64Mcg) {
    if rng.random_ratio(1, TICK_RATE) {
        *velocity = running_velocity(rng);
    }
    let outside = dot(*position, *position) > ROAMING_RADIUS_M * ROAMING_RADIUS_M;
    if outside && dot(*position, *velocity) > 0.0 {
        *velocity = velocity.map(|m_s| -m_s);
    }
    for (m, m_s) in position.iter_mut().zip(velocity) {
        *m += *m_s / TICK_RATE as f32;
    }
}

fn running_velocity(rng: &mut Pcg64Mcg) -> [f32; 3] {
    let point = point_in_disc(rng);
    let length = dot(point, point).sqrt();
    point.map(|unit| unit / length * SPEED_M_S)
}

/// A point of the level unit disc, far enough from its middle to give a direction.
fn point_in_disc(rng: &mut Pcg64Mcg) -> [f32; 3] {
    loop {
        let point = [rng.random_range(-1.0..1.0), 0.0, rng.random_range(-1.0..1.0)];
        if (1e-4..=1.0).contains(&dot(point, point)) {
            return point;
        }
    }
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The same direction, within half a turn of zero.
fn wrap_angle(rad: f32) -> f32 {
    rad - (rad / TAU).round() * TAU
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_sent(workload: &Workload) -> Vec<(usize, Character)> {
        workload.characters().iter().map(|each| each.quantise().restore()).enumerate().collect()
    }

    #[test]
    fn characters_move_as_described() {
        let characters = 32;
        let seconds = 60;
        let mut workload = Workload::new(characters, 1);
        let mut headings = 0.0;
        let mut yaw = 0.0;
        let mut pitch = 0.0;
        for _ in 0..seconds * TICK_RATE {
            let before = workload.characters().to_vec();
            workload.step();
            for (old, new) in before.iter().zip(workload.characters()) {
                let step = [0, 1, 2].map(|axis| new.position[axis] - old.position[axis]);
                assert!((dot(step, step).sqrt() - 0.1).abs() < 1e-4, "{old:?} to {new:?}");
                assert!(dot(new.position, new.position).sqrt() < 101.0, "{new:?}");
                assert!(new.pitch.abs().to_degrees() < 50.0, "{new:?}");
                headings += f32::from(old.velocity != new.velocity);
                yaw += wrap_angle(new.yaw - old.yaw).abs().to_degrees();
                pitch += (new.pitch - old.pitch).abs().to_degrees();
            }
        }
        let samples = characters as f32 * (seconds * TICK_RATE) as f32;
        for (total, mean) in [(headings, 1.0 / 60.0), (yaw, 1.0), (pitch, 0.2)] {
            assert!((total / samples / mean - 1.0).abs() < 0.1, "{} for {mean}", total / samples);
        }
    }

    #[test]
    fn the_seed_decides_the_run() {
        let after_a_second = |seed| {
            let mut workload = Workload::new(4, seed);
            (0..TICK_RATE).for_each(|_| workload.step());
            workload.characters
        };
        assert_eq!(after_a_second(1), after_a_second(1));
        assert_ne!(after_a_second(1), after_a_second(2));
    }

    #[test]
    fn every_ack_age_from_2_to_12_occurs() {
        for clients in [16, 64, 128] {
            let mut ages: Vec<_> = (0..clients).map(|each| ack_age_ticks(each, clients)).collect();
            ages.dedup();
            assert_eq!(ages, Vec::from_iter(2..=12));
        }
    }

    #[test]
    fn the_check_accepts_the_stated_precision_and_finer() {
        let mut workload = Workload::new(64, 1);
        for _ in 0..600 {
            workload.step();
            assert_eq!(workload.check(as_sent(&workload).into_iter().rev()), Ok(()));
            assert_eq!(workload.check(workload.characters().iter().copied().enumerate()), Ok(()));
        }
    }

    #[test]
    fn the_check_names_a_wrong_field() {
        let workload = Workload::new(3, 1);
        let spoil = |field, change: fn(&mut Character)| {
            let mut seen: Vec<_> = workload.characters().iter().copied().enumerate().collect();
            change(&mut seen[1].1);
            assert_eq!(workload.check(seen), Err(Mismatch::Wrong { character: 1, field }));
        };
        spoil("position", |seen| seen.position[2] += 0.0006);
        spoil("position", |seen| seen.position[0] = f32::NAN);
        spoil("velocity", |seen| seen.velocity[1] -= 0.006);
        spoil("yaw", |seen| seen.yaw += 0.001);
        spoil("pitch", |seen| seen.pitch -= 0.001);
        spoil("flags", |seen| seen.flags ^= 1);
        spoil("health", |seen| seen.health += 1);
    }

    #[test]
    fn the_check_wants_each_character_once() {
        let workload = Workload::new(3, 1);
        let [a, b, c] = as_sent(&workload)[..] else { panic!("three characters") };
        assert_eq!(workload.check([a, c]), Err(Mismatch::Missing { character: 1 }));
        assert_eq!(workload.check([a, b, c, b]), Err(Mismatch::Extra { character: 1 }));
        assert_eq!(workload.check([a, b, (3, c.1)]), Err(Mismatch::Extra { character: 3 }));
    }
}
