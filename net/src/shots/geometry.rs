//! Rays and distances, for segments, capsules and boxes. Every ray's direction has unit length.

use std::array::from_fn;

use super::vector::Vector;

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub from: Vector,
    pub to: Vector,
}

/// The points at which two things come nearest each other.
pub(super) type NearestPoints = [Vector; 2];

pub(super) fn nearest_of(pairs: impl Iterator<Item = NearestPoints>) -> NearestPoints {
    let apart = |[one, other]: &NearestPoints| (*one - *other).length_squared();
    pairs.min_by(|a, b| apart(a).total_cmp(&apart(b))).unwrap_or_default()
}

impl Segment {
    #[inline]
    fn nearest_to(self, point: Vector) -> Vector {
        let axis = self.to - self.from;
        let share = (point - self.from).dot(axis) / axis.length_squared().max(f64::MIN_POSITIVE);
        self.from + axis * share.clamp(0.0, 1.0)
    }

    pub fn nearest_points(self, other: Segment) -> NearestPoints {
        // Seen along `other`, that segment is a point, and the nearest place on this one is plain.
        let along = other.to - other.from;
        let length_squared = along.length_squared().max(f64::MIN_POSITIVE);
        let across = |vector: Vector| vector - along * (vector.dot(along) / length_squared);
        let axis = across(self.to - self.from);
        let share =
            across(other.from - self.from).dot(axis) / axis.length_squared().max(f64::MIN_POSITIVE);
        // That took `other` for a whole line, so both points may have to move in from its ends.
        let on_other = other.nearest_to(self.from + (self.to - self.from) * share.clamp(0.0, 1.0));
        [self.nearest_to(on_other), on_other]
    }

    /// How far along a ray it first comes within `radius` of this segment; 0 if it starts there.
    ///
    /// The textbook quadratic subtracts squares of the range to find a square of the radius, which
    /// loses the answer at a distance. So the ray's origin is first moved next to the segment.
    #[inline]
    pub fn entry(self, radius: f64, origin: Vector, direction: Vector) -> Option<f64> {
        let origin = origin - self.from;
        let axis = self.to - self.from;
        let from_zero = Segment { from: Vector::default(), to: axis };
        if (origin - from_zero.nearest_to(origin)).length() <= radius {
            return Some(0.0);
        }
        let skipped = -origin.dot(direction);
        let near = origin + direction * skipped;

        let length_squared = axis.length_squared().max(f64::MIN_POSITIVE);
        let across = |vector: Vector| vector - axis * (vector.dot(axis) / length_squared);
        let is_beside =
            |t: &f64| (0.0..=length_squared).contains(&(near + direction * *t).dot(axis));
        let entries = [
            sphere_entry(near, direction, radius),
            sphere_entry(near - axis, direction, radius),
            sphere_entry(across(near), across(direction), radius).filter(is_beside),
        ];
        let distance = skipped + entries.into_iter().flatten().reduce(f64::min)?;
        (distance >= 0.0).then_some(distance)
    }
}

/// When a point that starts at `from` first comes within `radius` of zero.
#[inline]
fn sphere_entry(from: Vector, velocity: Vector, radius: f64) -> Option<f64> {
    let speed_squared = velocity.length_squared();
    if speed_squared < 1e-18 {
        return None;
    }
    let nearest = -from.dot(velocity) / speed_squared;
    let depth = radius * radius - (from + velocity * nearest).length_squared();
    (depth >= 0.0).then(|| nearest - (depth / speed_squared).sqrt())
}

#[derive(Clone, Copy)]
pub(super) struct OrientedBox {
    pub centre: Vector,
    pub half_extents: [f64; 3],
    /// Of unit length.
    pub axes: [Vector; 3],
}

impl OrientedBox {
    /// `rotation` is a quaternion of any length. One of no length counts as no rotation.
    pub fn new(centre: [f32; 3], half_extents: [f32; 3], rotation: [f32; 4]) -> OrientedBox {
        let [x, y, z, w] = rotation.map(f64::from);
        let twice = 2.0 / (x * x + y * y + z * z + w * w).max(f64::MIN_POSITIVE);
        let imaginary = Vector([x, y, z]);
        let axes = from_fn(|axis| {
            let unturned = Vector(from_fn(|other| f64::from(other == axis)));
            let sideways = imaginary.cross(unturned);
            unturned + (sideways * w + imaginary.cross(sideways)) * twice
        });
        let half_extents = half_extents.map(|half| f64::from(half.abs()));
        OrientedBox { centre: centre.into(), half_extents, axes }
    }

    pub fn edges(self) -> impl Iterator<Item = Segment> {
        let half = move |axis: usize| self.axes[axis % 3] * self.half_extents[axis % 3];
        (0..3).flat_map(move |axis| {
            [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].map(|[one, other]| {
                let middle = self.centre + half(axis + 1) * one + half(axis + 2) * other;
                Segment { from: middle - half(axis), to: middle + half(axis) }
            })
        })
    }

    /// How far along a ray it first comes within `radius` of the box; 0 if it starts there.
    pub fn entry(self, radius: f64, origin: Vector, direction: Vector) -> Option<f64> {
        if radius == 0.0 {
            return self.slab_entry(origin, direction);
        }
        // A rounded box is the box grown along each axis in turn, and a capsule on each edge.
        let faces = (0..3).filter_map(|axis| {
            let mut grown = self;
            grown.half_extents[axis] += radius;
            grown.slab_entry(origin, direction)
        });
        let edges = self.edges().filter_map(|edge| edge.entry(radius, origin, direction));
        faces.chain(edges).reduce(f64::min)
    }

    /// The point of the box comes first.
    pub fn nearest_points(self, segment: Segment) -> NearestPoints {
        let along = segment.to - segment.from;
        if let Some(share) = self.slab_entry(segment.from, along).filter(|&share| share <= 1.0) {
            return [segment.from + along * share; 2];
        }
        // A segment outside a box is nearest to it at one of its own ends, or at one of the box's edges.
        let ends = [segment.from, segment.to].map(|end| [self.nearest_to(end), end]);
        nearest_of(self.edges().map(|edge| edge.nearest_points(segment)).chain(ends))
    }

    fn nearest_to(self, point: Vector) -> Vector {
        (0..3).fold(self.centre, |nearest, axis| {
            let half = self.half_extents[axis];
            let along = (point - self.centre).dot(self.axes[axis]);
            nearest + self.axes[axis] * along.max(-half).min(half)
        })
    }

    /// When a point that starts at `from` is first between all three pairs of faces.
    fn slab_entry(self, from: Vector, velocity: Vector) -> Option<f64> {
        let mut enters = 0.0;
        let mut leaves = f64::INFINITY;
        for (axis, half) in self.axes.into_iter().zip(self.half_extents) {
            let start = (from - self.centre).dot(axis);
            let speed = velocity.dot(axis);
            if !(start + speed + half).is_finite() || speed == 0.0 && start.abs() > half {
                return None;
            }
            if speed != 0.0 {
                let [one, other] = [-half, half].map(|face| (face - start) / speed);
                enters = one.min(other).max(enters);
                leaves = one.max(other).min(leaves);
            }
        }
        (enters <= leaves).then_some(enters)
    }
}
