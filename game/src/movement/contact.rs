//! Solid characters: what those around a character do to its next step.
//!
//! Each client meets the others where it draws them, which is in their past. So contact is of two
//! kinds. A *barrier* only stops a character from coming nearer, and so cannot start an oscillation.
//! A *push* parts two that overlap all the same. It is slow enough for each to see the other give way
//! before it has gone too far itself.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Tuning;
use crate::input::Aim;
use crate::level::collision::{MoveResult, Point, RADIUS, flatten, widen};
use crate::math::{Bounded, Vec3};

/// A character's radius among others. It is more than among walls, to keep eyes out of arms and heads.
pub const PERSONAL_RADIUS: f32 = RADIUS as f32 + 0.05;
/// Overlap up to this much is not pushed out, so that two who are pushed apart come to rest.
const ALLOWED_OVERLAP: f32 = 0.1;
/// The share of an overlap that a character gives way by within one view delay. The other does the
/// same, and above a half the two would overshoot and come back.
const GIVE: f32 = 0.35;
const SLOWEST_PUSH: f32 = 0.3;
/// The sine of the angle within which walking at someone stops a character, and does not turn it aside.
const HEAD_ON: f64 = 0.1;
/// A step may cross a barrier by this much, in metres.
const ROUNDING: f64 = 1e-5;
/// The share of the distance to someone that a character may close in one view delay. They may have set
/// out to meet it, and then the two still keep their sides.
const APPROACH: f32 = 0.6;
/// The cosine of the angle from a character's course beyond which another is abreast of it.
const ABREAST: f32 = 0.35;
const WEDGED_SPEED: f32 = 1.0;
const MOST_BARRIERS: usize = 12;

/// An upright cylinder that nobody can walk through.
#[derive(Clone, Copy, Debug)]
pub struct Solid {
    pub feet: Vec3,
    pub velocity: Vec3,
    pub radius: f32,
    pub height: f32,
    /// It is trying to get somewhere, whether or not it is blocked.
    pub is_walking: bool,
}

/// A vertical plane that the next step must not cross.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Barrier {
    /// The direction in which it lies, as an aim's yaw.
    pub yaw: u16,
    pub gap_mm: u16,
    /// A wall may squeeze the character past it. Otherwise two who make for one doorway would jam.
    pub yields: bool,
}

impl Barrier {
    fn plane(self) -> (Point, f64) {
        (widen(Aim { yaw: self.yaw, pitch: 0 }.forward()), f64::from(self.gap_mm) / 1000.0)
    }
}

/// In whole numbers, so that a recording stores it in a few bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contacts {
    /// Nearest first.
    pub barriers: SmallVec<[Barrier; 2]>,
    /// Along x and z.
    pub push_mm_per_s: [i16; 2],
}

/// A character that is about to step.
pub struct Meeting<'a> {
    pub own: Solid,
    /// The direction in which it is trying to go; zero for none.
    pub course: Vec3,
    /// The furthest that the step can take it.
    pub reach: f32,
    /// How far in the past the others are, in seconds.
    pub delay: f32,
    /// How long the step is.
    pub seconds: f32,
    /// Picks the way out from the very spot of another. Give each character a different value.
    pub tie_break: u32,
    pub tuning: &'a Tuning,
}

