//! A file's mesh, bound to our bones.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::bone::COUNT;
use super::solve::Transform;
use crate::math::Vec3;
use crate::texture::{MAX_TEXTURES, Texture, TextureIndex, Uv};

/// The triangles of a rig that came from a file. [`Rig::deform`](super::Rig::deform) places them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Skin {
    pub(super) vertices: Vec<Vertex>,
    pub(super) colours: Vec<[u8; 3]>,
    pub(super) uvs: Vec<Option<(TextureIndex, Uv)>>,
    pub(super) indices: Vec<u32>,
    pub(super) textures: Vec<Texture>,
}

/// On the body at rest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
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

    /// For each vertex, any texture and the place on it. A triangle's corners share one texture.
    pub fn uvs(&self) -> &[Option<(TextureIndex, Uv)>] {
        &self.uvs
    }

    pub fn textures(&self) -> &[Texture] {
        &self.textures
    }

    pub(crate) fn without_textures(&self) -> Skin {
        Skin { textures: Vec::new(), uvs: vec![None; self.uvs.len()], ..self.clone() }
    }

    /// For a skin that was downloaded.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let is_sound = |Vertex { position, normal, weights }: &Vertex| {
            position.iter().chain(normal).all(|number| number.is_finite())
                && weights.iter().all(|&(bone, it)| usize::from(bone) < COUNT && it.is_finite())
        };
        let count = self.vertices.len();
        if self.textures.len() > MAX_TEXTURES {
            Err("its skin has too many textures")
        } else if [self.colours.len(), self.uvs.len()] != [count; 2]
            || !self.vertices.iter().all(is_sound)
        {
            Err("a vertex of its skin is out of range")
        } else if !self.indices.len().is_multiple_of(3)
            || self.indices.iter().any(|&index| index as usize >= count)
        {
            Err("a triangle of its skin lacks a vertex")
        } else {
            Ok(())
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skin_that_points_outside_itself_or_the_skeleton_is_refused() {
        let vertex = Vertex { position: Vec3::zeros(), normal: Vec3::y(), weights: [(0, 0.25); 4] };
        let sound = Skin {
            vertices: vec![vertex; 3],
            colours: vec![[0; 3]; 3],
            uvs: vec![None; 3],
            indices: vec![0, 1, 2],
            textures: Vec::new(),
        };
        assert_eq!(sound.check(), Ok(()));
        let faults: [fn(&mut Skin); 6] = [
            |skin| skin.uvs.clear(),
            |skin| skin.indices[2] = 3,
            |skin| skin.indices.push(0),
            |skin| skin.colours.clear(),
            |skin| skin.vertices[1].weights[3].0 = COUNT as u8,
            |skin| skin.vertices[1].position.y = f32::NAN,
        ];
        for fault in faults {
            let mut skin = sound.clone();
            fault(&mut skin);
            assert!(skin.check().is_err());
        }
    }
}
