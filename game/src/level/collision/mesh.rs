//! Triangles under a bounding volume hierarchy.

use std::cell::Cell;

use parry3d::bounding_volume::Aabb;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode, TraversalAction};
use smallvec::SmallVec;

use super::{Point, Triangle};
use crate::math::{Bounded, Vec3};

/// Covers the rounding of the hierarchy's `f32` tests, anywhere within a level's limits.
const PADDING: f32 = 0.005;

pub(crate) struct Mesh {
    triangles: Vec<Triangle>,
    hierarchy: Bvh,
    pub low: Point,
    pub high: Point,
}

#[inline]
fn vector(p: Point) -> Vector {
    Vector::new(p.x as f32, p.y as f32, p.z as f32)
}

#[inline]
fn bounds(low: Point, high: Point) -> Aabb {
    Aabb::new(vector(low), vector(high))
}

#[inline]
fn meet(a: &Aabb, b: &Aabb) -> bool {
    !(a.mins.cmpgt(b.maxs).any() | a.maxs.cmplt(b.mins).any())
}

/// The triangles near one character. A movement step makes about a dozen queries in one place. This
/// answers them with the same results as the mesh, after only one traversal of its hierarchy.
pub(crate) struct TriangleCache {
    bounds: Aabb,
    triangles: SmallVec<[(Aabb, u32); 64]>,
}

impl TriangleCache {
    pub fn len(&self) -> usize {
        self.triangles.len()
    }

    /// The cached triangles that touch a box, or `None` if the box extends beyond the cached
    /// region. `mesh` must be the mesh that the cache was made from.
    #[inline]
    pub(super) fn within<'a>(
        &self,
        mesh: &'a Mesh,
        low: Point,
        high: Point,
    ) -> Option<impl Iterator<Item = &'a Triangle>> {
        let asked = bounds(low, high);
        let is_inside =
            self.bounds.mins.cmple(asked.mins).all() & self.bounds.maxs.cmpge(asked.maxs).all();
        let met = self.triangles.iter().filter(move |(bounds, _)| meet(bounds, &asked));
        is_inside.then_some(met.map(|&(_, index)| &mesh.triangles[index as usize]))
    }
}

impl Mesh {
    /// Leaves out triangles with no area; `None` if that is all of them.
    pub fn new(corners: impl Iterator<Item = [Vec3; 3]>) -> Option<Mesh> {
        let triangles: Vec<_> = corners.filter_map(Triangle::new).collect();
        let mut low = triangles.first()?.corners[0];
        let mut high = low;
        let mut boxes = Vec::with_capacity(triangles.len());
        for Triangle { corners: [a, b, c], .. } in &triangles {
            let (least, most) = (a.inf(b).inf(c), a.sup(b).sup(c));
            (low, high) = (low.inf(&least), high.sup(&most));
            boxes.push(Aabb::new(vector(least) - PADDING, vector(most) + PADDING));
        }
        let hierarchy = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
        Some(Mesh { triangles, hierarchy, low, high })
    }

    pub fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }

    /// Visits at least every triangle that reaches into a box.
    #[inline]
    pub fn visit(&self, low: Point, high: Point, mut visit: impl FnMut(&Triangle)) {
        // Collect the indices first, which keeps the traversal a tight loop.
        let mut near = SmallVec::<[u32; 64]>::new();
        self.each_leaf(bounds(low, high), |_, index| near.push(index));
        near.iter().for_each(|&index| visit(&self.triangles[index as usize]));
    }

    pub fn cache(&self, low: Point, high: Point) -> TriangleCache {
        let mut cache = TriangleCache { bounds: bounds(low, high), triangles: SmallVec::new() };
        self.each_leaf(cache.bounds, |bounds, index| {
            cache.triangles.push((bounds, index));
        });
        cache
    }

    /// Visits the leaves that touch a box. Their relative order never depends on the box, so cached
    /// and uncached queries agree.
    #[inline]
    fn each_leaf(&self, within: Aabb, mut visit: impl FnMut(Aabb, u32)) {
        self.hierarchy.traverse(|node| {
            if !meet(&node.aabb(), &within) {
                return TraversalAction::Prune;
            }
            if let Some(index) = node.leaf_data() {
                visit(node.aabb(), index);
            }
            TraversalAction::Continue
        });
    }

    /// The distance to the first triangle along a ray, and that triangle.
    pub fn cast_ray(&self, origin: Point, direction: Point, max: f64) -> Option<(f64, &Triangle)> {
        // Keep the inverse finite, so that a ray along a box's face gives zero and not NaN.
        let inverse = vector(direction).recip().clamp(Vector::splat(-1e30), Vector::splat(1e30));
        let start = vector(origin);
        let nearest = Cell::new(None);
        let enters = |node: &BvhNode, _| {
            let (a, b) = ((node.mins() - start) * inverse, (node.maxs() - start) * inverse);
            let enters = a.min(b).max_element().at_least(0.0);
            if enters > a.max(b).min_element() { f32::MAX } else { enters }
        };
        // Round the distance up generously, so that the hierarchy does not prune a triangle that
        // could tie.
        let reach = |distance: f64| (distance as f32 * 1.001 + PADDING).at_most(f32::MAX);
        self.hierarchy.find_best(reach(max), enters, |index, _| {
            let triangle = &self.triangles[index as usize];
            nearest.set(triangle.if_nearer(nearest.get(), origin, direction, max));
            nearest.get().map(|(distance, _)| reach(distance))
        });
        nearest.get()
    }

    #[inline]
    pub(super) fn reaches(&self, low: Point, high: Point) -> bool {
        let (least, most) = (&self.low, &self.high);
        (low.x <= most.x && low.y <= most.y && low.z <= most.z)
            && (high.x >= least.x && high.y >= least.y && high.z >= least.z)
    }
}
