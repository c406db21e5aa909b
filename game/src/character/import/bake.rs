//! Bakes a clip into postures. It removes root motion, puts the feet on the floor, turns the body
//! to face ahead, and aligns the steps with the gait phase.

use std::f32::consts::TAU;

use nalgebra::{Matrix3, Matrix4, Rotation3, UnitQuaternion};

use super::ErrorMessage;
use super::animation::Animation;
use super::clip_names::Role;
use super::joints::Joints;
use super::tree::{Tree, translation};
use super::upright::{BodySpace, upright_axes};
use crate::character::bone::{ARMS, HEAD, LEGS, PELVIS};
use crate::character::clips::{CYCLE_KEYS, Clips, Cycle};
use crate::character::posture::{Leg, Posture, pitch_by, unit, yaw_by};
use crate::character::skeleton::{CROUCHED_HEIGHT, MAX_EXTENT};
use crate::character::solve::Solver;
use crate::math::{Bounded, Vec3};

/// How many times a clip is sampled, to find its steps or its most representative pose.
const SAMPLE_COUNT: usize = 128;
/// Radians. Bent any further, a body would hide its head behind its back and shoulders.
const MAX_LEAN: f32 = 0.5;

/// Every node's transform in the scene.
type Scene = Vec<Matrix4<f32>>;

struct Baker<'a> {
    tree: &'a Tree,
    joints: &'a Joints,
    space: &'a BodySpace,
    solver: &'a Solver,
    /// The up direction of this clip, in scene space.
    up: Vec3,
}

/// Adds `clip` to `clips`. `solver` has the body, and no clips.
pub(super) fn bake(
    (tree, joints, space): (&Tree, &Joints, &BodySpace),
    solver: &Solver,
    role: Role,
    clip: &Animation,
    clips: &mut Clips,
) -> Result<(), ErrorMessage> {
    let samples: Vec<Scene> =
        (0..SAMPLE_COUNT).map(|step| clip.pose(tree, step as f32 / SAMPLE_COUNT as f32)).collect();
    let mut baker = Baker { tree, joints, space, solver, up: space.up() };
    baker.up = baker.up_in(&samples);
    baker.bake(role, clip, &samples, clips)
}

