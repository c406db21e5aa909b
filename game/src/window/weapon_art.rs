//! How each weapon looks. Its grip is at the origin, and it points along -Z.

use glam::{Vec3, vec3};

use super::palette::{ACCENT, CARBON, COOL, GOOD, HOT, OLIVE, SHELL, STEEL, TEXT, WOOD};
use crate::item::ItemKind;
use crate::weapon::WeaponKind;
use crate::window::colour::Colour;

pub struct Art {
    /// Of its name, its rounds and its pickup.
    pub colour: Colour,
    /// Between a killer and a victim in the kill feed.
    pub kill_word: &'static str,
    pub crosshair: Crosshair,
    /// How hard a shot kicks it, with 1 for a rifle's.
    pub recoil: f32,
    /// How quickly it comes back, as a rate a second.
    pub recovery: f32,
    /// The middle of the sight's window.
    pub sight: Vec3,
    pub muzzle: Vec3,
    /// What shows from a distance.
    pub body: &'static [Part],
    /// What only its holder is near enough to see.
    pub fittings: &'static [Part],
    /// What a reload pulls out.
    pub magazine: &'static [Part],
}

#[derive(Clone, Copy)]
pub enum Crosshair {
    Cross,
    Ring,
}

#[derive(Clone, Copy)]
pub enum Part {
    /// Its centre and its size.
    Block([f32; 3], [f32; 3], Paint),
    /// Along Z: its centre, its length, and its radius at the front and at the back.
    Tube([f32; 3], f32, [f32; 2], Paint),
}

#[derive(Clone, Copy)]
pub enum Paint {
    Plain(Colour),
    Glowing(Colour),
    /// Its holder's colour.
    Trim,
    GlowingTrim,
}

use Paint::{Glowing, GlowingTrim, Plain, Trim};
use Part::{Block, Tube};

impl Art {
    pub fn of(weapon: WeaponKind) -> &'static Art {
        match weapon {
            WeaponKind::Rifle => &RIFLE,
            WeaponKind::Launcher => &LAUNCHER,
            WeaponKind::Shotgun => &SHOTGUN,
            WeaponKind::Melee => &MELEE,
            WeaponKind::Grenade => &GRENADE,
        }
    }
}

pub fn item_colour(kind: ItemKind) -> Colour {
    match kind {
        ItemKind::HealthPack => GOOD,
        ItemKind::Ammo => ACCENT,
        ItemKind::Weapon(weapon) => Art::of(weapon).colour,
    }
}

const RIFLE: Art = Art {
    colour: ACCENT,
    kill_word: "RIFLE",
    crosshair: Crosshair::Cross,
    recoil: 1.0,
    recovery: 16.0,
    sight: vec3(0.0, 0.142, 0.0),
    muzzle: vec3(0.0, 0.062, -0.62),
    body: &[
        Block([0.0, 0.06, -0.06], [0.05, 0.072, 0.3], Plain(STEEL)),
        Block([0.0, 0.06, -0.32], [0.056, 0.064, 0.22], Plain(SHELL)),
        Block([0.0, 0.045, 0.17], [0.036, 0.075, 0.16], Plain(CARBON)),
        Block([0.0, 0.062, -0.5], [0.02, 0.02, 0.2], Plain(CARBON)),
        Block([0.0, 0.06, -0.222], [0.059, 0.074, 0.02], Trim),
    ],
    fittings: &[
        Block([0.0, 0.113, 0.0], [0.034, 0.018, 0.05], Plain(CARBON)),
        Block([0.0, -0.015, 0.015], [0.032, 0.1, 0.045], Plain(CARBON)),
        Tube([0.0, 0.062, -0.59], 0.06, [0.016; 2], Plain(STEEL)),
        Block([0.0, 0.097, -0.18], [0.02, 0.006, 0.48], Plain(CARBON)),
        Block([0.0, 0.072, -0.07], [0.052, 0.005, 0.17], GlowingTrim),
        Block([0.0, 0.048, -0.02], [0.053, 0.018, 0.07], Plain(CARBON)),
        Block([0.0, 0.064, -0.27], [0.058, 0.014, 0.024], Plain(CARBON)),
        Block([0.0, 0.064, -0.31], [0.058, 0.014, 0.024], Plain(CARBON)),
        Block([0.0, 0.064, -0.35], [0.058, 0.014, 0.024], Plain(CARBON)),
        Block([0.0, 0.064, -0.39], [0.058, 0.014, 0.024], Plain(CARBON)),
        Block([0.0, 0.101, -0.25], [0.023, 0.005, 0.018], Plain(STEEL)),
        Block([0.0, 0.101, -0.29], [0.023, 0.005, 0.018], Plain(STEEL)),
        Block([0.0, 0.101, -0.33], [0.023, 0.005, 0.018], Plain(STEEL)),
        Block([0.0, 0.101, -0.37], [0.023, 0.005, 0.018], Plain(STEEL)),
    ],
    magazine: &[Block([0.0, -0.035, -0.13], [0.03, 0.14, 0.065], Plain(CARBON))],
};

