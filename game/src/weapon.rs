//! The weapons, as one table.
//!
//! To add one, give it a variant and a row here, its looks in `window/weapon_art.rs`, and a spot in
//! a level. The simulation, the network, bots, scenarios and recordings all read this table.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Recordings store a weapon's index, so a new one goes at the end.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    hindsight_net::Interpolate,
    hindsight_net::Quantised,
)]
#[serde(rename_all = "lowercase")]
pub enum WeaponKind {
    #[default]
    Rifle,
    Launcher,
    Shotgun,
    Melee,
    Grenade,
}

/// In the order of [`WeaponKind`].
const TABLE: &[Weapon] = &[
    Weapon {
        kind: WeaponKind::Rifle,
        name: "rifle",
        slot: Slot::Starting,
        attack: Attack::Bullets { pellets: 1, cone: 0.0 },
        between_rounds: Duration::from_millis(100),
        magazine: 30,
        reload: Duration::from_secs(2),
        reserve: 120,
        max_reserve: 240,
        spread: [0.014, 0.002],
        range: 500.0,
        damage: 20,
        useful_range: 0.0..500.0,
    },
    Weapon {
        kind: WeaponKind::Launcher,
        name: "launcher",
        slot: Slot::Pickup,
        attack: Attack::Rocket { speed: 40.0 },
        between_rounds: Duration::from_millis(800),
        magazine: 4,
        reload: Duration::from_millis(2500),
        reserve: 4,
        max_reserve: 12,
        spread: [0.0; 2],
        range: 200.0,
        damage: 90,
        useful_range: 7.0..200.0,
    },
    Weapon {
        kind: WeaponKind::Shotgun,
        name: "shotgun",
        slot: Slot::Pickup,
        attack: Attack::Bullets { pellets: 9, cone: 0.06 },
        between_rounds: Duration::from_millis(700),
        magazine: 6,
        reload: Duration::from_millis(2400),
        reserve: 12,
        max_reserve: 36,
        spread: [0.01, 0.002],
        range: 60.0,
        damage: 9,
        useful_range: 0.0..15.0,
    },
    Weapon {
        kind: WeaponKind::Melee,
        name: "melee",
        slot: Slot::Melee,
        attack: Attack::Blow { radius: 0.15 },
        between_rounds: Duration::from_millis(600),
        magazine: 0,
        reload: Duration::ZERO,
        reserve: 0,
        max_reserve: 0,
        spread: [0.0; 2],
        range: 1.9,
        damage: 40,
        useful_range: 0.0..1.9,
    },
    Weapon {
        kind: WeaponKind::Grenade,
        name: "grenade",
        slot: Slot::Thrown,
        attack: Attack::Throw,
        between_rounds: Duration::from_secs(6),
        magazine: 0,
        reload: Duration::ZERO,
        reserve: 0,
        max_reserve: 0,
        spread: [0.0; 2],
        range: 0.0,
        damage: 100,
        useful_range: 6.0..16.0,
    },
];

#[derive(Clone, Debug)]
pub struct Weapon {
    pub kind: WeaponKind,
    /// As scenarios, levels and reports spell it.
    pub name: &'static str,
    pub slot: Slot,
    pub attack: Attack,
    pub between_rounds: Duration,
    pub magazine: u16,
    pub reload: Duration,
    /// Spare rounds that come with it.
    pub reserve: u16,
    /// The most spare rounds that can be carried.
    pub max_reserve: u16,
    /// How far a shot may stray, in radians, from the hip and down the sights.
    pub spread: [f32; 2],
    pub range: f32,
    /// Of one bullet or pellet, before the body part's multiplier.
    pub damage: u16,
    /// How far away an enemy should be for a bot to choose it.
    pub useful_range: Range<f32>,
}

/// How a player comes to have a weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Every player spawns with it in hand, and cannot drop it.
    Starting,
    Pickup,
    /// It has a key of its own and needs no rounds, whatever is in hand.
    Melee,
    /// Likewise, but it is no shot: the thrower's own moves fly it.
    Thrown,
}

