//! Moving through the air: glancing off surfaces, and landing.

use super::collider::clip_velocity;
use super::walk::MoveResult;
use super::{Collider, Point, flatten};
use crate::math::Bounded;

impl Collider<'_> {
    /// Moves through the air for `seconds` under `gravity`. If it lands, it walks for the remaining
    /// time.
    ///
    /// Half of the gravity is applied before the move and half after. Each call then ends on the
    /// exact parabola, so a jump is the same at any tick rate.
    pub fn fly(
        &self,
        mut feet: Point,
        mut velocity: Point,
        gravity: f64,
        seconds: f64,
    ) -> MoveResult {
        let pull = gravity * seconds * 0.5;
        velocity.y -= pull;
        let mut left = seconds;
        let mut previous = None;
        for _ in 0..5 {
            let shift = velocity * left;
            let Some(hit) = self.sweep(feet, shift) else {
                feet += shift;
                break;
            };
            feet += shift * hit.fraction;
            left *= 1.0 - hit.fraction;
            let mut normal = hit.contact.normal;
            let may_land = velocity.y <= 0.0 || (normal.y >= self.floor_normal_y);
            if may_land && let Some(footing) = self.footing_on(feet, &hit) {
                return self.walk(footing, flatten(velocity), left);
            }
            // A slope too steep to walk must not turn speed into height.
            if normal.y > 0.0
                && clip_velocity(velocity, normal, previous).y > velocity.y.at_least(0.0)
            {
                normal = flatten(normal).normalize();
                velocity = clip_velocity(velocity, normal, previous);
                normal = hit.contact.normal;
            }
            velocity = clip_velocity(velocity, normal, previous);
            previous = Some(normal);
        }
        velocity.y -= pull;
        MoveResult { feet, velocity, footing: None, stepped: 0.0 }
    }
}
