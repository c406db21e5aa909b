//! Hitboxes as they stood, to the centimetre.

use std::array::from_fn;
use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::protocol::plain_name;
use crate::shots::{Hitbox, Shape};

const ROTATION_STEPS: f32 = 10_000.0;
/// Further ones are left out of the log.
pub(super) const MAX_HITBOXES: usize = 256;

/// One target's hitboxes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// The middle of the target's [bounds](crate::shots::Scene::bounds).
    pub centre: [f32; 3],
    bones: Skeleton,
    /// For each bone, in centimetres from `centre`: a sphere's centre, a capsule's two ends, or a
    /// box's centre and then its rotation.
    points: Vec<i16>,
}

/// What a pose shares with most others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<(String, Size)>", into = "Vec<(String, Size)>")]
pub(super) struct Skeleton(Arc<[(String, Size)]>);

/// A radius or half extents, in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Size {
    Sphere(u32),
    Capsule(u32),
    Box([u32; 3]),
}

impl From<Vec<(String, Size)>> for Skeleton {
    fn from(bones: Vec<(String, Size)>) -> Skeleton {
        let bones = bones.iter().take(MAX_HITBOXES);
        Skeleton(bones.map(|(name, size)| (plain_name(name), *size)).collect())
    }
}

impl From<Skeleton> for Vec<(String, Size)> {
    fn from(skeleton: Skeleton) -> Self {
        skeleton.0.to_vec()
    }
}

/// To the millimetre. JSON has no NaN or infinity, so those become 0.
pub(super) fn rounded(metres: f32) -> f32 {
    Some((metres * 1000.0).round() / 1000.0).filter(|it| it.is_finite()).unwrap_or(0.0)
}

impl Pose {
    /// From named hitboxes in the world, in metres. It keeps the first 256.
    pub fn new(centre: [f32; 3], hitboxes: impl IntoIterator<Item = Hitbox<String>>) -> Pose {
        let centre = centre.map(rounded);
        let cm = |point: [f32; 3]| -> [i16; 3] {
            from_fn(|axis| ((point[axis] - centre[axis]) * 100.0).round() as i16)
        };
        let mm = |metres: f32| (metres.abs() * 1000.0).round() as u32;
        let mut points = Vec::new();
        let bones = hitboxes.into_iter().take(MAX_HITBOXES).map(|hitbox| {
            let size = match hitbox.shape {
                Shape::Sphere { centre, radius } => {
                    points.extend(cm(centre));
                    Size::Sphere(mm(radius))
                }
                Shape::Capsule { a, b, radius } => {
                    points.extend([cm(a), cm(b)].as_flattened());
                    Size::Capsule(mm(radius))
                }
                Shape::Box { centre, half_extents, rotation } => {
                    let length = rotation.iter().map(|part| part * part).sum::<f32>().sqrt();
                    let unit = if length > 0.0 {
                        rotation.map(|it| it / length)
                    } else {
                        [0.0, 0.0, 0.0, 1.0]
                    };
                    points.extend(cm(centre));
                    points.extend(unit.map(|part| (part * ROTATION_STEPS).round() as i16));
                    Size::Box(half_extents.map(mm))
                }
            };
            (hitbox.label, size)
        });
        Pose { centre, bones: bones.collect::<Vec<_>>().into(), points }
    }

    /// In the world, in metres.
    pub fn hitboxes(&self) -> impl Iterator<Item = Hitbox<&str>> {
        let mut rest = &self.points[..];
        let point = |cm: &[i16]| from_fn(|axis| self.centre[axis] + f32::from(cm[axis]) / 100.0);
        let metres = |mm: u32| mm as f32 / 1000.0;
        self.bones.0.iter().map_while(move |(name, size)| {
            let first = point(rest.split_off(..3)?);
            let shape = match *size {
                Size::Sphere(radius) => Shape::Sphere { centre: first, radius: metres(radius) },
                Size::Capsule(radius) => Shape::Capsule {
                    a: first,
                    b: point(rest.split_off(..3)?),
                    radius: metres(radius),
                },
                Size::Box(half_extents) => {
                    let steps = rest.split_off(..4)?;
                    let rotation = from_fn(|part| f32::from(steps[part]) / ROTATION_STEPS);
                    Shape::Box { centre: first, half_extents: half_extents.map(metres), rotation }
                }
            };
            Some(Hitbox { label: name.as_str(), shape })
        })
    }

    /// Takes its skeleton from those that are `known`, or adds it. Returns the bytes that it then
    /// holds alone.
    pub(super) fn share_skeleton(&mut self, known: &mut HashSet<Skeleton>) -> usize {
        let points = size_of::<i16>() * self.points.capacity();
        if let Some(same) = known.get(&self.bones) {
            self.bones = same.clone();
            return points;
        }
        known.insert(self.bones.clone());
        points + self.bones.0.iter().map(|bone| size_of_val(bone) + bone.0.len()).sum::<usize>()
    }
}
