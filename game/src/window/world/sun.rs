//! The region of the level that the sun's shadow map covers.

use glam::camera::rh::proj::opengl;
use glam::camera::rh::view::look_to_mat4;
use glam::{BVec3, Mat4, Vec3, vec3};

use super::chunks::Bounds;
use crate::window::gpu::SHADOW_TEXELS;

const TOWARDS_SUN: Vec3 = vec3(0.52, 0.74, 0.4266);
/// The shadow map covers this far from its centre. A level that fits is rendered into it once. In a
/// larger one, it follows the camera.
const REACH_METRES: f32 = 80.0;
const STEP_METRES: f32 = 25.0;

pub struct Sun {
    centre: Vec3,
    pub projection: Mat4,
    texel_metres: f32,
}

fn centre_for(level: Bounds, eye: Vec3) -> Vec3 {
    let slack = (level.size() / 2.0 - REACH_METRES).max(Vec3::ZERO);
    level.centre() + (eye - level.centre()).clamp(-slack, slack)
}

impl Sun {
    pub fn over(level: Bounds, eye: Vec3) -> Sun {
        let centre = centre_for(level, eye);
        let half = (level.size() / 2.0).min(Vec3::splat(REACH_METRES)) + 3.0;
        let view = look_to_mat4(centre, -TOWARDS_SUN, Vec3::Y);
        let corners = (0..8).map(|n| BVec3::new(n & 1 > 0, n & 2 > 0, n & 4 > 0));
        let seen = corners.map(|corner| view.transform_vector3(Vec3::select(corner, half, -half)));
        let reach = Bounds::of(seen).max * 1.06;
        let orthographic =
            opengl::orthographic(-reach.x, reach.x, -reach.y, reach.y, -reach.z, reach.z);
        let texel_metres = 2.0 * reach.x.max(reach.y) / SHADOW_TEXELS as f32;
        Sun { centre, projection: orthographic * view, texel_metres }
    }

    pub fn still_covers(&self, level: Bounds, eye: Vec3) -> bool {
        centre_for(level, eye).distance(self.centre) < STEP_METRES
    }

    /// Whether something there may throw a shadow on the part that is covered.
    pub fn reaches(&self, bounds: Bounds) -> bool {
        bounds.distance(self.centre) < REACH_METRES * 2.0
    }

    /// As the shaders' `sun`.
    pub fn uniform(&self) -> [f32; 4] {
        TOWARDS_SUN.extend(self.texel_metres).into()
    }
}
