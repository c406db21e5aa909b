//! Measures how far a player has walked and turned, not counting the jump at each spawn.

use std::f32::consts::TAU;

use crate::input::Aim;
use crate::math::Vec3;

#[derive(Default)]
pub struct MovementStats {
    pub metres: f64,
    pub degrees: f64,
    placements: Option<u8>,
    last: Option<(Vec3, Aim)>,
}

impl MovementStats {
    /// The next frame may be anywhere, as on a new level.
    pub fn handle_jump(&mut self) {
        self.placements = None;
    }

    pub fn handle_frame(&mut self, feet: Vec3, aim: Aim, placements: u8) {
        if self.placements.replace(placements) != Some(placements) {
            // The window turns to the spawn's aim only in the frame after this one.
            self.last = None;
        } else if let Some((was_at, was_aiming)) = self.last.replace((feet, aim)) {
            self.metres += f64::from((feet - was_at).xz().norm());
            let yaw = (aim.yaw_radians() - was_aiming.yaw_radians()).abs();
            self.degrees += f64::from(yaw.min(TAU - yaw).to_degrees());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_the_short_way_round_and_not_a_respawn() {
        let mut movement_stats = MovementStats::default();
        let frames = [(0, 0, 1), (0, 350, 1), (3, 10, 1), (50, 10, 2), (50, 180, 2), (51, 175, 2)];
        for (x, degrees, placements) in frames {
            let aim = Aim::from_radians((degrees as f32).to_radians(), 0.0);
            movement_stats.handle_frame(Vec3::x() * x as f32, aim, placements);
        }
        assert_eq!((movement_stats.metres, movement_stats.degrees.round()), (4.0, 25.0));
    }
}
