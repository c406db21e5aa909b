//! One two-sided triangle against a ray and against an upright capsule.

use super::{Point, RADIUS, UP, widen};
use crate::math::{Bounded, Vec3};

/// Edges are treated as this much further away, so that a capsule sliding along a wall or a floor
/// does not catch on the seams between its triangles.
const EDGE_INSET: f64 = 0.001;
/// A move that approaches a surface by less than this counts as parallel to it.
const CONTACT_EPSILON: f64 = 1e-5;

#[derive(Clone, Debug)]
pub(crate) struct Triangle {
    pub corners: [Point; 3],
    /// Of unit length, towards the side from which the corners run anticlockwise.
    pub normal: Point,
    /// For the edge that starts at each corner, its unit normal in the triangle's plane, pointing
    /// outwards.
    outward: [Point; 3],
}

/// The line between the centres of a capsule's two ends.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub bottom: Point,
    pub length: f64,
}

/// Where a triangle comes nearest to a capsule.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contact {
    /// On the triangle.
    pub point: Point,
    /// The unit direction from `point` towards the capsule's axis.
    pub normal: Point,
    /// The distance from `point` to the capsule's surface: negative inside it, and `-RADIUS` on its
    /// axis.
    pub gap: f64,
    pub on_edge: bool,
}

impl Triangle {
    /// `None` if it has no area.
    pub fn new(corners: [Vec3; 3]) -> Option<Triangle> {
        let corners = corners.map(widen);
        let across = (corners[1] - corners[0]).cross(&(corners[2] - corners[0]));
        let normal = across.try_normalize(1e-12)?;
        let outward =
            [0, 1, 2].map(|at| (corners[(at + 1) % 3] - corners[at]).cross(&normal).normalize());
        Some(Triangle { corners, normal, outward })
    }

    /// The distance along a ray.
    ///
    /// The test is watertight. Two triangles compute the side of their shared edge from the same
    /// products with opposite signs, so no ray slips between them.
    pub(super) fn cast_ray(&self, origin: Point, direction: Point) -> Option<f64> {
        let [a, b, c] = &self.corners;
        let (a, b, c) = (a - origin, b - origin, c - origin);
        let distance = self.normal.dot(&a) / self.normal.dot(&direction);
        if !(0.0..f64::INFINITY).contains(&distance) {
            return None;
        }
        let side = |from: &Point, to: &Point| direction.dot(&from.cross(to));
        let (u, v, w) = (side(&a, &b), side(&b, &c), side(&c, &a));
        (u.at_most(v).at_most(w) >= 0.0 || u.at_least(v).at_least(w) <= 0.0).then_some(distance)
    }

    /// How many times `step` fits between a point on the triangle and its edge.
    pub fn steps_to_edge(&self, from: Point, step: Point) -> f64 {
        let edges = self.corners.iter().zip(&self.outward);
        let ahead = edges.filter(|(_, outward)| outward.dot(&step) > 0.0);
        let steps =
            ahead.map(|(corner, outward)| outward.dot(&(corner - from)) / outward.dot(&step));
        steps.fold(f64::INFINITY, f64::at_most)
    }

    /// Returns this triangle and its distance along a ray if that is within `max` and nearer than
    /// `nearest`, and otherwise `nearest`. A tie goes to the later triangle in the mesh, so the
    /// result does not depend on the order of the search.
    #[inline]
    pub(super) fn if_nearer<'a>(
        &'a self,
        nearest: Option<(f64, &'a Triangle)>,
        origin: Point,
        direction: Point,
        max: f64,
    ) -> Option<(f64, &'a Triangle)> {
        let beats = |&distance: &f64| match nearest {
            Some((least, other)) if distance == least => std::ptr::from_ref(self) > other,
            Some((least, _)) => distance < least,
            None => distance <= max,
        };
        self.cast_ray(origin, direction).filter(beats).map(|distance| (distance, self)).or(nearest)
    }

    /// The fraction of `shift` after which the capsule touches, and the contact there.
    ///
    /// The gap is a convex function of that fraction, so Newton's method never steps past the
    /// first touch, and reaches a face in one step. A capsule that already overlaps may still
    /// move along or away. A touch after the fraction `limit` may be left out.
    #[inline(always)]
    pub(super) fn sweep(&self, axis: Axis, shift: Point, limit: f64) -> Option<(f64, Contact)> {
        let (plane_gap, away) = self.plane_gap(axis);
        if plane_gap > -EDGE_INSET
            && plane_gap + away.dot(&shift) >= least(plane_gap, 0.0) - CONTACT_EPSILON
        {
            return None;
        }
        let nearest_to_plane = plane_gap + RADIUS + least(away.dot(&shift) * limit, 0.0);
        if self.stays_clear(axis, shift * limit, nearest_to_plane) {
            return None;
        }
        self.advance_to_contact(axis, shift, limit)
    }

