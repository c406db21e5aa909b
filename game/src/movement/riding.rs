//! What movers do to a character: carry it, shove it, and let it go.

use crate::level::collision::{Collider, Point, RADIUS, Scene, UP};

/// How far beside or below its base an airborne rider may be and still be carried.
const BASE_MARGIN: f64 = RADIUS + 0.5;

fn without_movers(collider: Collider) -> Collider {
    Collider { scene: Scene::without_movers(collider.scene.fixed), ..collider }
}

/// Returns a rider's position after its base has moved it by `shift` to `feet`. Fixed geometry can
/// block that move.
pub(super) fn carry(collider: Collider, feet: Point, shift: Point) -> Point {
    let fixed = without_movers(collider);
    if fixed.is_clear(feet - shift, shift) { feet } else { fixed.slide(feet - shift, shift) }
}

/// Moves the capsule out of whatever overlaps it. Returns the collider to use for the rest of the
/// tick, and the new position.
///
/// Fixed geometry takes priority over movers. A character that a mover squeezes against it is put
/// on top of that mover if there is room. If not, it ignores movers for this tick.
pub(super) fn depenetrate(collider: Collider, feet: Point) -> (Collider, Point) {
    if let Some(free) = collider.push_out(feet) {
        return (collider, free);
    }
    let fixed = without_movers(collider);
    let feet = fixed.push_out(feet).or_else(|| fixed.rescue(feet, |_| true)).unwrap_or(feet);
    for (mesh, offset) in collider.scene.movers.iter().zip(collider.scene.offsets) {
        let rise = mesh.high.y + offset.y - feet.y;
        if (0.0..=collider.height).contains(&rise)
            && is_over(feet - offset, mesh.low, mesh.high, RADIUS)
            && fixed.is_clear(feet, UP * rise)
            && collider.fits(feet + UP * rise)
        {
            return (collider, feet + UP * rise);
        }
    }
    (if collider.fits(feet) { collider } else { fixed }, feet)
}

/// Whether an airborne rider is still with its base.
pub(super) fn stays_with(scene: Scene, base: u8, feet: Point) -> bool {
    let index = usize::from(base);
    scene.movers.get(index).zip(scene.offsets.get(index)).is_some_and(|(mesh, offset)| {
        let local = feet - offset;
        is_over(local, mesh.low, mesh.high, BASE_MARGIN) && local.y > mesh.high.y - BASE_MARGIN
    })
}

fn is_over(at: Point, low: Point, high: Point, margin: f64) -> bool {
    (low.x - margin..=high.x + margin).contains(&at.x)
        && (low.z - margin..=high.z + margin).contains(&at.z)
}
