//! Splits a level into chunks, for frustum culling and levels of detail.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use glam::Vec3;

use crate::level::Surface;
use crate::texture::TextureIndex;
use crate::window::gpu::{LevelVertex, Mesh};
use crate::window::scene_view::point;

/// A level with at most this many triangles is one chunk for each texture, always drawn at full detail.
const SMALL_LEVEL: usize = 16_000;
const CHUNK_TRIANGLES: usize = 2048;
/// Each level of detail merges the vertices that share a grid cell. These are the numbers of cells
/// across a chunk.
const CELLS_ACROSS: [f32; 5] = [96.0, 40.0, 20.0, 10.0, 5.0];

#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    /// A point at the origin if there are none.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Bounds {
        let each = points.into_iter().map(|at| Bounds { min: at, max: at });
        each.reduce(|a, b| Bounds { min: a.min.min(b.min), max: a.max.max(b.max) })
            .unwrap_or(Bounds { min: Vec3::ZERO, max: Vec3::ZERO })
    }

    pub fn centre(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    pub fn distance(self, to: Vec3) -> f32 {
        to.distance(to.clamp(self.min, self.max))
    }
}

pub struct Chunk {
    pub bounds: Bounds,
    pub texture: Option<TextureIndex>,
    /// For each level of detail, the size of the features that it loses and its range of indices.
    /// The first is the full mesh.
    lods: Vec<(f32, Range<u32>)>,
}

impl Chunk {
    /// Sorts the triangles front to back, so that hidden pixels are not shaded. Sorting mainly by
    /// the furthest corner puts floors and the backs of boxes last.
    pub fn sort(&self, mesh: &mut Mesh<LevelVertex>, eye: Vec3) {
        let Range { start, end } = self.lods[0].1;
        let (triangles, _) = mesh.indices[start as usize..end as usize].as_chunks_mut::<3>();
        triangles.sort_by_cached_key(|corners| {
            let [a, b, c] =
                corners.map(|index| eye.distance(mesh.vertices[index as usize].position.into()));
            (a.max(b).max(c) + (a + b + c) * 0.1).to_bits()
        });
    }

    /// The indices of the coarsest level of detail that loses nothing larger than `tolerance`
    /// metres.
    pub fn lod(&self, tolerance: f32) -> Range<u32> {
        let coarsest = self.lods.iter().rfind(|(lost, _)| *lost <= tolerance);
        coarsest.unwrap_or(&self.lods[0]).1.clone()
    }
}

/// Adds `surfaces` to `mesh`.
pub fn cut(surfaces: &[Surface], mesh: &mut Mesh<LevelVertex>) -> Vec<Chunk> {
    let mut by_texture = weld(surfaces, &mut mesh.vertices);
    let position = |index: u32| Vec3::from(mesh.vertices[index as usize].position);
    let small = by_texture.values().map(Vec::len).sum::<usize>() <= SMALL_LEVEL;
    let mut groups = Vec::new();
    for (&texture, triangles) in &mut by_texture {
        let mut parts = Vec::new();
        if small {
            parts.push(&triangles[..]);
        } else {
            split(triangles, &position, &mut parts);
        }
        groups.extend(parts.into_iter().map(|part| (texture, part)));
    }

    // Vertices on a border are never merged, so no cracks open between chunks or materials.
    let mut pinned = vec![false; mesh.vertices.len()];
    for index in groups.iter().flat_map(|(_, group)| rim(group)) {
        pinned[index as usize] = true;
    }

    let indices = &mut mesh.indices;
    let mut add = |triangles: &[[u32; 3]]| {
        let start = indices.len() as u32;
        indices.extend(triangles.as_flattened());
        start..indices.len() as u32
    };
    let chunk = |(texture, exact): (Option<TextureIndex>, &[[u32; 3]])| {
        let bounds = Bounds::of(exact.as_flattened().iter().map(|&index| position(index)));
        let mut lods = vec![(0.0, add(exact))];
        let mut finest = exact.to_vec();
        for cells in CELLS_ACROSS.into_iter().filter(|_| !small) {
            let cell = bounds.size().max_element() / cells;
            let coarse = coarsen(&finest, &mesh.vertices, &pinned, cell);
            if coarse.len() * 4 < finest.len() * 3 {
                lods.push((cell, add(&coarse)));
                finest = coarse;
            }
        }
        Chunk { bounds, texture, lods }
    };
    groups.into_iter().map(chunk).collect()
}

