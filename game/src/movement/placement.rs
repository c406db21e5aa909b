//! The first tick after a spawn or a teleport, which may have put a character anywhere.

use super::{Ground, Motion};
use crate::level::collision::{Collider, Point, UP, widen};

/// Every step on the ground renews the grace, so only a fresh state has ground and none.
pub(super) fn was_just_placed(motion: &Motion) -> bool {
    motion.grounded && motion.grace_ticks == 0
}

/// Takes a character out of a solid, and crouches one who was put into a crawlway.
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

/// Triangles collide on both sides, so to the capsule a solid is just a room. It shows by the
/// backs of its faces; and a room that was modelled inside out shows by having spawn points in it.
fn is_in_solid(at: Point, collider: &Collider, ground: &Ground) -> bool {
    let mesh = collider.scene.fixed;
    let shows_its_back = |way: &Point| {
        mesh.cast_ray(at, *way, f64::MAX).is_some_and(|(_, face)| face.normal.dot(way) > 0.0)
    };
    let ways = [UP, Point::x(), -Point::x(), Point::z(), -Point::z()];
    // One may be wrong, where two solids touch.
    ways.into_iter().filter(shows_its_back).count() >= ways.len() - 1
        && ground
            .level
            .spawns()
            .iter()
            .all(|spawn| mesh.cast_ray(at, widen(spawn.feet) + UP * 0.5 - at, 1.0).is_some())
}
