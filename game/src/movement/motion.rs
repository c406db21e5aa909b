//! All that a movement step remembers.

use hindsight_net::{Moment, TickRate};
use serde::{Deserialize, Serialize};

use super::{Ground, Tuning};
use crate::level::Level;
use crate::math::{Bounded, Vec3};

/// Far above any terminal speed. It only keeps the sum of many pushes finite.
const MAX_PUSH: f32 = 1e6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// The position of the feet: in the world or, on a base, relative to the base's offset.
    pub position: Vec3,
    /// Relative to the base. It is horizontal while on the ground, even on a slope.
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
    /// Coyote time: the ticks for which a jump still works after leaving the ground.
    pub grace_ticks: u8,
    /// The eye's vertical offset after a stair step. It decays to zero, which smooths the view.
    pub eye_lag: f32,
}

impl Motion {
    /// A character at rest. The next step frees one that is placed inside a wall, and lets one in
    /// the air fall.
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

    /// The eye's height above the feet. It changes smoothly with crouching and stairs, and stays
    /// inside the capsule.
    pub fn eye_height(&self, tuning: &Tuning) -> f32 {
        tuning.height(self.crouch) - tuning.eye_depth + self.eye_lag
    }

    /// One tick in a vehicle's seat, which is at `feet`. The character crouches, off the ground.
    pub fn sit(&mut self, feet: Vec3, velocity: Vec3, ground: &Ground) {
        let crouch =
            (self.crouch + ground.rate.dt_seconds() / ground.tuning.crouch_seconds).at_most(1.0);
        *self = Motion { position: feet, velocity, crouch, jumps: self.jumps, ..Motion::default() };
    }

    /// Knock-back. An upward push leaves the ground; one that is not finite does nothing.
    pub fn push(&mut self, velocity: Vec3) {
        if !velocity.iter().all(|part| part.is_finite()) {
            return;
        }
        self.velocity += velocity * (MAX_PUSH / velocity.amax()).at_most(1.0);
        if velocity.y > 0.0 {
            self.grounded = false;
            self.grace_ticks = 0;
        }
    }
}