fn weld(
    surfaces: &[Surface],
    vertices: &mut Vec<LevelVertex>,
) -> BTreeMap<Option<TextureIndex>, Vec<[u32; 3]>> {
    let mut known = HashMap::new();
    let mut by_texture = BTreeMap::<_, Vec<_>>::new();
    for surface in surfaces {
        let [r, g, b] = surface.colour;
        let (texture, uvs) =
            surface.texture.as_ref().map_or((None, &[][..]), |(it, uvs)| (Some(*it), uvs));
        let triangles = surface.triangles.iter().enumerate().map(|(number, corners)| {
            let uvs = uvs.get(number).copied().unwrap_or_default();
            [0, 1, 2].map(|corner| {
                let (position, uv) = (point(corners[corner]).to_array(), uvs[corner]);
                let key = (position.map(f32::to_bits), uv.map(f32::to_bits), surface.colour);
                *known.entry(key).or_insert_with(|| {
                    vertices.push(LevelVertex { position, uv, colour: [r, g, b, 255] });
                    vertices.len() as u32 - 1
                })
            })
        });
        by_texture.entry(texture).or_default().extend(triangles);
    }
    by_texture
}

/// Halves along the longest side until each group is small.
fn split<'a>(
    triangles: &'a mut [[u32; 3]],
    position: &impl Fn(u32) -> Vec3,
    groups: &mut Vec<&'a [[u32; 3]]>,
) {
    if triangles.len() <= CHUNK_TRIANGLES {
        return groups.push(triangles);
    }
    let size = Bounds::of(triangles.iter().map(|corners| position(corners[0]))).size();
    let axis = (0..3).find(|&axis| size[axis] == size.max_element()).unwrap_or(0);
    let half = triangles.len() / 2;
    triangles
        .select_nth_unstable_by(half, |a, b| position(a[0])[axis].total_cmp(&position(b[0])[axis]));
    let (low, high) = triangles.split_at_mut(half);
    split(low, position, groups);
    split(high, position, groups);
}

/// The ends of the edges that have a triangle on one side only.
fn rim(triangles: &[[u32; 3]]) -> Vec<u32> {
    let sides = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<[u32; 2]> = sides.map(|[a, b]| [a.min(b), a.max(b)]).collect();
    edges.sort_unstable();
    edges
        .chunk_by(|a, b| a == b)
        .filter(|uses| uses.len() % 2 == 1)
        .flat_map(|uses| uses[0])
        .collect()
}

fn coarsen(
    triangles: &[[u32; 3]],
    vertices: &[LevelVertex],
    pinned: &[bool],
    cell: f32,
) -> Vec<[u32; 3]> {
    let mut first_in_cell = HashMap::new();
    let mut merged = |index: u32| {
        if pinned[index as usize] {
            return index;
        }
        let LevelVertex { position, colour, .. } = vertices[index as usize];
        let place = position.map(|metres| (metres / cell).floor() as i32);
        *first_in_cell.entry((place, colour)).or_insert(index)
    };
    let moved = triangles.iter().map(|corners| corners.map(&mut merged));
    moved.filter(|[a, b, c]| a != b && b != c && c != a).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math;

    #[test]
    fn a_dense_floor_is_exact_up_close_and_far_cheaper_but_whole_from_afar() {
        let squares = (0..128 * 128u16).map(|n| (f32::from(n % 128), f32::from(n / 128)));
        let triangles = squares.flat_map(|(x, z)| {
            let at = |dx, dz| math::Vec3::new(x + dx, 0.0, z + dz);
            [[at(0.0, 0.0), at(0.0, 1.0), at(1.0, 0.0)], [at(1.0, 0.0), at(0.0, 1.0), at(1.0, 1.0)]]
        });
        let mut mesh = Mesh::default();
        let chunks = cut(&[Surface::plain(triangles.collect(), [0; 3])], &mut mesh);
        let count_and_area = |tolerance| {
            let indices = chunks.iter().flat_map(|chunk| chunk.lod(tolerance));
            let corners: Vec<Vec3> = indices
                .map(|slot| mesh.vertices[mesh.indices[slot as usize] as usize].position.into())
                .collect();
            let area = |t: &[Vec3]| (t[1] - t[0]).cross(t[2] - t[0]).y / 2.0;
            (corners.len() / 3, corners.chunks(3).map(area).sum::<f32>())
        };
        assert_eq!(count_and_area(0.0), (2 * 128 * 128, 128.0 * 128.0));
        let (count, area) = count_and_area(4.0);
        assert!(count < 2 * 128 * 128 / 4, "{count}");
        assert_eq!(area, 128.0 * 128.0);
    }
}
