//! A quadtree over the level as seen from above. Cells are large over open ground, and small near
//! walls and ledges.

use std::collections::HashMap;

use crate::level::collision::{Mesh, Point, RADIUS, flatten};
use crate::math::Bounded;

const FINEST_M: f64 = 0.5;
/// The largest side of a cell over open ground, in units of the finest cell.
const WIDEST_OPEN: i32 = 32;
/// When a level would need more cells or more work than this, its finest cells are coarser.
const MAX_CELLS: usize = 160_000;
const MAX_EDGE_TESTS: usize = 40_000_000;
pub(super) const SIDES: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

/// In units of the finest cell. `size` is a power of two that divides `x` and `z`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Square {
    x: i32,
    z: i32,
    size: i32,
}

pub(super) struct Cell {
    square: Square,
    /// No wall, ledge or crease comes near it.
    pub open: bool,
}

pub(super) struct Cells {
    pub all: Vec<Cell>,
    origin: Point,
    root_size: i32,
    /// Only looked up, so its order does not matter.
    index: HashMap<Square, usize>,
}

impl Cells {
    pub fn new(mesh: &Mesh, floor_normal_y: f64) -> Cells {
        let edges = feature_edges(mesh, floor_normal_y);
        let extent = flatten(mesh.high - mesh.low).max();
        let root_size = ((extent / FINEST_M) as u32 + 1).next_power_of_two() as i32;
        let origin = flatten(mesh.low);
        let mut cells = Cells { all: Vec::new(), origin, root_size, index: HashMap::new() };
        let mut layer = vec![(Square { x: 0, z: 0, size: root_size }, Vec::from_iter(&edges))];
        while !layer.is_empty() {
            let work: usize = layer.iter().map(|(_, edges)| 4 * edges.len()).sum();
            let busy = layer.iter().filter(|(_, edges)| !edges.is_empty()).count();
            let fits = cells.all.len() + layer.len() + 3 * busy <= MAX_CELLS;
            let mut next = Vec::new();
            for (square, edges) in layer {
                let smallest = if edges.is_empty() { WIDEST_OPEN.max(root_size / 64) } else { 1 };
                if square.size <= smallest || !fits || work > MAX_EDGE_TESTS {
                    cells.index.insert(square, cells.all.len());
                    cells.all.push(Cell { square, open: edges.is_empty() });
                    continue;
                }
                let size = square.size / 2;
                for (x, z) in [(0, 0), (size, 0), (0, size), (size, size)] {
                    let part = Square { x: square.x + x, z: square.z + z, size };
                    let (centre, side) = cells.extent(part);
                    let near =
                        edges.iter().filter(|edge| crosses(edge, centre, side / 2.0 + RADIUS));
                    next.push((part, near.copied().collect()));
                }
            }
            layer = next;
        }
        cells
    }

    /// The centre, at y = 0, and the length of a side.
    pub fn centre_and_side(&self, cell: usize) -> (Point, f64) {
        self.extent(self.all[cell].square)
    }

    pub fn at(&self, place: Point) -> Option<usize> {
        let units = (place - self.origin) / FINEST_M;
        self.holding(units.x.floor() as i32, units.z.floor() as i32, 1)
    }

    /// Each pair of cells that share a side, once.
    pub fn neighbours(&self) -> impl Iterator<Item = (usize, usize)> {
        self.all.iter().enumerate().flat_map(move |(cell, Cell { square, .. })| {
            SIDES.into_iter().filter_map(move |(x, z)| {
                let size = square.size;
                let other = self.holding(square.x + x * size, square.z + z * size, size)?;
                (self.all[other].square.size > size || x + z > 0).then_some((cell, other))
            })
        })
    }

    fn holding(&self, x: i32, z: i32, least_size: i32) -> Option<usize> {
        (least_size.ilog2()..=self.root_size.ilog2()).find_map(|power| {
            let size = 1 << power;
            self.index.get(&Square { x: x & -size, z: z & -size, size }).copied()
        })
    }

    fn extent(&self, square: Square) -> (Point, f64) {
        let side = f64::from(square.size) * FINEST_M;
        let corner = Point::new(square.x.into(), 0.0, square.z.into()) * FINEST_M;
        (self.origin + corner + Point::new(side, 0.0, side) / 2.0, side)
    }
}

/// All edges except the seams between two floor triangles that are nearly coplanar.
fn feature_edges(mesh: &Mesh, floor_normal_y: f64) -> Vec<[Point; 2]> {
    // Adding zero makes -0 and 0 one key.
    let key = |p: Point| [p.x, p.y, p.z].map(|part| (part as f32 + 0.0).to_bits());
    let mut sides = Vec::with_capacity(mesh.triangles().len() * 3);
    for triangle in mesh.triangles() {
        let [a, b, c] = &triangle.corners;
        for (from, to, apex) in [(a, b, c), (b, c, a), (c, a, b)] {
            let (from, to) = if key(*from) < key(*to) { (from, to) } else { (to, from) };
            let on_left = (to - from).cross(&(apex - from)).y > 0.0;
            sides.push(([key(*from), key(*to)], [from, to], on_left, &triangle.normal));
        }
    }
    sides.sort_by_key(|side| side.0);
    let features = sides.chunk_by(|a, b| a.0 == b.0).filter(|shared| match shared {
        [(_, _, left, one), (_, _, right, other)] => {
            left == right
                || one.y.abs().at_most(other.y.abs()) < floor_normal_y
                || one.dot(other).abs() < 0.98
        }
        _ => true,
    });
    features.map(|shared| shared[0].1.map(|end| *end)).collect()
}

/// Whether an edge, seen from above, touches a square.
fn crosses([from, to]: &[Point; 2], centre: Point, half: f64) -> bool {
    let (ax, az, bx, bz) = (from.x - centre.x, from.z - centre.z, to.x - centre.x, to.z - centre.z);
    (ax.at_most(bx) <= half
        && ax.at_least(bx) >= -half
        && az.at_most(bz) <= half
        && az.at_least(bz) >= -half)
        && (ax * bz - az * bx).abs() <= half * ((bx - ax).abs() + (bz - az).abs())
}
