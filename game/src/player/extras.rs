//! What a player remembers of its grenades, of the use key and of how it is getting about.

use hindsight_net::TickRate;
use serde::{Deserialize, Serialize};

use crate::input::Extras;
use crate::weapon::{Weapon, WeaponKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtrasState {
    /// It is in the seat of the vehicle that it predicts.
    pub is_driving: bool,
    /// The stick was pushed in its last move on foot.
    pub is_walking: bool,
    was_using: bool,
    ticks_until_grenade: u32,
}

impl ExtrasState {
    /// Whether the use key goes down in a move that holds `extras`.
    pub fn starts_using(&self, extras: Extras) -> bool {
        extras.contains(Extras::USE) && !self.was_using
    }

    /// For a move that has no input. The use key stays as it was, or a held one would count as pressed anew.
    pub fn idle(&self) -> Extras {
        if self.was_using { Extras::USE } else { Extras::empty() }
    }

    /// Returns whether the move throws a grenade.
    pub fn step(&mut self, extras: Extras, rate: TickRate) -> bool {
        self.was_using = extras.contains(Extras::USE);
        self.ticks_until_grenade = self.ticks_until_grenade.saturating_sub(1);
        let throws = extras.contains(Extras::GRENADE) && self.ticks_until_grenade == 0;
        if throws {
            self.ticks_until_grenade = between_grenades(rate);
        }
        throws
    }

    /// The share of the wait for the next grenade that is left.
    pub fn grenade_wait(&self, rate: TickRate) -> f32 {
        self.ticks_until_grenade as f32 / between_grenades(rate) as f32
    }
}

fn between_grenades(rate: TickRate) -> u32 {
    rate.ticks_covering(Weapon::of(WeaponKind::Grenade).between_rounds)
}
