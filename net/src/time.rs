//! The server's timeline: whole ticks, moments between them, and how fast they pass.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::rounding::round;

/// One fixed step of the server's clock.
///
/// The counter wraps, so ticks have no total order: compare them with [`Tick::since`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tick(pub u32);

impl Tick {
    /// Ticks from `earlier` to this one, allowing for wraparound; negative if this one came first.
    #[inline]
    pub fn since(self, earlier: Tick) -> i32 {
        self.0.wrapping_sub(earlier.0) as i32
    }

    /// Whether this tick comes later than `other`.
    #[inline]
    pub fn is_after(self, other: Tick) -> bool {
        self.since(other) > 0
    }

    /// The tick nearest to this one whose low 16 bits are `low`.
    pub(crate) fn nearest_with(self, low: u16) -> Tick {
        Tick(self.0.wrapping_add_signed(low.wrapping_sub(self.0 as u16) as i16 as i32))
    }
}

impl Add<u32> for Tick {
    type Output = Tick;
    #[inline]
    fn add(self, ticks: u32) -> Tick {
        Tick(self.0.wrapping_add(ticks))
    }
}

impl AddAssign<u32> for Tick {
    fn add_assign(&mut self, ticks: u32) {
        *self = *self + ticks;
    }
}

impl Sub<u32> for Tick {
    type Output = Tick;
    #[inline]
    fn sub(self, ticks: u32) -> Tick {
        Tick(self.0.wrapping_sub(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A point on the server's timeline, to 1/4096 of a tick.
///
/// It is stored as an integer, so the time that a client draws and the time that the server rewinds
/// to are exactly equal, and neither can be NaN. A [`Tick`] converts to the moment at which that
/// tick ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Moment {
    tick: Tick,
    steps: u16,
}

impl Moment {
    const STEP_BITS: u32 = 12;
    const STEPS: i64 = 1 << Self::STEP_BITS;

    /// The last tick that ended at or before this moment.
    #[inline]
    pub fn tick(self) -> Tick {
        self.tick
    }

    /// How far this moment lies towards the next tick, from 0 up to but excluding 1.
    #[inline]
    pub fn fraction(self) -> f32 {
        self.steps() as f32 / Self::STEPS as f32
    }

    /// Ticks from `earlier` to this moment; negative if this one came first.
    #[inline]
    pub fn since(self, earlier: impl Into<Moment>) -> f64 {
        self.steps_since(earlier.into()) as f64 / Self::STEPS as f64
    }

    /// This moment moved by `ticks`, to the nearest step. NaN moves it nowhere.
    #[must_use]
    pub fn offset(self, ticks: f64) -> Moment {
        let limit = f64::from(i32::MAX);
        self.offset_steps(round(ticks.clamp(-limit, limit) * Self::STEPS as f64) as i64)
    }

    pub(crate) fn steps_since(self, earlier: Moment) -> i64 {
        i64::from(self.tick.since(earlier.tick)) * Self::STEPS + self.steps() - earlier.steps()
    }

    pub(crate) fn offset_steps(self, steps: i64) -> Moment {
        let total = self.steps() + steps;
        Moment {
            tick: self.tick + (total >> Self::STEP_BITS) as u32,
            steps: (total & (Self::STEPS - 1)) as u16,
        }
    }

    // Masked, because a deserialised value may hold any 16 bits.
    fn steps(self) -> i64 {
        i64::from(self.steps) & (Self::STEPS - 1)
    }
}

impl From<Tick> for Moment {
    #[inline]
    fn from(tick: Tick) -> Moment {
        Moment { tick, steps: 0 }
    }
}

/// Ticks a second, from 10 to 240. The default is 60.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct TickRate(u32);

/// A tick rate outside the supported range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a tick rate must be from 10 to 240, not {0}")]
pub struct InvalidTickRate(u32);

impl TickRate {
    /// A rate of `hz` ticks a second.
    pub fn new(hz: u32) -> Result<TickRate, InvalidTickRate> {
        if (10..=240).contains(&hz) { Ok(TickRate(hz)) } else { Err(InvalidTickRate(hz)) }
    }

    /// Ticks a second.
    #[inline]
    pub fn hz(self) -> u32 {
        self.0
    }

    /// The length of one tick, for a movement step.
    #[inline]
    pub fn dt_seconds(self) -> f32 {
        1.0 / self.0 as f32
    }

    /// The length of one tick, rounded up to a nanosecond.
    pub fn interval(self) -> Duration {
        Duration::from_nanos(1_000_000_000u64.div_ceil(self.0.into()))
    }

    /// How many ticks, with their fraction, pass in `span`.
    pub fn ticks_in(self, span: Duration) -> f64 {
        span.as_secs_f64() * f64::from(self.0)
    }

    /// The fewest whole ticks that cover `span`.
    pub fn ticks_covering(self, span: Duration) -> u32 {
        let ticks = (span.as_nanos() * u128::from(self.0)).div_ceil(1_000_000_000);
        ticks.min(i32::MAX as u128) as u32
    }
}

impl Default for TickRate {
    fn default() -> TickRate {
        TickRate(60)
    }
}

impl TryFrom<u32> for TickRate {
    type Error = InvalidTickRate;
    fn try_from(hz: u32) -> Result<TickRate, InvalidTickRate> {
        TickRate::new(hz)
    }
}

impl From<TickRate> for u32 {
    fn from(rate: TickRate) -> u32 {
        rate.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_compare_across_the_wrap() {
        let before = Tick(u32::MAX - 1);
        assert_eq!((before + 5).since(before), 5);
        assert!((before + 5).is_after(before) && !before.is_after(before + 5));
        assert_eq!(before.nearest_with(3), Tick(3));
        assert_eq!(Tick(3).nearest_with(0xfffe), before);
    }

    #[test]
    fn moments_move_both_ways_across_the_wrap() {
        let moment = Moment::from(Tick(0)).offset(-0.25);
        assert_eq!((moment.tick(), moment.fraction()), (Tick(u32::MAX), 0.75));
        assert_eq!(moment.offset(2.5).since(moment), 2.5);
        assert_eq!(moment.offset(f64::NAN), moment);
    }
}
