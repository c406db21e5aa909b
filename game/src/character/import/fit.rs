//! Fits a capsule to the skin that each bone moves.

use nalgebra::Matrix3;

use super::joints::Joints;
use super::mesh::Mesh;
use super::skin_weights::{self, TRUNK_CUTS};
use super::tree::Tree;
use super::upright::{BodySpace, upright_axes};
use crate::character::bone::{ARMS, BELLY, CHEST, COUNT, HEAD, LEGS, NECK, PELVIS};
use crate::character::skeleton::Skeleton;
use crate::character::skin::Skin;
use crate::math::{Bounded, Capsule, Vec3};

const MIN_RADIUS: f32 = 0.03;

/// A point on the skin and the area around it. Weighting by area keeps a finely meshed face from
/// counting for more than a coarse back.
type Patch = (Vec3, f32);

pub(super) fn fit(
    tree: &Tree,
    mesh: &Mesh,
    joints: &Joints,
    space: &BodySpace,
) -> (Skeleton, Skin) {
    let rest = rest_joints(tree, joints, space);
    let skin = skin_weights::bind(tree, mesh, joints, space, &rest);
    let [skinned, props] = patches(mesh, &skin);
    let capsules = std::array::from_fn(|bone| {
        let patches = if skinned[bone].is_empty() { &props[bone] } else { &skinned[bone] };
        capsule(bone, &rest, patches)
    });
    (Skeleton { joints: rest, capsules }, skin)
}

fn rest_joints(tree: &Tree, joints: &Joints, space: &BodySpace) -> [Vec3; COUNT] {
    let nodes = joints.nodes();
    let mut rest =
        nodes.map(|node| node.map_or_else(Vec3::zeros, |n| space.point(tree.position(n))));
    if nodes[NECK].is_none() {
        rest[NECK] = (rest[ARMS[0]] + rest[ARMS[1]] + rest[HEAD] * 2.0) / 4.0;
    }
    rest[PELVIS] = (rest[LEGS[0]] + rest[LEGS[1]]) / 2.0;
    [rest[BELLY], rest[CHEST]] = TRUNK_CUTS.map(|share| rest[PELVIS].lerp(&rest[NECK], share));
    rest
}

/// Cuts the mesh into patches and groups them by bone: first for the skinned meshes, then for the
/// rigid props.
fn patches(mesh: &Mesh, skin: &Skin) -> [[Vec<Patch>; COUNT]; 2] {
    const WIDTH: f32 = 0.03;
    const BUDGET: usize = 1_000_000;
    let most_cuts = (BUDGET / skin.indices.len().max(1)).isqrt().clamp(1, 12);
    let mut patches: [[Vec<Patch>; COUNT]; 2] = Default::default();
    for corners in skin.indices.as_chunks::<3>().0 {
        let is_prop = mesh.points[corners[0] as usize].skin.is_none();
        let vertices = corners.map(|corner| &skin.vertices[corner as usize]);
        let [a, b, c] = vertices.map(|vertex| vertex.position);
        let longest = (b - a).norm().at_least((c - b).norm()).at_least((a - c).norm());
        let cuts = ((longest / WIDTH) as usize).clamp(1, most_cuts);
        let area = (b - a).cross(&(c - a)).norm() / (cuts * (cuts + 1)) as f32;
        let cells = (0..cuts).flat_map(|row| (0..cuts - row).map(move |column| [row, column]));
        for cell in cells.filter(|_| area > 0.0) {
            let [u, v] = cell.map(|step| (step as f32 + 1.0 / 3.0) / cuts as f32);
            let mut shares = [0.0f32; COUNT];
            for (vertex, nearness) in vertices.iter().zip([1.0 - u - v, u, v]) {
                for (bone, weight) in vertex.weights {
                    shares[usize::from(bone)] += weight * nearness;
                }
            }
            let owner =
                (0..COUNT).fold(0, |best, at| if shares[at] > shares[best] { at } else { best });
            patches[usize::from(is_prop)][owner].push((a + (b - a) * u + (c - a) * v, area));
        }
    }
    patches
}

