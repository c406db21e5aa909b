//! nalgebra's vectors, points and unit quaternions.

use nalgebra::{Point, Quaternion, SVector, Scalar, UnitQuaternion};

use super::floats::{Float, Floats, Vector, lerp};
use super::quaternion::{nlerp, normalised};
use super::scale::quantised_in_default_steps;
use crate::Interpolate;

macro_rules! vectors {
    ($($type:ident),*) => {$(
        impl<F: Float + Scalar, const N: usize> Floats for $type<F, N> {
            type Float = F;
            const COUNT: usize = N;

            #[inline]
            fn float(&self, index: usize) -> F {
                self[index]
            }

            #[inline]
            fn from_floats(float: impl Fn(usize) -> F) -> Self {
                Self::from(std::array::from_fn::<F, N, _>(float))
            }
        }

        impl<F: Float + Scalar, const N: usize> Vector for $type<F, N> {}

        impl<F: Float + Scalar, const N: usize> Interpolate for $type<F, N> {
            #[inline]
            fn interpolate(&self, next: &Self, fraction: f32) -> Self {
                lerp(self, next, fraction)
            }
        }

        quantised_in_default_steps!([F: Float + Scalar, const N: usize] $type<F, N>);
    )*};
}

vectors!(SVector, Point);

impl<F: Float + Scalar> Floats for UnitQuaternion<F> {
    type Float = F;
    const COUNT: usize = 4;

    #[inline]
    fn float(&self, index: usize) -> F {
        self.as_ref().coords[index]
    }

    #[inline]
    fn from_floats(float: impl Fn(usize) -> F) -> Self {
        Self::new_unchecked(Quaternion { coords: normalised(float).into() })
    }
}

impl<F: Float + Scalar> Interpolate for UnitQuaternion<F> {
    #[inline]
    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        nlerp(self, next, fraction)
    }
}

quantised_in_default_steps!([F: Float + Scalar] UnitQuaternion<F>);
