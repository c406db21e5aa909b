//! Finds which way a character stands and faces, and how big it is.

use nalgebra::{Matrix3, Matrix4};

use super::joints::Joints;
use super::mesh::Mesh;
use super::tree::Tree;
use crate::character::bone::{ARMS, HEAD, LEGS};
use crate::character::skeleton::HEIGHT;
use crate::math::{Bounded, Vec3};

/// The transform from the file's scene space to body space.
pub(super) struct BodySpace {
    pub origin: Vec3,
    pub turn: Matrix3<f32>,
    pub scale: f32,
}

impl BodySpace {
    pub fn point(&self, in_scene: Vec3) -> Vec3 {
        self.turn * (in_scene - self.origin) * self.scale
    }

    pub fn up(&self) -> Vec3 {
        self.turn.row(1).transpose()
    }
}

/// Also swaps left and right in `joints` if the toes would otherwise point backwards.
pub(super) fn find(
    tree: &Tree,
    mesh: &Mesh,
    joints: &mut Joints,
) -> Result<BodySpace, &'static str> {
    let mut space = measure(tree, mesh, joints)?;
    let toes_behind = LEGS.map(|leg| {
        let foot = joints.node(leg + 2);
        let below = (0..tree.nodes.len())
            .filter(|&node| tree.self_and_ancestors(node).any(|up| up == foot));
        let pull = |node: usize| {
            let offset =
                space.point(tree.nodes[node].skin_centre) - space.point(tree.position(foot));
            offset.z * tree.nodes[node].area
        };
        below.map(pull).sum::<f32>() > 0.01 * tree.nodes[foot].area_below
    });
    if toes_behind == [true; 2] {
        joints.swap_sides();
        space = measure(tree, mesh, joints)?;
    }
    Ok(space)
}

fn measure(tree: &Tree, mesh: &Mesh, joints: &Joints) -> Result<BodySpace, &'static str> {
    let at = |bone: usize| tree.position(joints.node(bone));
    let between = |[left, right]: [usize; 2]| (at(left) + at(right)) * 0.5;
    let ankles = between(LEGS.map(|leg| leg + 2));
    let up = snapped(at(HEAD) - ankles, &mesh.modelling_space);
    let across = at(ARMS[1]) - at(ARMS[0]) + at(LEGS[1]) - at(LEGS[0]);
    let turn = upright_axes(snapped(across, &mesh.modelling_space), up).transpose();

    // Measure the height to the top of the head's skin only, so that a raised arm or a wing does
    // not count.
    let height = |point: Vec3| point.dot(&up);
    let mut on_head = vec![false; tree.nodes.len()];
    for &node in &tree.order {
        let parent = tree.nodes[node].parent;
        on_head[node] = node == joints.node(HEAD) || parent.is_some_and(|parent| on_head[parent]);
    }
    let span = height(at(HEAD) - ankles);
    let mut floor = height(ankles);
    let mut top = height(at(HEAD)) + 0.05 * span;
    for point in &mesh.points {
        if point.weights.iter().any(|&(node, weight)| on_head[node] && weight >= 0.5) {
            top = top.at_least(height(point.position));
        }
        if point.skin.is_some() && height(point.position - ankles) > -0.25 * span {
            floor = floor.at_most(height(point.position));
        }
    }
    let hips = between(LEGS);
    let scale = HEIGHT / (top - floor);
    if scale.is_finite() && turn.sum().is_finite() {
        Ok(BodySpace { origin: hips + up * (floor - height(hips)), turn, scale })
    } else {
        Err("its head, shoulders and feet do not show which way it stands")
    }
}

/// The unit vector along `direction`, or along an axis of `space` if one is within 15 degrees.
fn snapped(direction: Vec3, space: &Matrix4<f32>) -> Vec3 {
    let direction = direction.normalize();
    let mut axes = (0..3).map(|axis| space.column(axis).xyz().normalize());
    let near = axes.find(|axis| axis.dot(&direction).abs() > 0.966);
    near.map_or(direction, |axis| axis * axis.dot(&direction).signum())
}

/// An orthonormal basis with right, up and back as its columns. Up is exactly `up`, and right is as
/// close to `right` as possible.
pub(super) fn upright_axes(right: Vec3, up: Vec3) -> Matrix3<f32> {
    let up = up.normalize();
    let back = right.cross(&up).normalize();
    Matrix3::from_columns(&[up.cross(&back), up, back])
}
