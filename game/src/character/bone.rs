//! The bones that every rig has, whatever its file calls them.

use serde::{Deserialize, Serialize};

/// What a hit counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BodyPart {
    Head,
    Torso,
    Arm,
    Leg,
}

/// One hitbox of a rig.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bone {
    pub name: &'static str,
    pub part: BodyPart,
    pub radius: f32,
}

pub(super) const COUNT: usize = 17;

pub(super) const PELVIS: usize = 0;
pub(super) const BELLY: usize = 1;
pub(super) const CHEST: usize = 2;
pub(super) const NECK: usize = 3;
pub(super) const HEAD: usize = 4;
/// The first of each arm's three bones, left then right.
pub(super) const ARMS: [usize; 2] = [5, 8];
/// The first of each leg's three bones, left then right.
pub(super) const LEGS: [usize; 2] = [11, 14];
/// The sign of X on each side, left then right.
pub(super) const OUTWARDS: [f32; 2] = [-1.0, 1.0];

pub(super) const NAMES: [&str; COUNT] = [
    "pelvis",
    "belly",
    "chest",
    "neck",
    "head",
    "upper_arm_l",
    "forearm_l",
    "hand_l",
    "upper_arm_r",
    "forearm_r",
    "hand_r",
    "thigh_l",
    "shin_l",
    "foot_l",
    "thigh_r",
    "shin_r",
    "foot_r",
];

pub(super) fn part(bone: usize) -> BodyPart {
    match bone {
        HEAD => BodyPart::Head,
        _ if bone < ARMS[0] => BodyPart::Torso,
        _ if bone < LEGS[0] => BodyPart::Arm,
        _ => BodyPart::Leg,
    }
}
