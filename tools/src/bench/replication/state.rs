//! What the workloads replicate, and to what precision.

use std::f32::consts::TAU;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Snapshots a second.
pub const TICK_RATE: u32 = 60;
/// The time between snapshots.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);
/// The resolution of an angle: a turn has `1 << ANGLE_BITS` steps.
pub const ANGLE_BITS: u32 = 12;

const POSITION_STEP_M: f32 = 0.001;
const VELOCITY_STEP_M_S: f32 = 0.01;
const ANGLE_STEP_RAD: f32 = TAU / (1 << ANGLE_BITS) as f32;

/// The server's state at one tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// One for each client, by its index.
    pub characters: Vec<Character>,
    /// The same, or none at all. Only that client may be told.
    pub gear: Vec<Gear>,
    pub rockets: Vec<Rocket>,
    /// Those of `rockets` that are new in this tick.
    pub launched: Vec<Rocket>,
    /// The ids of the rockets that ended in this tick.
    pub landed: Vec<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gear {
    pub ammo: u8,
    pub stamina: u8,
}

/// It flies straight, so it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rocket {
    pub id: u16,
    pub origin_mm: [i32; 3],
    pub velocity_cm_s: [i16; 3],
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

    /// The first field of the motion in which `seen` is further from `self` than rounding explains.
    pub(super) fn wrong_motion(&self, seen: &Character) -> Option<&'static str> {
        // Half a step, and a little for the rounding of `f32` itself. NaN is never near.
        let near = |error: f32, step: f32| error.abs() <= 0.53 * step;
        let vectors = |a: [f32; 3], b: [f32; 3], step| (0..3).all(|i| near(a[i] - b[i], step));
        let angles = |a: f32, b: f32| near(wrap_angle(a - b), ANGLE_STEP_RAD);
        [
            ("position", vectors(self.position, seen.position, POSITION_STEP_M)),
            ("velocity", vectors(self.velocity, seen.velocity, VELOCITY_STEP_M_S)),
            ("yaw", angles(self.yaw, seen.yaw)),
            ("pitch", angles(self.pitch, seen.pitch)),
        ]
        .into_iter()
        .find_map(|(field, right)| (!right).then_some(field))
    }

    pub(super) fn wrong_status(&self, seen: &Character) -> Option<&'static str> {
        let flags = (self.flags != seen.flags).then_some("flags");
        flags.or((self.health != seen.health).then_some("health"))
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

/// The same direction, within half a turn of zero.
pub(super) fn wrap_angle(rad: f32) -> f32 {
    rad - (rad / TAU).round() * TAU
}
