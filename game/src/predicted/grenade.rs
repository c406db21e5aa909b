//! A grenade. Its thrower's moves step it, and everyone else draws it between samples.

use std::time::Duration;

use hindsight_net::{Interpolate, Located, Predicted, Quantised, Tick};
use serde::{Deserialize, Serialize};

use super::Blast;
use crate::level::Openings;
use crate::level::collision::{UP, narrow, widen};
use crate::math::{Bounded, Vec3};
use crate::player::{Physics, PlayerState};
use crate::position_steps::PositionSteps;
use crate::weapon::WeaponKind;

const THROW_SPEED: f32 = 15.0;
/// A throw goes this much higher than the aim, in metres a second.
const LOB: f32 = 3.0;
/// The shares of its speed that a bounce keeps, across the surface and along it.
const BOUNCE: f64 = 0.4;
const SKID: f64 = 0.7;
/// Slower than this after a bounce on a floor, it lies still.
const RESTING_SPEED: f64 = 0.5;

/// It is not extrapolated, which would carry it through walls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Interpolate, Quantised)]
#[net(no_extrapolation)]
pub struct Grenade {
    #[net(with = PositionSteps::<200>, changes_by = 4, moved_by = velocity, blend_with = Vec3::lerp)]
    pub position: Vec3,
    #[net(step = 0.125, hold)]
    pub velocity: Vec3,
    #[net(changes_by = 1)]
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
                position += way * (distance - radius).at_least(0.0);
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

impl Located for Grenade {
    fn position(&self) -> [f32; 3] {
        self.position.into()
    }
}

impl Predicted for Grenade {
    type Input = ();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_hints_numbers_and_blend_are_those_that_recordings_verify_with() {
        let by = hindsight_net::Field::changing_by;
        let position = [0, 1, 2].map(|axis| by(4).moved_by(axis, 25.0));
        assert_eq!(Grenade::FIELDS, [&[by(16); 3][..], &position, &[by(1)]].concat());

        let exact = Grenade {
            position: Vec3::new(1.0025, -2.7, 33.3),
            velocity: Vec3::new(4.3, -9.81, 0.06),
            explodes_at: Tick(u32::MAX),
        };
        let mut numbers = [0; 7];
        exact.to_fields(&mut numbers);
        assert_eq!(numbers, [34, -78, 0, 201, -540, 6660, -1]);
        let [position, velocity] = [Vec3::new(1.005, -2.7, 33.3), Vec3::new(4.25, -9.75, 0.0)];
        assert_eq!(Grenade::from_fields(&numbers), Grenade { position, velocity, ..exact });

        let next = Grenade::from_fields(&[1, 2, 3, 250, -600, 6700, 9]);
        let position = Vec3::new(1.17575, -2.9099998, 33.44);
        assert_eq!(exact.interpolate(&next, 0.7), Grenade { position, ..exact });
        assert_eq!(exact.extrapolate(0.1), exact);
    }
}
