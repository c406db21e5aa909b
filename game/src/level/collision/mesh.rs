//! Triangles under a bounding volume hierarchy, and the meshes of a level at one instant.

use parry3d::bounding_volume::Aabb;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, TraversalAction};
use smallvec::SmallVec;

use super::{Point, Triangle};
use crate::math::Vec3;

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
        let (low, high) = (vector(low), vector(high));
        // Listed first, which keeps the walk through the hierarchy a tight loop.
        let mut near = SmallVec::<[u32; 64]>::new();
        self.hierarchy.traverse(|node| {
            if node.mins().cmpgt(high).any() | node.maxs().cmplt(low).any() {
                return TraversalAction::Prune;
            }
            if let Some(index) = node.leaf_data() {
                near.push(index);
            }
            TraversalAction::Continue
        });
        near.iter().for_each(|&index| visit(&self.triangles[index as usize]));
    }

    /// The distance to the first triangle along a ray, and that triangle.
    pub fn cast_ray(&self, origin: Point, direction: Point, max: f64) -> Option<(f64, &Triangle)> {
        // Finite, so that a ray along a box's side multiplies to zero and not to NaN.
        let inverse = vector(direction).recip().clamp(Vector::splat(-1e30), Vector::splat(1e30));
        let start = vector(origin);
        let mut nearest = None;
        let mut reach = max;
        self.hierarchy.traverse(|node| {
            let (a, b) = ((node.mins() - start) * inverse, (node.maxs() - start) * inverse);
            let enters = a.min(b).max_element().max(0.0);
            if enters > a.max(b).min_element() || f64::from(enters) > reach {
                return TraversalAction::Prune;
            }
            if let Some(index) = node.leaf_data() {
                let triangle = &self.triangles[index as usize];
                if let Some(distance) = triangle.cast_ray(origin, direction)
                    && distance <= reach
                {
                    (reach, nearest) = (distance, Some((distance, triangle)));
                }
            }
            TraversalAction::Continue
        });
        nearest
    }

    #[inline]
    fn reaches(&self, low: Point, high: Point) -> bool {
        let (least, most) = (&self.low, &self.high);
        (low.x <= most.x && low.y <= most.y && low.z <= most.z)
            && (high.x >= least.x && high.y >= least.y && high.z >= least.z)
    }
}

/// The fixed geometry, and the movers where they stand at one instant.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub fixed: &'a Mesh,
    pub movers: &'a [Mesh],
    /// One for each mover.
    pub offsets: &'a [Point],
}

impl<'a> Scene<'a> {
    pub fn without_movers(fixed: &'a Mesh) -> Scene<'a> {
        Scene { fixed, movers: &[], offsets: &[] }
    }

    /// Visits the triangles near a box, each with its mesh's offset and its mover.
    #[inline]
    pub(super) fn visit(
        &self,
        low: Point,
        high: Point,
        mut visit: impl FnMut(&Triangle, Point, Option<u8>),
    ) {
        self.fixed.visit(low, high, |triangle| visit(triangle, Point::zeros(), None));
        for (index, (mesh, &offset)) in self.movers.iter().zip(self.offsets).enumerate() {
            let (low, high) = (low - offset, high - offset);
            if mesh.reaches(low, high) {
                mesh.visit(low, high, |triangle| visit(triangle, offset, Some(index as u8)));
            }
        }
    }

    pub fn cast_ray(&self, origin: Point, direction: Point, max: f64) -> Option<(f64, &Triangle)> {
        let mut nearest = self.fixed.cast_ray(origin, direction, max);
        for (mesh, offset) in self.movers.iter().zip(self.offsets) {
            let reach = nearest.map_or(max, |(distance, _)| distance);
            nearest = mesh.cast_ray(origin - offset, direction, reach).or(nearest);
        }
        nearest
    }
}
