//! An upright capsule and rays against triangles, and the walking that is built on them.
//!
//! The arithmetic is `f64` with only `+ - * /` and square roots, so it is the same on every
//! machine and stays exact enough against a triangle that is a kilometre wide.
//!
//! From the bottom up: `triangle` tests one triangle, `mesh` puts many under a bounding volume
//! hierarchy, and a [`Scene`] combines the fixed mesh with the movers at one instant. A
//! [`Collider`] sweeps a capsule through a scene. `walk` and `flight` add its moves on the ground
//! and in the air, which are what the movement step calls.

mod collider;
mod flight;
mod mesh;
mod scene;
mod triangle;
mod walk;

pub(crate) use collider::Collider;
pub(crate) use mesh::Mesh;
pub(crate) use scene::Scene;
use triangle::Triangle;
pub(crate) use walk::{Footing, MoveResult};

use crate::math::Vec3;

pub(crate) type Point = nalgebra::Vector3<f64>;

/// The radius of every character's capsule.
pub(crate) const RADIUS: f64 = 0.35;
pub(crate) const UP: Point = Point::new(0.0, 1.0, 0.0);

#[inline]
pub(crate) fn widen(v: Vec3) -> Point {
    Point::new(v.x.into(), v.y.into(), v.z.into())
}

#[inline]
pub(crate) fn narrow(p: Point) -> Vec3 {
    Vec3::new(p.x as f32, p.y as f32, p.z as f32)
}

#[inline]
pub(crate) fn flatten(p: Point) -> Point {
    Point::new(p.x, 0.0, p.z)
}
