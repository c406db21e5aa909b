//! What each `#[net(...)]` attribute does, beyond a plain step.

use super::floats::{Floats, Vector};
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

/// A turn in radians, rounded as `T`'s floats round it, so that their own `TAU` wraps to zero.
pub const fn turn<T: Vector>() -> f64 {
    match size_of::<<T as Floats>::Float>() {
        4 => std::f32::consts::TAU as f64,
        _ => std::f64::consts::TAU,
    }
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
