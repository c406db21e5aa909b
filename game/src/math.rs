//! The game's vector type and the few shapes that every part shares. Metres; +Y is up.

use hindsight_net::shots::{Shape, Trace};
use serde::{Deserialize, Serialize};

pub type Vec3 = nalgebra::Vector3<f32>;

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
