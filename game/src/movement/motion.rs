//! All that a movement step remembers.

use hindsight_net::{Moment, TickRate};
use serde::{Deserialize, Serialize};

use super::Tuning;
use crate::level::Level;
use crate::math::Vec3;

/// Far above any terminal speed; it only keeps sums of pushes finite.
const MAX_PUSH: f32 = 1e6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// The feet: in the world, or relative to the base's offset.
    pub position: Vec3,
    /// Relative to the base. Level while on the ground, on slopes too.
    pub velocity: Vec3,
    /// The mover that carries the character, as an index into the level's movers.
    pub base: Option<u8>,
    pub grounded: bool,
    /// From 0, standing, to 1.
    pub crouch: f32,
    /// Counts the jumps made, and wraps.
    pub jumps: u16,
    /// Whether jump was held in the last move.
    pub jump_held: bool,
    /// Ticks for which a jump still works without ground.
    pub grace_ticks: u8,
    /// How far the eye trails the body after a stair step.
    pub eye_lag: f32,
}

impl Motion {
    /// At rest. The next step frees a character who is placed in a wall, and drops one in the air.
    pub fn standing_at(feet: Vec3) -> Motion {
        Motion { position: feet, grounded: true, ..Motion::default() }
    }

    /// At rest in the middle of a mover's deck, or at a spawn point if there is no such mover.
    pub fn riding(mover: u8, level: &Level) -> Motion {
        match level.movers().get(usize::from(mover)) {
            Some(found) => Motion { base: Some(mover), ..Motion::standing_at(found.deck()) },
            None => Motion::standing_at(level.spawns()[0].feet),
        }
    }

    /// In the world.
    pub fn feet(&self, level: &Level, at: Moment, rate: TickRate) -> Vec3 {
        let base = self.base.and_then(|index| level.movers().get(usize::from(index)));
        base.map_or(self.position, |mover| self.position + mover.offset(at, rate))
    }

    /// Above the feet. It glides over crouching and stairs, and never leaves the capsule.
    pub fn eye_height(&self, tuning: &Tuning) -> f32 {
        tuning.height(self.crouch) - tuning.eye_depth + self.eye_lag
    }

    /// Knock-back. An upward push leaves the ground; one that is not finite does nothing.
    pub fn push(&mut self, velocity: Vec3) {
        if !velocity.iter().all(|part| part.is_finite()) {
            return;
        }
        self.velocity += velocity * (MAX_PUSH / velocity.amax()).min(1.0);
        if velocity.y > 0.0 {
            self.grounded = false;
            self.grace_ticks = 0;
        }
    }
}
