//! The values that a pose depends on.

use std::f32::consts::{FRAC_PI_2, TAU};

use hindsight_net::{Interpolate, Quantised};
use serde::{Deserialize, Serialize};

use crate::math::Vec3;

/// Everything that decides a pose. Equal stances give equal hitboxes, bit for bit, on any machine.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Interpolate, Quantised,
)]
#[net(order(velocity, root, yaw, pitch, gait, crouch, sights, airborne))]
pub struct Stance {
    /// Between the feet, in the world.
    #[net(step = 0.001, moved_by = velocity)]
    pub root: Vec3,
    /// Relative to whatever the character stands on.
    // It only shapes the stride and extrapolates, so 12.5 cm/s is fine enough.
    #[net(step = 0.125)]
    pub velocity: Vec3,
    /// Radians; 0 faces -Z and it grows to the left.
    #[net(angle, bits = 12, changes_by = 64)]
    pub yaw: f32,
    /// Radians, growing upwards.
    #[net(step = TAU / 4096.0, range = -FRAC_PI_2..=FRAC_PI_2, changes_by = 8)]
    pub pitch: f32,
    /// From 0, standing, to 1.
    #[net(step = Stance::BLEND_STEP, range = 0.0..=1.0, changes_by = 32)]
    pub crouch: f32,
    /// From 0, at the hip, to 1, down the sights.
    #[net(step = Stance::BLEND_STEP, range = 0.0..=1.0, changes_by = 32)]
    pub sights: f32,
    /// From 0, on the ground, to 1.
    #[net(step = Stance::BLEND_STEP, range = 0.0..=1.0, changes_by = 32)]
    pub airborne: f32,
    /// The fraction of a two-step cycle, from 0 up to 1. It advances with the ground covered.
    #[net(wraps_at = 1.0, bits = 9, changes_by = 128)]
    pub gait: f32,
}

impl Stance {
    /// The precision on the wire of each value that runs from 0 to 1.
    pub(crate) const BLEND_STEP: f64 = 1.0 / 36.0;
}
