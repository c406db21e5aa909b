//! A rocket as its owner predicts it: what the owner sees of it, and what pushes the owner.
//!
//! The server judges the same rocket apart from this, and catches it up to the present, because others
//! must be able to see it coming. That one does all the damage, and pushes everyone else.

use hindsight_net::{Interpolate, Located, Moment, Predicted, Tick, TickRate};
use serde::{Deserialize, Serialize};

use super::Blast;
use crate::level::Openings;
use crate::math::Ray;
use crate::player::Physics;
use crate::weapon::{Weapon, WeaponKind};

/// Its whole flight follows from its launch, so it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnRocket {
    /// The move that fired it.
    pub shot: Tick,
    pub weapon: WeaponKind,
    pub path: Ray,
    /// On its owner's timeline.
    pub launched: Moment,
}

impl OwnRocket {
    pub fn speed(&self) -> f32 {
        Weapon::of(self.weapon).projectile_speed().unwrap_or(0.0)
    }

    pub fn distance_at(&self, own_time: Moment, rate: TickRate) -> f32 {
        let seconds = own_time.since(self.launched) as f32 * rate.dt_seconds();
        (seconds * self.speed()).clamp(0.0, Weapon::of(self.weapon).range)
    }

    /// The ray that the move for `tick` tests, and its length. The first such move is the one after the
    /// shot, and covers the way from the start.
    pub(super) fn stretch(&self, tick: Tick, rate: TickRate) -> (Ray, f32) {
        let from =
            if tick.since(self.shot) > 1 { self.distance_at((tick - 1).into(), rate) } else { 0.0 };
        (
            Ray { origin: self.path.at(from), ..self.path },
            self.distance_at(tick.into(), rate) - from,
        )
    }

    /// Its explosion, if that comes in this move. `character` is how far along the stretch it meets one.
    pub(super) fn fly(
        &self,
        tick: Tick,
        character: Option<f32>,
        physics: &Physics,
        doors: &Openings,
    ) -> Option<Blast> {
        let (ray, length) = self.stretch(tick, physics.rate);
        let is_spent = self.distance_at(tick.into(), physics.rate) >= Weapon::of(self.weapon).range;
        let wall = physics.cast_ray(&ray, character.unwrap_or(length), tick.into(), doors);
        let distance = wall.or(character).or(is_spent.then_some(length))?;
        Some(Blast { weapon: self.weapon, at: ray.at(distance - Blast::STAND_OFF) })
    }
}

impl Interpolate for OwnRocket {
    fn interpolate(&self, _: &OwnRocket, _: f32) -> OwnRocket {
        *self
    }
}

impl Located for OwnRocket {
    fn position(&self) -> [f32; 3] {
        self.path.origin.into()
    }
}

impl Predicted for OwnRocket {
    type Input = ();
}
