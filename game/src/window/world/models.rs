//! Draws weapons, rockets, props and items.

use glam::{Affine3A, Vec3, vec3};

use super::solids::{Solids, glowing};
use crate::item::ItemKind;
use crate::prop::PropKind;
use crate::weapon::WeaponKind;
use crate::window::colour::Colour;
use crate::window::palette::{ACCENT, CARBON, COOL, DANGER, GOOD, HOT, OLIVE, SHELL, STEEL};
use crate::window::weapon_art::{Art, Paint, Part};

/// What shows from a distance. `pulled_out` is how far a reload has lowered the magazine.
pub fn weapon(solids: &mut Solids, weapon: WeaponKind, trim: Colour, pulled_out: f32) {
    parts(solids, Art::of(weapon).body, trim, Vec3::ZERO);
    parts(solids, Art::of(weapon).magazine, trim, Vec3::NEG_Y * pulled_out);
}

/// What only its holder is near enough to see.
pub fn fittings(solids: &mut Solids, weapon: WeaponKind, trim: Colour) {
    let art = Art::of(weapon);
    for side in [-1.0, 1.0] {
        solids.block(art.sight + Vec3::X * 0.022 * side, vec3(0.004, 0.04, 0.022), CARBON);
        solids.block(art.sight + Vec3::Y * 0.02 * side, vec3(0.046, 0.004, 0.022), CARBON);
    }
    parts(solids, art.fittings, trim, Vec3::ZERO);
}

fn parts(solids: &mut Solids, parts: &[Part], trim: Colour, offset: Vec3) {
    let colour = |paint| match paint {
        Paint::Plain(colour) => colour,
        Paint::Glowing(colour) => glowing(colour),
        Paint::Trim => trim,
        Paint::GlowingTrim => glowing(trim),
    };
    for &part in parts {
        match part {
            Part::Block(centre, size, paint) => {
                solids.block(offset + Vec3::from(centre), size.into(), colour(paint))
            }
            Part::Tube(centre, length, radii, paint) => {
                solids.tube(offset + Vec3::from(centre), length, radii, colour(paint))
            }
        }
    }
}

pub fn rocket(solids: &mut Solids) {
    solids.tube(vec3(0.0, 0.0, 0.16), 0.2, [0.05; 2], SHELL);
    solids.tube(Vec3::ZERO, 0.12, [0.005, 0.055], glowing(ACCENT));
    solids.block(vec3(0.0, 0.0, 0.23), vec3(0.19, 0.01, 0.07), CARBON);
    solids.block(vec3(0.0, 0.0, 0.23), vec3(0.01, 0.19, 0.07), CARBON);
}

/// A vehicle stands on the origin and points along -Z. A grenade is centred on it.
pub fn prop(solids: &mut Solids, kind: PropKind) {
    match kind {
        PropKind::Grenade => {
            solids.capsule([Vec3::Y * -0.01, Vec3::Y * 0.02], 0.07, 2, OLIVE);
            solids.block(Vec3::Y * 0.095, vec3(0.05, 0.04, 0.05), glowing(DANGER));
        }
        PropKind::Vehicle => {
            solids.block(vec3(0.0, 0.2, 0.05), vec3(0.6, 0.1, 1.1), STEEL);
            solids.block(vec3(0.0, 0.14, 0.05), vec3(0.5, 0.03, 1.0), glowing(COOL));
            solids.tube(vec3(0.0, 0.36, -0.6), 0.4, [0.09, 0.22], HOT);
            solids.block(vec3(0.0, 0.36, -0.8), vec3(0.1, 0.06, 0.04), glowing(SHELL));
            solids.capsule([vec3(0.0, 0.5, -0.55), vec3(0.0, 1.05, -0.62)], 0.03, 1, CARBON);
            solids.capsule([vec3(-0.28, 1.05, -0.62), vec3(0.28, 1.05, -0.62)], 0.025, 1, CARBON);
            solids.block(vec3(0.0, 0.93, -0.66), vec3(0.3, 0.26, 0.03), HOT);
            solids.block(vec3(0.0, 0.42, 0.45), vec3(0.28, 0.34, 0.4), CARBON);
            for x in [-0.27, 0.27] {
                solids.tube(vec3(x, 0.34, 0.52), 0.5, [0.1, 0.08], HOT);
                solids.tube(vec3(x, 0.34, 0.78), 0.02, [0.06; 2], glowing(COOL));
            }
        }
    }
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
        ItemKind::Weapon(kind) => {
            let tilted =
                Affine3A::from_rotation_x(0.3) * Affine3A::from_translation(vec3(0.0, -0.1, 0.23));
            solids.place *= tilted;
            weapon(solids, kind, Art::of(kind).colour, 0.0);
        }
    }
}
