//! What came of a shot.

use smallvec::SmallVec;

use super::shot::ShotView;
use super::trace::Trace;
use crate::{Moment, Tick, ViewFault};

/// What came of a shot. `K` names a target, `L` a hitbox, and `T` is what a target is posed from.
///
/// It prints as plain words, for a console or a failing test. It names a label as `Debug` does.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Verdict<K, L, T> {
    pub(super) view: Result<ShotView, Refusal>,
    pub(super) traces: SmallVec<[Traced<K, L>; 1]>,
    pub(super) posed: SmallVec<[Posed<K, T>; 2]>,
    pub(super) metres_per_unit: f32,
}

/// What came of a shot, or of one of its pellets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome<K, L> {
    /// It hit this.
    Hit(Contact<K, L>),
    /// It would have hit this, but the level was in the way.
    Blocked(Contact<K, L>),
    /// It hit no target. It came nearest to this, if anything was
    /// [near enough](super::Shot::measuring_misses_within).
    Missed(Option<Contact<K, L>>),
    /// Nothing was traced.
    Refused(Refusal),
}

/// Where a shot met a hitbox, or came nearest to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact<K, L> {
    /// Whose it is.
    pub target: K,
    /// Which it is.
    pub label: L,
    /// How far the shot had gone.
    pub distance: f32,
    /// On the hitbox.
    pub point: [f32; 3],
    /// By how much the shot missed the hitbox's surface; 0 if it did not.
    pub gap: f32,
}

/// Why a shot was not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The move's view could not be used.
    #[error(transparent)]
    View(ViewFault),
    /// Its direction was zero, or one of its numbers was not finite.
    #[error("the shot had no direction, or held a number that is not finite")]
    Aim,
    /// It was given no origin, and the shooter's eye is not known.
    #[error(
        "the shooter's eye is not known: call Server::track_eyes or Judge::record_eye, or give \
         the shot an origin"
    )]
    NoEye,
    /// The server cannot rewind the scene's sample, which has this type.
    #[error("{0} cannot be rewound: give it a rule that is .interpolated()")]
    NotInterpolated(&'static str),
}

/// One ray, pellet or sphere of a shot. An overlap has one from its origin to each target that it
/// touched, or else a single one that missed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Traced<K, L> {
    /// As it was fired.
    pub trace: Trace,
    /// How far along it the level is, even if a target was hit sooner.
    pub level: Option<f32>,
    /// What came of it.
    pub outcome: Outcome<K, L>,
}

/// A target as it was rewound and posed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Posed<K, T> {
    /// The target.
    pub target: K,
    /// The time that it was rewound to.
    pub time: Moment,
    /// The tick of the sample before that time.
    pub before: Tick,
    /// The tick of the sample after it; `None` if the target was extrapolated or at rest.
    pub after: Option<Tick>,
    /// The blend of the two.
    pub sample: T,
}

impl<K: Copy, L: Copy, T> Verdict<K, L, T> {
    pub(crate) fn refused(why: Refusal) -> Self {
        Verdict {
            view: Err(why),
            traces: SmallVec::new(),
            posed: SmallVec::new(),
            metres_per_unit: 1.0,
        }
    }

    /// The shot as a whole: its first hit, or else what was blocked, or else its nearest miss.
    pub fn outcome(&self) -> Outcome<K, L> {
        if let Err(why) = self.view {
            return Outcome::Refused(why);
        }
        let rank = |outcome: &Outcome<K, L>| match outcome {
            Outcome::Hit(_) => -2.0,
            Outcome::Blocked(_) => -1.0,
            Outcome::Missed(Some(nearest)) => nearest.gap,
            _ => f32::INFINITY,
        };
        let outcomes = self.traces.iter().map(|traced| traced.outcome);
        outcomes.min_by(|a, b| rank(a).total_cmp(&rank(b))).unwrap_or(Outcome::Missed(None))
    }

    /// One for each ray or pellet that hit, or for each target in an overlap.
    pub fn hits(&self) -> impl Iterator<Item = Contact<K, L>> {
        self.traces.iter().filter_map(|traced| traced.outcome.hit())
    }

    /// Each ray, pellet or sphere, in the order in which they were given.
    pub fn traces(&self) -> &[Traced<K, L>] {
        &self.traces
    }

    /// Every target that was posed, in that order.
    pub fn posed(&self) -> &[Posed<K, T>] {
        &self.posed
    }

    /// The view that it was judged in, which says whether that was clamped. `None` if refused.
    pub fn view(&self) -> Option<ShotView> {
        self.view.ok()
    }
}

impl<K, L> Outcome<K, L> {
    /// What was hit, if anything was.
    pub fn hit(self) -> Option<Contact<K, L>> {
        if let Outcome::Hit(contact) = self { Some(contact) } else { None }
    }
}
