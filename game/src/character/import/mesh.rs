//! Merges all of the character's meshes into one, in scene space and in its bind pose.

use gltf::mesh::Mode;
use gltf::{Document, Primitive, Semantic};
use nalgebra::Matrix4;
use smallvec::{SmallVec, smallvec};

use super::tree::Tree;
use super::{ErrorMessage, within_limit};
use crate::math::Vec3;

const MAX_JOINTS: usize = 1024;
const MAX_SKINS: usize = 256;
const MAX_VERTICES: usize = 500_000;
const MAX_TRIANGLES: usize = 1_000_000;
/// Each set holds four weights a vertex.
const WEIGHT_SETS: u32 = 3;

pub(super) struct Point {
    pub position: Vec3,
    pub normal: Vec3,
    pub colour: [u8; 3],
    /// Nodes and their weights, which add up to 1.
    pub weights: SmallVec<[(usize, f32); 4]>,
    /// `None` for a rigid prop that hangs from a joint, such as a helmet.
    pub skin: Option<usize>,
}

#[derive(Default)]
pub(super) struct Mesh {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    /// The transform to scene space from the space in which the character was modelled. The
    /// character is usually aligned with that space's axes.
    pub modelling_space: Matrix4<f32>,
}

/// The inverse bind matrices, indexed by skin and then by node.
type InverseBinds = Vec<Vec<Option<Matrix4<f32>>>>;

