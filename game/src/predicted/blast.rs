//! What an explosion does to a player nearby.

use hindsight_net::Tick;

use crate::level::Openings;
use crate::math::{Bounded, Ray, Vec3};
use crate::player::{Physics, PlayerState};
use crate::weapon::WeaponKind;

const KNOCK_BACK: f32 = 11.0;
/// In metres. A blast fills this much of the open space around its point, so it spills over a step and
/// round a post.
const SPILL: f32 = 0.5;
/// In metres: how far short of a wall it stops spilling.
const CLEARANCE: f32 = 0.02;
/// The points that stand for a body are in this many rows of three, all inside its capsule.
const ROWS: u8 = 5;
const HALF_WIDTH: f32 = 0.2;
/// In metres, from the feet to the lowest row and from the highest to the top.
const INSET: f32 = 0.2;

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

    /// The push that it gives a living player, and its strength there, from 0 to 1. Both fall with
    /// distance, and with the share of the body that is behind cover.
    pub fn on(
        &self,
        state: &PlayerState,
        tick: Tick,
        physics: &Physics,
        doors: &Openings,
    ) -> Option<(Vec3, f32)> {
        let (ray, _, strength) = self.towards(state, tick, physics)?;
        let cast = |ray: &Ray, length| physics.cast_ray(ray, length, tick.into(), doors);
        let height = physics.tuning.height(state.motion.crouch);
        let strength = strength * self.exposure(physics.feet(state, tick), height, cast);
        (strength > 0.0).then(|| (knock_back(ray.direction, strength), strength))
    }

    /// The same by one ray, as simulation 1 had it.
    pub(crate) fn on_the_middle(
        &self,
        state: &PlayerState,
        tick: Tick,
        physics: &Physics,
        doors: &Openings,
    ) -> Option<(Vec3, f32)> {
        let (ray, distance, strength) = self.towards(state, tick, physics)?;
        let is_reached = physics.cast_ray(&ray, distance, tick.into(), doors).is_none();
        is_reached.then(|| (knock_back(ray.direction, strength), strength))
    }

    /// The ray to the middle of a living player in range, its length, and the strength at its end.
    fn towards(
        &self,
        state: &PlayerState,
        tick: Tick,
        physics: &Physics,
    ) -> Option<(Ray, f32, f32)> {
        let middle = (physics.feet(state, tick) + physics.eye(state, tick)) / 2.0;
        let (ray, distance) = ray_between(self.at, middle);
        let strength = 1.0 - distance / Blast::RADIUS;
        (state.alive && strength > 0.0).then_some((ray, distance, strength))
    }

    /// The share of a body that any part of the blast can see.
    fn exposure(&self, feet: Vec3, height: f32, cast: impl Fn(&Ray, f32) -> Option<f32>) -> f32 {
        let side = (feet - self.at).cross(&Vec3::y()).try_normalize(1e-6).unwrap_or(Vec3::x());
        let edges = [Vec3::y(), side, -side, -Vec3::y()].map(|direction| {
            let ray = Ray { origin: self.at, direction };
            ray.at(cast(&ray, SPILL).map_or(SPILL, |wall| (wall - CLEARANCE).at_least(0.0)))
        });
        let is_seen = |point: &Vec3| {
            [self.at].into_iter().chain(edges).any(|from| {
                let (ray, distance) = ray_between(from, *point);
                cast(&ray, distance).is_none()
            })
        };
        let points = (0..ROWS).flat_map(|row| {
            let up = INSET + (height - 2.0 * INSET) * f32::from(row) / f32::from(ROWS - 1);
            [-HALF_WIDTH, 0.0, HALF_WIDTH].map(|across| feet + Vec3::y() * up + side * across)
        });
        points.filter(is_seen).count() as f32 / f32::from(3 * ROWS)
    }
}

fn ray_between(from: Vec3, to: Vec3) -> (Ray, f32) {
    let way = to - from;
    (Ray { origin: from, direction: way.try_normalize(1e-6).unwrap_or(Vec3::y()) }, way.norm())
}
