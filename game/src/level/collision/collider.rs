//! A character's capsule in a scene: sweeping it, and getting it out of what it overlaps.

use super::mesh::TriangleCache;
use super::triangle::{Axis, Contact};
use super::{Point, RADIUS, Scene, UP};
use crate::math::Bounded;

/// Penetration up to this depth is ignored. It is more than rounding a position to `f32` can cause.
const PENETRATION_TOLERANCE: f64 = 0.002;
/// The furthest that a stuck capsule is moved to free it.
const MAX_RESCUE: f64 = 8.0;
const VICINITY_MARGIN: f64 = 0.05;

/// A character's upright capsule, and the scene that it collides with. Every position is that of
/// the capsule's feet.
#[derive(Clone, Copy)]
pub(crate) struct Collider<'a> {
    pub scene: Scene<'a>,
    pub height: f64,
    pub step_height: f64,
    /// The least `y` of a floor's normal: the cosine of the slope limit.
    pub floor_normal_y: f64,
    /// Without it, a walk into a wide corner slides from one wall to the other for ever.
    pub stops_in_corners: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    /// How much of the requested shift was made before the hit, from 0 to 1.
    pub fraction: f64,
    pub contact: Contact,
    pub mover: Option<u8>,
}

impl Collider<'_> {
    /// Gathers the triangles that a move of up to `travel` from `feet` is likely to query.
    pub fn cache(&self, feet: Point, travel: f64) -> TriangleCache {
        let (low, high) = self.bounds(feet, feet);
        let around = Point::repeat(travel + VICINITY_MARGIN) + UP * self.step_height;
        self.scene.fixed.cache(low - around - UP * self.step_height, high + around)
    }

    /// How far the capsule gets along a straight line.
    pub fn advance(&self, feet: Point, shift: Point) -> Point {
        feet + shift * self.sweep(feet, shift).map_or(1.0, |hit| hit.fraction)
    }

    pub fn is_clear(&self, feet: Point, shift: Point) -> bool {
        self.sweep(feet, shift).is_none()
    }

    pub fn fits(&self, feet: Point) -> bool {
        self.deepest_overlap(feet).is_none()
    }

    /// Moves the capsule, letting it slide along what it meets.
    pub fn slide(&self, mut feet: Point, mut shift: Point) -> Point {
        let mut previous = None;
        for _ in 0..4 {
            let Some(hit) = self.sweep(feet, shift) else { return feet + shift };
            feet += shift * hit.fraction;
            shift = clip_velocity(shift * (1.0 - hit.fraction), hit.contact.normal, previous);
            previous = Some(hit.contact.normal);
        }
        feet
    }

    /// Pushes the capsule out of what it overlaps, never through anything else.
    ///
    /// Returns `None` if it is squeezed between surfaces, or if a surface crosses its axis so that
    /// there is no clear side to push it to.
    pub fn push_out(&self, mut feet: Point) -> Option<Point> {
        for _ in 0..8 {
            let Some(contact) = self.deepest_overlap(feet) else { return Some(feet) };
            if contact.gap <= -RADIUS {
                return None;
            }
            feet = self.slide(feet, contact.normal * -contact.gap);
        }
        None
    }

    /// Searches for the nearest free position that `will_do` accepts, for a capsule that cannot be
    /// pushed out.
    ///
    /// It never searches downwards, because the free space there is under the floor.
    pub fn rescue(&self, feet: Point, will_do: impl Fn(Point) -> bool) -> Option<Point> {
        let diagonal = std::f64::consts::FRAC_1_SQRT_2;
        let axes = [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)];
        let corners = axes.map(|(x, z)| ((x - z) * diagonal, (x + z) * diagonal));
        let mut distance = 0.05;
        while distance < MAX_RESCUE {
            let around = |rise: f64| {
                axes.into_iter().chain(corners).map(move |(x, z)| Point::new(x, rise, z))
            };
            let ways = [UP].into_iter().chain(around(0.0)).chain(around(1.0));
            let found = ways
                .map(|way| feet + way * distance)
                .find(|&place| self.fits(place) && will_do(place));
            if found.is_some() {
                return found;
            }
            distance *= 1.3;
        }
        None
    }

    pub(super) fn sweep(&self, feet: Point, shift: Point) -> Option<Hit> {
        if shift == Point::zeros() {
            return None;
        }
        let mut first: Option<Hit> = None;
        self.visit_hits(feet, shift, |hit| {
            if first.is_none_or(|first| hit.fraction < first.fraction) {
                first = Some(hit);
            }
            first.map_or(1.0, |first| first.fraction)
        });
        first
    }

    /// Sweeps the capsule against each nearby triangle separately, and calls `visit` with each hit.
    /// `visit` returns the fraction beyond which it needs no more hits.
    #[inline]
    pub(super) fn visit_hits(&self, feet: Point, shift: Point, mut visit: impl FnMut(Hit) -> f64) {
        let mut limit = 1.0;
        let (mut low, mut high) = self.bounds(feet, feet + shift);
        // In a vertical sweep only the leading end can hit anything, so shrink the query box to
        // that end.
        match shift.x == 0.0 && shift.z == 0.0 {
            true if shift.y < 0.0 => high.y = feet.y + RADIUS,
            true => low.y = feet.y + self.height - RADIUS,
            false => {}
        }
        self.scene.visit(low, high, |triangle, offset, mover| {
            if let Some((fraction, mut contact)) =
                triangle.sweep(self.axis(feet - offset), shift, limit)
            {
                contact.point += offset;
                limit = visit(Hit { fraction, contact, mover }).at_most(1.0);
            }
        });
    }

    fn deepest_overlap(&self, feet: Point) -> Option<Contact> {
        let (low, high) = self.bounds(feet, feet);
        let mut deepest: Option<Contact> = None;
        // Shrink the query box, to skip the floor and the walls that the capsule only touches.
        let inset = Point::repeat(PENETRATION_TOLERANCE);
        self.scene.visit(low + inset, high - inset, |triangle, offset, _| {
            let depth = deepest.map_or(PENETRATION_TOLERANCE, |contact| -contact.gap);
            deepest = triangle.overlap(self.axis(feet - offset), depth).or(deepest);
        });
        deepest
    }

    #[inline]
    fn axis(&self, feet: Point) -> Axis {
        let bottom = Point::new(feet.x, feet.y + RADIUS, feet.z);
        Axis { bottom, length: self.height - 2.0 * RADIUS }
    }

    #[inline]
    fn bounds(&self, a: Point, b: Point) -> (Point, Point) {
        (
            Point::new(a.x.at_most(b.x) - RADIUS, a.y.at_most(b.y), a.z.at_most(b.z) - RADIUS),
            Point::new(
                a.x.at_least(b.x) + RADIUS,
                a.y.at_least(b.y) + self.height,
                a.z.at_least(b.z) + RADIUS,
            ),
        )
    }
}

/// Removes the part of `motion` that goes into a surface. If the result would go into the
/// `previous` surface, it follows the crease between the two instead.
pub(super) fn clip_velocity(motion: Point, normal: Point, previous: Option<Point>) -> Point {
    let along = motion - normal * motion.dot(&normal).at_most(0.0);
    match previous {
        Some(other) if along.dot(&other) < -1e-9 => {
            match normal.cross(&other).try_normalize(1e-6) {
                Some(crease) => crease * motion.dot(&crease),
                None => Point::zeros(),
            }
        }
        _ => along,
    }
}
