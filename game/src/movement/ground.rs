//! What a step needs besides the character: the level, the tuning and the tick rate.

use hindsight_net::{Tick, TickRate};

use super::Tuning;
use crate::level::collision::{Collider, Point, RADIUS, UP, widen};
use crate::level::{Level, Openings};
use crate::math::{Bounded, Vec3};

#[derive(Clone, Copy, Debug)]
pub struct Ground<'a> {
    pub level: &'a Level,
    pub tuning: &'a Tuning,
    pub rate: TickRate,
}

impl<'a> Ground<'a> {
    pub(super) fn seconds(&self) -> f64 {
        1.0 / f64::from(self.rate.hz())
    }

    /// Whether a crouched character fits along the line between two places on the floor, over any step.
    pub(crate) fn is_passable(&self, [from, to]: [Vec3; 2], tick: Tick, doors: &Openings) -> bool {
        let offsets = self.level.offsets_with_doors(tick.into(), self.rate, doors);
        let crouched = self.collider(1.0, &offsets);
        let height = (crouched.height - crouched.step_height).at_least(2.0 * RADIUS);
        let raised = widen(from) + UP * crouched.step_height;
        Collider { height, ..crouched }.is_clear(raised, widen(to - from))
    }

    /// The character's capsule, among movers at `offsets`.
    pub(super) fn collider(&self, crouch: f32, offsets: &'a [Point]) -> Collider<'a> {
        // Add a little, so that a slope of exactly the limit is walkable however its vertices were
        // rounded.
        let limit = (self.tuning.slope_limit_degrees + 0.05).to_radians();
        Collider {
            scene: self.level.scene(offsets),
            height: self.tuning.height(crouch).into(),
            step_height: self.tuning.step_height.into(),
            floor_normal_y: libm::cosf(limit).into(),
            stops_in_corners: self.tuning.stops_in_corners,
        }
    }
}
