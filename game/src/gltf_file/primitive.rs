//! The triangles and vertices of a mesh primitive, as one node shows it.

use gltf::mesh::Mode;
use gltf::{Node, Primitive, Semantic};
use nalgebra::Matrix4;
use smallvec::SmallVec;

use super::{Elements, GltfError, GltfFile, invalid};
use crate::math::Vec3;

/// Each set holds four weights a vertex. Further sets are left out.
const WEIGHT_SETS: u32 = 3;
const MAX_MORPH_TARGETS: usize = 1024;

pub(crate) struct Geometry<'a> {
    mode: Mode,
    indices: Option<Elements<'a, 1>>,
    positions: Morphed<'a>,
    normals: Option<Morphed<'a>>,
    /// `None` unless the node has a skin and the primitive has weights.
    skinning: Option<Skinning<'a>>,
}

/// An attribute, and the displacement and weight of each morph target that changes it.
struct Morphed<'a> {
    base: Elements<'a, 3>,
    targets: Vec<(Elements<'a, 3>, f32)>,
}

struct Skinning<'a> {
    skin: &'a gltf::json::Skin,
    inverse_binds: Option<Elements<'a, 16>>,
    /// Joints, and their weights.
    sets: Vec<(Elements<'a, 4>, Elements<'a, 4>)>,
}

/// A joint that moves a vertex.
pub(crate) struct Influence {
    pub node: usize,
    pub weight: f32,
    /// Its place in the skin's list.
    joint: usize,
}

impl GltfFile {
    pub fn geometry(&self, node: &Node, primitive: &Primitive) -> Result<Geometry<'_>, GltfError> {
        let weights = node.weights().or_else(|| node.mesh()?.weights()).unwrap_or_default();
        if weights.len() > MAX_MORPH_TARGETS {
            return Err(GltfError::TooMany { what: "morph targets", limit: MAX_MORPH_TARGETS });
        }
        let morphed = |semantic: Semantic| {
            let Some(base) = primitive.get(&semantic) else { return Ok(None) };
            let mut morphed = Morphed { base: self.elements(base.index())?, targets: Vec::new() };
            for (target, &weight) in primitive.morph_targets().zip(weights) {
                let is_position = semantic == Semantic::Positions;
                let shifts = if is_position { target.positions() } else { target.normals() };
                if let Some(shifts) = shifts.filter(|_| weight != 0.0) {
                    morphed.targets.push((self.elements(shifts.index())?, weight));
                }
            }
            Ok::<_, GltfError>(Some(morphed))
        };
        let positions = morphed(Semantic::Positions)?;
        Ok(Geometry {
            mode: primitive.mode(),
            indices: primitive.indices().map(|it| self.indices(it.index())).transpose()?,
            positions: positions.ok_or_else(|| invalid("a mesh has no positions"))?,
            normals: morphed(Semantic::Normals)?,
            skinning: self.skinning(node, primitive)?,
        })
    }

    fn skinning(
        &self,
        node: &Node,
        primitive: &Primitive,
    ) -> Result<Option<Skinning<'_>>, GltfError> {
        let Some(skin) = node.skin() else { return Ok(None) };
        let set = |n| primitive.get(&Semantic::Joints(n)).zip(primitive.get(&Semantic::Weights(n)));
        let mut sets = Vec::new();
        for (joints, weights) in (0..WEIGHT_SETS).map_while(set) {
            sets.push((self.indices(joints.index())?, self.elements(weights.index())?));
        }
        let inverse_binds = self.inverse_binds(&skin)?;
        let skin = &self.document.as_json().skins[skin.index()];
        Ok((!sets.is_empty()).then_some(Skinning { skin, inverse_binds, sets }))
    }

    /// At least one matrix for each joint, or `None` if they are all the identity.
    pub fn inverse_binds(&self, skin: &gltf::Skin) -> Result<Option<Elements<'_, 16>>, GltfError> {
        let Some(accessor) = skin.inverse_bind_matrices() else { return Ok(None) };
        let matrices = self.elements(accessor.index())?;
        if matrices.count < skin.joints().len() {
            return Err(invalid("a skin has fewer inverse bind matrices than joints"));
        }
        Ok(Some(matrices))
    }
}

