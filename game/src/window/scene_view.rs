//! The camera's view of the scene: its projection, and frustum culling.

use glam::camera::rh::proj::opengl;
use glam::{Mat3, Mat4, Vec2, Vec3};

use crate::frame::Camera;
use crate::math;

pub const NEAR: f32 = 0.03;
const FAR: f32 = 3000.0;
const SIGHTS_ZOOM: f32 = 1.6;

/// Converts the game's vector type to the renderer's.
pub fn point(v: math::Vec3) -> Vec3 {
    Vec3::new(v.x, v.y, v.z)
}

pub fn zoom(sights: f32) -> f32 {
    1.0 + (SIGHTS_ZOOM - 1.0) * sights.clamp(0.0, 1.0)
}

#[derive(Clone, Copy)]
pub struct SceneView {
    pub eye: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub forward: Vec3,
    /// The tangents of half the horizontal and half the vertical field of view.
    pub spread: Vec2,
}

impl SceneView {
    pub fn new(camera: &Camera, fov_degrees: f32, aspect: f32) -> SceneView {
        let fov = if fov_degrees.is_nan() { 90.0 } else { fov_degrees.clamp(50.0, 130.0) };
        let rise = (fov.to_radians() / 2.0).tan() * 9.0 / 16.0 / zoom(camera.stance.sights);
        let forward = point(camera.aim.direction());
        let right = point(camera.aim.right());
        let spread = Vec2::new(rise * aspect, rise);
        SceneView { eye: point(camera.eye), right, up: right.cross(forward), forward, spread }
    }

    /// From the eye's own axes, in which -Z is ahead, to the world's.
    pub fn rotation(&self) -> Mat3 {
        Mat3::from_cols(self.right, self.up, -self.forward)
    }

    /// The view-projection matrix. It takes positions relative to the eye, which keeps them precise
    /// far from the origin.
    pub fn projection(&self) -> Mat4 {
        let fov = 2.0 * self.spread.y.atan();
        opengl::perspective(fov, self.spread.x / self.spread.y, NEAR, FAR)
            * Mat4::from_mat3(self.rotation().transpose())
    }

    pub fn depth(&self, at: Vec3) -> f32 {
        (at - self.eye).dot(self.forward)
    }

    /// Where a point shows in a picture of `size`, from its top left; `None` behind the eye.
    pub fn project(&self, at: Vec3, size: Vec2) -> Option<Vec2> {
        let offset = at - self.eye;
        let depth = self.depth(at);
        let across = Vec2::new(offset.dot(self.right), -offset.dot(self.up));
        (depth >= NEAR).then(|| (across / (self.spread * depth) + 1.0) * size / 2.0)
    }

    /// Whether any of a sphere may be in the picture.
    pub fn sees(&self, centre: Vec3, radius: f32) -> bool {
        let offset = centre - self.eye;
        let depth = self.depth(centre);
        let within = |axis: Vec3, spread: f32| {
            offset.dot(axis).abs() - depth * spread <= radius * spread.hypot(1.0)
        };
        depth > -radius && within(self.right, self.spread.x) && within(self.up, self.spread.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Aim;

    fn camera(yaw: f32, pitch: f32) -> Camera {
        let eye = math::Vec3::new(400.0, 1.7, -300.0);
        Camera { eye, aim: Aim::from_radians(yaw, pitch), ..Camera::default() }
    }

    #[test]
    fn the_shots_ray_passes_through_the_middle_of_the_picture() {
        for (yaw, pitch) in [(0.0, 0.0), (2.0, 0.7), (5.5, -1.5)] {
            let camera = camera(yaw, pitch);
            let view = SceneView::new(&camera, 95.0, 16.0 / 9.0);
            let target = point(camera.eye + camera.aim.direction() * 80.0);
            let painted = view.projection().project_point3(target - view.eye);
            assert!(painted.truncate().length() < 1e-4, "{painted}");
        }
    }

    #[test]
    fn the_hud_and_the_world_agree_on_where_a_point_is() {
        let view = SceneView::new(&camera(1.0, 0.3), 95.0, 2.0);
        let at = view.eye + view.forward * 9.0 + view.right * 3.0 + view.up * 2.0;
        let painted = view.projection().project_point3(at - view.eye);
        let labelled = view.project(at, Vec2::splat(2.0)).unwrap();
        assert!(labelled.abs_diff_eq(Vec2::new(1.0 + painted.x, 1.0 - painted.y), 1e-4));
        assert!(view.sees(at, 0.1) && !view.sees(view.eye - view.forward, 0.1));
    }
}
