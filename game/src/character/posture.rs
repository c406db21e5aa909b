//! A posture: the few values that describe how a body is held. Clips and procedural animation both
//! produce one, and the solver turns it into bones.

use nalgebra::{Quaternion, UnitQuaternion};
use serde::{Deserialize, Serialize};

use crate::math::Vec3;

/// A rotation from the rest pose, as a quaternion that is not normalised, so that postures can be
/// blended linearly.
pub(super) type BlendQuat = Quaternion<f32>;

/// In the body's own space. The arms and the head are missing because they follow the aim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Posture {
    pub pelvis: Vec3,
    pub hips: BlendQuat,
    pub chest: BlendQuat,
    /// Left, then right.
    pub legs: [Leg; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Leg {
    pub ankle: Vec3,
    /// The axis about which the knee bends: +X when it points ahead.
    pub hinge: Vec3,
    pub foot: BlendQuat,
}

impl Posture {
    /// Blends `share` of the way to `other`, which is evaluated only if `share` is above zero.
    pub fn blend(self, share: f32, other: impl FnOnce() -> Posture) -> Posture {
        if share <= 0.0 {
            return self;
        }
        let other = other();
        let leg = |side: usize| {
            let (from, to) = (&self.legs[side], &other.legs[side]);
            Leg {
                ankle: from.ankle.lerp(&to.ankle, share),
                hinge: from.hinge.lerp(&to.hinge, share),
                foot: from.foot.lerp(&to.foot, share),
            }
        };
        Posture {
            pelvis: self.pelvis.lerp(&other.pelvis, share),
            hips: self.hips.lerp(&other.hips, share),
            chest: self.chest.lerp(&other.chest, share),
            legs: [leg(0), leg(1)],
        }
    }

    pub fn numbers(&self) -> impl Iterator<Item = f32> {
        let legs = self.legs.iter();
        let legs = legs.flat_map(|leg| leg.ankle.iter().chain(&leg.hinge).chain(&leg.foot.coords));
        self.pelvis.iter().chain(&self.hips.coords).chain(&self.chest.coords).chain(legs).copied()
    }
}

/// Pitches the front up by about `radians`. It uses a short series instead of a sine and a cosine,
/// because a pose needs dozens of these.
pub(super) fn pitch_by(radians: f32) -> BlendQuat {
    BlendQuat::new(1.0 - radians * radians / 12.0, radians * 0.5, 0.0, 0.0)
}

/// Turns the front to the left by about `radians`.
pub(super) fn yaw_by(radians: f32) -> BlendQuat {
    BlendQuat::new(1.0 - radians * radians / 12.0, 0.0, radians * 0.5, 0.0)
}

pub(super) fn unit(turn: BlendQuat) -> UnitQuaternion<f32> {
    UnitQuaternion::try_new(turn, 1e-6).unwrap_or_default()
}
