//! Solves a stance into a transform for every bone: forward kinematics for the spine, and two-bone
//! IK for the limbs.

use std::f32::consts::FRAC_PI_2;

use nalgebra::Matrix3;

use super::bone::{ARMS, BELLY, CHEST, COUNT, HEAD, LEGS, NECK, OUTWARDS, PELVIS};
use super::clips::Clips;
use super::posture::{BlendQuat, Posture, pitch_by, unit, yaw_by};
use super::skeleton::Skeleton;
use super::stance::Stance;
use crate::math::{Bounded, Capsule, Vec3};

/// A rigid transform: a position and an orientation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Transform {
    pub origin: Vec3,
    pub axes: Matrix3<f32>,
}

impl Transform {
    /// From the body's own space to the world.
    pub fn of_body(stance: &Stance) -> Transform {
        let (sin, cos) = libm::sincosf(stance.yaw);
        let axes = Matrix3::new(cos, 0.0, sin, 0.0, 1.0, 0.0, -sin, 0.0, cos);
        Transform { origin: stance.root, axes }
    }

    #[inline]
    pub fn point(&self, local: Vec3) -> Vec3 {
        // Written out by hand, because a pose calls this ninety times and nalgebra's product is
        // slower.
        let [x, y, z] = &self.axes.data.0;
        let along = |row: usize| x[row] * local.x + y[row] * local.y + z[row] * local.z;
        Vec3::new(self.origin.x + along(0), self.origin.y + along(1), self.origin.z + along(2))
    }

    #[inline]
    pub fn capsule(&self, local: &Capsule) -> Capsule {
        Capsule { a: self.point(local.a), b: self.point(local.b), radius: local.radius }
    }

    /// It is then no longer rigid, and has no [`inverse`](Self::inverse).
    #[inline]
    pub fn scaled(&self, scale: f32) -> Transform {
        Transform { origin: self.origin, axes: self.axes * scale }
    }

    pub fn inverse(&self) -> Transform {
        let axes = self.axes.transpose();
        Transform { origin: -(axes * self.origin), axes }
    }

    /// `inner` first, then this.
    pub fn after(&self, inner: &Transform) -> Transform {
        Transform { origin: self.point(inner.origin), axes: self.axes * inner.axes }
    }

    fn turned(origin: Vec3, turn: BlendQuat) -> Transform {
        Transform { origin, axes: unit(turn).to_rotation_matrix().into_inner() }
    }

    /// A limb segment, with X as its hinge axis and Y along it. The two must be perpendicular unit
    /// vectors.
    fn segment(origin: Vec3, hinge: Vec3, along: Vec3) -> Transform {
        Transform { origin, axes: Matrix3::from_columns(&[hinge, along, hinge.cross(&along)]) }
    }
}

/// A posed body, in its own space.
pub(super) struct Solved {
    pub bones: [Transform; COUNT],
    pub grip: Vec3,
    pub barrel: Vec3,
}

#[derive(Clone, Debug)]
pub(super) struct Solver {
    pub skeleton: Skeleton,
    pub clips: Clips,
    /// From the body at rest to each bone's own space.
    pub inverse_bind: [Transform; COUNT],
    /// Each in its bone's own space.
    pub capsules: [Capsule; COUNT],
    /// From each bone's joint to the next bone's; for a hand, from the wrist to the palm.
    lengths: [f32; COUNT],
}

impl Solver {
    pub fn new(skeleton: Skeleton, clips: Clips) -> Solver {
        let mut rest =
            skeleton.joints.map(|origin| Transform { origin, axes: Matrix3::identity() });
        let mut lengths = [0.0; COUNT];
        for limb in ARMS.into_iter().chain(LEGS) {
            let hinge =
                if ARMS.contains(&limb) { elbow_at_rest(&skeleton, limb) } else { Vec3::x() };
            for bone in [limb, limb + 1] {
                lengths[bone] = skeleton.segment(bone).norm();
                let along = skeleton.segment(bone) / lengths[bone];
                rest[bone] = Transform::segment(
                    skeleton.joints[bone],
                    perpendicular_to(along, hinge),
                    along,
                );
            }
        }
        for hand in ARMS.map(|arm| arm + 2) {
            rest[hand].axes = rest[hand - 1].axes;
            lengths[hand] = (skeleton.capsules[hand].middle() - skeleton.joints[hand]).norm();
        }
        let inverse_bind = rest.map(|transform| transform.inverse());
        let capsules =
            std::array::from_fn(|bone| inverse_bind[bone].capsule(&skeleton.capsules[bone]));
        Solver { skeleton, clips, inverse_bind, capsules, lengths }
    }

