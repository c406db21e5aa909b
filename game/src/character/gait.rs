//! Procedural standing, running, crouching and jumping, for a body of any proportions.

use std::f32::consts::TAU;

use super::bone::{HEAD, LEGS, OUTWARDS, PELVIS};
use super::posture::{Leg, Posture, pitch_by, unit, yaw_by};
use super::skeleton::{CROUCHED_HEIGHT, HEIGHT, Skeleton};
use crate::math::{Bounded, Vec3};

pub(super) const CROUCH_SPEED: f32 = 3.0;
pub(super) const RUN_SPEED: f32 = 6.0;
pub(super) const SPRINT_SPEED: f32 = 9.0;

/// How far [`Stance::gait`](super::Stance::gait) advances for a metre of ground.
pub fn gait_per_metre(speed: f32, crouch: f32) -> f32 {
    let cycle_metres = 0.9 + 0.48 * speed.abs().at_most(2.0 * SPRINT_SPEED);
    1.0 / (cycle_metres * (1.0 - 0.25 * crouch.clamp(0.0, 1.0)))
}

/// A way of running. Lengths are in leg lengths and angles in radians.
pub(super) struct Stride {
    crouch: f32,
    /// How far a foot swings either way.
    swing: f32,
    lift: f32,
    /// How far the hips are lowered, so that the feet can reach the ground at full stride.
    sink: f32,
    bob: f32,
    lean: f32,
}

pub(super) const RUN: Stride =
    Stride { crouch: 0.0, swing: 0.56, lift: 0.48, sink: 0.06, bob: 0.03, lean: 0.16 };
pub(super) const SPRINT: Stride =
    Stride { crouch: 0.0, swing: 0.66, lift: 0.62, sink: 0.09, bob: 0.035, lean: 0.28 };
pub(super) const CROUCH_RUN: Stride =
    Stride { crouch: 1.0, swing: 0.36, lift: 0.13, sink: -0.02, bob: 0.012, lean: 0.04 };

/// Standing still with the left foot ahead, from upright at 0 to crouched at 1.
pub(super) fn still(skeleton: &Skeleton, crouch: f32) -> Posture {
    const LEAN: f32 = 0.5;
    /// How far leaning lowers the head and moves it forward, for each metre of back.
    const LEAN_DROP: f32 = 0.09;
    const LEAN_REACH: f32 = 0.3;

    let length = skeleton.leg_length();
    let back = skeleton.joints[HEAD].y - skeleton.joints[PELVIS].y;
    let drop = (HEIGHT - CROUCHED_HEIGHT - LEAN_DROP * back).at_most(0.62 * length);
    let leg = |side: usize| {
        let outwards = OUTWARDS[side];
        let (hip, ankle) = (skeleton.joints[LEGS[side]], skeleton.joints[LEGS[side] + 2]);
        let spread = outwards * length * (0.05 + 0.03 * crouch);
        let stagger = length * (outwards * (0.11 + 0.06 * crouch) + 0.08 * crouch);
        let splay = -outwards * 0.18 - 0.08;
        Leg {
            ankle: Vec3::new(hip.x + spread, ankle.y, ankle.z + stagger),
            hinge: Vec3::new(1.0, 0.0, -splay),
            foot: yaw_by(splay),
        }
    };
    let settle = 0.018 * length * (1.0 - crouch);
    Posture {
        pelvis: skeleton.joints[PELVIS]
            + Vec3::new(0.0, -settle - drop * crouch, LEAN_REACH * back * crouch),
        hips: pitch_by(-0.8 * LEAN * crouch) * yaw_by(-0.2),
        chest: pitch_by(-0.03 - LEAN * crouch),
        legs: [leg(0), leg(1)],
    }
}

/// Running straight ahead. At a `gait` of 0 the left foot is furthest forward. `backwards`, from 0
/// to 1, lowers and shortens the steps for running backwards.
pub(super) fn running(skeleton: &Skeleton, stride: &Stride, gait: f32, backwards: f32) -> Posture {
    let length = skeleton.leg_length();
    let (sin, cos) = libm::sincosf(gait * TAU);
    let forwards = 1.0 - backwards;
    let leg = |side: usize| {
        let (sin, cos) = (sin * -OUTWARDS[side], cos * -OUTWARDS[side]);
        let (hip, ankle) = (skeleton.joints[LEGS[side]], skeleton.joints[LEGS[side] + 2]);
        // The heel is highest early in the swing, while it is still behind the body.
        let raised = 0.5 - 0.46 * sin - 0.196 * cos;
        let lift = stride.lift * raised * raised * (0.5 + 0.5 * forwards);
        let ahead = stride.swing * (cos * (0.75 + 0.25 * forwards) - 0.16 * forwards);
        Leg {
            ankle: Vec3::new(hip.x, ankle.y + lift * length, ankle.z - ahead * length),
            hinge: Vec3::new(1.0, 0.0, OUTWARDS[side] * 0.15 * stride.crouch),
            foot: pitch_by(lift * (1.7 * cos - 2.2) * (0.3 + 0.7 * forwards)),
        }
    };
    let base = still(skeleton, stride.crouch);
    let rise = stride.bob * (cos * cos - sin * sin - sin * cos) - stride.sink;
    Posture {
        pelvis: base.pelvis + Vec3::new(0.0, rise * length, 0.3 * stride.lean * forwards),
        hips: pitch_by(-0.4 * stride.crouch - 0.6 * stride.lean * forwards) * yaw_by(-0.14 * cos),
        chest: base.chest * pitch_by(-stride.lean * forwards) * yaw_by(0.07 * cos),
        legs: [leg(0), leg(1)],
    }
}

/// In the air, with the left knee the higher.
pub(super) fn tucked(skeleton: &Skeleton) -> Posture {
    let length = skeleton.leg_length();
    let mut posture = still(skeleton, 0.0);
    posture.chest = pitch_by(-0.14);
    for (leg, (lift, toes)) in posture.legs.iter_mut().zip([(0.42, -0.35), (0.3, -0.9)]) {
        leg.ankle += Vec3::new(0.0, lift, 0.1) * length;
        leg.foot *= pitch_by(toes);
    }
    posture
}

/// Turns a run straight ahead into one along `heading`, a level unit vector in the body's space.
/// The hips turn part of the way and the chest stays with the aim.
pub(super) fn steer(skeleton: &Skeleton, mut posture: Posture, heading: Vec3) -> Posture {
    // Once the heading is a little behind sideways, the hips switch from facing it to backing into
    // it.
    let facing = (3.0 * (0.4 - heading.z)).clamp(-1.0, 1.0);
    let turn = unit(yaw_by(-0.85 * heading.x * facing));
    posture.hips = *turn * posture.hips;
    for (leg, first) in posture.legs.iter_mut().zip(LEGS) {
        let rest = skeleton.joints[first + 2].z;
        let beside = Vec3::new(leg.ankle.x, leg.ankle.y, rest);
        leg.ankle = turn * beside + heading * (rest - leg.ankle.z);
        leg.hinge = turn * leg.hinge;
        leg.foot = *turn * leg.foot;
    }
    posture
}
