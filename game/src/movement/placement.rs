//! Fixes up a character on the first tick after a spawn or a teleport, which may have put it
//! anywhere.

use super::{Ground, Motion};
use crate::level::collision::{Collider, Point, UP, widen};

/// Every step on the ground refills `grace_ticks`, so only a newly placed state is grounded with
/// none.
pub(super) fn was_just_placed(motion: &Motion) -> bool {
    motion.grounded && motion.grace_ticks == 0
}

/// Moves a character out of a solid, and crouches one that was placed under a low ceiling.
pub(super) fn resolve_placement(
    motion: &mut Motion,
    collider: &mut Collider,
    feet: Point,
    ground: &Ground,
) -> Point {
    let crouched = Collider { height: ground.tuning.crouched_height.into(), ..*collider };
    let is_outside =
        |feet: Point| !is_in_solid(feet + UP * (crouched.height / 2.0), collider, ground);
    if !is_outside(feet) {
        return collider.rescue(feet, is_outside).unwrap_or(feet);
    }
    if !collider.fits(feet) && crouched.fits(feet) {
        motion.crouch = 1.0;
        *collider = crouched;
    }
    feet
}

/// Whether a point is inside a solid. Triangles collide on both sides, so the capsule cannot tell a
/// solid from a room. A point counts as inside if rays from it hit back faces, and if it also
/// cannot see any spawn point. The second test allows for rooms that were modelled inside out.
fn is_in_solid(at: Point, collider: &Collider, ground: &Ground) -> bool {
    let mesh = collider.scene.fixed;
    let shows_its_back = |way: &Point| {
        mesh.cast_ray(at, *way, f64::MAX).is_some_and(|(_, face)| face.normal.dot(way) > 0.0)
    };
    let ways = [UP, Point::x(), -Point::x(), Point::z(), -Point::z()];
    // Allow one ray to disagree, which happens where two solids touch.
    ways.into_iter().filter(shows_its_back).count() >= ways.len() - 1
        && ground
            .level
            .spawns()
            .iter()
            .all(|spawn| mesh.cast_ray(at, widen(spawn.feet) + UP * 0.5 - at, 1.0).is_some())
}
