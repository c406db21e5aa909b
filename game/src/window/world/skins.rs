//! The rig's skin on each body that is drawn in a frame.

use std::collections::BTreeMap;

use super::solids::Solids;
use super::textures::Textures;
use crate::character::{Rig, Skin, Stance};
use crate::math;
use crate::texture::TextureIndex;
use crate::window::colour::Colour;
use crate::window::gpu::{Gpu, Mesh, SolidVertex};
use crate::window::scene_view::point;

/// Skinning is done here, not by the driver. Past this many vertices, the farthest are capsules.
const MAX_VERTICES: usize = 250_000;

pub struct Skins {
    textures: Textures,
    /// The indices of one body.
    by_texture: BTreeMap<Option<TextureIndex>, Vec<u32>>,
    /// Where each of this frame's bodies begins among the vertices.
    firsts: Vec<u32>,
    mesh: Mesh<SolidVertex>,
    positions: Vec<math::Vec3>,
    normals: Vec<math::Vec3>,
}

impl Skins {
    pub fn new(gpu: &mut Gpu, rig: &Rig) -> Skins {
        let mut by_texture = BTreeMap::<_, Vec<u32>>::new();
        if let Some(skin) = rig.skin() {
            for corners in skin.indices().chunks(3) {
                let texture = skin.uvs()[corners[0] as usize].map(|(texture, _)| texture);
                by_texture.entry(texture).or_default().extend(corners);
            }
        }
        let textures = Textures::upload(gpu, rig.skin().map_or(&[], Skin::textures));
        let (firsts, mesh, positions, normals) = Default::default();
        Skins { textures, by_texture, firsts, mesh, positions, normals }
    }

    pub fn delete(self, gpu: &mut Gpu) {
        self.textures.delete(gpu);
    }

    /// `false` if the rig has no skin, or the frame has no room for another.
    pub fn add(&mut self, solids: &Solids, rig: &Rig, stance: &Stance, tint: Colour) -> bool {
        let Some(skin) = rig.skin().filter(|_| self.mesh.vertices.len() < MAX_VERTICES) else {
            return false;
        };
        rig.deform(stance, &mut self.positions, &mut self.normals);
        self.firsts.push(self.mesh.vertices.len() as u32);
        let tint: [u8; 4] = tint.into();
        let materials = skin.colours().iter().zip(skin.uvs());
        for ((&at, &normal), (own, mapped)) in
            self.positions.iter().zip(&self.normals).zip(materials)
        {
            // The player's colour is weaker over a texture, so that the character can be recognised.
            let [r, g, b] = [0, 1, 2].map(|channel| match mapped {
                Some(_) => own[channel] / 4 * 3 + tint[channel] / 4,
                None => own[channel] / 3 + tint[channel] / 3 * 2,
            });
            let vertex = solids.vertex(point(at), point(normal), [r, g, b, 255]);
            self.mesh
                .vertices
                .push(SolidVertex { uv: mapped.map_or([0.0; 2], |it| it.1), ..vertex });
        }
        true
    }

    /// Draws the bodies that were added, and forgets them.
    pub fn draw(&mut self, gpu: &mut Gpu) {
        let mut parts = Vec::new();
        for (&texture, indices) in &self.by_texture {
            let start = self.mesh.indices.len() as u32;
            for first in &self.firsts {
                self.mesh.indices.extend(indices.iter().map(|index| first + index));
            }
            parts.push((start..self.mesh.indices.len() as u32, self.textures.get(texture)));
        }
        gpu.draw_skins(&self.mesh, &parts);
        self.mesh.clear();
        self.firsts.clear();
    }
}
