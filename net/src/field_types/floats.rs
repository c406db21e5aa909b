//! Types that are a fixed number of floats.

use std::ops::{Add, Div, Mul, Sub};

use super::scale::quantised_in_default_steps;
use crate::Interpolate;

/// `f32` or `f64`.
pub trait Float:
    Copy + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
}

/// A type that can be quantised one float at a time.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not made of floats",
    label = "this attribute needs a float, a vector, a point, a quaternion, or an array of them",
    note = "an integer is sent exactly, and one that wraps like an angle takes `#[net(wrapping)]`",
    note = "a nested struct takes these attributes on its own fields",
    note = "types from glam and nalgebra need the feature of that name in hindsight-net"
)]
pub trait Floats {
    /// The type of each float.
    type Float: Float;
    /// How many there are.
    const COUNT: usize;

    /// The float at `index`, which is less than [`COUNT`](Self::COUNT).
    fn float(&self, index: usize) -> Self::Float;

    /// The inverse. It gives a valid value for any finite floats.
    fn from_floats(float: impl Fn(usize) -> Self::Float) -> Self;
}

/// Floats that are independent of each other, as a quaternion's are not.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float or a vector of floats",
    label = "`range`, `angle`, `wraps_at` and `moved_by` need floats, vectors or points",
    note = "an integer that wraps like an angle takes `#[net(wrapping)]`",
    note = "a quaternion takes only `step`"
)]
pub trait Vector: Floats {}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Float for $float {
            #[inline]
            fn from_f64(value: f64) -> Self {
                value as $float
            }
        }

        impl Floats for $float {
            type Float = $float;
            const COUNT: usize = 1;

            #[inline]
            fn float(&self, _: usize) -> $float {
                *self
            }

            #[inline]
            fn from_floats(float: impl Fn(usize) -> $float) -> $float {
                float(0)
            }
        }

        impl Vector for $float {}

        quantised_in_default_steps!([] $float);
    )*};
}

floats!(f32, f64);

impl<T: Floats, const N: usize> Floats for [T; N] {
    type Float = T::Float;
    const COUNT: usize = T::COUNT * N;

    #[inline]
    fn float(&self, index: usize) -> T::Float {
        self[index / T::COUNT].float(index % T::COUNT)
    }

    #[inline]
    fn from_floats(float: impl Fn(usize) -> T::Float) -> Self {
        std::array::from_fn(|element| T::from_floats(|index| float(element * T::COUNT + index)))
    }
}

impl<T: Vector, const N: usize> Vector for [T; N] {}

impl Interpolate for f64 {
    #[inline]
    fn interpolate(&self, next: &f64, fraction: f32) -> f64 {
        lerp(self, next, fraction)
    }
}

/// Whether none of the floats is a NaN or an infinity.
#[inline]
pub fn are_finite<T: Floats>(value: &T) -> bool {
    (0..T::COUNT).all(|index| Into::<f64>::into(value.float(index)).is_finite())
}

/// Blends each float as `f32` does. A maths library's own `lerp` may use other arithmetic in
/// another version or on another processor.
#[inline]
pub(crate) fn lerp<T: Vector>(from: &T, to: &T, fraction: f32) -> T {
    let fraction = T::Float::from_f64(fraction.into());
    T::from_floats(|index| from.float(index) + (to.float(index) - from.float(index)) * fraction)
}

/// `moved_by`: where `value` is after `seconds` at `rate`.
#[inline]
pub fn advance<T: Vector, R: Vector>(value: &T, rate: &R, seconds: f32) -> T {
    let seconds = T::Float::from_f64(seconds.into());
    T::from_floats(|index| {
        value.float(index) + T::Float::from_f64(rate.float(index).into()) * seconds
    })
}