    /// `frame` is [`Transform::of_body`] for this stance.
    pub fn solve(&self, stance: &Stance, frame: &Transform) -> Solved {
        let stance = in_body_space(stance, frame);
        self.solve_posture(
            &self.clips.posture(&self.skeleton, &stance),
            stance.pitch,
            stance.sights,
        )
    }

    pub fn solve_posture(&self, posture: &Posture, pitch: f32, sights: f32) -> Solved {
        let mut bones = [Transform { origin: posture.pelvis, axes: Matrix3::identity() }; COUNT];
        self.place_spine(&mut bones, posture, pitch, sights);
        for (leg, thigh) in posture.legs.iter().zip(LEGS) {
            let hip = self.joint_on(&bones, PELVIS, thigh);
            let lengths = [self.lengths[thigh], self.lengths[thigh + 1]];
            let [upper, lower] = two_bone_ik(hip, leg.ankle, lengths, leg.hinge);
            let foot = Transform::turned(lower.point(Vec3::y() * lengths[1]), leg.foot);
            bones[thigh..thigh + 3].copy_from_slice(&[upper, lower, foot]);
        }
        let (rise, level) = libm::sincosf(pitch);
        let barrel = Vec3::new(0.0, rise, -level);
        let grip = self.place_arms(&mut bones, barrel, sights);
        Solved { bones, grip, barrel }
    }

    /// Where `bone`'s joint is, given that it rides on `parent`, a bone of the trunk.
    fn joint_on(&self, bones: &[Transform; COUNT], parent: usize, bone: usize) -> Vec3 {
        bones[parent].point(self.skeleton.joints[bone] - self.skeleton.joints[parent])
    }

    fn place_spine(
        &self,
        bones: &mut [Transform; COUNT],
        posture: &Posture,
        pitch: f32,
        sights: f32,
    ) {
        // A body that is already leaning forward bends less, or its back would hide its head.
        let room = (1.0 + 3.0 * posture.chest.i).clamp(0.0, 1.0);
        let bend = 0.25 * if pitch < 0.0 { pitch * room } else { pitch };
        // The left shoulder leads, to reach along the gun.
        let chest =
            pitch_by(bend - 0.06 * sights * room) * posture.chest * yaw_by(-0.4 - 0.12 * sights);
        let head = pitch_by(0.55 * pitch - 0.08 * sights);
        bones[PELVIS] = Transform::turned(posture.pelvis, posture.hips);
        for (bone, turn) in
            [(BELLY, posture.hips + chest), (CHEST, chest), (NECK, chest + head), (HEAD, head)]
        {
            bones[bone] = Transform::turned(self.joint_on(bones, bone - 1, bone), turn);
        }
    }

