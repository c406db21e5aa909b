//! The level, with its movers and doors.

use std::ops::Range;
use std::time::Duration;

use glam::Vec3;

use super::chunks::{self, Bounds, Chunk};
use super::height_map;
use super::sun::Sun;
use super::textures::Textures;
use crate::level::Level;
use crate::math;
use crate::window::gpu::{Gpu, GpuMesh, LevelVertex, Mesh};
use crate::window::scene_view::{SceneView, point};

/// The range of the budget for visible triangles. The budget shrinks only while frames are slow.
const BUDGET: Range<f32> = 25_000.0..4_000_000.0;
const SLOW_FRAME: Duration = Duration::from_millis(42);
const QUICK_FRAME: Duration = Duration::from_millis(22);
/// The sizes of detail that may be dropped, as shares of half the picture's height. The smallest
/// that meets the budget is used.
const TOLERANCES: [f32; 8] = [0.0, 0.004, 0.008, 0.014, 0.024, 0.04, 0.06, 0.09];

/// The eye moves this far before a small level is sorted again.
const SORT_STEP_METRES: f32 = 0.75;

pub struct Terrain {
    /// For a level that is a single chunk: its mesh, and where the camera was when it was last
    /// sorted.
    small: Option<(Mesh<LevelVertex>, Vec3)>,
    gpu_mesh: GpuMesh,
    textures: Textures,
    fixed: Vec<Chunk>,
    /// The movers and then the doors.
    movers: Vec<Vec<Chunk>>,
    bounds: Bounds,
    sun: Option<Sun>,
    budget: f32,
}

impl Terrain {
    pub fn new(gpu: &mut Gpu, level: &Level) -> Terrain {
        let mut mesh = Mesh::default();
        let fixed = chunks::cut(level.surfaces(), &mut mesh);
        let movers = level.movers().iter().map(|mover| &mover.surfaces);
        let movers = movers.chain(level.doors().iter().map(|door| &door.surfaces));
        let movers = movers.map(|surfaces| chunks::cut(surfaces, &mut mesh)).collect();
        let bounds =
            Bounds::of(fixed.iter().flat_map(|chunk| [chunk.bounds.min, chunk.bounds.max]));
        height_map::bake(gpu, level.surfaces(), bounds);
        let gpu_mesh = gpu.upload(&mesh);
        let small = (fixed.len() == 1).then_some((mesh, Vec3::INFINITY));
        let textures = Textures::upload(gpu, &level.source().textures);
        Terrain { small, gpu_mesh, textures, fixed, movers, bounds, sun: None, budget: 200_000.0 }
    }

    pub fn delete(self, gpu: &mut Gpu) {
        gpu.delete(self.gpu_mesh);
        self.textures.delete(gpu);
    }

    pub fn adapt_to_frame_time(&mut self, last_frame_took: Duration) {
        if last_frame_took > SLOW_FRAME {
            self.budget = (self.budget * 0.8).max(BUDGET.start);
        } else if last_frame_took < QUICK_FRAME {
            self.budget = (self.budget * 1.05).min(BUDGET.end);
        }
    }

    /// Renders the shadow map again if it no longer covers the camera's surroundings.
    pub fn light(&mut self, gpu: &mut Gpu, view: &SceneView) {
        if self.sun.as_ref().is_some_and(|sun| sun.still_covers(self.bounds, view.eye)) {
            return;
        }
        let sun = self.sun.insert(Sun::over(self.bounds, view.eye));
        gpu.uniforms.sun_projection = sun.projection.to_cols_array();
        gpu.uniforms.sun = sun.uniform();
        let casters = self.fixed.iter().filter(|chunk| sun.reaches(chunk.bounds));
        gpu.cast_shadows(self.gpu_mesh, &casters.map(|chunk| chunk.lod(0.0)).collect::<Vec<_>>());
    }

    pub fn draw(
        &mut self,
        gpu: &mut Gpu,
        view: &SceneView,
        offsets: impl Iterator<Item = math::Vec3>,
    ) {
        if let Some((mesh, sorted_from)) = &mut self.small
            && sorted_from.distance(view.eye) > SORT_STEP_METRES
        {
            *sorted_from = view.eye;
            self.fixed[0].sort(mesh, view.eye);
            gpu.reorder(self.gpu_mesh, &mesh.indices);
        }
        for (chunks, offset) in self.movers.iter().zip(offsets) {
            self.draw_chunks(gpu, view, chunks, point(offset));
        }
        self.draw_chunks(gpu, view, &self.fixed, Vec3::ZERO);
    }

    fn draw_chunks(&self, gpu: &mut Gpu, view: &SceneView, chunks: &[Chunk], offset: Vec3) {
        let mut seen: Vec<_> = (chunks.iter())
            .filter(|chunk| {
                view.sees(chunk.bounds.centre() + offset, chunk.bounds.size().length() / 2.0)
            })
            .map(|chunk| (chunk.bounds.distance(view.eye - offset), chunk))
            .collect();
        // Draw each texture's chunks front to back, so that hidden pixels are not shaded.
        seen.sort_by(|a, b| a.1.texture.cmp(&b.1.texture).then(a.0.total_cmp(&b.0)));
        let mut parts: Vec<Range<u32>> = Vec::new();
        for tolerance in TOLERANCES.map(|share| share * view.spread.y) {
            parts = seen.iter().map(|(range, chunk)| chunk.lod(range * tolerance)).collect();
            if parts.iter().map(|part| part.len() / 3).sum::<usize>() as f32 <= self.budget {
                break;
            }
        }
        gpu.uniforms.offset = offset.into();
        let mut parts = &parts[..];
        for alike in seen.chunk_by(|a, b| a.1.texture == b.1.texture) {
            let (these, rest) = parts.split_at(alike.len());
            gpu.draw_level(self.gpu_mesh, these, self.textures.get(alike[0].1.texture));
            parts = rest;
        }
    }
}
