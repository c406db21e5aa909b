//! A grenade. Its thrower's moves step it, and everyone else draws it between samples.

use std::time::Duration;

use hindsight_net::{Field, Interpolate, Located, Predicted, Quantised, Tick};
use serde::{Deserialize, Serialize};

use super::Blast;
use crate::level::Openings;
use crate::level::collision::{UP, narrow, widen};
use crate::math::Vec3;
use crate::player::{Physics, PlayerState};
use crate::weapon::WeaponKind;

const THROW_SPEED: f32 = 15.0;
/// A throw goes this much higher than the aim, in metres a second.
const LOB: f32 = 3.0;
/// The shares of its speed that a bounce keeps, across the surface and along it.
const BOUNCE: f64 = 0.4;
const SKID: f64 = 0.7;
/// Slower than this after a bounce on a floor, it lies still.
const RESTING_SPEED: f64 = 0.5;
const STEPS_PER_METRE: f32 = 200.0;
const STEPS_PER_SPEED: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grenade {
    pub position: Vec3,
    pub velocity: Vec3,
    pub explodes_at: Tick,
}

impl Grenade {
    pub const RADIUS: f32 = 0.08;
    pub const FUSE: Duration = Duration::from_secs(2);

    /// From the eye of a state as it is after `tick`.
    pub(super) fn thrown(state: &PlayerState, tick: Tick, physics: &Physics) -> Grenade {
        let carried = Vec3::new(state.motion.velocity.x, 0.0, state.motion.velocity.z) / 2.0;
        Grenade {
            position: physics.eye(state, tick) - Vec3::y() * 0.15,
            velocity: state.aim.direction() * THROW_SPEED + Vec3::y() * LOB + carried,
            explodes_at: tick + physics.rate.ticks_covering(Grenade::FUSE),
        }
    }

    /// Moves it to the end of `tick`. Returns its explosion, if that has come.
    pub(super) fn fly(&mut self, tick: Tick, physics: &Physics, doors: &Openings) -> Option<Blast> {
        let offsets = physics.level.offsets_with_doors(tick.into(), physics.rate, doors);
        let scene = physics.level.scene(&offsets);
        let (radius, seconds) = (f64::from(Grenade::RADIUS), f64::from(physics.rate.dt_seconds()));
        let mut position = widen(self.position);
        let mut velocity =
            widen(self.velocity) - UP * (f64::from(physics.tuning.gravity) * seconds);

        let way = velocity.try_normalize(1e-9).unwrap_or(-UP);
        let length = velocity.norm() * seconds;
        match scene.cast_ray(position, way, length + radius) {
            None => position += way * length,
            Some((distance, face)) => {
                position += way * (distance - radius).max(0.0);
                let across = face.normal * velocity.dot(&face.normal);
                velocity = (velocity - across) * SKID - across * BOUNCE;
                if face.normal.y.abs() > 0.7 && velocity.norm() < RESTING_SPEED {
                    velocity *= 0.0;
                }
            }
        }
        // A glancing bounce, or a lift that rises, leaves it too near the floor.
        if let Some((height, _)) = scene.cast_ray(position, -UP, radius - 0.001)
            && scene.cast_ray(position, UP, radius).is_none()
        {
            position.y += radius - height;
        }
        self.position = narrow(position);
        self.velocity = narrow(velocity);
        let blast = Blast { weapon: WeaponKind::Grenade, at: self.position };
        (!self.explodes_at.is_after(tick)).then_some(blast)
    }
}

/// It is not extrapolated, which would carry it through walls.
impl Interpolate for Grenade {
    fn interpolate(&self, next: &Grenade, fraction: f32) -> Grenade {
        Grenade { position: self.position.lerp(&next.position, fraction), ..*self }
    }
}

impl Located for Grenade {
    fn position(&self) -> [f32; 3] {
        self.position.into()
    }
}

impl Predicted for Grenade {
    type Input = ();
}

const fn position(axis: usize) -> Field {
    Field::changing_by(4).moved_by(axis, STEPS_PER_METRE / STEPS_PER_SPEED)
}

impl Quantised for Grenade {
    const FIELDS: &[Field] = &[
        Field::changing_by(16),
        Field::changing_by(16),
        Field::changing_by(16),
        position(0),
        position(1),
        position(2),
        Field::changing_by(1),
    ];

    fn to_fields(&self, fields: &mut [i32]) {
        for axis in 0..3 {
            fields[axis] = (self.velocity[axis] * STEPS_PER_SPEED).round() as i32;
            fields[3 + axis] = (self.position[axis] * STEPS_PER_METRE).round() as i32;
        }
        fields[6] = self.explodes_at.0 as i32;
    }

    fn from_fields(fields: &[i32]) -> Grenade {
        Grenade {
            velocity: Vec3::from_fn(|axis, _| fields[axis] as f32 / STEPS_PER_SPEED),
            position: Vec3::from_fn(|axis, _| fields[3 + axis] as f32 / STEPS_PER_METRE),
            explodes_at: Tick(fields[6] as u32),
        }
    }
}
