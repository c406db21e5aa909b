//! Tries places and straight lines with the same capsule and the same walk as a character.

use crate::level::collision::{Body, Footing, Mesh, Point, RADIUS, Scene, UP, flatten};

const STRIDE: f64 = 0.2;
/// Gaps in a floor that are narrower than this carry a capsule anyway.
const SOUNDING_GAP: f64 = 0.5;
/// The deepest ledge that a route may drop from.
const MAX_DROP: f64 = 6.0;

#[derive(Clone, Copy)]
pub(super) struct Scout<'a> {
    pub body: Body<'a>,
}

impl<'a> Scout<'a> {
    /// With the default tuning's size and limits, among the fixed geometry alone.
    pub fn new(mesh: &'a Mesh) -> Scout<'a> {
        let scene = Scene::without_movers(mesh);
        Scout { body: Body { scene, height: 1.8, step_height: 0.45, floor_normal_y: 0.7065 } }
    }

    /// A footing at about the height of `floor`, shifted a little if a wall is in the way.
    pub fn stand_on(&self, floor: Point) -> Option<Footing> {
        let lowered = |feet: Point| self.body.find_footing(feet, feet.y - floor.y + 0.1);
        let raised = floor + UP * self.body.step_height;
        if let Some(feet) = [floor, raised].into_iter().find(|&feet| self.body.fits(feet)) {
            return lowered(feet);
        }
        [raised, floor].into_iter().find_map(|feet| lowered(self.body.push_out(feet)?))
    }

    /// Where a character comes to stand who is put at `feet` and falls straight down.
    pub fn settle(&self, feet: Point) -> Option<Footing> {
        let free = self.body.push_out(feet).or_else(|| self.body.rescue(feet))?;
        self.body.find_footing(free, 100.0)
    }

    /// `open` says that the floor between is known to have no gaps.
    pub fn has_level_line(&self, from: Point, to: Point, open: bool) -> bool {
        self.body.is_clear(from + UP * 0.01, to - from)
            && (open || soundings(from, to).all(|at| self.has_floor(at, 0.2)))
    }

    pub fn can_walk(&self, from: Footing, to: Point) -> bool {
        self.has_level_line(from.feet, to, false) || self.walks(from, to, |_| true)
    }

    /// As `can_walk`, with floor to spare on both sides for someone who swings wide.
    pub fn can_run(&self, from: Footing, to: Point) -> bool {
        let way = flatten(to - from.feet).try_normalize(1e-6).unwrap_or_default();
        let aside = way.cross(&UP) * RADIUS;
        let has_verges = |at: Point| {
            let near = |end: Point| (at - end).norm_squared() < SOUNDING_GAP * SOUNDING_GAP;
            near(from.feet)
                || near(to)
                || (self.has_floor(at + aside, 0.6) && self.has_floor(at - aside, 0.6))
        };
        if self.has_level_line(from.feet, to, false) {
            soundings(from.feet, to).all(has_verges)
        } else {
            self.walks(from, to, has_verges)
        }
    }

    /// Where someone lands who goes `shift` out over a ledge.
    pub fn drop_from(&self, from: Point, shift: Point) -> Option<Footing> {
        if self.has_floor(from + shift, 0.6) || !self.body.is_clear(from + UP * 0.01, shift) {
            return None;
        }
        let landing = self.body.find_footing(from + shift, MAX_DROP)?;
        // A runner flies on, so the ground must too.
        let flies_on = self.has_level_line(landing.feet, landing.feet + shift, false);
        (flies_on && landing.feet.y < from.y - self.body.step_height).then_some(landing)
    }

    /// Walks it stride by stride, allowing a brush against a wall but no real hold-up.
    pub fn walks(&self, mut at: Footing, to: Point, is_safe: impl Fn(Point) -> bool) -> bool {
        loop {
            let rest = flatten(to - at.feet);
            if rest.norm() < 0.05 {
                return (to.y - at.feet.y).abs() < 0.3;
            }
            let stride = rest.cap_magnitude(STRIDE * 0.999);
            let Some(next) = self.body.walk(at, stride, 1.0).footing else { return false };
            let gained = rest.norm() - flatten(to - next.feet).norm();
            if gained < 0.7 * stride.norm() || !is_safe(next.feet) {
                return false;
            }
            at = next;
        }
    }

    fn has_floor(&self, at: Point, within: f64) -> bool {
        let hit = self.body.scene.cast_ray(at + UP * within, -UP, 2.0 * within);
        hit.is_some_and(|(_, triangle)| triangle.normal.y.abs() >= self.body.floor_normal_y)
    }
}

/// Evenly spaced points strictly between two others.
fn soundings(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let pieces = ((to - from).norm() / SOUNDING_GAP).ceil();
    (1..pieces as u32).map(move |n| from + (to - from) * (f64::from(n) / pieces))
}