impl Geometry<'_> {
    pub fn vertex_count(&self) -> usize {
        self.positions.base.count
    }

    /// Points and lines have none.
    pub fn triangle_count(&self) -> usize {
        let corners = self.indices.as_ref().map_or(self.vertex_count(), |indices| indices.count);
        match self.mode {
            Mode::Triangles => corners / 3,
            Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2),
            Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => 0,
        }
    }

    /// The vertices of each triangle, anticlockwise.
    pub fn triangles(&self) -> impl Iterator<Item = Result<[usize; 3], GltfError>> {
        let vertex = |corner: usize| {
            let listed = |indices: &Elements<1>| indices.get_indices(corner).map(|[index]| index);
            let index = self.indices.as_ref().map_or(Some(corner), listed);
            let index = index.filter(|&index| index < self.vertex_count());
            index.ok_or_else(|| invalid("a mesh names a vertex that it does not have"))
        };
        (0..self.triangle_count()).map(move |n| {
            let [a, b, c] = match self.mode {
                Mode::TriangleStrip => [n, n + 1 + n % 2, n + 2 - n % 2],
                Mode::TriangleFan => [0, n + 1, n + 2],
                _ => [3 * n, 3 * n + 1, 3 * n + 2],
            };
            Ok([vertex(a)?, vertex(b)?, vertex(c)?])
        })
    }

    /// In the mesh's own space.
    pub fn position(&self, vertex: usize) -> Vec3 {
        self.positions.get(vertex)
    }

    /// Zero if the file gives none.
    pub fn normal(&self, vertex: usize) -> Vec3 {
        self.normals.as_ref().map_or_else(Vec3::zeros, |normals| normals.get(vertex))
    }

    pub fn is_skinned(&self) -> bool {
        self.skinning.is_some()
    }

    /// The joints that move a vertex, with weights that add up to 1. There is at least one, unless
    /// the primitive is not skinned.
    pub fn influences(&self, vertex: usize) -> Result<SmallVec<[Influence; 4]>, GltfError> {
        let mut influences = SmallVec::<[Influence; 4]>::new();
        let Some(Skinning { skin, sets, .. }) = &self.skinning else { return Ok(influences) };
        let influence = |joint: usize, weight| match skin.joints.get(joint) {
            Some(node) => Ok(Influence { node: node.value(), weight, joint }),
            None => Err(invalid("a mesh uses a joint that its skin lacks")),
        };
        for (joints, weights) in sets {
            let joints = joints.get_indices(vertex).unwrap_or_default();
            let pairs = joints.into_iter().zip(weights.get(vertex).unwrap_or_default());
            for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
                influences.push(influence(joint, weight)?);
            }
        }
        if influences.is_empty() {
            influences.push(influence(0, 1.0)?);
        }
        let total: f32 = influences.iter().map(|influence| influence.weight).sum();
        influences.iter_mut().for_each(|influence| influence.weight /= total);
        Ok(influences)
    }

    /// The transform from the mesh's space to that of a joint.
    pub fn inverse_bind(&self, influence: &Influence) -> Matrix4<f32> {
        let matrix = || self.skinning.as_ref()?.inverse_binds.as_ref()?.get(influence.joint);
        matrix().map_or_else(Matrix4::identity, |matrix| Matrix4::from_column_slice(&matrix))
    }
}

impl Morphed<'_> {
    fn get(&self, vertex: usize) -> Vec3 {
        let at = |elements: &Elements<3>| Vec3::from(elements.get(vertex).unwrap_or_default());
        self.targets.iter().fold(at(&self.base), |sum, (shifts, weight)| sum + at(shifts) * *weight)
    }
}
