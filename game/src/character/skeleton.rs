//! A body at rest: standing on the origin, facing -Z, with +X to its right.

use serde::{Deserialize, Serialize};

use super::bone::{ARMS, COUNT, LEGS, OUTWARDS};
use crate::math::{Capsule, Vec3};

/// Every character stands this tall, because all share one collision shape and eye height.
pub(super) const HEIGHT: f32 = 1.8;
pub(super) const CROUCHED_HEIGHT: f32 = 1.25;
/// A body that cannot crouch low enough shrinks as it crouches, down to this scale.
pub(super) const LEAST_CROUCHED_SCALE: f32 = 0.75;
/// No limb segment may be shorter, so that each has a direction.
pub(super) const SHORTEST_SEGMENT: f32 = 0.02;
/// No part of a body lies further from its root.
pub(super) const MAX_EXTENT: f32 = 2.0 * HEIGHT;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Skeleton {
    /// The point about which each bone turns.
    pub joints: [Vec3; COUNT],
    pub capsules: [Capsule; COUNT],
}

impl Skeleton {
    pub fn humanoid() -> Skeleton {
        type Row = ([f32; 3], [f32; 3], [f32; 3], f32);
        // The joint, the capsule's two ends and its radius.
        const TRUNK: [Row; 5] = [
            ([0.0, 0.97, 0.0], [-0.055, 0.97, 0.005], [0.055, 0.97, 0.005], 0.125),
            ([0.0, 1.07, 0.0], [0.0, 1.10, 0.0], [0.0, 1.22, 0.0], 0.138),
            ([0.0, 1.24, 0.0], [-0.06, 1.36, 0.0], [0.06, 1.36, 0.0], 0.145),
            ([0.0, 1.50, 0.01], [0.0, 1.49, 0.01], [0.0, 1.57, 0.005], 0.055),
            ([0.0, 1.60, 0.0], [0.0, 1.655, -0.02], [0.0, 1.705, -0.005], 0.108),
        ];
        const RIGHT_ARM: [Row; 3] = [
            ([0.195, 1.44, 0.0], [0.195, 1.43, 0.0], [0.195, 1.17, 0.0], 0.06),
            ([0.195, 1.15, 0.0], [0.195, 1.15, 0.0], [0.195, 0.92, 0.0], 0.048),
            ([0.195, 0.89, 0.0], [0.195, 0.86, 0.0], [0.195, 0.82, 0.0], 0.045),
        ];
        const RIGHT_LEG: [Row; 3] = [
            ([0.095, 0.93, 0.0], [0.095, 0.90, 0.0], [0.095, 0.54, 0.0], 0.088),
            ([0.095, 0.51, 0.0], [0.095, 0.50, 0.0], [0.095, 0.13, 0.0], 0.066),
            ([0.095, 0.09, 0.0], [0.095, 0.055, 0.02], [0.095, 0.055, -0.14], 0.055),
        ];

        let mut skeleton =
            Skeleton { joints: [Vec3::zeros(); COUNT], capsules: [Capsule::default(); COUNT] };
        let mut place = |first: usize, rows: &[Row], outwards: f32| {
            let point = |[x, y, z]: [f32; 3]| Vec3::new(x * outwards, y, z);
            for (bone, &(joint, a, b, radius)) in (first..).zip(rows) {
                skeleton.joints[bone] = point(joint);
                skeleton.capsules[bone] = Capsule { a: point(a), b: point(b), radius };
            }
        };
        place(0, &TRUNK, 1.0);
        for side in 0..2 {
            place(ARMS[side], &RIGHT_ARM, OUTWARDS[side]);
            place(LEGS[side], &RIGHT_LEG, OUTWARDS[side]);
        }
        skeleton
    }

    /// From `bone`'s joint to the next bone's.
    pub fn segment(&self, bone: usize) -> Vec3 {
        self.joints[bone + 1] - self.joints[bone]
    }

    pub fn leg_length(&self) -> f32 {
        self.joints[LEGS[0]].y - self.joints[LEGS[0] + 2].y
    }

    pub fn numbers(&self) -> impl Iterator<Item = f32> {
        self.joints.iter().zip(&self.capsules).flat_map(|(joint, capsule)| {
            joint.iter().chain(&capsule.a).chain(&capsule.b).copied().chain([capsule.radius])
        })
    }

    pub fn check(&self) -> Result<(), &'static str> {
        if !self.numbers().all(|number| number.abs() <= MAX_EXTENT) {
            return Err("a joint or a hitbox lies far from the body");
        }
        if self.capsules.iter().any(|capsule| capsule.radius <= 0.0) {
            return Err("a hitbox has no thickness");
        }
        let mut segments = ARMS.into_iter().chain(LEGS).flat_map(|limb| [limb, limb + 1]);
        if segments.any(|bone| self.segment(bone).norm() < SHORTEST_SEGMENT) {
            return Err("two joints of a limb are in the same place");
        }
        if self.leg_length() < 2.0 * SHORTEST_SEGMENT {
            return Err("the feet are not below the hips");
        }
        Ok(())
    }
}
