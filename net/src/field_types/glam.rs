//! glam's vectors and quaternions.

use glam::{DQuat, DVec2, DVec3, DVec4, Quat, Vec2, Vec3, Vec3A, Vec4};

use super::floats::{Floats, Vector, lerp};
use super::quaternion::{nlerp, normalised};
use super::scale::quantised_in_default_steps;
use crate::Interpolate;

macro_rules! both_traits {
    ($type:ty, [$float:ty; $count:literal], $to_array:path, $blend:path) => {
        impl Floats for $type {
            type Float = $float;
            const COUNT: usize = $count;

            #[inline]
            fn float(&self, index: usize) -> $float {
                self.to_array()[index]
            }

            #[inline]
            fn from_floats(float: impl Fn(usize) -> $float) -> Self {
                Self::from_array($to_array(float))
            }
        }

        impl Interpolate for $type {
            #[inline]
            fn interpolate(&self, next: &Self, fraction: f32) -> Self {
                $blend(self, next, fraction)
            }
        }

        quantised_in_default_steps!([] $type);
    };
}

macro_rules! vectors {
    ($($type:ty: $array:tt),*) => {$(
        both_traits!($type, $array, std::array::from_fn, lerp);
        impl Vector for $type {}
    )*};
}

vectors!(Vec2: [f32; 2], Vec3: [f32; 3], Vec3A: [f32; 3], Vec4: [f32; 4]);
vectors!(DVec2: [f64; 2], DVec3: [f64; 3], DVec4: [f64; 4]);
both_traits!(Quat, [f32; 4], normalised, nlerp);
both_traits!(DQuat, [f64; 4], normalised, nlerp);
