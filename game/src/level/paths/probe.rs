//! Tests whether positions and straight lines are walkable, using the same capsule and walking code
//! as a character.

use crate::level::collision::{Collider, Footing, Mesh, Point, RADIUS, Scene, UP, flatten};
use crate::math::Bounded;

const STRIDE: f64 = 0.2;
/// A climb is also tested from this far to each side of the line.
const SIDE_OFFSET: f64 = 0.25;
/// The floor is sampled at this spacing. A capsule cannot fall through a narrower gap.
const SAMPLE_SPACING: f64 = 0.5;
/// The deepest ledge that a route may drop from.
const MAX_DROP: f64 = 6.0;
/// With more triangles than this, searching a cache is slower than searching the hierarchy.
const MAX_CACHED_TRIANGLES: usize = 64;
/// Looking for strides to skip costs about as much as taking two, so it is done only if at least
/// this many are left.
const MIN_SKIPPED_STRIDES: f64 = 4.0;

/// The least share of each stride that must be progress towards the goal. It is lenient for the
/// short hop between two nodes, which may squeeze past a door post, and stricter for a long run.
const MIN_HOP_PROGRESS: f64 = 0.3;
const MIN_RUN_PROGRESS: f64 = 0.7;

/// The corners of the box that a mover passes through.
pub(in crate::level) type MoverBounds = [Point; 2];

#[derive(Clone, Copy)]
pub(super) struct NavProbe<'a> {
    pub collider: Collider<'a>,
    /// Routes avoid these boxes, because a mover may be there when the route is followed.
    pub mover_bounds: &'a [MoverBounds],
}

