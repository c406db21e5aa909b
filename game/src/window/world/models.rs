//! Weapons and items. A weapon's grip is at the origin and it points along -Z.

use macroquad::color::Color;
use macroquad::math::{Affine3A, Vec3, vec3};

use super::solids::{Solids, glowing};
use crate::item::ItemKind;
use crate::weapon::WeaponKind;
use crate::window::palette::{ACCENT, COOL, GOOD};

pub const CARBON: Color = Color::from_hex(0x2b303a);
const STEEL: Color = Color::from_hex(0x555e6e);
pub const SHELL: Color = Color::from_hex(0xd5d9de);
const OLIVE: Color = Color::from_hex(0x5d6e4c);

/// The middle of the sight's window.
pub fn sight(weapon: WeaponKind) -> Vec3 {
    match weapon {
        WeaponKind::Rifle => vec3(0.0, 0.142, 0.0),
        WeaponKind::Launcher => vec3(-0.07, 0.2, 0.04),
    }
}

pub fn muzzle(weapon: WeaponKind) -> Vec3 {
    match weapon {
        WeaponKind::Rifle => vec3(0.0, 0.062, -0.62),
        WeaponKind::Launcher => vec3(0.0, 0.1, -0.6),
    }
}

/// What shows from a distance.
pub fn weapon(solids: &mut Solids, weapon: WeaponKind, trim: Color) {
    match weapon {
        WeaponKind::Rifle => {
            solids.block(vec3(0.0, 0.06, -0.06), vec3(0.05, 0.072, 0.3), STEEL);
            solids.block(vec3(0.0, 0.06, -0.32), vec3(0.056, 0.064, 0.22), SHELL);
            solids.block(vec3(0.0, 0.045, 0.17), vec3(0.036, 0.075, 0.16), CARBON);
            solids.block(vec3(0.0, 0.062, -0.5), vec3(0.02, 0.02, 0.2), CARBON);
            solids.block(vec3(0.0, 0.06, -0.222), vec3(0.059, 0.074, 0.02), trim);
        }
        WeaponKind::Launcher => {
            solids.tube(vec3(0.0, 0.1, -0.21), 0.58, [0.052; 2], OLIVE);
            solids.tube(vec3(0.0, 0.1, -0.54), 0.12, [0.072, 0.058], CARBON);
            solids.tube(vec3(0.0, 0.1, 0.1), 0.04, [0.056, 0.04], STEEL);
            solids.tube(vec3(0.0, 0.1, 0.12), 0.01, [0.028; 2], CARBON);
            solids.tube(vec3(0.0, 0.1, -0.44), 0.03, [0.056; 2], glowing(COOL));
            solids.block(vec3(0.0, 0.0, 0.0), vec3(0.032, 0.12, 0.045), CARBON);
        }
    }
}

pub fn magazine(solids: &mut Solids, pulled_out: f32) {
    solids.block(vec3(0.0, -0.035 - pulled_out, -0.13), vec3(0.03, 0.14, 0.065), CARBON);
}

/// What only its holder is near enough to see.
pub fn fittings(solids: &mut Solids, weapon: WeaponKind, trim: Color) {
    let window = sight(weapon);
    for side in [-1.0, 1.0] {
        solids.block(window + Vec3::X * 0.022 * side, vec3(0.004, 0.04, 0.022), CARBON);
        solids.block(window + Vec3::Y * 0.02 * side, vec3(0.046, 0.004, 0.022), CARBON);
    }
    match weapon {
        WeaponKind::Rifle => {
            solids.block(window - Vec3::Y * 0.029, vec3(0.034, 0.018, 0.05), CARBON);
            solids.block(vec3(0.0, -0.015, 0.015), vec3(0.032, 0.1, 0.045), CARBON);
            solids.tube(vec3(0.0, 0.062, -0.59), 0.06, [0.016; 2], STEEL);
            solids.block(vec3(0.0, 0.097, -0.18), vec3(0.02, 0.006, 0.48), CARBON);
            solids.block(vec3(0.0, 0.072, -0.07), vec3(0.052, 0.005, 0.17), glowing(trim));
            solids.block(vec3(0.0, 0.048, -0.02), vec3(0.053, 0.018, 0.07), CARBON);
            for step in 0..4u8 {
                let z = -0.27 - f32::from(step) * 0.04;
                solids.block(vec3(0.0, 0.064, z), vec3(0.058, 0.014, 0.024), CARBON);
                solids.block(vec3(0.0, 0.101, z + 0.02), vec3(0.023, 0.005, 0.018), STEEL);
            }
        }
        WeaponKind::Launcher => {
            solids.block(window + vec3(0.016, -0.058, 0.0), vec3(0.03, 0.075, 0.04), CARBON);
            solids.tube(vec3(0.0, 0.1, -0.1), 0.14, [0.057; 2], STEEL);
            solids.tube(vec3(0.0, 0.1, -0.2), 0.02, [0.056; 2], trim);
        }
    }
}

pub fn rocket(solids: &mut Solids) {
    solids.tube(vec3(0.0, 0.0, 0.16), 0.2, [0.05; 2], SHELL);
    solids.tube(Vec3::ZERO, 0.12, [0.005, 0.055], glowing(ACCENT));
    solids.block(vec3(0.0, 0.0, 0.23), vec3(0.19, 0.01, 0.07), CARBON);
    solids.block(vec3(0.0, 0.0, 0.23), vec3(0.01, 0.19, 0.07), CARBON);
}

/// Centred on the origin.
pub fn item(solids: &mut Solids, kind: ItemKind) {
    match kind {
        ItemKind::HealthPack => {
            solids.block(Vec3::ZERO, vec3(0.46, 0.36, 0.16), SHELL);
            solids.block(Vec3::ZERO, vec3(0.25, 0.08, 0.18), glowing(GOOD));
            solids.block(Vec3::ZERO, vec3(0.08, 0.25, 0.18), glowing(GOOD));
            solids.block(Vec3::Y * 0.2, vec3(0.18, 0.04, 0.05), CARBON);
        }
        ItemKind::Ammo => {
            solids.block(Vec3::Y * -0.07, vec3(0.44, 0.22, 0.2), OLIVE);
            solids.block(Vec3::Y * -0.07, vec3(0.45, 0.05, 0.21), glowing(ACCENT));
            for x in [-0.135, -0.045, 0.045, 0.135] {
                solids.capsule([vec3(x, 0.0, 0.0), vec3(x, 0.16, 0.0)], 0.034, 2, ACCENT);
            }
        }
        ItemKind::Launcher => {
            let tilted =
                Affine3A::from_rotation_x(0.3) * Affine3A::from_translation(vec3(0.0, -0.1, 0.23));
            solids.place *= tilted;
            weapon(solids, WeaponKind::Launcher, COOL);
        }
    }
}