impl Mesh {
    pub fn read(
        document: &Document,
        buffers: &[Vec<u8>],
        tree: &mut Tree,
    ) -> Result<Mesh, ErrorMessage> {
        within_limit(document.skins().len(), MAX_SKINS, "skins")?;
        for skin in document.skins() {
            within_limit(skin.joints().count(), MAX_JOINTS, "joints in a skin")?;
        }
        let mut mesh = Mesh::default();
        for node in document.nodes() {
            let on_body =
                tree.self_and_ancestors(node.index()).any(|above| tree.nodes[above].is_joint);
            if node.skin().is_some() || on_body {
                for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
                    mesh.add(&node, &primitive, buffers)?;
                }
            }
        }
        if mesh.triangles.is_empty() || mesh.points.iter().all(|point| point.skin.is_none()) {
            return Err("it has no skinned mesh; bind the mesh to a skeleton and export it with \
                        skinning (joints and weights)"
                .to_owned());
        }
        let inverse_binds = read_inverse_binds(document, buffers)?;
        mesh.find_rest_pose(tree, &inverse_binds);
        mesh.bind(tree, &inverse_binds)?;
        mesh.weigh(tree);
        Ok(mesh)
    }

    fn add(
        &mut self,
        node: &gltf::Node,
        primitive: &Primitive,
        buffers: &[Vec<u8>],
    ) -> Result<(), ErrorMessage> {
        let count = primitive.get(&Semantic::Positions).map_or(0, |positions| positions.count());
        let first = self.points.len();
        within_limit(first + count, MAX_VERTICES, "vertices")?;
        let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
        let Some(positions) = reader.read_positions() else { return Ok(()) };
        let skin = node.skin().filter(|_| primitive.get(&Semantic::Weights(0)).is_some());
        if skin.is_none() && node.skin().is_some() {
            return Ok(());
        }

        let [red, green, blue, _] =
            primitive.material().pbr_metallic_roughness().base_color_factor();
        let colour = [red, green, blue].map(srgb);
        let mut normals = reader.read_normals().into_iter().flatten();
        self.points.extend(positions.take(count).map(|position| Point {
            position: position.into(),
            normal: normals.next().map_or_else(Vec3::zeros, Vec3::from),
            colour,
            weights: if skin.is_some() { smallvec![] } else { smallvec![(node.index(), 1.0)] },
            skin: skin.as_ref().map(gltf::Skin::index),
        }));
        let points = &mut self.points[first..];
        let broken = |what: &str| format!("a mesh {what}; repair it and export it again");

        if let Some(skin) = skin {
            let nodes: Vec<usize> = skin.joints().map(|joint| joint.index()).collect();
            let sets = (0..WEIGHT_SETS)
                .map_while(|set| reader.read_joints(set).zip(reader.read_weights(set)));
            for (joints, weights) in sets {
                let influences = joints.into_u16().zip(weights.into_f32());
                for (point, (joints, weights)) in points.iter_mut().zip(influences) {
                    for (joint, weight) in joints.into_iter().zip(weights).filter(|it| it.1 > 0.0) {
                        let node = nodes.get(usize::from(joint));
                        let node =
                            node.ok_or_else(|| broken("uses a joint that its skin lacks"))?;
                        point.weights.push((*node, weight));
                    }
                }
            }
            for point in points.iter_mut() {
                if point.weights.is_empty() {
                    point
                        .weights
                        .push((*nodes.first().ok_or_else(|| broken("has no joints"))?, 1.0));
                }
                let total: f32 = point.weights.iter().map(|(_, weight)| weight).sum();
                point.weights.iter_mut().for_each(|(_, weight)| *weight /= total);
            }
        }

        let corners: Vec<u32> = match reader.read_indices() {
            Some(indices) => indices.into_u32().take(3 * MAX_TRIANGLES + 3).collect(),
            None => (0..points.len() as u32).collect(),
        };
        if corners.iter().any(|&corner| corner as usize >= points.len()) {
            return Err(broken("uses a vertex that it lacks"));
        }
        let triangles = triangles(primitive.mode(), &corners).into_iter();
        self.triangles.extend(triangles.map(|corners| corners.map(|at| at + first as u32)));
        within_limit(self.triangles.len(), MAX_TRIANGLES, "triangles")
    }

    /// Sets each node's rest transform. The nodes may have been saved mid-animation, so inverse
    /// bind matrices are preferred. They are trusted only for joints that move skin, because
    /// exporters fill the others with arbitrary values.
    fn find_rest_pose(&mut self, tree: &mut Tree, inverse_binds: &InverseBinds) {
        let mut moves_skin = vec![vec![false; tree.nodes.len()]; inverse_binds.len()];
        for point in &self.points {
            if let Some(skin) = point.skin {
                point.weights.iter().for_each(|&(node, _)| moves_skin[skin][node] = true);
            }
        }
        // The transform from each skin's space to the scene is fixed by the first of its joints to
        // be visited.
        let mut spaces: Vec<Option<Matrix4<f32>>> = vec![None; inverse_binds.len()];
        for &node in &tree.order {
            let binds = || {
                let skins = (0..inverse_binds.len()).filter(|&skin| moves_skin[skin][node]);
                let binds = skins.filter_map(|skin| Some((skin, inverse_binds[skin][node]?)));
                binds.filter(|(_, inverse)| *inverse != Matrix4::identity())
            };
            let bound = binds().find_map(|(skin, bind)| Some(spaces[skin]? * bind.try_inverse()?));
            let parent = tree.nodes[node].parent.map(|parent| tree.nodes[parent].rest);
            let rest =
                bound.unwrap_or(parent.unwrap_or_else(Matrix4::identity) * tree.nodes[node].local);
            tree.nodes[node].rest = rest;
            for (skin, inverse) in binds() {
                spaces[skin].get_or_insert(rest * inverse);
            }
        }
        self.modelling_space = spaces.into_iter().flatten().next().unwrap_or(Matrix4::identity());
    }

    fn bind(&mut self, tree: &Tree, inverse_binds: &InverseBinds) -> Result<(), ErrorMessage> {
        let mut mirrored = Vec::with_capacity(self.points.len());
        for point in &mut self.points {
            let mut matrix = Matrix4::zeros();
            for &(node, weight) in &point.weights {
                let inverse = point.skin.and_then(|skin| inverse_binds[skin][node]);
                matrix += tree.nodes[node].rest * inverse.unwrap_or(Matrix4::identity()) * weight;
            }
            point.position = (matrix * point.position.push(1.0)).xyz();
            point.normal = (matrix * point.normal.push(0.0)).xyz();
            if !point.position.iter().all(|number| number.is_finite()) {
                return Err("a vertex, a weight or a joint's transform is not a finite number; \
                            repair it and export it again"
                    .to_owned());
            }
            mirrored.push(matrix.fixed_view::<3, 3>(0, 0).determinant() < 0.0);
        }
        for corners in self.triangles.iter_mut().filter(|corners| mirrored[corners[0] as usize]) {
            corners.swap(1, 2);
        }

        let mut from_faces = vec![Vec3::zeros(); self.points.len()];
        for corners in &self.triangles {
            let facing = self.facing(corners);
            corners.iter().for_each(|&corner| from_faces[corner as usize] += facing);
        }
        let unit = |normal: Vec3| Some(normal.normalize()).filter(|unit| unit.sum().is_finite());
        for (point, from_faces) in self.points.iter_mut().zip(from_faces) {
            point.normal = unit(point.normal).or(unit(from_faces)).unwrap_or_else(Vec3::y);
        }
        Ok(())
    }

    /// The triangle's normal, with a length equal to its area.
    pub fn facing(&self, corners: &[u32; 3]) -> Vec3 {
        let [a, b, c] = corners.map(|corner| self.points[corner as usize].position);
        (b - a).cross(&(c - a)) * 0.5
    }

    fn weigh(&self, tree: &mut Tree) {
        for corners in &self.triangles {
            let third = self.facing(corners).norm() / 3.0;
            for point in corners.map(|corner| &self.points[corner as usize]) {
                for &(node, weight) in &point.weights {
                    tree.nodes[node].skinned |= point.skin.is_some();
                    tree.nodes[node].area += third * weight;
                    tree.nodes[node].skin_centre += point.position * (third * weight);
                }
            }
        }
        for &at in tree.order.iter().rev() {
            let position = tree.position(at);
            let node = &mut tree.nodes[at];
            node.skin_centre =
                if node.area > 0.0 { node.skin_centre / node.area } else { position };
            node.area_below += node.area;
            if let (Some(parent), below) = (node.parent, node.area_below) {
                tree.nodes[parent].area_below += below;
            }
        }
    }
}

fn read_inverse_binds(
    document: &Document,
    buffers: &[Vec<u8>],
) -> Result<InverseBinds, ErrorMessage> {
    let read = |skin: gltf::Skin| {
        let mut by_node = vec![None; document.nodes().len()];
        let reader = skin.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
        if let Some(mut matrices) = reader.read_inverse_bind_matrices() {
            for joint in skin.joints() {
                let short = "a skin has fewer inverse bind matrices than joints; export it again";
                by_node[joint.index()] = Some(matrices.next().ok_or(short)?.into());
            }
        }
        Ok(by_node)
    };
    document.skins().map(read).collect()
}

fn triangles(mode: Mode, corners: &[u32]) -> Vec<[u32; 3]> {
    let threes = corners.windows(3);
    match mode {
        Mode::Triangles => corners.as_chunks().0.to_vec(),
        Mode::TriangleStrip => threes
            .enumerate()
            .map(|(at, three)| [three[0], three[1 + at % 2], three[2 - at % 2]])
            .collect(),
        Mode::TriangleFan => threes.map(|three| [corners[0], three[1], three[2]]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}

fn srgb(linear: f32) -> u8 {
    (libm::powf(linear.clamp(0.0, 1.0), 1.0 / 2.2) * 255.0).round() as u8
}
