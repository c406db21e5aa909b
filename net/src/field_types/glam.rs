//! glam's vectors and quaternions.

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

macro_rules! all_of {
    ($glam:ident) => {
        vectors!($glam::Vec2: [f32; 2], $glam::Vec3: [f32; 3], $glam::Vec3A: [f32; 3]);
        vectors!($glam::Vec4: [f32; 4], $glam::DVec2: [f64; 2], $glam::DVec3: [f64; 3]);
        vectors!($glam::DVec4: [f64; 4]);
        both_traits!($glam::Quat, [f32; 4], normalised, nlerp);
        both_traits!($glam::DQuat, [f64; 4], normalised, nlerp);
    };
}

#[cfg(feature = "glam")]
all_of!(glam);
#[cfg(feature = "glam-032")]
all_of!(glam_032);
