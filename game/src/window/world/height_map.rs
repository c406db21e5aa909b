//! A blurred height map of the level, for cheap ambient occlusion. The shader darkens whatever lies
//! below it, which shades corners and the bases of walls with one texture lookup.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::chunks::Bounds;
use crate::level::Surface;
use crate::window::gpu::Gpu;
use crate::window::scene_view::point;

const MAX_SIDE: f32 = 1024.0;
const FINEST_CELL_METRES: f32 = 0.15;
const BLUR_METRES: f32 = 0.75;

pub fn bake(gpu: &mut Gpu, surfaces: &[Surface], bounds: Bounds) {
    let span = bounds.size().xz().max_element() + 8.0;
    let side = (span / FINEST_CELL_METRES).min(MAX_SIDE) as usize;
    let corner = bounds.min.xz() - 4.0;
    let cell = span / side as f32;

    let mut heights = vec![bounds.min.y; side * side];
    for corners in surfaces.iter().flat_map(|surface| &surface.triangles) {
        let in_cells = corners.map(|at| ((point(at).xz() - corner) / cell - 0.5).extend(at.y));
        raise(&mut heights, side, in_cells);
    }
    let radius = ((BLUR_METRES / cell).round() as usize).max(1);
    for _ in 0..4 {
        heights = blur_rows_and_transpose(&heights, side, radius);
    }

    let range = bounds.size().y.max(1.0);
    let share = |height: &f32| (height - bounds.min.y) / range;
    gpu.set_height_map(side, &heights.iter().map(share).collect::<Vec<_>>());
    gpu.uniforms.height_map_area = [corner.x, corner.y, 1.0 / span, 1.0 / span];
    gpu.uniforms.height_map_range = [bounds.min.y, range];
}

/// Lifts the cells under a triangle whose corners are (column, row, height).
fn raise(heights: &mut [f32], side: usize, [a, b, c]: [Vec3; 3]) {
    let (ab, ac) = ((b - a).xy(), (c - a).xy());
    let area = ab.perp_dot(ac);
    if area == 0.0 {
        return;
    }
    let (low, high) = (a.min(b).min(c).ceil(), a.max(b).max(c));
    for row in low.y as usize..=(high.y as usize).min(side - 1) {
        for column in low.x as usize..=(high.x as usize).min(side - 1) {
            let offset = Vec2::new(column as f32, row as f32) - a.xy();
            let (to_b, to_c) = (offset.perp_dot(ac) / area, ab.perp_dot(offset) / area);
            if to_b >= -1e-4 && to_c >= -1e-4 && to_b + to_c <= 1.0001 {
                let height = &mut heights[row * side + column];
                *height = height.max(a.z + (b.z - a.z) * to_b + (c.z - a.z) * to_c);
            }
        }
    }
}

fn blur_rows_and_transpose(heights: &[f32], side: usize, radius: usize) -> Vec<f32> {
    let mut blurred = vec![0.0; heights.len()];
    for (row, cells) in heights.chunks(side).enumerate() {
        for column in 0..side {
            let around = &cells[column.saturating_sub(radius)..(column + radius + 1).min(side)];
            blurred[column * side + row] = around.iter().sum::<f32>() / around.len() as f32;
        }
    }
    blurred
}
