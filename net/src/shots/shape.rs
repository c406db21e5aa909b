//! Hitboxes and their shapes.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::geometry::{NearestPoints, OrientedBox, Segment, nearest_of};
use super::trace::Trace;
use super::vector::Vector;
use crate::Interpolate;

/// A solid in the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Shape {
    /// Every point within `radius` of `centre`.
    Sphere { centre: [f32; 3], radius: f32 },
    /// Every point within `radius` of the segment from `a` to `b`.
    Capsule { a: [f32; 3], b: [f32; 3], radius: f32 },
    /// A box, turned about its `centre` by the quaternion `rotation`: x, y, z and then w.
    Box { centre: [f32; 3], half_extents: [f32; 3], rotation: [f32; 4] },
}

/// A part of a target that can be hit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hitbox<L> {
    /// The game's own name for it, such as a bone or a body part.
    pub label: L,
    /// Where it is.
    pub shape: Shape,
}

/// A shape without its radius.
#[derive(Clone, Copy)]
enum Core {
    Segment(Segment),
    Box(OrientedBox),
}

/// Where one shape comes nearest to another.
pub(crate) struct Approach {
    /// Between the surfaces. Negative if they overlap, by as much as their radii do.
    pub gap: f32,
    /// On the first shape's surface, or inside it if the other reaches that far.
    pub point: [f32; 3],
    /// On the other's core.
    pub from: [f32; 3],
}

impl Shape {
    /// How far along `trace` it is first touched, within the trace's range; 0 if that starts inside.
    #[inline]
    pub fn cast(&self, trace: &Trace) -> Option<f32> {
        if self.is_far_from_line(trace) { None } else { self.cast_exactly(trace) }
    }

    /// The distance between two shapes: 0 or less if they touch.
    pub fn gap(&self, other: &Shape) -> f32 {
        self.approach(other).gap
    }

    /// The shape moved by `offset`.
    #[must_use]
    pub fn moved(mut self, offset: [f32; 3]) -> Shape {
        let shift = |point: &mut [f32; 3]| *point = from_fn(|axis| point[axis] + offset[axis]);
        match &mut self {
            Shape::Sphere { centre, .. } | Shape::Box { centre, .. } => shift(centre),
            Shape::Capsule { a, b, .. } => [a, b].into_iter().for_each(shift),
        }
        self
    }

    /// A box that holds all of `shapes`, and any blend of them with a later pose that is likewise
    /// held: the [bounds](super::Scene::bounds) of stored bones.
    pub fn around(shapes: impl IntoIterator<Item = Shape>) -> Shape {
        // A box that turns between two poses can leave its own extent, but not its sphere's.
        let rounded = shapes.into_iter().map(|shape| match shape {
            Shape::Box { .. } => {
                let (centre, radius) = shape.bounding_sphere();
                Shape::Sphere { centre, radius }
            }
            round => round,
        });
        let [min, max] = rounded.map(|shape| shape.extent()).reduce(union).unwrap_or_default();
        Shape::Box {
            centre: min.interpolate(&max, 0.5),
            half_extents: from_fn(|axis| (max[axis] - min[axis]) / 2.0),
            rotation: [0.0, 0.0, 0.0, 1.0],
        }
    }

    /// All that a trace passes through.
    pub(super) fn of_trace(trace: &Trace) -> Shape {
        Shape::Capsule { a: trace.origin, b: trace.at(trace.range), radius: trace.radius }
    }

    /// The least and the greatest corner of the axis-aligned box around it.
    pub(super) fn extent(&self) -> [[f32; 3]; 2] {
        let (core, radius) = self.core();
        let (centre, reach): (_, [f64; 3]) = match core {
            Core::Segment(Segment { from, to }) => {
                ((from + to) * 0.5, (to - from).0.map(|length| length.abs() / 2.0 + radius))
            }
            Core::Box(OrientedBox { centre, half_extents, axes }) => {
                let along =
                    |i: usize| (0..3).map(|own| axes[own].0[i].abs() * half_extents[own]).sum();
                (centre, from_fn(along))
            }
        };
        [centre - Vector(reach), centre + Vector(reach)].map(Vector::rounded)
    }

    #[inline]
    pub(crate) fn bounding_sphere(&self) -> ([f32; 3], f32) {
        match *self {
            Shape::Sphere { centre, radius } => (centre, radius),
            Shape::Capsule { a, b, radius } => {
                let axis = from_fn(|axis| b[axis] - a[axis]);
                (a.interpolate(&b, 0.5), length_squared(axis).sqrt() / 2.0 + radius)
            }
            Shape::Box { centre, half_extents, .. } => {
                (centre, length_squared(half_extents).sqrt())
            }
        }
    }

