//! Faces with any number of corners, convex or not, as triangles.

use crate::level::collision::{Point, widen};
use crate::math::Vec3;

/// Cutting up a concave face takes quadratic time.
pub(super) const MAX_CORNERS: usize = 4096;

/// The triangles keep the face's winding.
pub(super) fn triangulate(corners: &[Vec3], out: &mut Vec<[Vec3; 3]>) {
    let count = corners.len();
    let at = |index: usize| widen(corners[index % count]) - widen(corners[0]);
    let normal: Point = (0..count).map(|i| at(i).cross(&at(i + 1))).sum();
    let turn = |a, b, c| (at(b) - at(a)).cross(&(at(c) - at(b))).dot(&normal);
    let is_concave = normal.sum().is_finite() && (0..count).any(|i| turn(i, i + 1, i + 2) < 0.0);
    if !is_concave {
        out.extend((2..count).map(|i| [corners[0], corners[i - 1], corners[i]]));
        return;
    }
    let facing = normal.iamax();
    let outline = (0..count).map(|i| [at(i)[(facing + 1) % 3], at(i)[(facing + 2) % 3]]);
    let mut indices: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(outline, &[], &mut indices);
    for &[a, b, c] in indices.as_chunks().0 {
        let order = if turn(a, b, c) < 0.0 { [a, c, b] } else { [a, b, c] };
        out.push(order.map(|index| corners[index]));
    }
}
