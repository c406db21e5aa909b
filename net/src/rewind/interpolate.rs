//! The one interpolation that a client draws with and the server rewinds with.

use crate::{Moment, Tick, TickRate};

/// How far past its newest sample a moving value is carried, in seconds, before it holds still.
pub(crate) const MAX_EXTRAPOLATION_SECONDS: f32 = 0.25;

/// A value that can be drawn between two samples.
///
/// The `derive` feature writes this from attributes. Floats blend in a straight line. Integers,
/// `bool` and [`Tick`] keep the earlier sample's value.
#[diagnostic::on_unimplemented(
    note = "derive `Interpolate` for it, or mark a field that does not blend with `#[net(hold)]`",
    note = "types from glam and nalgebra need the feature of that name in hindsight-net"
)]
pub trait Interpolate: Clone {
    /// The value `fraction` of the way, from 0 to 1, towards `next`.
    fn interpolate(&self, next: &Self, fraction: f32) -> Self;

    /// The value `seconds` later, at most a quarter of a second, when no newer sample has come.
    /// By default it holds still.
    fn extrapolate(&self, seconds: f32) -> Self {
        let _ = seconds;
        self.clone()
    }
}

impl Interpolate for f32 {
    fn interpolate(&self, next: &f32, fraction: f32) -> f32 {
        self + (next - self) * fraction
    }
}

impl<T: Interpolate, const N: usize> Interpolate for [T; N] {
    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        std::array::from_fn(|i| self[i].interpolate(&next[i], fraction))
    }

    fn extrapolate(&self, seconds: f32) -> Self {
        std::array::from_fn(|i| self[i].extrapolate(seconds))
    }
}

/// How a sample joins the ones around it. It travels with the sample, so that any two suffice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Continuity {
    /// Samples with different counts have a teleport between them.
    pub teleports: u8,
    /// The value has stopped changing: silence after this means "unchanged", not "skipped".
    pub resting: bool,
    /// The last time at which the value was still at rest.
    pub woke: Tick,
}

/// A value at one time.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample<T> {
    /// The server tick in which it was recorded or sent.
    pub tick: Tick,
    /// The time that it shows. For a player that is the last move run, which may lag `tick`.
    pub time: Tick,
    /// The value.
    pub value: T,
    pub(crate) continuity: Continuity,
}

impl<T> Sample<T> {
    pub(crate) fn with<U>(&self, value: U) -> Sample<U> {
        Sample { tick: self.tick, time: self.time, value, continuity: self.continuity }
    }
}

/// The two samples around a moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Between<T> {
    /// The moment.
    pub time: Moment,
    /// The newest sample at or before it.
    pub before: Sample<T>,
    /// The oldest sample after it, if there is one yet.
    pub after: Option<Sample<T>>,
}

impl<'a, T> Between<&'a T> {
    /// `None` if every sample is later than `time`: the thing had not appeared yet.
    pub(crate) fn find(
        time: Moment,
        newest_first: impl Iterator<Item = &'a Sample<T>>,
    ) -> Option<Self> {
        let mut after: Option<&Sample<T>> = None;
        for sample in newest_first {
            if !sample.time.is_after(time.tick()) {
                let after = after.map(|after| after.with(&after.value));
                return Some(Between { time, before: sample.with(&sample.value), after });
            }
            after = Some(sample);
        }
        None
    }
}

impl<T> Between<T> {
    /// Converts both values, for instance from a platform's space to the world's.
    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Between<U> {
        let mut each = |sample: &Sample<T>| sample.with(convert(&sample.value));
        Between {
            time: self.time,
            before: each(&self.before),
            after: self.after.as_ref().map(each),
        }
    }

    pub(crate) fn borrowed<'a, U>(&'a self) -> Between<&'a U>
    where
        T: std::borrow::Borrow<U>,
    {
        let each = |sample: &'a Sample<T>| sample.with(sample.value.borrow());
        Between {
            time: self.time,
            before: each(&self.before),
            after: self.after.as_ref().map(each),
        }
    }

    pub(crate) fn try_map<U>(
        &self,
        mut convert: impl FnMut(&T) -> Option<U>,
    ) -> Option<Between<U>> {
        let mut each = |sample: &Sample<T>| Some(sample.with(convert(&sample.value)?));
        let after = match &self.after {
            Some(after) => Some(each(after)?),
            None => None,
        };
        Some(Between { time: self.time, before: each(&self.before)?, after })
    }

    /// The value to draw, or to trace against. It never blends across a teleport.
    pub fn value(&self, rate: TickRate) -> T
    where
        T: Interpolate,
    {
        let before = &self.before;
        match &self.after {
            Some(after) if after.continuity.teleports == before.continuity.teleports => {
                // After a rest, the blend begins when the value began to move, not at the old sample.
                let rested_longer =
                    before.continuity.resting && after.continuity.woke.is_after(before.time);
                let from = if rested_longer { after.continuity.woke } else { before.time };
                let fraction = self.time.since(from) / f64::from(after.time.since(from).max(1));
                before.value.interpolate(&after.value, fraction.clamp(0.0, 1.0) as f32)
            }
            _ if before.continuity.resting => before.value.clone(),
            _ => {
                let seconds = self.time.since(before.time) as f32 * rate.dt_seconds();
                before.value.extrapolate(seconds.min(MAX_EXTRAPOLATION_SECONDS))
            }
        }
    }
}
