//! Lit shapes that are built anew in each frame.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Mat3, Vec2, Vec3, vec2, vec3};

use crate::window::colour::Colour;
use crate::window::gpu::{Mesh, SolidVertex};

/// Upright at `at`, with its -Z along `direction`.
pub fn facing(at: Vec3, direction: Vec3) -> Affine3A {
    let back = -direction.try_normalize().unwrap_or(Vec3::NEG_Z);
    let right = Vec3::Y.cross(back).try_normalize().unwrap_or(Vec3::X);
    Affine3A::from_mat3_translation(Mat3::from_cols(right, back.cross(right), back), at)
}

/// A colour that shines by itself.
pub const fn glowing(colour: Colour) -> Colour {
    Colour { a: 0.15, ..colour }
}

#[derive(Default)]
pub struct Solids {
    pub mesh: Mesh<SolidVertex>,
    /// From the coordinates of the next shapes to the world's.
    pub place: Affine3A,
}

impl Solids {
    pub fn vertex(&self, position: Vec3, normal: Vec3, colour: [u8; 4]) -> SolidVertex {
        SolidVertex {
            position: self.place.transform_point3(position).into(),
            normal: self.place.transform_vector3(normal).normalize_or_zero().into(),
            uv: [0.0; 2],
            colour,
        }
    }

    /// Every vertex lies on the true capsule, so anything that is drawn can also be hit. `detail`
    /// is the number of facets in a quarter turn.
    pub fn capsule(&mut self, [a, b]: [Vec3; 2], radius: f32, detail: u32, colour: Colour) {
        let rings =
            (0..=detail).map(|ring| (a, ring)).chain((detail..=2 * detail).map(|ring| (b, ring)));
        let axis = (b - a).try_normalize().unwrap_or(Vec3::Y);
        let profile = rings.map(|(centre, ring)| {
            let normal = Vec2::from_angle(FRAC_PI_2 * (ring as f32 / detail as f32 - 1.0));
            (centre + axis * normal.y * radius, normal.x * radius, normal)
        });
        self.turn(axis, profile, 4 * detail, colour);
    }

    /// A closed tube along Z from `centre`, with a radius at each end.
    pub fn tube(&mut self, centre: Vec3, length: f32, [front, back]: [f32; 2], colour: Colour) {
        let [a, b] = [-0.5, 0.5].map(|end| centre + Vec3::Z * length * end);
        let side = vec2(length, front - back).normalize();
        let profile = [
            (a, 0.0, Vec2::NEG_Y),
            (a, front, Vec2::NEG_Y),
            (a, front, side),
            (b, back, side),
            (b, back, Vec2::Y),
            (b, 0.0, Vec2::Y),
        ];
        self.turn(Vec3::Z, profile, 12, colour);
    }

    /// A box whose four edges along Z are cut off.
    pub fn block(&mut self, centre: Vec3, size: Vec3, colour: Colour) {
        let half = size / 2.0;
        let colour = colour.into();
        let cut = half.x.min(half.y) * 0.35;
        let quarter = [vec2(half.x, half.y - cut), vec2(half.x - cut, half.y)];
        let outline: [Vec2; 8] = std::array::from_fn(|corner| {
            let sign = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
            quarter[(corner + corner / 2) % 2] * sign[corner / 2]
        });
        for z in [-half.z, half.z] {
            let corner = |at: Vec2| centre + vec3(at.x * z.signum(), at.y, z);
            let cap = outline.map(|at| self.vertex(corner(at), Vec3::Z * z, colour));
            self.mesh.fan(cap);
        }
        for corner in 0..8 {
            let (from, to) = (outline[corner], outline[(corner + 1) % 8]);
            let normal = (from - to).perp().extend(0.0);
            let side = [(from, -half.z), (to, -half.z), (to, half.z), (from, half.z)]
                .map(|(at, z)| self.vertex(centre + at.extend(z), normal, colour));
            self.mesh.fan(side);
        }
    }

    /// Adds a surface of revolution around `axis`. Each ring of `profile` is a centre, a radius and
    /// a normal, whose parts point outwards and along the axis.
    fn turn(
        &mut self,
        axis: Vec3,
        profile: impl IntoIterator<Item = (Vec3, f32, Vec2)>,
        sides: u32,
        colour: Colour,
    ) {
        let (x, y) = axis.any_orthonormal_pair();
        let step = Vec2::from_angle(TAU / sides as f32);
        let colour = colour.into();
        for (ring, (centre, radius, normal)) in profile.into_iter().enumerate() {
            let first = self.mesh.vertices.len() as u32;
            let mut angle = Vec2::X;
            for side in 0..sides {
                let out = x * angle.x + y * angle.y;
                let vertex =
                    self.vertex(centre + out * radius, out * normal.x + axis * normal.y, colour);
                self.mesh.vertices.push(vertex);
                angle = angle.rotate(step);
                if ring > 0 {
                    let (this, next) = (first + side, first + (side + 1) % sides);
                    self.mesh.indices.extend([
                        next,
                        this,
                        this - sides,
                        next - sides,
                        next,
                        this - sides,
                    ]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_is_wound_to_face_outwards() {
        let mut solids = Solids::default();
        solids.capsule([Vec3::ONE, Vec3::NEG_ONE], 0.5, 3, Colour::default());
        solids.tube(Vec3::ZERO, 1.0, [0.2, 0.4], Colour::default());
        solids.block(Vec3::ZERO, vec3(1.0, 2.0, 3.0), Colour::default());
        for corners in solids.mesh.indices.chunks(3) {
            let [a, b, c] =
                [0, 1, 2].map(|n| Vec3::from(solids.mesh.vertices[corners[n] as usize].position));
            assert!((b - a).cross(c - a).dot(a) > -1e-5);
        }
    }

    #[test]
    fn a_drawn_capsule_lies_on_its_hitbox() {
        let a = Vec3::new(1.0, 2.0, 3.0);
        let b = Vec3::new(1.2, 2.3, 2.9);
        let radius = 0.1;
        for detail in 1..=5 {
            let mut solids = Solids::default();
            solids.capsule([a, b], radius, detail, Colour::default());
            assert!(solids.mesh.vertices.len() >= 16);
            for vertex in &solids.mesh.vertices {
                let at = Vec3::from(vertex.position);
                let along = ((at - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0);
                assert!((at.distance(a.lerp(b, along)) - radius).abs() < 1e-4);
            }
        }
    }
}
