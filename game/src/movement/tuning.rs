//! Every number that shapes movement.

use serde::{Deserialize, Serialize};

/// Metres, seconds and degrees. The server and its clients must use the same values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tuning {
    pub run_speed: f32,
    pub sprint_speed: f32,
    /// While aiming down the sights, which overrides sprinting.
    pub aim_speed: f32,
    /// Overrides both.
    pub crouch_speed: f32,
    pub acceleration: f32,
    /// Deceleration on the ground, with the stick released or above the top speed.
    pub friction: f32,
    pub air_acceleration: f32,
    pub gravity: f32,
    pub jump_height: f32,
    /// How long after walking off an edge a jump still works: at least one tick.
    pub jump_grace_seconds: f32,
    /// No push or fall is faster.
    pub terminal_speed: f32,
    pub step_height: f32,
    pub slope_limit_degrees: f32,
    pub standing_height: f32,
    pub crouched_height: f32,
    /// From the top of the capsule down to the eye.
    pub eye_depth: f32,
    pub crouch_seconds: f32,
    /// The fastest that each of two overlapping characters gives way. At 0 they pass through each other.
    pub separation_speed: f32,
    /// False only to simulate a recording of the first release again.
    #[serde(skip)]
    pub(crate) stops_in_corners: bool,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            run_speed: 6.0,
            sprint_speed: 9.0,
            aim_speed: 3.6,
            crouch_speed: 3.0,
            acceleration: 60.0,
            friction: 45.0,
            air_acceleration: 14.0,
            gravity: 20.0,
            jump_height: 1.1,
            jump_grace_seconds: 0.1,
            terminal_speed: 120.0,
            step_height: 0.45,
            slope_limit_degrees: 45.0,
            standing_height: 1.8,
            crouched_height: 1.25,
            eye_depth: 0.15,
            crouch_seconds: 0.15,
            separation_speed: 4.0,
            stops_in_corners: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{name} must be from {least} to {most}, not {value}")]
pub struct TuningError {
    name: &'static str,
    value: f32,
    least: f32,
    most: f32,
}

impl Tuning {
    pub fn validate(&self) -> Result<(), TuningError> {
        let ranges = [
            ("run_speed", self.run_speed, 0.1, 100.0),
            ("sprint_speed", self.sprint_speed, 0.1, 100.0),
            ("aim_speed", self.aim_speed, 0.0, 100.0),
            ("crouch_speed", self.crouch_speed, 0.0, 100.0),
            ("acceleration", self.acceleration, 1.0, 10_000.0),
            ("friction", self.friction, 0.0, 10_000.0),
            ("air_acceleration", self.air_acceleration, 0.0, 10_000.0),
            ("gravity", self.gravity, 0.1, 200.0),
            ("jump_height", self.jump_height, 0.0, 20.0),
            ("jump_grace_seconds", self.jump_grace_seconds, 0.0, 1.0),
            ("terminal_speed", self.terminal_speed, 10.0, 500.0),
            ("step_height", self.step_height, 0.0, 1.0),
            ("slope_limit_degrees", self.slope_limit_degrees, 5.0, 65.0),
            ("standing_height", self.standing_height, 0.8, 3.0),
            ("crouched_height", self.crouched_height, 0.8, self.standing_height),
            ("eye_depth", self.eye_depth, 0.05, 0.5),
            ("crouch_seconds", self.crouch_seconds, 0.01, 2.0),
            ("separation_speed", self.separation_speed, 0.0, 20.0),
        ];
        for (name, value, least, most) in ranges {
            if !(least..=most).contains(&value) {
                return Err(TuningError { name, value, least, most });
            }
        }
        Ok(())
    }

    /// Standing, and crouched.
    pub fn heights(&self) -> [f32; 2] {
        [self.standing_height, self.crouched_height]
    }

    pub(crate) fn height(&self, crouch: f32) -> f32 {
        self.standing_height + (self.crouched_height - self.standing_height) * crouch
    }
}
