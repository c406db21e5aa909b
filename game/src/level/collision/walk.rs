//! Moving over the ground: slopes, walls, steps, and keeping the feet down.

use super::collider::{Hit, clip_velocity};
use super::{Collider, Point, RADIUS, UP, flatten};
use crate::math::Bounded;

/// A walk is split into substeps of at most this length. It is shorter than any stair tread, so
/// stairs are climbed one step at a time at every speed and tick rate.
const STRIDE: f64 = 0.2;
/// Feet this close to the ground are not snapped to it, so that a character at rest keeps exactly
/// the same position.
const SNAP_TOLERANCE: f64 = 0.0005;
/// Lets a step of exactly the step height pass, whatever the rounding.
const STEP_SLACK: f64 = 0.005;
/// Downward hits within this distance of each other count as a tie, which the most level surface
/// wins.
const TIE_DISTANCE: f64 = 0.002;

/// A position where the capsule is supported by a floor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footing {
    pub feet: Point,
    /// The normal of the slope to walk along.
    pub normal: Point,
    /// The height of the supporting surface. On the edge of a step, the feet are lower than this.
    pub floor_y: f64,
    pub mover: Option<u8>,
    pub on_edge: bool,
}

/// How a move ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MoveResult {
    pub feet: Point,
    pub velocity: Point,
    /// `None` in the air.
    pub footing: Option<Footing>,
    /// Height gained or lost on steps, rather than on slopes.
    pub stepped: f64,
}

/// One substep of a walk.
#[derive(Clone, Copy)]
struct Stride {
    velocity: Point,
    /// The velocity of the whole walk, before any wall turned it.
    wanted: Point,
    seconds: f64,
}

struct GroundMove {
    feet: Point,
    velocity: Point,
    blocked: bool,
}

