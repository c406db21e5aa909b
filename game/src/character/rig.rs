//! A rig: a skeleton, its clips and optionally a skin. It turns a stance into hitboxes.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::bone::{self, Bone, COUNT, NAMES};
use super::clips::Clips;
use super::error::RigError;
use super::import::{Fitting, Imported, import};
use super::skeleton::{LEAST_CROUCHED_SCALE, Skeleton};
use super::skin::Skin;
use super::solve::{Solver, Transform};
use super::stance::Stance;
use super::{Hitboxes, reach};
use crate::math::{Bounded, Capsule, Vec3};

/// Standing and crouched, as every rig is made.
const HEIGHTS: [f32; 2] = [1.8, 1.25];

/// Every rig has the same bones in the same order, and stands 1.8 m tall until it is [sized](Rig::sized).
#[derive(Clone, Debug)]
pub struct Rig {
    solver: Solver,
    bones: [Bone; COUNT],
    /// Before it is sized.
    reach: Capsule,
    heights: [f32; 2],
    /// Below 1 for a body that cannot crouch low enough without shrinking.
    crouched_scale: f32,
    skin: Option<Skin>,
    fitting: Option<Fitting>,
}

/// All of a rig but its skin, in a form that can be stored or sent: at most about 11 kB.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RigSource(Stored);

/// Recordings hold these, so a change of layout needs a new variant at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    Humanoid,
    Fitted(Box<(Skeleton, Clips)>),
    /// With its crouched scale.
    Shrinking(Box<(Skeleton, Clips)>, f32),
}

impl Rig {
    /// The built-in soldier.
    pub fn humanoid() -> Rig {
        Rig::new(Solver::new(Skeleton::humanoid(), Clips::default()), reach::HUMANOID)
    }

    /// Fits a rig to a skinned glTF or GLB file. For `hero.glb`, a `hero.rig.toml` beside it may
    /// name its joints and clips.
    pub fn load(path: &Path) -> Result<Rig, RigError> {
        let Imported { skeleton, clips, crouched_scale, skin, fitting } = import(path)?;
        for note in &fitting.notes {
            tracing::info!("{}: {note}", path.display());
        }
        Ok(Rig {
            crouched_scale,
            skin: Some(skin),
            fitting: Some(fitting),
            ..Rig::fitted(skeleton, clips)
        })
    }

    pub fn from_source(source: RigSource) -> Result<Rig, RigError> {
        match source.0 {
            Stored::Humanoid => Ok(Rig::humanoid()),
            Stored::Fitted(parts) => {
                let (skeleton, clips) = *parts;
                skeleton.check().and(clips.check()).map_err(RigError::Damaged)?;
                Ok(Rig::fitted(skeleton, clips))
            }
            Stored::Shrinking(parts, crouched_scale @ LEAST_CROUCHED_SCALE..=1.0) => {
                Ok(Rig { crouched_scale, ..Rig::from_source(RigSource(Stored::Fitted(parts)))? })
            }
            Stored::Shrinking(..) => Err(RigError::Damaged("its crouched scale is out of range")),
        }
    }

    /// Puts back the skin that a [`RigSource`] leaves out.
    pub fn with_skin(self, skin: Option<Skin>) -> Result<Rig, RigError> {
        skin.iter().try_for_each(Skin::check).map_err(RigError::Damaged)?;
        Ok(Rig { skin, ..self })
    }

    fn fitted(skeleton: Skeleton, clips: Clips) -> Rig {
        let solver = Solver::new(skeleton, clips);
        let reach = reach::measure(&solver);
        Rig::new(solver, reach)
    }

    fn new(solver: Solver, reach: Capsule) -> Rig {
        let bones = std::array::from_fn(|index| Bone {
            name: NAMES[index],
            part: bone::part(index),
            radius: solver.capsules[index].radius,
        });
        Rig {
            solver,
            bones,
            reach,
            heights: HEIGHTS,
            crouched_scale: 1.0,
            skin: None,
            fitting: None,
        }
    }

    /// The same rig, scaled to a standing and a crouched height. Its source and fingerprint stay.
    pub fn sized(self: &Arc<Rig>, heights: [f32; 2]) -> Arc<Rig> {
        if heights == self.heights {
            return self.clone();
        }
        let mut sized = Rig { heights, ..Rig::clone(self) };
        let scale = sized.scale(0.0);
        for (bone, capsule) in sized.bones.iter_mut().zip(&self.solver.capsules) {
            bone.radius = capsule.radius * scale;
        }
        Arc::new(sized)
    }