impl Meeting<'_> {
    pub fn contacts(&self, others: impl IntoIterator<Item = Solid>) -> Contacts {
        let own = self.own;
        let is_level = |other: &Solid| {
            own.feet.y < other.feet.y + other.height && other.feet.y < own.feet.y + own.height
        };
        let mut barriers = SmallVec::<[Barrier; 2]>::new();
        let mut push = Vec3::zeros();
        for other in others.into_iter().filter(is_level) {
            let touching = own.radius + other.radius;
            let drawn = level(other.feet - own.feet);
            let way = drawn.try_normalize(0.01);
            let overlap = touching - ALLOWED_OVERLAP - drawn.norm();
            let is_abreast =
                |way: Vec3| self.course != Vec3::zeros() && way.dot(&self.course) < ABREAST;
            let yields = other.is_walking && way.is_some_and(is_abreast);
            // In a crowd that is held up, a wall would squeeze back in whatever was pushed out.
            let is_wedged = yields && own.velocity.norm() < WEDGED_SPEED;
            if overlap > 0.0 && !is_wedged {
                let speed = (overlap * GIVE / self.delay.at_least(0.05)).at_least(SLOWEST_PUSH);
                push -= way.unwrap_or_else(|| fanned(self.tie_break)) * speed;
            }
            let velocity = level(other.velocity);
            let places = [
                way.map(|_| (drawn, self.longest_approach(drawn, velocity, touching))),
                self.by_now(drawn, velocity, touching).map(|place| (place, f32::MAX)),
            ];
            for (place, most) in places.into_iter().flatten() {
                let gap = (place.norm() - touching).clamp(0.0, most);
                if gap < self.reach {
                    barriers.push(Barrier {
                        yaw: Aim::along(place).yaw,
                        gap_mm: (gap * 1000.0) as u16,
                        yields,
                    });
                }
            }
        }
        barriers.sort_by_key(|barrier| barrier.gap_mm);
        barriers.truncate(MOST_BARRIERS);
        let push = push.cap_magnitude(self.tuning.separation_speed) * 1000.0;
        Contacts { barriers, push_mm_per_s: [push.x as i16, push.z as i16] }
    }

    /// How much nearer this step may come to one who is in the character's way.
    fn longest_approach(&self, drawn: Vec3, velocity: Vec3, touching: f32) -> f32 {
        if drawn.dot(&self.course) <= 0.0 || drawn.cross(&self.course).norm() > touching {
            return f32::MAX;
        }
        let receding = velocity.dot(&drawn.normalize()).at_least(0.0);
        (drawn.norm() * APPROACH / self.delay.at_least(0.01) + receding) * self.seconds
    }

    /// Where one who is drawn running at this character has really got to. Without that, two who run
    /// at each other would each stop at the other's past, having already passed through.
    fn by_now(&self, drawn: Vec3, velocity: Vec3, touching: f32) -> Option<Vec3> {
        let course = velocity.try_normalize(0.5)?;
        let ahead = -drawn.dot(&course);
        let aside_squared = drawn.norm_squared() - ahead * ahead;
        let until_touching = ahead - (touching * touching - aside_squared).sqrt();
        // The root is no number for a course that passes wide, and then this is false too.
        (until_touching > 0.0)
            .then(|| drawn + course * until_touching.at_most(velocity.norm() * self.delay))
    }
}

fn level(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, 0.0, vector.z)
}

/// Successive values are a golden angle apart, so a pile of characters spreads out evenly.
pub(super) fn fanned(tie_break: u32) -> Vec3 {
    Aim { yaw: (tie_break.wrapping_mul(0x9e37_79b9) >> 16) as u16, pitch: 0 }.forward()
}

impl Contacts {
    /// Moves a character from `feet` at `velocity`, or as nearly as the barriers allow. `travel` takes it
    /// through the level at a given velocity.
    pub(super) fn travel(
        &self,
        feet: Point,
        velocity: Point,
        seconds: f64,
        travel: impl Fn(Point) -> MoveResult,
    ) -> MoveResult {
        let moved = travel(self.slide(velocity, seconds));
        // Sliding along a barrier and then along a wall can lead across its course or backwards, and it
        // would rock to and fro there.
        let shift = flatten(moved.feet - feet);
        let is_onward = shift.dot(&velocity) >= HEAD_ON * shift.norm() * flatten(velocity).norm();
        let is_kept = self.barriers.is_empty() || self.allows(shift) && is_onward;
        if is_kept { moved } else { travel(Point::y() * velocity.y) }
    }

    /// What is left of `velocity` if it slides along the barriers for `seconds`.
    pub(super) fn slide(&self, velocity: Point, seconds: f64) -> Point {
        if self.barriers.is_empty() {
            return velocity;
        }
        let mut shift = flatten(velocity) * seconds;
        for (way, gap) in self.planes().chain(self.planes()) {
            let beyond = shift.dot(&way) - gap;
            if beyond > 0.0 {
                let is_head_on = shift.cross(&way).norm() < HEAD_ON * shift.norm();
                shift =
                    if is_head_on { shift * (gap / (gap + beyond)) } else { shift - way * beyond };
            }
        }
        // Sliding along one of several may have led into another.
        let shares = self.planes().map(|(way, gap)| (gap + 1e-9) / shift.dot(&way).at_least(1e-12));
        shift * (shares.fold(1.0, f64::at_most) / seconds) + Point::y() * velocity.y
    }

    /// Whether a step crossed no barrier. A wall can turn one that slid along them back into one.
    pub(super) fn allows(&self, shift: Point) -> bool {
        let firm = self.barriers.iter().filter(|barrier| !barrier.yields);
        firm.map(|barrier| barrier.plane()).all(|(way, gap)| shift.dot(&way) <= gap + ROUNDING)
    }

    pub(super) fn push(&self) -> Point {
        let [x, z] = self.push_mm_per_s.map(|speed| f64::from(speed) / 1000.0);
        Point::new(x, 0.0, z)
    }

    fn planes(&self) -> impl Iterator<Item = (Point, f64)> {
        self.barriers.iter().map(|barrier| barrier.plane())
    }
}
