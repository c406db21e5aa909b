//! One straight stretch of a shot.

use super::vector::Vector;

/// The farthest that a trace goes. It keeps an infinite range out of the arithmetic.
const MAX_RANGE: f32 = 1e6;

/// A ray, or a sphere that is swept along one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// Where it starts.
    pub origin: [f32; 3],
    /// Of unit length.
    pub direction: [f32; 3],
    /// How far it goes.
    pub range: f32,
    /// The sphere's; 0 for a ray.
    pub radius: f32,
}

impl Trace {
    /// A ray that goes at most a million units. `direction` may have any length but zero.
    #[inline]
    pub fn ray(origin: [f32; 3], direction: [f32; 3], range: f32) -> Trace {
        let exact = Vector::from(direction);
        // A direction that the game has normalised keeps its bits, so that both get the same points.
        let is_unit = (exact.length_squared() - 1.0).abs() < 1e-5;
        let direction = if is_unit { direction } else { exact.unit().rounded() };
        Trace { origin, direction, range: range.clamp(0.0, MAX_RANGE), radius: 0.0 }
    }

    /// The same path, for a sphere.
    #[must_use]
    pub fn with_radius(self, radius: f32) -> Trace {
        Trace { radius: radius.clamp(0.0, MAX_RANGE), ..self }
    }

    /// The point this far along it.
    #[inline]
    pub fn at(&self, distance: f32) -> [f32; 3] {
        std::array::from_fn(|axis| self.origin[axis] + self.direction[axis] * distance)
    }

    /// The ray from one point to another. Its direction is arbitrary if they are the same.
    pub(crate) fn between(from: [f32; 3], to: [f32; 3]) -> Trace {
        let offset = Vector::from(to) - Vector::from(from);
        let length = offset.length() as f32;
        Trace::ray(
            from,
            if length > 0.0 { offset.unit().rounded() } else { [0.0, 1.0, 0.0] },
            length,
        )
    }

    pub(super) fn is_finite(&self) -> bool {
        let numbers = [self.origin, self.direction, [self.range, self.radius, 0.0]];
        numbers.as_flattened().iter().all(|number| number.is_finite())
    }
}
