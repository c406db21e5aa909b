//! Rays against hitboxes.
//!
//! The textbook quadratic subtracts squares of the range to find a square of the radius, which
//! leaves nothing in `f32` at 200 m. Here the origin first moves next to the capsule, in `f64`.

use nalgebra::Vector3;

use crate::math::{Capsule, Ray};

type Exact = Vector3<f64>;

impl Capsule {
    /// How far along `ray` it enters. A ray that starts inside hits at 0.
    pub fn cast(&self, ray: &Ray) -> Option<f32> {
        // Most rays pass far from most hitboxes. The spare centimetre covers this test's rounding.
        let bound = (self.b - self.a).norm() / 2.0 + self.radius + 0.01;
        if (self.middle() - ray.origin).cross(&ray.direction).norm_squared() > bound * bound {
            return None;
        }
        let (origin, direction, axis) = self.seen_from_a(ray);
        let radius = f64::from(self.radius);
        if distance_to_segment(origin, axis) <= radius {
            return Some(0.0);
        }
        let skipped = -origin.dot(&direction);
        let near = origin + direction * skipped;

        let length_squared = axis.norm_squared().max(f64::MIN_POSITIVE);
        let across = |vector: Exact| vector - axis * (vector.dot(&axis) / length_squared);
        let beside = |t: &f64| (0.0..=length_squared).contains(&(near + direction * *t).dot(&axis));
        let entries = [
            entry(near, direction, radius),
            entry(near - axis, direction, radius),
            entry(across(near), across(direction), radius).filter(beside),
        ];
        let distance = skipped + entries.into_iter().flatten().reduce(f64::min)?;
        (distance >= 0.0).then_some(distance as f32)
    }

    /// How near the first `max` metres of `ray` come to the surface; negative if they go inside.
    pub fn distance_to_ray(&self, ray: &Ray, max: f32) -> f32 {
        let (origin, direction, axis) = self.seen_from_a(ray);
        let on_ray = |point: Exact| {
            origin + direction * (point - origin).dot(&direction).min(f64::from(max)).max(0.0)
        };
        // Seen along the ray, the point of the axis that passes nearest to it.
        let across = axis - direction * axis.dot(&direction);
        let share = origin.dot(&across) / across.norm_squared().max(f64::MIN_POSITIVE);
        let nearest = on_ray(axis * share.clamp(0.0, 1.0));
        (distance_to_segment(nearest, axis) - f64::from(self.radius)) as f32
    }

    /// The ray's origin and direction, and the end `b`.
    fn seen_from_a(&self, ray: &Ray) -> (Exact, Exact, Exact) {
        let a: Exact = self.a.cast();
        (ray.origin.cast() - a, ray.direction.cast::<f64>().normalize(), self.b.cast() - a)
    }
}

/// The nearest hitbox that `ray` enters within `max` metres, and how far away it does.
pub fn first_hit(hitboxes: &[Capsule], ray: &Ray, max: f32) -> Option<(usize, f32)> {
    let hits = hitboxes.iter().enumerate().filter_map(|(bone, hitbox)| {
        hitbox.cast(ray).filter(|distance| *distance <= max).map(|distance| (bone, distance))
    });
    hits.min_by(|one, other| one.1.total_cmp(&other.1))
}

/// From `point` to the segment between zero and `end`.
fn distance_to_segment(point: Exact, end: Exact) -> f64 {
    let share = point.dot(&end) / end.norm_squared().max(f64::MIN_POSITIVE);
    (point - end * share.clamp(0.0, 1.0)).norm()
}

