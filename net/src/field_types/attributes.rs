//! What each `#[net(...)]` attribute does, beyond a plain step.

use super::floats::{Float, Floats, Vector};
pub use super::integers::WHOLE_NUMBER;
use super::layout::Layout;
use super::scale::Scale;
use crate::Field;

impl Scale {
    /// `range`.
    pub const fn within<T: Vector>(self, low: f64, high: f64) -> Scale {
        assert!(low < high, "`range` must run from a lower number to a higher one");
        let reach = self.step() * i32::MAX as f64;
        assert!(low < reach && high > -reach, "`range` is more than 2^31 steps from zero");
        Scale { range: (low, high), ..self }
    }

    /// `angle` and `wraps_at`.
    pub const fn wrapping<T: Vector>(period: f64, bits: u8) -> Scale {
        assert!(bits >= 1 && bits <= 24, "`bits` must be from 1 to 24");
        let step = checked_period(period) / (1 << bits) as f64;
        Scale { wrapping_bits: Some(bits), ..Scale::new(step) }
    }
}

impl Layout {
    /// `changes_by`.
    pub const fn changing_by(mut self, steps: u16) -> Layout {
        let mut index = 0;
        while index < self.count {
            self.fields[index] = self.fields[index].with_typical_change(steps);
            index += 1;
        }
        self
    }

    /// `wrapping`.
    pub const fn wrapping<T: Wrapping>(mut self) -> Layout {
        let mut index = 0;
        while index < self.count {
            self.fields[index] = self.fields[index].wrapping(T::BITS);
            index += 1;
        }
        self
    }

    /// `moved_by`: appends `fields`, each moved by one of the `rate_count` fields at `rate_start`.
    pub const fn then_moved(
        self,
        fields: &[Field],
        step: f64,
        rate_start: usize,
        rate_count: usize,
        rate_step: f64,
    ) -> Layout {
        assert_same_count(fields.len(), rate_count);
        let steps_per_second = (rate_step / step) as f32;
        assert!(steps_per_second.is_finite(), "`moved_by` needs two steps that are above zero");
        let mut layout = self.then(fields);
        let mut index = 0;
        while index < rate_count {
            let field = &mut layout.fields[self.count + index];
            *field = field.moved_by(rate_start + index, steps_per_second);
            index += 1;
        }
        layout
    }
}

/// The number of floats in a field that has `moved_by`, or that one names.
pub const fn vector_count<T: Vector>() -> usize {
    T::COUNT
}

/// Refuses a rate with more or fewer axes than what it moves.
pub const fn assert_same_count(moved: usize, rate: usize) {
    assert!(moved == rate, "`moved_by` must name a field with as many floats as this one");
}

/// Refuses a period that would make a blend NaN.
pub const fn checked_period(period: f64) -> f64 {
    assert!(period >= 1e-9 && period <= 1e18, "`wraps_at` must be above zero: from 1e-9 to 1e18");
    period
}

/// A turn in radians, rounded as `T`'s floats round it, so that their own `TAU` wraps to zero.
pub const fn turn<T: Vector>() -> f64 {
    match size_of::<<T as Floats>::Float>() {
        4 => std::f32::consts::TAU as f64,
        _ => std::f64::consts::TAU,
    }
}

/// `moved_by`: where `value` is after `seconds` at `rate`.
#[inline]
pub fn advance<T: Vector, R: Vector>(value: &T, rate: &R, seconds: f32) -> T {
    let seconds = T::Float::from_f64(seconds.into());
    T::from_floats(|index| {
        value.float(index) + T::Float::from_f64(rate.float(index).into()) * seconds
    })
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
        let periods = T::Float::from_f64((difference / whole).into().round());
        from.float(index) + (difference - periods * whole) * fraction
    });
    wrap(&unwrapped, period)
}

/// An integer whose whole range is one turn.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer of up to 32 bits",
    label = "`wrapping` needs such an integer, or an array of them",
    note = "a float takes `#[net(angle)]` or `#[net(wraps_at = ...)]`"
)]
pub trait Wrapping {
    /// The bits of one integer.
    const BITS: u8;

    /// Blends the short way round, and rounds towards `self`.
    fn blend(&self, next: &Self, fraction: f32) -> Self;
}

macro_rules! wrapping {
    ($($type:ty as $signed:ty),*) => {$(
        impl Wrapping for $type {
            const BITS: u8 = <$type>::BITS as u8;

            #[inline]
            fn blend(&self, next: &Self, fraction: f32) -> Self {
                let turn = next.wrapping_sub(*self) as $signed as f32 * fraction;
                self.wrapping_add(turn as $signed as $type)
            }
        }
    )*};
}

wrapping!(u8 as i8, u16 as i16, u32 as i32, i8 as i8, i16 as i16, i32 as i32);

impl<T: Wrapping, const N: usize> Wrapping for [T; N] {
    const BITS: u8 = T::BITS;

    #[inline]
    fn blend(&self, next: &Self, fraction: f32) -> Self {
        std::array::from_fn(|index| self[index].blend(&next[index], fraction))
    }
}

/// A type that is quantised to one number that counts up from zero.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be packed",
    label = "`packed` needs a `bool`, a `u8`, `u16` or `u32`, or an enum that derives `Quantised`",
    note = "another type can be packed through `#[net(with = ...)]`"
)]
pub trait Packable {
    /// Fewer bits than this would lose a variant.
    const LEAST_BITS: u32 = 1;
}

impl Packable for bool {}
impl Packable for u8 {}
impl Packable for u16 {}
impl Packable for u32 {}

/// Refuses an enum that does not fit.
pub const fn assert_packable<T: Packable>(bits: u32) {
    assert!(bits >= T::LEAST_BITS, "`packed` has too few bits for the variants of this enum");
}

/// Refuses a `with` conversion that cannot be packed.
pub const fn assert_one_number(fields: &[Field]) {
    assert!(fields.len() == 1, "`packed` needs a conversion with exactly one number in `FIELDS`");
}

/// `packed`: `number` in `bits` bits at `shift`. One that is too large becomes the largest that
/// fits, so that it cannot change its neighbours.
#[inline]
pub fn pack(number: i32, bits: u32, shift: u32) -> i32 {
    ((number as u32).min(u32::MAX >> (32 - bits)) << shift) as i32
}

/// The inverse of [`pack`].
#[inline]
pub fn unpack(packed: i32, bits: u32, shift: u32) -> i32 {
    (packed as u32 >> shift & u32::MAX >> (32 - bits)) as i32
}
