//! Soft, see-through shapes: light, smoke and marks on the ground.

use glam::{Vec3, Vec4};

use crate::window::colour::Colour;
use crate::window::gpu::{Mesh, SpriteVertex};
use crate::window::scene_view::SceneView;

const DISC: [[f32; 2]; 4] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];

/// A mostly additive colour, with enough opacity to show against a bright sky.
pub fn light(colour: Colour, strength: f32) -> Vec4 {
    colour.with_alpha(0.45).to_vec() * strength
}

/// Hides what is behind it.
pub fn haze(colour: Colour, density: f32) -> Vec4 {
    colour.with_alpha(1.0).to_vec() * density
}

#[derive(Default)]
pub struct Glows {
    /// Each with its distance ahead of the eye.
    quads: Vec<(f32, [SpriteVertex; 4])>,
}

impl Glows {
    pub fn ball(&mut self, view: &SceneView, at: Vec3, radius: f32, paint: Vec4) {
        self.oval(view, at, [view.right * radius, view.up * radius], paint);
    }

    pub fn oval(&mut self, view: &SceneView, at: Vec3, [x, y]: [Vec3; 2], paint: Vec4) {
        if view.sees(at, x.length().max(y.length())) {
            self.quad(view.depth(at), DISC.map(|[u, v]| at + x * u + y * v), DISC, paint);
        }
    }

    /// Lies just above the ground, under every other glow.
    pub fn disc(&mut self, at: Vec3, [x, z]: [Vec3; 2], paint: Vec4) {
        // Two that overlap at one height would flicker.
        let at = at + Vec3::Y * (0.015 + 0.0005 * (self.quads.len() % 32) as f32);
        self.quad(f32::INFINITY, DISC.map(|[u, v]| at + x * u + z * v), DISC, paint);
    }

    /// Brightest at `head` and fading to `tail`; never thinner than about two pixels.
    pub fn streak(&mut self, view: &SceneView, tail: Vec3, head: Vec3, width: f32, paint: Vec4) {
        let across = (head - tail).cross(head - view.eye).try_normalize().unwrap_or(view.right);
        let side = |end: Vec3| across * width.max(view.depth(end) * view.spread.y * 0.006);
        let corners = [tail - side(tail), tail + side(tail), head + side(head), head - side(head)];
        let uvs = [[-1.0, -0.8], [1.0, -0.8], [1.0, 0.0], [-1.0, 0.0]];
        self.quad(view.depth(head).min(view.depth(tail)), corners, uvs, paint);
    }

    fn quad(&mut self, depth: f32, corners: [Vec3; 4], uvs: [[f32; 2]; 4], paint: Vec4) {
        let colour = Colour::from_vec(paint).into();
        let vertex = |i: usize| SpriteVertex { position: corners[i].into(), uv: uvs[i], colour };
        self.quads.push((depth, std::array::from_fn(vertex)));
    }

    /// Everything added since the last call, from far to near.
    pub fn take(&mut self) -> Mesh<SpriteVertex> {
        self.quads.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut mesh = Mesh::default();
        self.quads.drain(..).for_each(|(_, quad)| mesh.fan(quad));
        mesh
    }
}