/// When a point that starts at `from` first comes within `radius` of zero.
fn entry(from: Exact, velocity: Exact, radius: f64) -> Option<f64> {
    let speed_squared = velocity.norm_squared();
    if speed_squared < 1e-18 {
        return None;
    }
    let nearest = -from.dot(&velocity) / speed_squared;
    let depth = radius * radius - (from + velocity * nearest).norm_squared();
    (depth >= 0.0).then(|| nearest - (depth / speed_squared).sqrt())
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;
    use crate::math::Vec3;

    const UPRIGHT: Capsule =
        Capsule { a: Vec3::new(0.0, 1.0, 0.0), b: Vec3::new(0.0, 2.0, 0.0), radius: 0.25 };

    /// Finds the least of a convex function by cutting thirds off its range.
    fn least(mut low: f64, mut high: f64, function: impl Fn(f64) -> f64) -> f64 {
        for _ in 0..52 {
            let third = (high - low) / 3.0;
            if function(low + third) < function(high - third) {
                high -= third;
            } else {
                low += third;
            }
        }
        low
    }

    /// The clearance and the entry, found by searching, with no formula in common.
    fn search(capsule: &Capsule, ray: &Ray, max: f64) -> (f64, f64) {
        let (a, b): (Exact, Exact) = (capsule.a.cast(), capsule.b.cast());
        let clearance = |t: f64| {
            let point = ray.origin.cast() + ray.direction.cast::<f64>().normalize() * t;
            let apart = |share: f64| (a.lerp(&b, share) - point).norm();
            apart(least(0.0, 1.0, apart)) - f64::from(capsule.radius)
        };
        let nearest = least(0.0, max, clearance);
        let (mut outside, mut inside) = (0.0, nearest);
        for _ in 0..32 {
            let middle = (outside + inside) / 2.0;
            *(if clearance(middle) > 0.0 { &mut outside } else { &mut inside }) = middle;
        }
        (clearance(nearest), inside)
    }

    #[test]
    fn casts_and_distances_agree_with_a_search_out_to_500_m() {
        const SEED: u64 = 7;
        let mut random = Pcg32::seed_from_u64(SEED);
        let mut vector = |size: f32| Vec3::from_fn(|_, _| random.random_range(-size..size));
        let mut hits = 0;
        for case in 0..1500 {
            let a = vector(300.0);
            let axis = if case % 7 == 0 { Vec3::zeros() } else { vector(0.3) };
            let capsule = Capsule { a, b: a + axis, radius: 0.03 + vector(0.12).x.abs() };
            let away = if case % 7 == 1 { axis } else { vector(1.0) };
            let origin = a + away.normalize() * [0.2, 3.0, 200.0, 499.0][case % 4];
            let direction = (capsule.middle() + vector(0.15) - origin).normalize();
            let ray =
                Ray { origin, direction: if case % 11 == 0 { -direction } else { direction } };
            let context = format!("seed {SEED}, case {case}");

            let (clearance, entry) = search(&capsule, &ray, 600.0);
            let cast = capsule.cast(&ray);
            if clearance.abs() > 1e-5 {
                assert_eq!(cast.is_some(), clearance < 0.0, "{context}");
                assert!(cast.is_none_or(|at| (f64::from(at) - entry).abs() < 1e-4), "{context}");
            }
            hits += usize::from(cast.is_some());
            for (max, expected) in [(600.0, clearance), (2.9, search(&capsule, &ray, 2.9).0)] {
                let found = f64::from(capsule.distance_to_ray(&ray, max));
                assert!((found - expected).abs() < 1e-4, "{context}: {found} for {expected}");
            }
        }
        assert!((300..1200).contains(&hits), "{hits} hits leave one outcome barely tried");
    }

    #[test]
    fn a_ray_along_the_axis_enters_at_the_cap() {
        let down = Ray { origin: Vec3::y() * 10.0, direction: -Vec3::y() };
        assert_eq!(UPRIGHT.cast(&down), Some(7.75));
        assert_eq!(UPRIGHT.distance_to_ray(&down, f32::INFINITY), -0.25);
        assert_eq!(UPRIGHT.cast(&Ray { origin: UPRIGHT.middle(), ..down }), Some(0.0));
        assert_eq!(UPRIGHT.cast(&Ray { direction: Vec3::repeat(f32::NAN), ..down }), None);
    }

    #[test]
    fn the_nearest_hitbox_within_range_is_hit() {
        let hitboxes = [UPRIGHT, Capsule { radius: 0.5, ..UPRIGHT }];
        let ray = Ray { origin: Vec3::new(4.0, 1.5, 0.0), direction: -Vec3::x() };
        assert_eq!(first_hit(&hitboxes, &ray, 10.0), Some((1, 3.5)));
        assert_eq!(first_hit(&hitboxes, &ray, 3.4), None);
    }
}