const LAUNCHER: Art = Art {
    colour: COOL,
    kill_word: "ROCKET",
    crosshair: Crosshair::Ring,
    recoil: 3.0,
    recovery: 6.0,
    sight: vec3(-0.07, 0.2, 0.04),
    muzzle: vec3(0.0, 0.1, -0.6),
    body: &[
        Tube([0.0, 0.1, -0.21], 0.58, [0.052; 2], Plain(OLIVE)),
        Tube([0.0, 0.1, -0.54], 0.12, [0.072, 0.058], Plain(CARBON)),
        Tube([0.0, 0.1, 0.1], 0.04, [0.056, 0.04], Plain(STEEL)),
        Tube([0.0, 0.1, 0.12], 0.01, [0.028; 2], Plain(CARBON)),
        Tube([0.0, 0.1, -0.44], 0.03, [0.056; 2], Glowing(COOL)),
        Block([0.0, 0.0, 0.0], [0.032, 0.12, 0.045], Plain(CARBON)),
    ],
    fittings: &[
        Block([-0.054, 0.142, 0.04], [0.03, 0.075, 0.04], Plain(CARBON)),
        Tube([0.0, 0.1, -0.1], 0.14, [0.057; 2], Plain(STEEL)),
        Tube([0.0, 0.1, -0.2], 0.02, [0.056; 2], Trim),
    ],
    magazine: &[],
};

const SHOTGUN: Art = Art {
    colour: HOT,
    kill_word: "SHOTGUN",
    crosshair: Crosshair::Ring,
    recoil: 3.5,
    recovery: 8.0,
    sight: vec3(0.0, 0.135, 0.0),
    muzzle: vec3(0.0, 0.075, -0.6),
    body: &[
        Block([0.0, 0.06, -0.04], [0.052, 0.07, 0.24], Plain(STEEL)),
        Tube([0.0, 0.075, -0.38], 0.44, [0.02; 2], Plain(CARBON)),
        Tube([0.0, 0.036, -0.35], 0.38, [0.015; 2], Plain(STEEL)),
        Tube([0.0, 0.038, -0.32], 0.17, [0.03; 2], Plain(WOOD)),
        Block([0.0, 0.04, 0.17], [0.04, 0.08, 0.18], Plain(WOOD)),
        Block([0.0, 0.06, -0.165], [0.056, 0.076, 0.014], Glowing(HOT)),
    ],
    fittings: &[
        Block([0.0, 0.105, 0.0], [0.03, 0.02, 0.04], Plain(CARBON)),
        Block([0.0, -0.015, 0.015], [0.032, 0.1, 0.045], Plain(WOOD)),
        Tube([0.0, 0.075, -0.58], 0.04, [0.025; 2], Plain(STEEL)),
        Block([0.0, 0.07, -0.06], [0.054, 0.006, 0.12], Trim),
    ],
    magazine: &[Tube([0.0, 0.03, -0.1], 0.06, [0.011; 2], Plain(HOT))],
};

/// A blow is struck with whatever is in hand, so it has no model.
const MELEE: Art = Art {
    colour: TEXT,
    kill_word: "MELEE",
    crosshair: Crosshair::Cross,
    recoil: 0.0,
    recovery: 9.0,
    sight: Vec3::ZERO,
    muzzle: Vec3::ZERO,
    body: &[],
    fittings: &[],
    magazine: &[],
};

/// It is never in hand either.
const GRENADE: Art = Art { colour: GOOD, kill_word: "GRENADE", ..MELEE };