fn capsule(bone: usize, rest: &[Vec3; COUNT], patches: &[Patch]) -> Capsule {
    let in_limb = |segment| ARMS.iter().chain(&LEGS).any(|limb| limb + segment == bone);
    let is_end = in_limb(2);
    if patches.is_empty() {
        let b = if bone == HEAD || is_end { rest[bone] } else { rest[bone + 1] };
        return Capsule {
            a: rest[bone],
            b,
            radius: if bone <= CHEST || bone == HEAD { 0.1 } else { 0.04 },
        };
    }
    if bone <= CHEST || bone == HEAD {
        let (centre, mut half) = bounds(patches, &Matrix3::identity(), [0.012; 3]);
        if bone != HEAD {
            // Slices of the trunk overlap, or their rounding would leave notches between them.
            half.y *= 1.25;
        }
        // A body that is as deep as it is wide gets a capsule across it.
        let longest = half.component_mul(&Vec3::new(1.0, 1.0, 0.9)).imax();
        let radius = ((half.sum() - half[longest]) / 2.0).at_least(MIN_RADIUS);
        let along = Vec3::ith(longest, (half[longest] - radius).at_least(0.0));
        return Capsule { a: centre - along, b: centre + along, radius };
    }

    let along =
        if is_end { longest_axis(patches, rest[bone]) } else { rest[bone + 1] - rest[bone] };
    let along = along.try_normalize(1e-6).unwrap_or_else(Vec3::y);
    let axes = upright_axes(Vec3::ith(along.iamin(), 1.0), along);
    let (centre, half) = bounds(patches, &axes, [0.06, 0.01, 0.06]);
    let radius = ((half.x + half.z) / 2.0).at_least(MIN_RADIUS);
    let (from, to) = if is_end {
        let half_length = (half.y - radius).at_least(0.0);
        (-half_length, half_length)
    } else {
        // Run from joint to joint, inset a little so that the ends do not stick out of a bent
        // joint.
        let [from, to] = [bone, bone + 1].map(|joint| (rest[joint] - centre).dot(&along));
        let inset = (0.3 * radius).at_most((to - from) / 2.0);
        // Stop the neck short of the head, or it would intercept head shots from behind.
        let to = to - if bone == NECK { radius } else { inset };
        ((from + inset).at_most(to), to)
    };
    Capsule { a: centre + along * from, b: centre + along * to, radius }
}

/// The centre and half extents of a box along `axes` that bounds the patches, ignoring the
/// outermost `trim` share of their area on each side.
fn bounds(patches: &[Patch], axes: &Matrix3<f32>, trim: [f32; 3]) -> (Vec3, Vec3) {
    let mut centre = Vec3::zeros();
    let mut half = Vec3::zeros();
    for axis in 0..3 {
        let direction: Vec3 = axes.column(axis).into();
        let mut spread: Vec<_> =
            patches.iter().map(|(point, area)| (point.dot(&direction), f64::from(*area))).collect();
        spread.sort_by(|one, other| one.0.total_cmp(&other.0));
        let total: f64 = spread.iter().map(|(_, area)| area).sum();
        let [low, high] = [trim[axis], 1.0 - trim[axis]].map(|share| {
            let mut left = total * f64::from(share);
            let reached = spread.iter().find(|(_, area)| {
                left -= area;
                left <= 0.0
            });
            reached.map_or(f32::NAN, |(offset, _)| *offset)
        });
        centre += direction * ((low + high) / 2.0);
        half[axis] = (high - low) / 2.0;
    }
    (centre, half)
}

/// The direction in which the skin spreads most, leading away from `joint`.
fn longest_axis(patches: &[Patch], joint: Vec3) -> Vec3 {
    let total: f32 = patches.iter().map(|(_, area)| area).sum();
    let mean = patches.iter().map(|(point, area)| point * (area / total)).sum::<Vec3>();
    let spread =
        |(point, area): &Patch| (point - mean) * (point - mean).transpose() * (area / total);
    let eigen = patches.iter().map(spread).sum::<Matrix3<f32>>().try_symmetric_eigen(1e-6, 100);
    let Some(eigen) = eigen else { return Vec3::y() };
    let axis = eigen.eigenvectors.column(eigen.eigenvalues.imax());
    axis * axis.dot(&(mean - joint)).signum()
}
