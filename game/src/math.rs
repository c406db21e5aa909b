//! The game's vector type and the few shapes that every part shares. Metres; +Y is up.

use hindsight_net::shots::{Shape, Trace};
use serde::{Deserialize, Serialize};

pub type Vec3 = nalgebra::Vector3<f32>;

/// `max` and `min` for the simulation. Given both zeros, the standard ones may return either, and x86 and
/// ARM differ. These return the bound.
pub trait Bounded {
    fn at_least(self, bound: Self) -> Self;
    fn at_most(self, bound: Self) -> Self;
}

macro_rules! bounded {
    ($($float:ty),*) => {$(
        impl Bounded for $float {
            #[inline]
            fn at_least(self, bound: Self) -> Self {
                if self > bound || bound.is_nan() { self } else { bound }
            }

            #[inline]
            fn at_most(self, bound: Self) -> Self {
                if self < bound || bound.is_nan() { self } else { bound }
            }
        }
    )*};
}

bounded!(f32, f64);

/// A half-line whose `direction` has unit length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
}

impl Ray {
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Its first `range` metres.
    pub fn trace(&self, range: f32) -> Trace {
        Trace::ray(self.origin.into(), self.direction.into(), range)
    }
}

impl From<Trace> for Ray {
    fn from(trace: Trace) -> Ray {
        Ray { origin: trace.origin.into(), direction: trace.direction.into() }
    }
}

/// Every point within `radius` of the segment from `a` to `b`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capsule {
    pub a: Vec3,
    pub b: Vec3,
    pub radius: f32,
}

impl Capsule {
    pub fn moved(self, by: Vec3) -> Capsule {
        Capsule { a: self.a + by, b: self.b + by, ..self }
    }

    pub fn middle(&self) -> Vec3 {
        (self.a + self.b) * 0.5
    }

    pub fn shape(&self) -> Shape {
        Shape::Capsule { a: self.a.into(), b: self.b.into(), radius: self.radius }
    }

    /// From its surface to `point`; negative if that is inside.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        self.shape().gap(&Shape::Sphere { centre: point.into(), radius: 0.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_zeros_the_bound_is_given_and_of_a_nan_and_a_number_the_number() {
        for [zero, bound] in [[-0.0f32, 0.0], [0.0, -0.0]] {
            assert_eq!(
                [zero.at_least(bound), zero.at_most(bound)].map(f32::to_bits),
                [bound.to_bits(); 2]
            );
        }
        assert_eq!([f32::NAN.at_least(1.0), 1.0.at_most(f32::NAN), 2.0.at_most(1.0)], [1.0; 3]);
    }
}
