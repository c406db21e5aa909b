//! The little vector arithmetic that shots need.
//!
//! It is in `f64`, and uses no operation beyond the square root, so every machine gets the same bits.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Vector(pub [f64; 3]);

impl Vector {
    #[inline]
    pub fn dot(self, other: Vector) -> f64 {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    #[inline]
    pub fn cross(self, other: Vector) -> Vector {
        let [a, b] = [self.0, other.0];
        Vector([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
    }

    #[inline]
    pub fn length_squared(self) -> f64 {
        self.dot(self)
    }

    #[inline]
    pub fn length(self) -> f64 {
        self.length_squared().sqrt()
    }

    /// NaN for a vector of no length.
    #[inline]
    pub fn unit(self) -> Vector {
        let length = self.length();
        Vector(self.0.map(|axis| axis / length))
    }

    #[inline]
    pub fn rounded(self) -> [f32; 3] {
        self.0.map(|axis| axis as f32)
    }
}

impl From<[f32; 3]> for Vector {
    #[inline]
    fn from(point: [f32; 3]) -> Vector {
        Vector(point.map(f64::from))
    }
}

impl Add for Vector {
    type Output = Vector;
    #[inline]
    fn add(self, other: Vector) -> Vector {
        Vector(from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Vector;
    #[inline]
    fn sub(self, other: Vector) -> Vector {
        Vector(from_fn(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<f64> for Vector {
    type Output = Vector;
    #[inline]
    fn mul(self, factor: f64) -> Vector {
        Vector(self.0.map(|axis| axis * factor))
    }
}
