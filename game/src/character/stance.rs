//! The values that a pose depends on.

use serde::{Deserialize, Serialize};

use crate::math::Vec3;

/// Everything that decides a pose. Equal stances give equal hitboxes, bit for bit, on any machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stance {
    /// Between the feet, in the world.
    pub root: Vec3,
    /// Relative to whatever the character stands on.
    pub velocity: Vec3,
    /// Radians; 0 faces -Z and it grows to the left.
    pub yaw: f32,
    /// Radians, growing upwards.
    pub pitch: f32,
    /// From 0, standing, to 1.
    pub crouch: f32,
    /// From 0, at the hip, to 1, down the sights.
    pub sights: f32,
    /// From 0, on the ground, to 1.
    pub airborne: f32,
    /// The fraction of a two-step cycle, from 0 up to 1. It advances with the ground covered.
    pub gait: f32,
}