    /// Places both arms on the gun, and returns the position of the grip, which is in the right
    /// palm.
    fn place_arms(&self, bones: &mut [Transform; COUNT], barrel: Vec3, sights: f32) -> Vec3 {
        let shoulders = ARMS.map(|arm| self.joint_on(bones, CHEST, arm));
        let length: f32 = self.lengths[ARMS[1]..ARMS[1] + 3].iter().sum();
        let hands_apart = 0.38 * length;

        // The gun turns about the grip, which itself follows the aim only a little.
        let at_hip = Vec3::new(0.19, -0.4, -0.44);
        let at_eye = Vec3::new(0.13, 0.02, -0.47);
        let follow = Vec3::new(0.0, 0.2 * barrel.y - 0.1 * sights * barrel.y, 0.0);
        let mut grip =
            (shoulders[0] + shoulders[1]) * 0.5 + (at_hip.lerp(&at_eye, sights) + follow) * length;
        // Keep the hands low enough that they do not block a level shot at the middle of the head.
        let thickness =
            self.capsules[ARMS[0] + 2].radius.at_least(self.capsules[ARMS[0] + 1].radius);
        let ceiling = bones[HEAD].point(self.capsules[HEAD].middle()).y - thickness - 0.07;
        grip.y = grip.y.at_most(ceiling - hands_apart * barrel.y.at_least(0.0));

        let mut place = |side: usize, palm: Vec3| {
            let arm = ARMS[side];
            let lengths = [self.lengths[arm], self.lengths[arm + 1] + self.lengths[arm + 2]];
            let elbow_towards = Vec3::new(OUTWARDS[side] * 0.7, -1.0, 0.35);
            let hinge = (palm - shoulders[side]).cross(&elbow_towards);
            let [upper, lower] = two_bone_ik(shoulders[side], palm, lengths, hinge);
            let wrist = lower.point(Vec3::y() * self.lengths[arm + 1]);
            let hand = Transform { origin: wrist, ..lower };
            bones[arm..arm + 3].copy_from_slice(&[upper, lower, hand]);
            lower.point(Vec3::y() * lengths[1])
        };
        let grip = place(1, grip);
        place(0, grip + barrel * hands_apart);
        grip
    }
}

/// Converts a stance to body space. It also clamps every field to its range, so that no stance can
/// pose a body outside its bounding capsule.
fn in_body_space(stance: &Stance, frame: &Transform) -> Stance {
    let within = |value: f32, low: f32, high: f32| {
        if value.is_nan() { 0.0 } else { value.clamp(low, high) }
    };
    let level = |speed: f32| within(speed, -1e6, 1e6);
    let velocity = Vec3::new(level(stance.velocity.x), 0.0, level(stance.velocity.z));
    Stance {
        root: Vec3::zeros(),
        velocity: frame.axes.tr_mul(&velocity),
        yaw: 0.0,
        pitch: within(stance.pitch, -FRAC_PI_2, FRAC_PI_2),
        crouch: within(stance.crouch, 0.0, 1.0),
        sights: within(stance.sights, 0.0, 1.0),
        airborne: within(stance.airborne, 0.0, 1.0),
        gait: within(stance.gait - libm::floorf(stance.gait), 0.0, 1.0),
    }
}

/// Two-bone IK: the transforms of a limb's two segments, with its end as near to `target` as it can
/// reach.
fn two_bone_ik(from: Vec3, target: Vec3, [upper, lower]: [f32; 2], hinge: Vec3) -> [Transform; 2] {
    let offset = target - from;
    let wanted = offset.norm();
    let along = if wanted > 1e-6 { offset / wanted } else { -Vec3::y() };
    // Stop just short of straight, where a tiny change of distance would make the joint snap.
    let distance = wanted.at_least((upper - lower).abs() + 0.01).at_most(0.997 * (upper + lower));
    let hinge = perpendicular_to(along, hinge);
    let to_joint = (distance * distance + upper * upper - lower * lower) / (2.0 * distance);
    let bulge = (upper * upper - to_joint * to_joint).at_least(0.0).sqrt();
    let first = along * to_joint + hinge.cross(&along) * bulge;
    let second = along * distance - first;
    [
        Transform::segment(from, hinge, first / upper),
        Transform::segment(from + first, hinge, second / lower),
    ]
}

/// The unit vector closest to `wanted` that is perpendicular to the unit vector `along`.
fn perpendicular_to(along: Vec3, wanted: Vec3) -> Vec3 {
    let square = |vector: Vec3| (vector - along * vector.dot(&along)).try_normalize(1e-4);
    square(wanted).or_else(|| square(Vec3::x())).unwrap_or_else(Vec3::z)
}

/// The elbow's hinge axis at rest. An arm that is modelled bent defines it. For a straight arm, the
/// elbow is assumed to point backwards.
fn elbow_at_rest(skeleton: &Skeleton, arm: usize) -> Vec3 {
    let (upper, lower) = (skeleton.segment(arm).normalize(), skeleton.segment(arm + 1).normalize());
    let bent = lower.cross(&upper);
    if bent.norm() > 0.5 { bent } else { upper.cross(&Vec3::z()) }
}
