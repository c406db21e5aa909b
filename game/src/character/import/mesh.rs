//! Merges the meshes of the character's scene into one, in scene space and in its bind pose.

use gltf::Primitive;
use nalgebra::Matrix4;
use smallvec::{SmallVec, smallvec};

use super::tree::Tree;
use super::{ErrorMessage, unreadable, within_limit};
use crate::gltf_file::{Geometry, GltfFile, TextureMapping};
use crate::math::Vec3;
use crate::texture::{TextureIndex, Uv};

const MAX_JOINTS: usize = 1024;
const MAX_SKINS: usize = 256;
const MAX_VERTICES: usize = 500_000;
const MAX_TRIANGLES: usize = 1_000_000;

pub(super) struct Point {
    pub position: Vec3,
    pub normal: Vec3,
    pub colour: [u8; 3],
    pub texture: Option<(TextureIndex, Uv)>,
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
    pub fn read(file: &GltfFile, tree: &mut Tree) -> Result<Mesh, ErrorMessage> {
        let document = &file.document;
        within_limit(document.skins().len(), MAX_SKINS, "skins")?;
        for skin in document.skins() {
            within_limit(skin.joints().count(), MAX_JOINTS, "joints in a skin")?;
        }
        let mut mesh = Mesh::default();
        for node in document.nodes().filter(|node| tree.nodes[node.index()].visible) {
            let on_body =
                tree.self_and_ancestors(node.index()).any(|above| tree.nodes[above].is_joint);
            if node.skin().is_some() || on_body {
                for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
                    mesh.add_instances(file, &node, &primitive, on_body)?;
                }
            }
        }
        if mesh.triangles.is_empty() || mesh.points.iter().all(|point| point.skin.is_none()) {
            return Err("it has no skinned mesh; bind the mesh to a skeleton and export it with \
                        skinning (joints and weights)"
                .to_owned());
        }
        let inverse_binds = read_inverse_binds(file)?;
        mesh.find_rest_pose(tree, &inverse_binds);
        mesh.bind(tree, &inverse_binds)?;
        mesh.weigh(tree);
        Ok(mesh)
    }

    /// A primitive with no weights is a rigid prop, and belongs only if it is `on_body`.
    fn add_instances(
        &mut self,
        file: &GltfFile,
        node: &gltf::Node,
        primitive: &Primitive,
        on_body: bool,
    ) -> Result<(), ErrorMessage> {
        let geometry = file.geometry(node, primitive).map_err(unreadable)?;
        if !geometry.is_skinned() && !on_body {
            return Ok(());
        }
        let [red, green, blue, _] =
            primitive.material().pbr_metallic_roughness().base_color_factor();
        let colour = [red, green, blue].map(srgb);
        let mapped = file.mapped(primitive);
        let material = (colour, mapped.as_ref());
        match file.instances(node).map_err(unreadable)?.filter(|_| !geometry.is_skinned()) {
            Some(mut instances) => {
                instances.try_for_each(|instance| self.add(node, &geometry, material, &instance))
            }
            None => self.add(node, &geometry, material, &Matrix4::identity()),
        }
    }

    fn add(
        &mut self,
        node: &gltf::Node,
        geometry: &Geometry,
        (colour, mapped): ([u8; 3], Option<&TextureMapping>),
        instance: &Matrix4<f32>,
    ) -> Result<(), ErrorMessage> {
        let first = self.points.len();
        within_limit(first + geometry.vertex_count(), MAX_VERTICES, "vertices")?;
        within_limit(self.triangles.len() + geometry.triangle_count(), MAX_TRIANGLES, "triangles")?;
        let skin = node.skin().filter(|_| geometry.is_skinned()).map(|skin| skin.index());
        for vertex in 0..geometry.vertex_count() {
            let joints = geometry.influences(vertex).map_err(unreadable)?;
            let weights = match skin {
                Some(_) => joints.iter().map(|joint| (joint.node, joint.weight)).collect(),
                None => smallvec![(node.index(), 1.0)],
            };
            let position = (instance * geometry.position(vertex).push(1.0)).xyz();
            let normal = (instance * geometry.normal(vertex).push(0.0)).xyz();
            let texture = mapped.map(|mapped| (mapped.texture, mapped.uv(vertex)));
            self.points.push(Point { position, normal, colour, texture, weights, skin });
        }
        let is_mirrored = instance.determinant() < 0.0;
        for vertices in geometry.triangles() {
            let [a, b, c] = vertices.map_err(unreadable)?.map(|vertex| (first + vertex) as u32);
            self.triangles.push(if is_mirrored { [a, c, b] } else { [a, b, c] });
        }
        Ok(())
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

fn read_inverse_binds(file: &GltfFile) -> Result<InverseBinds, ErrorMessage> {
    let read = |skin: gltf::Skin| {
        let mut by_node = vec![None; file.document.nodes().len()];
        if let Some(matrices) = file.inverse_binds(&skin).map_err(unreadable)? {
            for (joint, matrix) in skin.joints().zip(matrices.iter()) {
                by_node[joint.index()] = Some(Matrix4::from_column_slice(&matrix));
            }
        }
        Ok(by_node)
    };
    file.document.skins().map(read).collect()
}

fn srgb(linear: f32) -> u8 {
    libm::roundf(libm::powf(linear.clamp(0.0, 1.0), 1.0 / 2.2) * 255.0) as u8
}
