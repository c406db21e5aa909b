//! What can be picked up.

use serde::{Deserialize, Serialize};

use crate::weapon::{Slot, Weapon, WeaponKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ItemKind {
    HealthPack,
    Ammo,
    Weapon(WeaponKind),
}

impl ItemKind {
    pub fn all() -> impl Iterator<Item = ItemKind> {
        [ItemKind::HealthPack, ItemKind::Ammo]
            .into_iter()
            .chain(WeaponKind::pickups().map(ItemKind::Weapon))
    }

    /// As a level's marker spells it, after `item_`.
    pub fn name(self) -> &'static str {
        match self {
            ItemKind::HealthPack => "health",
            ItemKind::Ammo => "ammo",
            ItemKind::Weapon(kind) => Weapon::of(kind).name,
        }
    }

    /// Recordings store it, so it never changes.
    pub fn code(self) -> u8 {
        match self {
            ItemKind::HealthPack => 0,
            ItemKind::Ammo => 1,
            ItemKind::Weapon(kind) => 1 + kind.index(),
        }
    }

    pub fn from_code(code: u8) -> Option<ItemKind> {
        ItemKind::all().find(|kind| kind.code() == code)
    }

    /// The item that a weapon becomes when it is dropped; `None` if it cannot be.
    pub fn of_weapon(kind: WeaponKind) -> Option<ItemKind> {
        (Weapon::of(kind).slot == Slot::Pickup).then_some(ItemKind::Weapon(kind))
    }
}
