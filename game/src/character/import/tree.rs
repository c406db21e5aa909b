//! The file's nodes.

use gltf::Document;
use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector4};

use super::{ErrorMessage, within_limit, words};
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
    /// Whether a skin lists it.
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
    pub fn read(document: &Document) -> Result<Tree, ErrorMessage> {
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
        for joint in document.skins().flat_map(|skin| skin.joints()) {
            nodes[joint.index()].is_joint = true;
        }
        let mut order: Vec<_> = (0..nodes.len()).filter(|&at| nodes[at].parent.is_none()).collect();
        let mut next = 0;
        while let Some(&at) = order.get(next) {
            nodes[at].depth = nodes[at].parent.map_or(0, |parent| nodes[parent].depth + 1);
            order.extend(&nodes[at].children);
            next += 1;
        }
        Ok(Tree { nodes, order })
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
