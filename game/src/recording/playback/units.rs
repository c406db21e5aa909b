//! Stored numbers as the game's own types.

use crate::math::Vec3;
use crate::weapon::WeaponKind;

pub(super) fn metres(millimetres: [i32; 3]) -> Vec3 {
    Vec3::from(millimetres.map(|mm| mm as f32 / 1000.0))
}

/// A weapon of a later release is drawn as the default one.
pub(super) fn weapon(index: u8) -> WeaponKind {
    WeaponKind::from_index(index).unwrap_or_default()
}
