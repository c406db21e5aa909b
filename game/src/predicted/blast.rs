//! What an explosion does to a player nearby.

use hindsight_net::Tick;

use crate::level::Openings;
use crate::math::{Ray, Vec3};
use crate::player::{Physics, PlayerState};
use crate::weapon::WeaponKind;

const KNOCK_BACK: f32 = 11.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blast {
    pub weapon: WeaponKind,
    pub at: Vec3,
}

/// The velocity that a blast adds along `way`. `strength` is from 0 to 1.
pub fn knock_back(way: Vec3, strength: f32) -> Vec3 {
    (way + Vec3::y() * 0.4).normalize() * KNOCK_BACK * strength
}

impl Blast {
    pub const RADIUS: f32 = 4.5;
    /// A rocket's blast starts this far short of the wall, so that it is on the near side of it.
    pub const STAND_OFF: f32 = 0.05;

    /// The push that it gives a living player in the open, and its strength there, from 0 to 1.
    pub fn on(
        &self,
        state: &PlayerState,
        tick: Tick,
        physics: &Physics,
        doors: &Openings,
    ) -> Option<(Vec3, f32)> {
        let away = (physics.feet(state, tick) + physics.eye(state, tick)) / 2.0 - self.at;
        let strength = 1.0 - away.norm() / Blast::RADIUS;
        let ray = Ray { origin: self.at, direction: away.try_normalize(1e-6).unwrap_or(Vec3::y()) };
        let is_reached = state.alive
            && strength > 0.0
            && physics.cast_ray(&ray, away.norm(), tick.into(), doors).is_none();
        is_reached.then(|| (knock_back(ray.direction, strength), strength))
    }
}
