//! A file's mesh, bound to our bones.

use std::fmt;

use super::bone::COUNT;
use super::solve::Transform;
use crate::math::Vec3;

/// The triangles of a rig that came from a file. [`Rig::deform`](super::Rig::deform) places them.
#[derive(Clone)]
pub struct Skin {
    pub(super) vertices: Vec<Vertex>,
    pub(super) colours: Vec<[u8; 3]>,
    pub(super) indices: Vec<u32>,
}

/// On the body at rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Bones and their weights, heaviest first. The weights add up to 1.
    pub weights: [(u8, f32); 4],
}

impl fmt::Debug for Skin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Skin of {} triangles", self.indices.len() / 3)
    }
}

impl Skin {
    /// Three to a triangle, anticlockwise from outside.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// In sRGB, one for each vertex.
    pub fn colours(&self) -> &[[u8; 3]] {
        &self.colours
    }

    /// `bones` are the transforms from the rest pose to world space.
    pub(super) fn deform(
        &self,
        bones: &[Transform; COUNT],
        positions: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) {
        for vertex in &self.vertices {
            let mut position = Vec3::zeros();
            let mut normal = Vec3::zeros();
            for &(bone, weight) in vertex.weights.iter().take_while(|(_, weight)| *weight > 0.0) {
                let bone = &bones[usize::from(bone)];
                position += bone.point(vertex.position) * weight;
                normal += bone.axes * vertex.normal * weight;
            }
            positions.push(position);
            normals.push(normal.try_normalize(1e-6).unwrap_or_else(Vec3::y));
        }
    }
}