impl Baker<'_> {
    /// Finds the clip's up direction: the axis of the scene, the armature or a root joint that is
    /// closest to the direction from feet to head. The rest pose alone is not enough, because the
    /// hips may have been saved tilted.
    fn up_in(&self, samples: &[Scene]) -> Vec3 {
        let rise = |scene| self.at(scene, HEAD) - self.between(scene, LEGS.map(|leg| leg + 2));
        let roughly = samples.iter().map(rise).sum::<Vec3>().normalize() + self.space.up() * 0.5;
        let above = self.tree.self_and_ancestors(self.joints.node(HEAD));
        let top_joint = above.filter(|&node| self.tree.nodes[node].is_joint).last();
        let armature = top_joint.and_then(|node| self.tree.nodes[node].parent);
        let root_joint = top_joint.filter(|&node| self.is_root_joint(node));
        let spaces = root_joint.into_iter().chain(armature).map(|node| samples[0][node]);
        let spaces = spaces.chain([Matrix4::identity()]);
        let axes = spaces.flat_map(|space| [0, 1, 2].map(|at| space.column(at).xyz().normalize()));
        let axes = axes.flat_map(|axis| [axis, -axis]);
        axes.max_by(|one, other| one.dot(&roughly).total_cmp(&other.dot(&roughly)))
            .unwrap_or(roughly)
    }

    /// Whether a joint only carries the body, which hangs from one of its children. The hips are no
    /// such joint, and lean with the body.
    fn is_root_joint(&self, node: usize) -> bool {
        let nodes = &self.tree.nodes;
        let branches = nodes[node].children.iter().filter(|&&child| nodes[child].area_below > 0.0);
        !nodes[node].skinned && branches.count() == 1
    }

    fn bake(
        &self,
        role: Role,
        clip: &Animation,
        samples: &[Scene],
        clips: &mut Clips,
    ) -> Result<(), ErrorMessage> {
        let highest = |height: &dyn Fn(&Scene) -> Vec3| {
            let height = |scene: &&Scene| height(scene).dot(&self.up);
            samples.iter().max_by(|one, other| height(one).total_cmp(&height(other)))
        };
        let held = |scene: Option<&Scene>| {
            let postures = self.postures(role, std::slice::from_ref(scene.unwrap_or(&samples[0])));
            postures.map(|postures| postures.first().copied())
        };
        match role {
            Role::Idle => clips.idle = held(None)?,
            Role::Crouch => clips.crouch = held(highest(&|scene| -self.at(scene, HEAD)))?,
            Role::Jump => {
                let feet = |scene: &Scene| self.between(scene, LEGS.map(|leg| leg + 2));
                clips.jump = held(highest(&feet))?;
            }
            Role::Run => clips.run = Some(self.cycle(role, clip, samples)?),
            Role::Sprint => clips.sprint = Some(self.cycle(role, clip, samples)?),
            Role::CrouchRun => clips.crouch_run = Some(self.cycle(role, clip, samples)?),
        }
        Ok(())
    }

    /// Extracts one stride. A clip may hold several and start anywhere in one, so this takes the
    /// Fourier series of how far the left foot leads the right. The strongest harmonic gives the
    /// number of strides, and its phase gives where one starts.
    fn cycle(
        &self,
        role: Role,
        clip: &Animation,
        samples: &[Scene],
    ) -> Result<Cycle, ErrorMessage> {
        const MAX_STRIDES: usize = 16;
        let postures = self.postures(role, samples)?;
        let harmonic = |strides: usize| {
            let mut along = 0.0;
            let mut across = 0.0;
            for (step, posture) in postures.iter().enumerate() {
                let lead = posture.legs[1].ankle.z - posture.legs[0].ankle.z;
                let (sin, cos) = libm::sincosf(TAU * (strides * step) as f32 / SAMPLE_COUNT as f32);
                along += 2.0 * lead * cos / SAMPLE_COUNT as f32;
                across += 2.0 * lead * sin / SAMPLE_COUNT as f32;
            }
            (libm::hypotf(along, across), libm::atan2f(across, along) / TAU, strides as f32)
        };
        let (_, first_step, strides) = ((1..=MAX_STRIDES).map(harmonic))
            .max_by(|one, other| one.0.total_cmp(&other.0))
            .filter(|(step_length, ..)| *step_length > 0.1)
            .ok_or("its feet take no steps forwards")?;
        let scene = |key: usize| {
            let share = (1.0 + first_step + key as f32 / CYCLE_KEYS as f32) / strides;
            clip.pose(self.tree, share.fract())
        };
        let keys = self.postures(role, &(0..CYCLE_KEYS).map(scene).collect::<Vec<_>>())?;
        Ok(Box::new(std::array::from_fn(|key| keys[key])))
    }

    fn postures(&self, role: Role, scenes: &[Scene]) -> Result<Vec<Posture>, ErrorMessage> {
        let skeleton = &self.solver.skeleton;
        let right = scenes.iter().map(|scene| self.across(scene, LEGS)).sum();
        let turn = upright_axes(right, self.up).transpose();
        // Each posture has a scale of its own. Heights measured from a distant origin would turn a
        // slight change in that scale into metres.
        let ground = self.between(&scenes[0], LEGS.map(|leg| leg + 2));
        let mut postures: Vec<_> =
            scenes.iter().map(|scene| self.posture(scene, &turn, ground)).collect();
        let mean = |postures: &[Posture], value: &dyn Fn(&Posture) -> f32| {
            postures.iter().map(value).sum::<f32>() / postures.len() as f32
        };
        let head = |posture: &Posture| {
            self.solver.solve_posture(posture, 0.0, 0.0).bones[HEAD]
                .capsule(&self.solver.capsules[HEAD])
        };

        // Remove the clip's root motion, vertical included, because the game moves the root.
        let legs = postures.iter().flat_map(|posture| posture.legs.iter().zip(LEGS));
        let floor = legs.map(|(leg, thigh)| self.sole(leg, thigh + 2)).fold(f32::MAX, f32::at_most);
        let sink = match role {
            Role::Jump => floor.at_most(postures[0].pelvis.y - skeleton.joints[PELVIS].y),
            _ => floor,
        };
        let lead = mean(&postures, &|posture| head(posture).middle().z);
        let shift = Vec3::new(0.0, -sink, 0.6 * (skeleton.capsules[HEAD].middle().z - lead));
        for posture in &mut postures {
            posture.pelvis += shift;
            posture.legs.iter_mut().for_each(|leg| leg.ankle += shift);
        }

        // Lower every rig to the same crouched height, so that cover which hides one hides them
        // all.
        if matches!(role, Role::Crouch | Role::CrouchRun) {
            let top = mean(&postures, &|posture| {
                let head = head(posture);
                head.a.y.at_least(head.b.y) + head.radius
            });
            let spare =
                mean(&postures, &|posture| posture.pelvis.y) - 0.3 * skeleton.joints[PELVIS].y;
            let drop = (top - CROUCHED_HEIGHT).at_most(spare);
            postures.iter_mut().for_each(|posture| posture.pelvis.y -= drop);
        }
        if postures.iter().flat_map(Posture::numbers).all(|number| number.abs() <= MAX_EXTENT) {
            Ok(postures)
        } else {
            Err("it collapses the skeleton or throws a joint far from the body".to_owned())
        }
    }

    /// The posture in one sampled scene, with the pelvis above the origin. `turn` rotates scene
    /// space into body space, and heights are measured from `ground`.
    fn posture(&self, scene: &Scene, turn: &Matrix3<f32>, ground: Vec3) -> Posture {
        let skeleton = &self.solver.skeleton;
        let thigh = self.at(scene, LEGS[0] + 1) - self.at(scene, LEGS[0]);
        let scale = skeleton.segment(LEGS[0]).norm() / thigh.norm();
        let hips = self.between(scene, LEGS);
        let pelvis = Vec3::y() * ((hips - ground).dot(&self.up) * scale);
        let place = |bone: usize| pelvis + turn * (self.at(scene, bone) - hips) * scale;

        let leg = |thigh: usize| {
            let [hip, knee, ankle] = [thigh, thigh + 1, thigh + 2].map(place);
            let hinge = self.turned(scene, thigh, turn) * Vec3::x();
            let bend = (ankle - knee).normalize().cross(&(knee - hip).normalize());
            let foot = *self.turned(scene, thigh + 2, turn);
            Leg {
                ankle,
                hinge: (hinge + bend * 8.0 * bend.dot(&hinge).at_least(0.0)).normalize(),
                // `q` and `-q` are the same rotation but blend differently. Pick the one that
                // blends through pointed toes.
                foot: if foot.dot(&pitch_by(-1.0)) < 0.0 { -foot } else { foot },
            }
        };
        let lean_of = |back: Vec3| libm::atan2f(-back.z, back.y);
        let lean = lean_of(place(HEAD) - pelvis)
            - lean_of(skeleton.joints[HEAD] - skeleton.joints[PELVIS]);
        let lean = lean.clamp(-0.2, MAX_LEAN);
        let twist = |pair| {
            let right = turn * self.across(scene, pair);
            libm::atan2f(-right.z, right.x).clamp(-0.8, 0.8)
        };
        Posture {
            pelvis,
            hips: pitch_by(-0.8 * lean) * yaw_by(twist(LEGS)),
            // The arms hold a gun instead of swinging, so most of the shoulders' twist is removed.
            chest: pitch_by(-lean) * yaw_by(0.15 * twist(ARMS)),
            legs: LEGS.map(leg),
        }
    }

    /// How `bone` has turned away from rest, in the body's space.
    fn turned(&self, scene: &Scene, bone: usize, turn: &Matrix3<f32>) -> UnitQuaternion<f32> {
        let node = self.joints.node(bone);
        let axes =
            |matrix: &Matrix4<f32>| upright_axes(matrix.column(0).xyz(), matrix.column(1).xyz());
        let at_rest = self.space.turn * axes(&self.tree.nodes[node].rest);
        let turned = turn * axes(&scene[node]) * at_rest.transpose();
        UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(turned))
    }

    /// How far the lowest point of `foot` is above where it is at rest.
    fn sole(&self, leg: &Leg, foot: usize) -> f32 {
        let ends = [self.solver.capsules[foot].a, self.solver.capsules[foot].b];
        let [a, b] = ends.map(|end| (leg.ankle + unit(leg.foot) * end).y);
        a.at_most(b) - self.solver.skeleton.joints[foot].y - ends[0].y.at_most(ends[1].y)
    }

    fn at(&self, scene: &Scene, bone: usize) -> Vec3 {
        translation(&scene[self.joints.node(bone)])
    }

    fn between(&self, scene: &Scene, [left, right]: [usize; 2]) -> Vec3 {
        (self.at(scene, left) + self.at(scene, right)) * 0.5
    }

    fn across(&self, scene: &Scene, [left, right]: [usize; 2]) -> Vec3 {
        self.at(scene, right) - self.at(scene, left)
    }
}