impl Collider<'_> {
    /// Where the capsule would stand if it were lowered by up to `reach`.
    pub fn find_footing(&self, mut feet: Point, mut reach: f64) -> Option<Footing> {
        for _ in 0..3 {
            let hit = self.hit_below(feet, reach)?;
            let normal = hit.contact.normal;
            let mut drop = reach * hit.fraction;
            if normal.y >= self.floor_normal_y {
                drop += hit.contact.gap / normal.y;
            }
            if drop.abs() > SNAP_TOLERANCE {
                feet.y -= drop;
            }
            let footing = self.footing_on(feet, &hit);
            if footing.is_some() || normal.y > 0.35 {
                return footing;
            }
            // The hit was a wall that leans back. Slide down along it, and look for the floor at
            // its foot.
            reach -= drop;
            let lean = flatten(normal) * (normal.y / (1.0 - normal.y * normal.y));
            let lowered = self.advance(feet, (lean - UP) * reach);
            reach = (reach - (feet.y - lowered.y)).at_least(0.01);
            feet = lowered;
        }
        None
    }

    /// Walks at a level `velocity` for `seconds`.
    pub fn walk(&self, from: Footing, velocity: Point, seconds: f64) -> MoveResult {
        let mut moved = MoveResult { feet: from.feet, velocity, footing: Some(from), stepped: 0.0 };
        let strides = (velocity.norm() * seconds / STRIDE).ceil();
        for _ in 0..strides as u32 {
            let Some(before) = moved.footing else {
                moved.feet = self.slide(moved.feet, moved.velocity * (seconds / strides));
                continue;
            };
            let next = self.stride(
                before,
                Stride { velocity: moved.velocity, wanted: velocity, seconds: seconds / strides },
            );
            moved = MoveResult { stepped: moved.stepped + next.stepped, ..next };
        }
        moved
    }

    fn stride(&self, from: Footing, stride: Stride) -> MoveResult {
        let low = self.ground_move(from.feet, from.normal, stride);
        if low.blocked
            && let Some(stepped) = self.step_up(from, stride, &low)
        {
            return stepped;
        }
        let reach = self.step_height + STEP_SLACK + (low.feet.y - from.feet.y).at_least(0.0);
        let footing = self.find_footing(low.feet, reach.at_least(STRIDE));
        let feet = footing.map_or(low.feet, |footing| footing.feet);
        let on_steps = footing.is_some_and(|footing| footing.on_edge || from.on_edge);
        let stepped = if on_steps { feet.y - from.feet.y } else { 0.0 };
        MoveResult { feet, velocity: low.velocity, footing, stepped }
    }

    /// Tries the same substep lifted by the step height. Returns it if it gets further than `low`
    /// and ends on a floor.
    fn step_up(&self, from: Footing, stride: Stride, low: &GroundMove) -> Option<MoveResult> {
        let velocity = stride.velocity;
        let highest = from.floor_y + self.step_height + STEP_SLACK;
        let gains = |feet: Point| (feet - low.feet).dot(&velocity) > 1e-5 * velocity.norm();
        let raised = self.slide(from.feet, UP * (highest - from.feet.y));
        let high = self.ground_move(raised, UP, stride);
        if !gains(high.feet) {
            return None;
        }
        let footing = self.find_footing(high.feet, high.feet.y - from.feet.y + self.step_height)?;
        (footing.floor_y <= highest && gains(footing.feet)).then_some(MoveResult {
            feet: footing.feet,
            velocity: high.velocity,
            footing: Some(footing),
            stepped: footing.feet.y - from.feet.y,
        })
    }

    /// Moves along the floor, following slopes and sliding along walls. Slopes do not reduce the
    /// horizontal speed.
    fn ground_move(
        &self,
        feet: Point,
        mut floor: Point,
        Stride { velocity, wanted, mut seconds }: Stride,
    ) -> GroundMove {
        let mut ground_move = GroundMove { feet, velocity, blocked: false };
        let mut previous = None;
        for _ in 0..5 {
            let mut shift = ground_move.velocity * seconds;
            shift.y = -floor.dot(&shift) / floor.y;
            let Some(hit) = self.sweep(ground_move.feet, shift) else {
                ground_move.feet += shift;
                break;
            };
            ground_move.feet += shift * hit.fraction;
            seconds *= 1.0 - hit.fraction;
            let normal = hit.contact.normal;
            if normal.y >= self.floor_normal_y {
                floor = normal;
                continue;
            }
            // Treat the obstacle as a vertical wall along the line where it meets the floor.
            let wall = flatten(normal - floor * (normal.y / floor.y)).try_normalize(1e-9);
            ground_move.velocity = wall.map_or(Point::zeros(), |wall| {
                flatten(clip_velocity(ground_move.velocity, wall, previous))
            });
            // A wall that turns the walk back against itself is the far side of a corner.
            if self.stops_in_corners && ground_move.velocity.dot(&wanted) < 0.0 {
                ground_move.velocity = Point::zeros();
            }
            ground_move.blocked = true;
            previous = wall;
        }
        ground_move
    }

    /// The first hit of a downward sweep. Among near ties, it picks the most level surface.
    fn hit_below(&self, feet: Point, reach: f64) -> Option<Hit> {
        let rank = |hit: &Hit| hit.fraction * reach - hit.contact.normal.y * TIE_DISTANCE;
        let mut best: Option<Hit> = None;
        self.visit_hits(feet, UP * -reach, |hit| {
            if best.is_none_or(|best| rank(&hit) < rank(&best)) {
                best = Some(hit);
            }
            best.filter(|_| reach > 0.0).map_or(1.0, |best| (rank(&best) + TIE_DISTANCE) / reach)
        });
        best
    }

    /// The footing that a contact gives to a capsule at `feet`, if any.
    pub(super) fn footing_on(&self, feet: Point, hit: &Hit) -> Option<Footing> {
        let contact = hit.contact;
        let mover = hit.mover;
        if contact.normal.y >= self.floor_normal_y {
            let normal = contact.normal;
            let floor_y = contact.point.y;
            return Some(Footing { feet, normal, floor_y, mover, on_edge: contact.on_edge });
        }
        let floor_y = self.tread_behind(feet, hit)?;
        Some(Footing { feet, normal: UP, floor_y, mover, on_edge: true })
    }

    /// If a steep contact is the edge of a stair step, returns the height of the tread behind it.
    ///
    /// The capsule's round end meets a step's edge at any angle, so the angle alone cannot tell
    /// stairs from a cliff. Stairs have a floor just behind the edge and another below it.
    fn tread_behind(&self, feet: Point, hit: &Hit) -> Option<f64> {
        let point = hit.contact.point;
        let normal = hit.contact.normal;
        if normal.y <= 0.0 {
            return None;
        }
        let inwards = -flatten(normal).try_normalize(1e-9)?;
        let above = point + UP * self.step_height;
        let tread = [0.02, 0.12, 0.3].into_iter().find_map(|depth| {
            let origin = above + inwards * depth;
            let (drop, triangle) = self.scene.cast_ray(origin, -UP, self.step_height + 0.03)?;
            let is_tread = triangle.normal.y.abs() >= self.floor_normal_y
                && self.scene.cast_ray(origin, -inwards, depth).is_none();
            is_tread.then_some(above.y - drop)
        })?;
        let centre = feet + UP * RADIUS;
        let reach = centre.y - tread + 2.0 * (self.step_height + STEP_SLACK);
        let (_, below) = self.scene.cast_ray(centre, -UP, reach)?;
        // On a bevelled or sloping riser, the ray from the centre hits the riser itself, so try
        // again one radius further out.
        let is_low = || self.scene.cast_ray(centre - inwards * RADIUS, -UP, reach);
        let floor = if below.normal.y.abs() >= self.floor_normal_y { below } else { is_low()?.1 };
        (floor.normal.y.abs() >= self.floor_normal_y).then_some(tread)
    }
}
