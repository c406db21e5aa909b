//! Rotations, as the floats x, y, z and w of a unit quaternion.

use super::floats::{Float, Floats};

const IDENTITY: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// A rotation that belongs to no maths library.
pub(crate) struct Quaternion<F>(pub [F; 4]);

impl<F: Float> Floats for Quaternion<F> {
    type Float = F;
    const COUNT: usize = 4;

    fn float(&self, index: usize) -> F {
        self.0[index]
    }

    fn from_floats(float: impl Fn(usize) -> F) -> Self {
        Quaternion(normalised(float))
    }
}

fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

/// The unit quaternion in the direction of four floats, or no rotation if they have no direction.
#[inline]
pub(super) fn normalised<F: Float>(float: impl Fn(usize) -> F) -> [F; 4] {
    let floats = std::array::from_fn(|index| float(index).into());
    let squared = dot(floats, floats);
    let unit = match squared.is_normal() {
        true => floats.map(|float| float / squared.sqrt()),
        false => IDENTITY,
    };
    unit.map(F::from_f64)
}

/// Blends the short way round. `T::from_floats` normalises the result. Slerp would turn at an even
/// speed, but it needs `sin` and `acos`, whose last bits differ between platforms.
#[inline]
pub(crate) fn nlerp<T: Floats>(from: &T, to: &T, fraction: f32) -> T {
    let [from, to] = [from, to].map(|end| std::array::from_fn(|index| end.float(index).into()));
    // A quaternion and its negative are the same rotation.
    let sign = if dot(from, to) < 0.0 { -1.0 } else { 1.0 };
    T::from_floats(|index| {
        Float::from_f64(from[index] + (sign * to[index] - from[index]) * f64::from(fraction))
    })
}