impl<'a> NavProbe<'a> {
    /// With the default tuning's size and limits, among the fixed geometry alone.
    pub fn new(mesh: &'a Mesh) -> NavProbe<'a> {
        let scene = Scene::without_movers(mesh);
        let collider = Collider {
            scene,
            height: 1.8,
            step_height: 0.45,
            floor_normal_y: 0.7065,
            stops_in_corners: false,
        };
        NavProbe { collider, mover_bounds: &[] }
    }

    pub fn is_in_mover_bounds(&self, feet: Point) -> bool {
        self.mover_bounds.iter().any(|[low, high]| {
            flatten(low - feet).sup(&flatten(feet - high)).max() < RADIUS
                && (low.y - self.collider.height..high.y - 0.01).contains(&feet.y)
        })
    }

    /// A footing at about the height of `floor`, shifted a little if a wall is in the way.
    pub fn stand_on(&self, floor: Point) -> Option<Footing> {
        let lowered = |feet: Point| self.collider.find_footing(feet, feet.y - floor.y + 0.1);
        let raised = floor + UP * self.collider.step_height;
        if let Some(feet) = [floor, raised].into_iter().find(|&feet| self.collider.fits(feet)) {
            return lowered(feet);
        }
        [raised, floor].into_iter().find_map(|feet| lowered(self.collider.push_out(feet)?))
    }

    /// Where a character comes to stand who is put at `feet` and falls straight down.
    pub fn settle(&self, feet: Point) -> Option<Footing> {
        let free = self.collider.push_out(feet).or_else(|| self.collider.rescue(feet, |_| true))?;
        self.collider.find_footing(free, 100.0)
    }

    /// Whether the straight line is unobstructed, has floor under it and avoids movers. Pass `open`
    /// to skip the floor test where the floor is known to have no gaps.
    pub fn has_level_line(&self, from: Point, to: Point, open: bool) -> bool {
        self.collider.is_clear(from + UP * 0.01, to - from)
            && (self.mover_bounds.is_empty()
                || !sample_points(from, to).any(|at| self.is_in_mover_bounds(at)))
            && (open || sample_points(from, to).all(|at| self.has_floor(at, 0.2)))
    }

    pub fn can_walk(&self, from: Footing, to: Point) -> bool {
        self.has_level_line(from.feet, to, false) || self.can_hop(from, to)
    }

    /// Whether a short walk reaches `to`. A climb must also work from a little to either side,
    /// because bots do not follow the line exactly, and a ledge that is just low enough on it may
    /// be too high beside it.
    pub fn can_hop(&self, from: Footing, to: Point) -> bool {
        let hops = |from| self.walks(from, to, MIN_HOP_PROGRESS, |_| true);
        let aside = flatten(to - from.feet).cross(&UP).try_normalize(1e-6).unwrap_or_default();
        let hops_from_beside = |side: f64| {
            let beside = self.collider.walk(from, aside * side, 1.0).footing;
            beside.is_none_or(hops)
        };
        hops(from)
            && (to.y - from.feet.y < 0.1
                || [-SIDE_OFFSET, SIDE_OFFSET].into_iter().all(hops_from_beside))
    }

    pub fn can_hop_both_ways(&self, one: Footing, other: Footing) -> bool {
        // These walks make hundreds of queries in one small box.
        let margin = Point::repeat(1.0 + RADIUS + SIDE_OFFSET);
        let low = one.feet.inf(&other.feet) - margin;
        let high = one.feet.sup(&other.feet) + margin + UP * self.collider.height;
        let cache = self.collider.scene.fixed.cache(low, high);
        let mut probe = *self;
        probe.collider.scene.cache = Some(&cache).filter(|it| it.len() <= MAX_CACHED_TRIANGLES);
        probe.can_hop(one, other.feet) && probe.can_hop(other, one.feet)
    }

    /// Like `can_walk`, but also requires floor on both sides of the line, for a runner who drifts
    /// off it.
    pub fn can_run(&self, from: Footing, to: Point) -> bool {
        let way = flatten(to - from.feet).try_normalize(1e-6).unwrap_or_default();
        let aside = way.cross(&UP) * RADIUS;
        let has_floor_beside = |at: Point| {
            let near = |end: Point| (at - end).norm_squared() < SAMPLE_SPACING * SAMPLE_SPACING;
            near(from.feet)
                || near(to)
                || (self.has_floor(at + aside, 0.6) && self.has_floor(at - aside, 0.6))
        };
        if self.has_level_line(from.feet, to, false) {
            sample_points(from.feet, to).all(has_floor_beside)
        } else {
            self.walks(from, to, MIN_RUN_PROGRESS, has_floor_beside)
        }
    }

    /// Where someone lands who goes `shift` out over a ledge.
    pub fn drop_from(&self, from: Point, shift: Point) -> Option<Footing> {
        if self.has_floor(from + shift, 0.6) || !self.collider.is_clear(from + UP * 0.01, shift) {
            return None;
        }
        let landing = self.collider.find_footing(from + shift, MAX_DROP)?;
        // A running character overshoots the landing point, so the floor must continue beyond it.
        let flies_on = self.has_level_line(landing.feet, landing.feet + shift, false);
        (flies_on && landing.feet.y < from.y - self.collider.step_height).then_some(landing)
    }

    /// Simulates the walk stride by stride. It may brush a wall, but fails if any stride makes less
    /// than `min_progress`.
    fn walks(
        &self,
        mut at: Footing,
        to: Point,
        min_progress: f64,
        is_safe: impl Fn(Point) -> bool,
    ) -> bool {
        loop {
            let rest = flatten(to - at.feet);
            if rest.norm() < 0.05 {
                return (to.y - at.feet.y).abs() < 0.3;
            }
            let stride = rest.cap_magnitude(STRIDE * 0.999);
            if let Some((count, step)) = self.plain_strides(at, stride, rest.norm()) {
                for _ in 0..count {
                    at.feet += step;
                    at.floor_y += step.y;
                    if self.is_in_mover_bounds(at.feet) || !is_safe(at.feet) {
                        return false;
                    }
                }
            }
            let rest = flatten(to - at.feet);
            let Some(next) = self.collider.walk(at, stride, 1.0).footing else { return false };
            let gained = rest.norm() - flatten(to - next.feet).norm();
            if gained < min_progress * stride.norm()
                || self.is_in_mover_bounds(next.feet)
                || !is_safe(next.feet)
            {
                return false;
            }
            at = next;
        }
    }

    /// How many strides stay on the triangle underfoot and touch nothing, and the shift that each
    /// makes. They need no simulation, which saves most of the work on a terrain. At least one
    /// whole stride of `distance` is left over.
    fn plain_strides(&self, at: Footing, stride: Point, distance: f64) -> Option<(u32, Point)> {
        let strides_left = distance / STRIDE - 1.0;
        if at.on_edge || strides_left < MIN_SKIPPED_STRIDES {
            return None;
        }
        let contact = at.feet + (UP - at.normal) * RADIUS;
        let (_, floor) = self.collider.scene.cast_ray(contact + UP * 0.01, -UP, 0.02)?;
        let step = stride - UP * (at.normal.dot(&stride) / at.normal.y);
        let on_floor = floor.steps_to_edge(contact, step).at_most(strides_left).floor();
        if on_floor < 2.0 || floor.normal.dot(&at.normal).abs() < 1.0 - 1e-12 {
            return None;
        }
        let reached = self.collider.advance(at.feet, step * on_floor);
        Some((((reached - at.feet).norm() / step.norm() + 1e-6) as u32, step))
    }

    fn has_floor(&self, at: Point, within: f64) -> bool {
        let hit = self.collider.scene.cast_ray(at + UP * within, -UP, 2.0 * within);
        hit.is_some_and(|(_, triangle)| triangle.normal.y.abs() >= self.collider.floor_normal_y)
    }
}

/// Evenly spaced points strictly between two others.
fn sample_points(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let pieces = ((to - from).norm() / SAMPLE_SPACING).ceil();
    (1..pieces as u32).map(move |n| from + (to - from) * (f64::from(n) / pieces))
}
