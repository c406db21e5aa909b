//! A shot that takes time to arrive.

use std::array::from_fn;
use std::borrow::Cow;

use super::shot::{DEFAULT_MISSES_WITHIN, ShotView};
use super::trace::Trace;
use super::verdict::{Contact, Outcome, Posed};
use crate::{CheckedView, Moment, TickRate};

/// Targets are posed afresh for each step. In this time a sprinter moves less than 4 cm.
const STEP_SECONDS: f64 = 1.0 / 240.0;
/// Each step starts this far back in the last, so that rounding leaves no gap for a wall to be in.
const STEP_OVERLAP: f32 = 0.05;

type NearestMiss<K, L, T> = (Contact<K, L>, Posed<K, T>);

/// A shot in flight. `K`, `L` and `T` are those of a [`Verdict`](super::Verdict).
///
/// It leaves at the time at which its shooter was drawing the targets, which is in the server's
/// past, and is *caught up* to the present in the tick that launches it. So it meets each target
/// where the shooter sees it do so, whatever the ping. Send clients its path, speed, gravity and launch
/// time, and have them draw its [`position`](Self::position) at their view's time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projectile<K, L, T> {
    /// Its origin and first direction, how far it goes before it is spent, and its radius.
    pub path: Trace,
    /// At launch, in units a second.
    pub speed: f32,
    /// In units a second squared; none at first. The path's range counts flight at `speed`, so
    /// falling does not use it up.
    pub gravity: [f32; 3],
    /// When it left.
    pub launched: Moment,
    /// It never hits this target.
    pub shooter: K,
    /// As in [`Shot::measuring_misses_within`](super::Shot::measuring_misses_within).
    pub misses_within: f32,
    /// Your name for its weapon, for the [shot log](crate::shot_log).
    pub weapon: Cow<'static, str>,
    pub(super) flown_until: Moment,
    /// The level stays at this view's own time until the projectile has caught up.
    pub(crate) fired_in: ShotView,
    pub(super) nearest: Option<NearestMiss<K, L, T>>,
    /// The last step came nearer to someone than any before.
    pub(super) is_closing: bool,
    pub(super) has_just_passed: bool,
    /// The target of the nearest miss vanished while the projectile was still closing on it.
    pub(crate) has_target_gone: bool,
    pub(crate) number_in_log: Option<u32>,
    /// For a server's projectile that has yet to be caught up.
    pub(crate) view: Option<CheckedView>,
}

/// How a projectile's flight ended. It prints as plain words.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Landing<K, L, T> {
    /// A hit, or a miss with the nearest that it came to anyone on its way.
    pub outcome: Outcome<K, L>,
    /// The target of that outcome, as it was when the projectile met or passed it.
    pub posed: Option<Posed<K, T>>,
    /// Whether the level stopped it. One that hit nothing at all was spent.
    pub is_on_level: bool,
    /// Where its centre was.
    pub point: [f32; 3],
    /// How far it had flown.
    pub distance: f32,
    /// The time of the targets in its last step.
    pub time: Moment,
    /// The time of the level in that step.
    pub own_time: Moment,
    pub(super) metres_per_unit: f32,
}

/// A stretch of a flight that is short enough to take as straight, among targets that stand still.
pub(super) struct Step {
    pub trace: Trace,
    /// How far the projectile had flown at the trace's origin.
    pub flown: f32,
    /// Converts distance along the trace to distance flown. They differ only under gravity.
    pub scale: f32,
    pub time: Moment,
    pub own_time: Moment,
    pub is_last: bool,
}

impl<K, L, T> Projectile<K, L, T> {
    /// One that leaves along `path` at the time of `view`.
    pub fn new(shooter: K, view: impl Into<ShotView>, path: Trace, speed: f32) -> Self {
        let view = view.into();
        Projectile {
            path,
            speed,
            gravity: [0.0; 3],
            launched: view.time,
            shooter,
            misses_within: DEFAULT_MISSES_WITHIN,
            weapon: Cow::Borrowed("projectile"),
            flown_until: view.time,
            fired_in: view,
            nearest: None,
            is_closing: false,
            has_just_passed: false,
            has_target_gone: false,
            number_in_log: None,
            view: None,
        }
    }

    /// Where it is at `time`, if nothing stops it.
    pub fn position(&self, time: Moment, rate: TickRate) -> [f32; 3] {
        self.point_at(self.distance_at(time, rate).max(0.0))
    }

    /// The time up to which it has been judged.
    pub fn flown_until(&self) -> Moment {
        self.flown_until
    }

    /// The nearest that it has come to anyone so far, and that target as it was then.
    pub fn nearest_miss(&self) -> Option<&NearestMiss<K, L, T>> {
        self.nearest.as_ref()
    }

    /// Whether, in its last flight, it stopped closing on a new [nearest miss](Self::nearest_miss).
    pub fn has_just_passed(&self) -> bool {
        self.has_just_passed
    }

    /// Whether it goes anywhere, and so is sure to land.
    pub(crate) fn can_fly(&self) -> bool {
        let is_finite = self.gravity.iter().chain([&self.speed]).all(|number| number.is_finite());
        is_finite && self.speed > 0.0 && self.path.is_finite()
    }

    /// Takes the next step, if a whole one fits before `until`.
    pub(super) fn next_step(&mut self, until: Moment, rate: TickRate) -> Option<Step> {
        let ticks = STEP_SECONDS * f64::from(rate.hz());
        let start = Some(self.flown_until).filter(|&start| until.since(start) >= ticks)?;
        self.flown_until = start.offset(ticks);
        let from = (self.distance_at(start, rate) - STEP_OVERLAP).max(0.0);
        let to = self.distance_at(self.flown_until, rate);
        let line = match self.gravity == [0.0; 3] {
            true => Trace { origin: self.point_at(from), range: to - from, ..self.path },
            false => Trace::between(self.point_at(from), self.point_at(to)),
        };
        let time = start.offset(ticks / 2.0);
        let own_time = self.fired_in.own_time;
        Some(Step {
            trace: line.with_radius(self.path.radius),
            flown: from,
            scale: if line.range > 0.0 { (to - from) / line.range } else { 0.0 },
            time,
            own_time: if time.since(own_time) > 0.0 { time } else { own_time },
            is_last: to >= self.path.range,
        })
    }

    pub(crate) fn distance_at(&self, time: Moment, rate: TickRate) -> f32 {
        time.since(self.launched) as f32 * rate.dt_seconds() * self.speed
    }

    fn point_at(&self, distance: f32) -> [f32; 3] {
        let straight = self.path.at(distance);
        let seconds = distance / self.speed;
        from_fn(|axis| straight[axis] + self.gravity[axis] * seconds * seconds / 2.0)
    }
}
