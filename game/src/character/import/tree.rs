//! The file's nodes.

use gltf::Document;
use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector4};

use super::{ErrorMessage, within_limit, words};
use crate::gltf_file::SceneNode;
use crate::math::Vec3;

const MAX_NODES: usize = 4096;

/// A translation, a rotation and a scale. The first and the last leave W unused.
pub(super) type Trs = [Vector4<f32>; 3];

pub(super) struct Node {
    pub name: Option<String>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub depth: usize,
    pub local: Matrix4<f32>,
    pub parts: Trs,
    /// What was taken from its translation to bring the skeleton near the origin.
    pub removed_translation: Vec3,
    /// Whether it is in the character's scene, or in the hierarchy of a joint that the scene uses.
    pub in_scene: bool,
    /// Whether it is in the scene, and not hidden.
    pub visible: bool,
    /// Whether it is in the scene, and a skin lists it.
    pub is_joint: bool,
    /// Whether it moves any vertex of a skinned mesh.
    pub skinned: bool,
    /// Its transform in scene space, in the bind pose.
    pub rest: Matrix4<f32>,
    /// The area of skin that it moves directly. `area_below` adds that of all its descendants.
    pub area: f32,
    pub area_below: f32,
    /// The middle of the skin that it moves itself.
    pub skin_centre: Vec3,
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// Parents before their children.
    pub order: Vec<usize>,
}

impl Tree {
    /// Leaves `rest` and the areas for the mesh to fill in.
    pub fn read(document: &Document, scene: &[SceneNode]) -> Result<Tree, ErrorMessage> {
        within_limit(document.nodes().len(), MAX_NODES, "nodes")?;
        let node = |node: gltf::Node| {
            let (translation, rotation, scale) = node.transform().decomposed();
            let padded = |part: [f32; 3]| Vec3::from(part).push(0.0);
            let parts = [padded(translation), rotation.into(), padded(scale)];
            let local = match node.transform() {
                gltf::scene::Transform::Matrix { matrix } => matrix.into(),
                gltf::scene::Transform::Decomposed { .. } => compose(&parts),
            };
            Node {
                name: node.name().map(str::to_owned),
                parent: None,
                children: node.children().map(|child| child.index()).collect(),
                depth: 0,
                local,
                parts,
                removed_translation: Vec3::zeros(),
                in_scene: false,
                visible: true,
                is_joint: false,
                skinned: false,
                rest: local,
                area: 0.0,
                area_below: 0.0,
                skin_centre: Vec3::zeros(),
            }
        };
        let mut nodes: Vec<Node> = document.nodes().map(node).collect();
        for parent in document.nodes() {
            parent.children().for_each(|child| nodes[child.index()].parent = Some(parent.index()));
        }
        let mut order: Vec<_> = (0..nodes.len()).filter(|&at| nodes[at].parent.is_none()).collect();
        let mut next = 0;
        while let Some(&at) = order.get(next) {
            nodes[at].depth = nodes[at].parent.map_or(0, |parent| nodes[parent].depth + 1);
            order.extend(&nodes[at].children);
            next += 1;
        }
        let mut tree = Tree { nodes, order };
        tree.mark_scene(document, scene);
        tree.move_to_origin();
        Ok(tree)
    }

    fn mark_scene(&mut self, document: &Document, scene: &[SceneNode]) {
        let mut is_used = vec![false; document.skins().len()];
        for SceneNode { node, visible } in scene {
            self.nodes[node.index()].in_scene = true;
            self.nodes[node.index()].visible = *visible;
            if let Some(skin) = node.skin().filter(|_| *visible) {
                is_used[skin.index()] = true;
            }
        }
        // Some exporters list only the mesh in the scene, and leave its skeleton out.
        let mut holds_used_joint = vec![false; self.nodes.len()];
        for skin in document.skins() {
            for joint in skin.joints() {
                self.nodes[joint.index()].is_joint = true;
                holds_used_joint[joint.index()] |= is_used[skin.index()];
            }
        }
        for &at in self.order.iter().rev() {
            if let Some(parent) = self.nodes[at].parent {
                holds_used_joint[parent] |= holds_used_joint[at];
            }
        }
        for &at in &self.order {
            let parent = self.nodes[at].parent;
            let inherited = parent.map_or(holds_used_joint[at], |up| self.nodes[up].in_scene);
            let node = &mut self.nodes[at];
            node.in_scene |= inherited;
            node.visible &= node.in_scene;
            node.is_joint &= node.in_scene;
        }
    }

    /// Removes the translation of each node that the whole skeleton hangs from. Far from the origin
    /// an `f32` is too coarse to tell where a joint is.
    fn move_to_origin(&mut self) {
        let mut joints_below = vec![0; self.nodes.len()];
        for &at in self.order.iter().rev() {
            if let Some(parent) = self.nodes[at].parent {
                joints_below[parent] += joints_below[at] + usize::from(self.nodes[at].is_joint);
            }
        }
        let joints = self.nodes.iter().filter(|node| node.is_joint).count();
        for (node, below) in self.nodes.iter_mut().zip(joints_below) {
            if below + usize::from(node.is_joint) == joints {
                node.removed_translation = translation(&node.local);
                node.local.fixed_view_mut::<3, 1>(0, 3).fill(0.0);
                node.parts[0] = Vector4::zeros();
            }
        }
    }

    pub fn position(&self, node: usize) -> Vec3 {
        translation(&self.nodes[node].rest)
    }

    pub fn label(&self, node: usize) -> String {
        words::label(self.nodes[node].name.as_deref(), node)
    }

    /// The labels of the skins' joints, for a message.
    pub fn listed_joints(&self) -> String {
        let joints = self.order.iter().filter(|&&node| self.nodes[node].is_joint);
        words::listed(joints.map(|&node| self.label(node)))
    }

    /// `node`, its parent, and so on.
    pub fn self_and_ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }
}

pub(super) fn translation(matrix: &Matrix4<f32>) -> Vec3 {
    matrix.column(3).xyz()
}

pub(super) fn compose([translation, rotation, scale]: &Trs) -> Matrix4<f32> {
    let rotation = UnitQuaternion::new_normalize(Quaternion::from(*rotation));
    let turned = rotation.to_homogeneous().prepend_nonuniform_scaling(&scale.xyz());
    turned.append_translation(&translation.xyz())
}