    pub(crate) fn approach(&self, other: &Shape) -> Approach {
        let (own_core, own_radius) = self.core();
        let (other_core, other_radius) = other.core();
        let swapped = |[one, other]: NearestPoints| [other, one];
        let [own, theirs] = match (own_core, other_core) {
            (Core::Segment(own), Core::Segment(other)) => own.nearest_points(other),
            (Core::Box(own), Core::Segment(other)) => own.nearest_points(other),
            (Core::Segment(own), Core::Box(other)) => swapped(other.nearest_points(own)),
            // Two boxes are nearest, or overlap, on an edge of one of them.
            (Core::Box(own), Core::Box(other)) => {
                let to_their_edges = other.edges().map(|edge| own.nearest_points(edge));
                let to_own_edges = own.edges().map(|edge| swapped(other.nearest_points(edge)));
                nearest_of(to_their_edges.chain(to_own_edges))
            }
        };
        let apart = (theirs - own).length();
        let share = if apart > own_radius { own_radius / apart } else { 1.0 };
        Approach {
            gap: (apart - own_radius - other_radius) as f32,
            point: (own + (theirs - own) * share).rounded(),
            from: theirs.rounded(),
        }
    }

    /// A quick test that is never wrong when it says yes. Most traces pass far from most hitboxes.
    #[inline]
    fn is_far_from_line(&self, trace: &Trace) -> bool {
        let (centre, radius) = self.bounding_sphere();
        let [x, y, z]: [f32; 3] = from_fn(|axis| centre[axis] - trace.origin[axis]);
        let [dx, dy, dz] = trace.direction;
        let rounding = 0.01 + 1e-6 * (x.abs() + y.abs() + z.abs());
        let reach = radius + trace.radius + rounding;
        length_squared([y * dz - z * dy, z * dx - x * dz, x * dy - y * dx]) > reach * reach
    }

    fn cast_exactly(&self, trace: &Trace) -> Option<f32> {
        let (core, radius) = self.core();
        let radius = radius + f64::from(trace.radius);
        let origin = trace.origin.into();
        let direction = Vector::from(trace.direction).unit();
        let distance = match core {
            Core::Segment(segment) => segment.entry(radius, origin, direction),
            Core::Box(solid) => solid.entry(radius, origin, direction),
        };
        Some(distance? as f32).filter(|&distance| distance <= trace.range)
    }

    #[inline]
    fn core(&self) -> (Core, f64) {
        let segment =
            |a: [f32; 3], b: [f32; 3]| Core::Segment(Segment { from: a.into(), to: b.into() });
        match *self {
            Shape::Sphere { centre, radius } => (segment(centre, centre), radius.into()),
            Shape::Capsule { a, b, radius } => (segment(a, b), radius.into()),
            Shape::Box { centre, half_extents, rotation } => {
                (Core::Box(OrientedBox::new(centre, half_extents, rotation)), 0.0)
            }
        }
    }
}

#[inline]
fn length_squared([x, y, z]: [f32; 3]) -> f32 {
    x * x + y * y + z * z
}

/// The extent that holds two others.
pub(super) fn union(one: [[f32; 3]; 2], other: [[f32; 3]; 2]) -> [[f32; 3]; 2] {
    [
        from_fn(|axis| one[0][axis].min(other[0][axis])),
        from_fn(|axis| one[1][axis].max(other[1][axis])),
    ]
}

/// A shape that becomes another kind is not blended.
impl Interpolate for Shape {
    fn interpolate(&self, next: &Shape, fraction: f32) -> Shape {
        match (*self, *next) {
            (Shape::Sphere { centre, radius }, Shape::Sphere { centre: to, radius: to_radius }) => {
                Shape::Sphere {
                    centre: centre.interpolate(&to, fraction),
                    radius: radius.interpolate(&to_radius, fraction),
                }
            }
            (Shape::Capsule { a, b, radius }, Shape::Capsule { a: to_a, b: to_b, radius: to }) => {
                Shape::Capsule {
                    a: a.interpolate(&to_a, fraction),
                    b: b.interpolate(&to_b, fraction),
                    radius: radius.interpolate(&to, fraction),
                }
            }
            (
                Shape::Box { centre, half_extents, rotation },
                Shape::Box { centre: to, half_extents: to_extents, rotation: to_rotation },
            ) => {
                // A quaternion and its negative are one rotation, and the nearer is the short way round.
                let alike: f32 = rotation.iter().zip(to_rotation).map(|(a, b)| a * b).sum();
                let to_rotation = to_rotation.map(|part| part * alike.signum());
                Shape::Box {
                    centre: centre.interpolate(&to, fraction),
                    half_extents: half_extents.interpolate(&to_extents, fraction),
                    rotation: rotation.interpolate(&to_rotation, fraction),
                }
            }
            (unblended, _) => unblended,
        }
    }
}

impl<L: Clone> Interpolate for Hitbox<L> {
    fn interpolate(&self, next: &Hitbox<L>, fraction: f32) -> Hitbox<L> {
        Hitbox { label: self.label.clone(), shape: self.shape.interpolate(&next.shape, fraction) }
    }
}

/// Bones that are stored as a list. Two lists of different lengths are not blended.
impl<L: Clone> Interpolate for Vec<Hitbox<L>> {
    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        if self.len() != next.len() {
            return self.clone();
        }
        self.iter().zip(next).map(|(from, to)| from.interpolate(to, fraction)).collect()
    }
}
