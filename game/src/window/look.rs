//! Turns mouse movement into an aim.

use std::f32::consts::TAU;

use glam::Vec2;

use super::setup::Options;
use crate::input::Aim;

const RADIANS_PER_COUNT: f32 = 0.0018;
const MAX_PITCH: f32 = 1.55;

/// The view angles, at a finer precision than an `Aim`, so that slow mouse movements add up instead
/// of rounding to zero.
#[derive(Clone, Copy, Default)]
pub struct Look {
    yaw: f32,
    pitch: f32,
}

impl From<Aim> for Look {
    fn from(aim: Aim) -> Look {
        Look { yaw: aim.yaw_radians(), pitch: aim.pitch_radians() }
    }
}

impl Look {
    /// Sensitivity is divided by `zoom`, so that a mouse movement shifts the picture equally far at
    /// any zoom.
    pub fn turn(&mut self, counts: Vec2, options: &Options, zoom: f32) {
        let turn = counts * (RADIANS_PER_COUNT * options.sensitivity / zoom);
        if !turn.is_finite() {
            return;
        }
        let rise = if options.invert_y { turn.y } else { -turn.y };
        self.yaw = (self.yaw - turn.x).rem_euclid(TAU);
        self.pitch = (self.pitch + rise).clamp(-MAX_PITCH, MAX_PITCH);
    }

    pub fn aim(self) -> Aim {
        Aim::from_radians(self.yaw, self.pitch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_view_follows_the_mouse_right_and_up_unless_inverted() {
        for invert_y in [false, true] {
            let mut look = Look::default();
            look.turn(Vec2::new(100.0, -100.0), &Options { invert_y, ..Options::default() }, 1.0);
            let ahead = look.aim().direction();
            assert!(ahead.x > 0.0);
            assert_eq!(ahead.y < 0.0, invert_y);
        }
    }
}
