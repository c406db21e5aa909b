//! The meshes of a level at one instant.

use super::mesh::TriangleCache;
use super::{Mesh, Point, Triangle};

/// The fixed geometry, and the movers where they stand at one instant. Here a door is a mover too.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub fixed: &'a Mesh,
    pub movers: &'a [Mesh],
    /// One for each mover.
    pub offsets: &'a [Point],
    /// An optional cache of the nearby fixed triangles. It makes queries faster, and never changes
    /// their results.
    pub cache: Option<&'a TriangleCache>,
}

impl<'a> Scene<'a> {
    pub fn without_movers(fixed: &'a Mesh) -> Scene<'a> {
        Scene { fixed, movers: &[], offsets: &[], cache: None }
    }

    /// Visits the triangles near a box, each with its mesh's offset and its mover.
    #[inline]
    pub(super) fn visit(
        &self,
        low: Point,
        high: Point,
        mut visit: impl FnMut(&Triangle, Point, Option<u8>),
    ) {
        let fixed = |triangle: &Triangle| visit(triangle, Point::zeros(), None);
        match self.cache.and_then(|cache| cache.within(self.fixed, low, high)) {
            Some(near) => near.for_each(fixed),
            None => self.fixed.visit(low, high, fixed),
        }
        for (index, (mesh, &offset)) in self.movers.iter().zip(self.offsets).enumerate() {
            let (low, high) = (low - offset, high - offset);
            if mesh.reaches(low, high) {
                mesh.visit(low, high, |triangle| visit(triangle, offset, Some(index as u8)));
            }
        }
    }

    pub fn cast_ray(&self, origin: Point, direction: Point, max: f64) -> Option<(f64, &Triangle)> {
        let end = origin + direction * max;
        let near =
            self.cache.and_then(|it| it.within(self.fixed, origin.inf(&end), origin.sup(&end)));
        let mut nearest = match near {
            Some(near) => {
                near.fold(None, |nearest, it| it.if_nearer(nearest, origin, direction, max))
            }
            None => self.fixed.cast_ray(origin, direction, max),
        };
        for (mesh, offset) in self.movers.iter().zip(self.offsets) {
            let reach = nearest.map_or(max, |(distance, _)| distance);
            nearest = mesh.cast_ray(origin - offset, direction, reach).or(nearest);
        }
        nearest
    }
}