impl Slot {
    pub fn is_held_in_hand(self) -> bool {
        matches!(self, Slot::Starting | Slot::Pickup)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attack {
    /// Rays, in a fixed pattern that reaches `cone` radians from its middle.
    Bullets { pellets: u8, cone: f32 },
    /// A projectile that explodes. Its speed is in metres a second.
    Rocket { speed: f32 },
    /// A swept sphere.
    Blow { radius: f32 },
    /// A grenade. Its damage is that at the middle of its blast.
    Throw,
}

impl WeaponKind {
    pub const COUNT: usize = TABLE.len();

    /// In the order of their indices.
    pub const ALL: [WeaponKind; Self::COUNT] = {
        assert!(Self::COUNT <= u16::BITS as usize, "a WeaponSet and a Body hold 16 weapons");
        let mut all = [WeaponKind::Rifle; Self::COUNT];
        let mut index = 0;
        while index < Self::COUNT {
            all[index] = TABLE[index].kind;
            assert!(all[index] as usize == index, "the table must be in the order of WeaponKind");
            index += 1;
        }
        all
    };

    pub fn index(self) -> u8 {
        self as u8
    }

    pub fn from_index(index: u8) -> Option<WeaponKind> {
        WeaponKind::ALL.get(usize::from(index)).copied()
    }

    /// Those that lie about in levels.
    pub fn pickups() -> impl Iterator<Item = WeaponKind> + Clone {
        TABLE.iter().filter(|weapon| weapon.slot == Slot::Pickup).map(|weapon| weapon.kind)
    }
}

impl Weapon {
    pub fn of(kind: WeaponKind) -> &'static Weapon {
        &TABLE[kind as usize]
    }

    /// `None` for a weapon that hits at once.
    pub fn projectile_speed(&self) -> Option<f32> {
        if let Attack::Rocket { speed } = self.attack { Some(speed) } else { None }
    }

    /// Where each of its pellets goes when it is fired along `direction`. The first goes straight.
    pub fn pellets(&self, direction: [f32; 3]) -> impl Iterator<Item = [f32; 3]> + use<> {
        let (pellets, cone) = match self.attack {
            Attack::Bullets { pellets, cone } => (pellets, cone),
            Attack::Rocket { .. } | Attack::Blow { .. } | Attack::Throw => (1, 0.0),
        };
        hindsight_net::shots::fan(direction, cone, pellets.into())
    }

    /// Of its swept sphere; 0 for rays.
    pub fn radius(&self) -> f32 {
        if let Attack::Blow { radius } = self.attack { radius } else { 0.0 }
    }
}

/// Some weapons: a bit for each index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WeaponSet(pub u16);

impl WeaponSet {
    pub fn contains(self, kind: WeaponKind) -> bool {
        self.0 >> kind.index() & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = WeaponKind> + Clone {
        WeaponKind::ALL.into_iter().filter(move |&kind| self.contains(kind))
    }

    /// The one that a swap changes to from `in_hand`; `None` if there is no other.
    pub fn after(self, in_hand: WeaponKind) -> Option<WeaponKind> {
        let later = self.iter().find(|kind| kind.index() > in_hand.index());
        later.or(self.iter().next()).filter(|&next| next != in_hand)
    }
}

impl FromIterator<WeaponKind> for WeaponSet {
    fn from_iter<T: IntoIterator<Item = WeaponKind>>(kinds: T) -> WeaponSet {
        WeaponSet(kinds.into_iter().fold(0, |set, kind| set | 1 << kind.index()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_spell_each_weapon_as_its_row_does() {
        for kind in WeaponKind::ALL {
            assert_eq!(serde_json::json!(kind), Weapon::of(kind).name);
        }
    }

    #[test]
    fn a_swap_goes_round_the_weapons_that_are_carried() {
        use WeaponKind::{Launcher, Rifle, Shotgun};
        let all = WeaponSet::from_iter([Rifle, Launcher, Shotgun]);
        assert_eq!(
            [Rifle, Launcher, Shotgun].map(|it| all.after(it)),
            [Launcher, Shotgun, Rifle].map(Some)
        );
        assert_eq!(WeaponSet::from_iter([Rifle, Shotgun]).after(Rifle), Some(Shotgun));
        assert_eq!(WeaponSet::from_iter([Rifle]).after(Rifle), None);
    }
}
