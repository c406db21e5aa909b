//! Floats that wrap, as an angle does.

use super::floats::{Float, Vector};
use super::scale::Scale;
use crate::rounding::round;

impl Scale {
    /// `angle` and `wraps_at`.
    pub const fn wrapping<T: Vector>(period: f64, bits: u8) -> Scale {
        assert!(bits >= 1 && bits <= 24, "`bits` must be from 1 to 24");
        let step = checked_period(period) / (1 << bits) as f64;
        Scale { wrapping_bits: Some(bits), ..Scale::new(step) }
    }
}

/// Refuses a period that would make a blend NaN.
pub const fn checked_period(period: f64) -> f64 {
    assert!(period >= 1e-9 && period <= 1e18, "`wraps_at` must be above zero: from 1e-9 to 1e18");
    period
}

/// Brings each float to between zero and `period`.
#[inline]
pub fn wrap<T: Vector>(value: &T, period: f64) -> T {
    let period: f64 = T::Float::from_f64(period).into();
    T::from_floats(|index| Float::from_f64(value.float(index).into().rem_euclid(period)))
}

/// `angle` and `wraps_at`: blends each float the short way round.
#[inline]
pub fn blend_wrapped<T: Vector>(from: &T, to: &T, fraction: f32, period: f64) -> T {
    let [fraction, whole] = [fraction.into(), period].map(T::Float::from_f64);
    let unwrapped = T::from_floats(|index| {
        let difference = to.float(index) - from.float(index);
        let periods = T::Float::from_f64(round((difference / whole).into()));
        from.float(index) + (difference - periods * whole) * fraction
    });
    wrap(&unwrapped, period)
}
