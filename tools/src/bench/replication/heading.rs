//! Directions over the ground, drawn at random.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

const SPEED_M_S: f32 = 6.0;
/// Characters turn back once they are this far from the middle of the level.
pub const ROAMING_RADIUS_M: f32 = 100.0;

/// Reverses a `velocity` that leads further out of the level.
pub fn turn_back(position: [f32; 3], velocity: &mut [f32; 3]) {
    let level = [position[0], 0.0, position[2]];
    if dot(level, level) > ROAMING_RADIUS_M * ROAMING_RADIUS_M && dot(level, *velocity) > 0.0 {
        *velocity = velocity.map(|m_s| -m_s);
    }
}

pub fn running_velocity(rng: &mut Pcg64Mcg) -> [f32; 3] {
    let point = point_in_disc(rng);
    let length = dot(point, point).sqrt();
    point.map(|unit| unit / length * SPEED_M_S)
}

/// A point of the level unit disc, far enough from its middle to give a direction.
pub fn point_in_disc(rng: &mut Pcg64Mcg) -> [f32; 3] {
    loop {
        let point = [rng.random_range(-1.0..1.0), 0.0, rng.random_range(-1.0..1.0)];
        if (1e-4..=1.0).contains(&dot(point, point)) {
            return point;
        }
    }
}

pub fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
