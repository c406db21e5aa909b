//! Shifting a character sideways, and the push by which the server of simulation 1 parted two.

use hindsight_net::Tick;

use super::contact::fanned;
use super::step::GROUND_REACH;
use super::{Ground, Motion};
use crate::level::Openings;
use crate::level::collision::{Point, RADIUS, flatten, narrow, widen};
use crate::math::{Bounded, Vec3};

/// Overlap up to this much is ignored, so that two characters come to rest once they are apart.
const OVERLAP_TOLERANCE: f32 = 0.002;
/// Bounds the work of one nudge.
const MAX_NUDGE: f64 = 4.0;

/// How far to shift `a` horizontally in this tick, if it overlaps `b`.
///
/// `tie_break` picks the direction when both stand on exactly the same spot. Give each character a
/// different value.
pub fn separation(a_feet: Vec3, b_feet: Vec3, tie_break: u32, ground: &Ground) -> Option<Vec3> {
    let apart = Vec3::new(a_feet.x - b_feet.x, 0.0, a_feet.z - b_feet.z);
    let distance = apart.norm();
    let overlap = 2.0 * RADIUS as f32 - distance;
    let level_with = (a_feet.y - b_feet.y).abs() < ground.tuning.crouched_height;
    let most = ground.tuning.separation_speed * ground.rate.dt_seconds();
    (overlap > OVERLAP_TOLERANCE && level_with && most > 0.0).then(|| {
        let way = if distance > 1e-4 { apart / distance } else { fanned(tie_break) };
        way * (overlap * 0.5).at_most(most)
    })
}

/// Shifts a character's state at the end of `tick`, stopping at the level's geometry.
pub fn nudge(motion: &mut Motion, shift: Vec3, tick: Tick, ground: &Ground) {
    if shift.iter().all(|part| part.is_finite()) {
        nudge_among(motion, widen(shift), tick, ground, &Openings::default());
    }
}

pub(super) fn nudge_among(
    motion: &mut Motion,
    shift: Point,
    tick: Tick,
    ground: &Ground,
    doors: &Openings,
) {
    let shift = shift.cap_magnitude(MAX_NUDGE);
    let offsets = ground.level.offsets_with_doors(tick.into(), ground.rate, doors);
    let mut collider = ground.collider(motion.crouch, &offsets);
    let base = motion.base.and_then(|index| offsets.get(usize::from(index)).copied());
    let base = base.unwrap_or_else(Point::zeros);
    let feet = widen(motion.position) + base;
    let cache = collider.cache(feet, shift.norm());
    collider.scene.cache = Some(&cache);
    let footing = if motion.grounded { collider.find_footing(feet, GROUND_REACH) } else { None };
    let feet = match footing {
        Some(footing) => collider.walk(footing, flatten(shift), 1.0).feet,
        None => collider.slide(feet, shift),
    };
    motion.position = narrow(feet - base);
}
