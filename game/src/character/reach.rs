//! The bounding capsule that contains a body's hitboxes in every stance.

use std::f32::consts::{FRAC_PI_2, TAU};

use super::clips::CYCLE_KEYS;
use super::gait::{RUN_SPEED, SPRINT_SPEED};
use super::solve::{Solver, Transform};
use super::stance::Stance;
use crate::math::{Bounded, Capsule, Vec3};

/// Added to the radius, to cover the stances between those that are sampled.
const MARGIN: f32 = 0.04;

/// The result of [`measure`] for the built-in humanoid, which is created too often to measure each
/// time.
pub(super) const HUMANOID: Capsule =
    Capsule { a: Vec3::new(0.0, 0.469, 0.0), b: Vec3::new(0.0, 1.023, 0.0), radius: 0.842 };

/// Finds the bounding capsule by posing the extremes of every field of a stance.
pub(super) fn measure(solver: &Solver) -> Capsule {
    let frame = Transform::of_body(&Stance::default());
    // Each end of each hitbox, as its distance from the axis, its height and its radius.
    let mut balls = Vec::new();
    for stance in extremes() {
        let solved = solver.solve(&stance, &frame);
        for (bone, local) in solved.bones.iter().zip(&solver.capsules) {
            let Capsule { a, b, radius } = bone.capsule(local);
            balls.extend([a, b].map(|end| (end.xz().norm(), end.y, radius)));
        }
    }
    let radius =
        balls.iter().fold(0.0, |widest, (out, _, own)| (out + own).at_least(widest)) + 0.01;
    let (mut low, mut high) = (f32::MAX, f32::MIN);
    for (out, height, own) in balls {
        let slack = ((radius - own) * (radius - own) - out * out).sqrt();
        low = low.at_most(height + slack);
        high = high.at_least(height - slack);
    }
    Capsule { a: Vec3::y() * low.at_most(high), b: Vec3::y() * high, radius: radius + MARGIN }
}

fn extremes() -> Vec<Stance> {
    const HEADINGS: usize = 12;
    let mut stances = Vec::new();
    for crouch in [0.0, 0.5, 1.0] {
        let still = Stance { crouch, ..Stance::default() };
        for velocity in [0.0, RUN_SPEED, SPRINT_SPEED].map(|speed| -Vec3::z() * speed) {
            for (sights, airborne) in [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)] {
                stances.extend((-4..=4).map(|step| {
                    let pitch = step as f32 * FRAC_PI_2 / 4.0;
                    Stance { velocity, sights, airborne, pitch, ..still }
                }));
            }
        }
        for speed in [RUN_SPEED, SPRINT_SPEED] {
            for heading in 0..HEADINGS {
                let (sin, cos) = libm::sincosf(heading as f32 * TAU / HEADINGS as f32);
                let velocity = Vec3::new(sin, 0.0, -cos) * speed;
                stances.extend((0..CYCLE_KEYS).map(|key| {
                    let gait = key as f32 / CYCLE_KEYS as f32;
                    Stance { velocity, gait, sights: (heading % 2) as f32, ..still }
                }));
            }
        }
    }
    stances
}

/// Clamps a hitbox's end, in body space, so that the hitbox stays inside `reach`. Sampling stances
/// cannot prove the bound for arbitrary clips, so this enforces it.
#[inline]
pub(super) fn confine(end: Vec3, radius: f32, reach: &Capsule) -> Vec3 {
    // Leave a millimetre for the rounding of world coordinates.
    let room = reach.radius - radius - 0.001;
    let height = end.y.at_least(reach.a.y).at_most(reach.b.y);
    let out_squared = end.x * end.x + (end.y - height) * (end.y - height) + end.z * end.z;
    if out_squared > room * room {
        (Vec3::y() * height).lerp(&end, room / out_squared.sqrt())
    } else {
        end
    }
}
