//! The game's vector type and the few shapes that every part shares. Metres; +Y is up.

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
}
