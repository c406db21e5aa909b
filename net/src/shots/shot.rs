//! What is fired, and from which picture.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::shape::Shape;
use super::vector::Vector;
use crate::{CheckedView, Moment, ViewFault};

pub(super) const DEFAULT_MISSES_WITHIN: f32 = 2.0;

/// One use of a weapon that hits at once. It starts at the shooter's eye, and never hits the shooter.
///
/// A direction may have any length. One that is zero or not finite, as a cheat may send, gets the
/// shot [refused](super::Refusal::Aim).
#[derive(Clone, Debug)]
#[must_use]
pub struct Shot {
    pub(crate) form: Form,
    pub(crate) weapon: Option<Cow<'static, str>>,
    pub(crate) origin: Option<[f32; 3]>,
    pub(super) misses_within: f32,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Traces { directions: SmallVec<[[f32; 3]; 1]>, range: f32, radius: f32 },
    Overlap(Shape),
}

impl Shot {
    /// A bullet. It stops at the first hitbox.
    #[inline]
    pub fn ray(direction: [f32; 3], range: f32) -> Shot {
        Shot::sphere(direction, range, 0.0)
    }

    /// Several rays from one origin, such as those of a [`fan`]. Each target is posed once for all.
    pub fn pellets(directions: impl IntoIterator<Item = [f32; 3]>, range: f32) -> Shot {
        Shot::new(Form::Traces { directions: directions.into_iter().collect(), range, radius: 0.0 })
    }

    /// A swept sphere, such as a fist. It stops at the first hitbox.
    #[inline]
    pub fn sphere(direction: [f32; 3], range: f32, radius: f32) -> Shot {
        Shot::new(Form::Traces { directions: SmallVec::from_buf([direction]), range, radius })
    }

    /// Hits every target that `shape` touches and that the level does not hide from the origin.
    /// The shape is given relative to that origin.
    pub fn overlap(shape: Shape) -> Shot {
        Shot::new(Form::Overlap(shape))
    }

    /// Starts it here, in place of the shooter's eye.
    #[inline]
    pub fn from(self, origin: [f32; 3]) -> Shot {
        Shot { origin: Some(origin), ..self }
    }

    /// How near a miss must pass a target for the verdict to name it: 2 by default. With 0, what
    /// does not hit is not looked into at all, which is quickest, and is never called blocked.
    #[inline]
    pub fn measuring_misses_within(self, distance: f32) -> Shot {
        Shot { misses_within: distance, ..self }
    }

    /// Gives its weapon your name, for the [shot log](crate::shot_log).
    #[inline]
    pub fn named(self, weapon: impl Into<Cow<'static, str>>) -> Shot {
        Shot { weapon: Some(weapon.into()), ..self }
    }

    #[inline]
    fn new(form: Form) -> Shot {
        Shot { form, weapon: None, origin: None, misses_within: DEFAULT_MISSES_WITHIN }
    }
}

/// The directions of `count` pellets, evenly spread over a cone. The first goes straight along
/// `direction`, and the last is `spread` to the side for each unit ahead: about that many radians.
///
/// Every machine gets the same bits, so a client can draw the very pellets that the server traces.
pub fn fan(direction: [f32; 3], spread: f32, count: usize) -> impl Iterator<Item = [f32; 3]> {
    /// The cosine and the sine of the golden angle, by which no two pellets line up.
    const TURN: [f64; 2] = [-0.737_368_878_078_319_7, 0.675_490_294_261_523_8];
    let ahead = Vector::from(direction).unit();
    let is_vertical = ahead.0[1].abs() > 0.999_999;
    let mut side =
        ahead.cross(Vector(if is_vertical { [1.0, 0.0, 0.0] } else { [0.0, 1.0, 0.0] })).unit();
    (0..count).map(move |pellet| {
        if pellet == 0 {
            return direction;
        }
        side = side * TURN[0] + ahead.cross(side) * TURN[1];
        let offset = f64::from(spread) * (pellet as f64 / (count - 1) as f64).sqrt();
        (ahead + side * offset).unit().rounded()
    })
}

/// The times of a [`CheckedView`], which is all of one that a [`Judge`](super::Judge) needs. Store
/// it to judge the shot again later.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShotView {
    /// The time of the targets.
    pub time: Moment,
    /// The time of the shooter's eye, and of the level.
    pub own_time: Moment,
    /// The time of the targets that the shooter claimed.
    pub claimed_time: Moment,
    /// Why the view was changed, if it was.
    pub clamped: Option<ViewFault>,
}

impl ShotView {
    /// A view that nothing was wrong with.
    pub fn new(time: Moment, own_time: Moment) -> ShotView {
        ShotView { time, own_time, claimed_time: time, clamped: None }
    }
}

impl From<CheckedView> for ShotView {
    fn from(view: CheckedView) -> ShotView {
        let CheckedView { time, own_time, claimed_time, clamped, .. } = view;
        ShotView { time, own_time, claimed_time, clamped }
    }
}
