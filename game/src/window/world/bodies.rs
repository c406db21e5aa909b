//! Other players, built on their hitboxes or on the rig's skin.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3};

use super::models;
use super::skins::Skins;
use super::solids::{Solids, facing, glowing};
use crate::character::{BodyPart, Bone, Rig, Stance};
use crate::frame::{Character, Frame};
use crate::math::Capsule;
use crate::player::PlayerId;
use crate::window::colour::Colour;
use crate::window::palette::{self, CARBON, INK, SHELL, TEXT};
use crate::window::scene_view::{SceneView, point};

const FALL_SECONDS: f32 = 0.55;
const SINK_FROM_SECONDS: f32 = 2.0;
const GONE_SECONDS: f32 = 3.0;

#[derive(Default)]
pub struct Bodies {
    /// Seconds since each of the dead fell; `None` for the living.
    dead_for: BTreeMap<PlayerId, Option<f32>>,
}

/// Where the rig holds the weapon.
pub fn grip(rig: &Rig, stance: &Stance) -> Affine3A {
    let (grip, direction) = rig.weapon_pose(stance);
    facing(point(grip), point(direction))
}

impl Bodies {
    pub fn cut(&mut self) {
        self.dead_for.clear();
    }

    pub fn draw(
        &mut self,
        solids: &mut Solids,
        skins: &mut Skins,
        frame: &Frame,
        rig: &Rig,
        lens: &SceneView,
        dt_seconds: f32,
    ) {
        let since_death = |other: &Character| match self.dead_for.get(&other.player) {
            _ if other.alive => None,
            Some(before) => Some(before.unwrap_or(0.0) + dt_seconds),
            // First seen dead: it fell some time ago.
            None => Some(FALL_SECONDS),
        };
        self.dead_for =
            frame.characters.iter().map(|other| (other.player, since_death(other))).collect();

        let middle = |other: &Character| point(other.stance.root) + Vec3::Y;
        let mut seen: Vec<_> = (frame.characters.iter())
            .filter(|other| lens.sees(middle(other), 2.2))
            .map(|other| (middle(other).distance(lens.eye) * lens.spread.y, other))
            .collect();
        seen.sort_by(|a, b| a.0.total_cmp(&b.0));

        for (range, other) in seen {
            let mut colour = palette::of_player(other.player);
            solids.place = match self.dead_for[&other.player] {
                None => Affine3A::IDENTITY,
                Some(GONE_SECONDS..) => continue,
                Some(seconds) => {
                    colour = palette::mix(colour, CARBON, seconds.min(0.7));
                    fallen(&other.stance, seconds)
                }
            };
            if !skins.add(solids, rig, &other.stance, colour) {
                capsules(solids, rig, other, range, colour);
            }
            if other.alive {
                solids.place = grip(rig, &other.stance);
                models::weapon(solids, other.weapon, colour, 0.0);
            }
        }
    }
}

/// Topples backwards about the heels, lies still, then sinks away.
fn fallen(stance: &Stance, seconds: f32) -> Affine3A {
    let fall = (seconds / FALL_SECONDS).min(1.0).powi(2);
    let lift = 0.12 * fall - 0.7 * (seconds - SINK_FROM_SECONDS).max(0.0);
    let (root, right) = (point(stance.root), Quat::from_rotation_y(stance.yaw) * Vec3::X);
    let turn = Quat::from_axis_angle(right, fall * FRAC_PI_2);
    Affine3A::from_rotation_translation(turn, root + Vec3::Y * lift)
        * Affine3A::from_translation(-root)
}

/// `range` is the distance, shortened by any zoom.
fn capsules(solids: &mut Solids, rig: &Rig, other: &Character, range: f32, colour: Colour) {
    let detail = match range {
        ..3.0 => 5,
        ..8.0 => 3,
        ..30.0 => 2,
        _ => 1,
    };
    for (bone, hitbox) in rig.bones().iter().zip(rig.pose(&other.stance)) {
        solids.capsule(
            [point(hitbox.a), point(hitbox.b)],
            hitbox.radius,
            detail,
            suit(bone, colour),
        );
        if bone.part == BodyPart::Head {
            let lit = glowing(palette::mix(colour, TEXT, 0.25));
            visor(solids, &hitbox, &other.stance, detail, other.alive.then_some(lit));
        }
    }
}

fn suit(bone: &Bone, colour: Colour) -> Colour {
    let is = |names: &[&str]| names.iter().any(|name| bone.name.starts_with(name));
    match bone.part {
        BodyPart::Head => SHELL,
        _ if is(&["neck", "hand", "foot", "pelvis"]) => CARBON,
        _ if is(&["belly", "thigh"]) => palette::mix(colour, CARBON, 0.55),
        _ if is(&["forearm"]) => SHELL,
        _ => colour,
    }
}

/// Sunk into the head, so that it stands about a centimetre proud of the hitbox.
fn visor(solids: &mut Solids, head: &Capsule, stance: &Stance, detail: u32, lit: Option<Colour>) {
    let turn = Quat::from_rotation_y(stance.yaw) * Quat::from_rotation_x(stance.pitch * 0.6);
    let ends = |half_width: f32, ahead: f32| {
        [-half_width, half_width]
            .map(|x| point(head.middle()) + turn * Vec3::new(x, 0.0, -ahead) * head.radius)
    };
    solids.capsule(ends(0.26, 0.48), head.radius * 0.57, detail, INK);
    if let Some(colour) = lit {
        solids.capsule(ends(0.36, 0.92), head.radius * 0.16, detail.min(2), colour);
    }
}