    fn advance_to_contact(&self, axis: Axis, shift: Point, limit: f64) -> Option<(f64, Contact)> {
        let mut fraction = 0.0;
        let mut steps_left = 16;
        loop {
            let contact = self.contact(Axis { bottom: axis.bottom + shift * fraction, ..axis });
            let closing = -contact.normal.dot(&shift);
            if closing * (1.0 - fraction) <= contact.gap.at_least(0.0) + CONTACT_EPSILON {
                return None;
            }
            if contact.gap <= CONTACT_EPSILON || steps_left == 0 {
                return Some((fraction, contact));
            }
            fraction += contact.gap / closing;
            steps_left -= 1;
            if fraction > limit {
                return None;
            }
        }
    }

    /// The contact, if the triangle reaches more than `depth` into the capsule.
    pub(super) fn overlap(&self, axis: Axis, depth: f64) -> Option<Contact> {
        let (plane_gap, _) = self.plane_gap(axis);
        if plane_gap >= -depth || self.stays_clear(axis, Point::zeros(), plane_gap + RADIUS) {
            return None;
        }
        Some(self.contact(axis)).filter(|contact| contact.gap < -depth)
    }

    /// A cheap, conservative test: true means that the capsule certainly does not touch. It skips
    /// the edge tests for most triangles of a floor or a wall whose plane the capsule touches.
    #[inline]
    fn stays_clear(&self, axis: Axis, shift: Point, nearest_to_plane: f64) -> bool {
        let mut beside = 0.0;
        for (corner, outward) in self.corners.iter().zip(&self.outward) {
            let nearer = least(outward.y * axis.length, 0.0) + least(outward.dot(&shift), 0.0);
            beside = most(outward.dot(&(axis.bottom - corner)) + nearer, beside);
        }
        let above = most(nearest_to_plane, 0.0);
        let reach = RADIUS + 10.0 * CONTACT_EPSILON;
        beside * beside + above * above > reach * reach
    }

    /// Returns the gap to the triangle's plane, which is a lower bound on the true gap, and the
    /// plane's normal on the capsule's side.
    #[inline]
    fn plane_gap(&self, axis: Axis) -> (f64, Point) {
        let half = self.normal.y * axis.length * 0.5;
        let middle = self.normal.dot(&(axis.bottom - self.corners[0])) + half;
        let away = if middle < 0.0 { -self.normal } else { self.normal };
        (middle.abs() - half.abs() - RADIUS, away)
    }

    fn contact(&self, axis: Axis) -> Contact {
        let (plane_gap, away) = self.plane_gap(axis);
        let clearance = plane_gap + RADIUS;
        let on_plane = if clearance >= 0.0 {
            let nearer_end = if away.y < 0.0 { axis.length } else { 0.0 };
            axis.bottom + UP * nearer_end - away * clearance
        } else {
            axis.bottom + UP * (away.dot(&(self.corners[0] - axis.bottom)) / away.y)
        };
        if self.encloses(on_plane) {
            let gap = plane_gap.at_least(-RADIUS);
            return Contact { point: on_plane, normal: away, gap, on_edge: false };
        }
        let [a, b, c] = self.corners;
        let (mut point, mut apart) = nearest_on_edge(a, b, axis);
        for other in [nearest_on_edge(b, c, axis), nearest_on_edge(c, a, axis)] {
            if other.1.norm_squared() < apart.norm_squared() {
                (point, apart) = other;
            }
        }
        let distance = apart.norm();
        if distance < EDGE_INSET {
            return Contact { point, normal: away, gap: -RADIUS, on_edge: true };
        }
        let gap = distance - RADIUS + EDGE_INSET;
        Contact { point, normal: apart / distance, gap, on_edge: true }
    }

    fn encloses(&self, on_plane: Point) -> bool {
        let [a, b, c] = &self.corners;
        let inside = |from: &Point, to: &Point| {
            (to - from).cross(&(on_plane - from)).dot(&self.normal) >= 0.0
        };
        inside(a, b) && inside(b, c) && inside(c, a)
    }
}

/// A minimum that compiles to one instruction, unlike `f64::min`, which has to handle NaN.
#[inline(always)]
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn most(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The point on an edge that is nearest to the axis, and the vector from that point to the axis.
#[inline]
fn nearest_on_edge(from: Point, to: Point, axis: Axis) -> (Point, Point) {
    let edge = to - from;
    let start = axis.bottom - from;
    let level_squared = edge.x * edge.x + edge.z * edge.z;
    let level_reach = start.x * edge.x + start.z * edge.z;
    let mut along =
        if level_squared > 1e-18 { (level_reach / level_squared).clamp(0.0, 1.0) } else { 0.0 };
    let unbounded = edge.y * along - start.y;
    let height = unbounded.clamp(0.0, axis.length);
    if height != unbounded {
        let reach = level_reach + (start.y + height) * edge.y;
        along = (reach / (level_squared + edge.y * edge.y)).clamp(0.0, 1.0);
    }
    let point = from + edge * along;
    (point, axis.bottom + UP * height - point)
}