    /// Exactly 1 for a rig that has not been sized, and does not shrink.
    #[inline]
    fn scale(&self, crouch: f32) -> f32 {
        let crouch = if crouch.is_nan() { 0.0 } else { crouch.clamp(0.0, 1.0) };
        let height = |[standing, crouched]: [f32; 2]| standing + (crouched - standing) * crouch;
        height([self.heights[0], self.heights[1] * self.crouched_scale]) / height(HEIGHTS)
    }

    pub fn source(&self) -> RigSource {
        let Solver { skeleton, clips, .. } = &self.solver;
        let parts = || Box::new((skeleton.clone(), clips.clone()));
        if *skeleton == Skeleton::humanoid() && *clips == Clips::default() {
            RigSource(Stored::Humanoid)
        } else if self.crouched_scale == 1.0 {
            RigSource(Stored::Fitted(parts()))
        } else {
            RigSource(Stored::Shrinking(parts(), self.crouched_scale))
        }
    }

    pub fn bones(&self) -> &[Bone] {
        &self.bones
    }

    pub fn bone_index(&self, name: &str) -> Option<usize> {
        self.bones.iter().position(|bone| bone.name == name)
    }

    /// The hitboxes in the world, in the order of [`Rig::bones`].
    pub fn pose(&self, stance: &Stance) -> Hitboxes {
        self.pose_at(stance, self.scale(stance.crouch))
    }

    #[inline]
    fn pose_at(&self, stance: &Stance, scale: f32) -> Hitboxes {
        let frame = Transform::of_body(stance);
        let solved = self.solver.solve(stance, &frame);
        let frame = frame.scaled(scale);
        let mut hitboxes = Hitboxes::from_slice(&self.solver.capsules);
        for (hitbox, bone) in hitboxes.iter_mut().zip(&solved.bones) {
            let Capsule { a, b, radius } = *hitbox;
            hitbox.a = frame.point(reach::confine(bone.point(a), radius, &self.reach));
            hitbox.b = frame.point(reach::confine(bone.point(b), radius, &self.reach));
            hitbox.radius = radius * scale;
        }
        hitboxes
    }

    /// An upright capsule, relative to the root, that holds every hitbox of every stance.
    pub fn reach(&self) -> Capsule {
        // It holds the root, so it also holds any smaller copy of itself.
        let scale = (self.heights[0] / HEIGHTS[0]).at_least(self.heights[1] / HEIGHTS[1]);
        let Capsule { a, b, radius } = self.reach;
        Capsule { a: a * scale, b: b * scale, radius: radius * scale }
    }

    /// Where the right hand grips the gun, and the unit direction of its barrel.
    pub fn weapon_pose(&self, stance: &Stance) -> (Vec3, Vec3) {
        let frame = Transform::of_body(stance);
        let solved = self.solver.solve(stance, &frame);
        (frame.scaled(self.scale(stance.crouch)).point(solved.grip), frame.axes * solved.barrel)
    }

    pub fn skin(&self) -> Option<&Skin> {
        self.skin.as_ref()
    }

    /// What [`Rig::load`] took from the file.
    pub fn fitting(&self) -> Option<&Fitting> {
        self.fitting.as_ref()
    }

    /// Fills the two lists with the skin's vertices in world space. They are left empty if the rig
    /// has no skin.
    pub fn deform(&self, stance: &Stance, positions: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) {
        positions.clear();
        normals.clear();
        let Some(skin) = self.skin() else { return };
        let frame = Transform::of_body(stance);
        let solved = self.solver.solve(stance, &frame);
        let frame = frame.scaled(self.scale(stance.crouch));
        let bones = std::array::from_fn(|bone| {
            frame.after(&solved.bones[bone]).after(&self.solver.inverse_bind[bone])
        });
        skin.deform(&bones, positions, normals);
    }

    /// A hash that is equal on two machines if they pose the same hitboxes.
    pub fn fingerprint(&self) -> u64 {
        // Hash a pose that uses every field too, so that builds with different posing code get
        // different fingerprints.
        let stance = Stance {
            root: Vec3::zeros(),
            velocity: Vec3::new(7.0, 0.0, 2.0),
            yaw: 0.1,
            pitch: 0.4,
            crouch: 0.3,
            sights: 0.6,
            airborne: 0.2,
            gait: 0.37,
        };
        let probe = self.pose_at(&stance, self.crouched_scale);
        let posed = probe.iter().flat_map(|hitbox| hitbox.a.iter().chain(&hitbox.b).copied());
        let mut hash = Xxh3Default::new();
        for number in self.solver.skeleton.numbers().chain(self.solver.clips.numbers()).chain(posed)
        {
            hash.update(&number.to_le_bytes());
        }
        hash.digest()
    }
}
