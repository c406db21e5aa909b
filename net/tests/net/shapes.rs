//! Casts and gaps, against a search that shares no formula with them.

use std::array::from_fn;

use hindsight_net::Interpolate;
use hindsight_net::shots::{Shape, Trace, fan};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::walk::seeds;

type Point = [f64; 3];

fn exact(point: [f32; 3]) -> Point {
    point.map(f64::from)
}

fn length(vector: Point) -> f64 {
    vector.iter().map(|axis| axis * axis).sum::<f64>().sqrt()
}

fn between(from: Point, to: Point, share: f64) -> Point {
    from_fn(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

/// Where a convex function is least, found by cutting thirds off its range.
fn least(mut low: f64, mut high: f64, function: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..52 {
        let third = (high - low) / 3.0;
        if function(low + third) < function(high - third) { high -= third } else { low += third }
    }
    low
}

/// The columns of a quaternion's matrix.
fn axes(rotation: [f32; 4]) -> [Point; 3] {
    let norm = rotation.iter().map(|&part| f64::from(part).powi(2)).sum::<f64>().sqrt();
    let [x, y, z, w] = rotation.map(|part| f64::from(part) / norm);
    [
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)],
        [2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)],
        [2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)],
    ]
}

/// From `point` to the shape's surface; negative inside.
fn outside(shape: &Shape, point: Point) -> f64 {
    let from = |other: Point| length(from_fn(|axis| point[axis] - other[axis]));
    match *shape {
        Shape::Sphere { centre, radius } => from(exact(centre)) - f64::from(radius),
        Shape::Capsule { a, b, radius } => {
            let apart = |share| from(between(exact(a), exact(b), share));
            apart(least(0.0, 1.0, apart)) - f64::from(radius)
        }
        Shape::Box { centre, half_extents, rotation } => {
            let along = axes(rotation)
                .map(|own| (0..3).map(|i| own[i] * (point[i] - f64::from(centre[i]))).sum::<f64>());
            let beyond: Point = from_fn(|axis| along[axis].abs() - f64::from(half_extents[axis]));
            length(beyond.map(|it| it.max(0.0)))
                + beyond.into_iter().fold(f64::MIN, f64::max).min(0.0)
        }
        _ => unreachable!("the tests make no other shape"),
    }
}

fn vector(random: &mut Pcg32, size: f32) -> [f32; 3] {
    from_fn(|_| random.random_range(-size..size))
}

fn plus(one: [f32; 3], other: [f32; 3]) -> [f32; 3] {
    from_fn(|axis| one[axis] + other[axis])
}

fn any_box(random: &mut Pcg32, centre: [f32; 3]) -> Shape {
    let turned = from_fn(|_| random.random_range(-2.0..2.0));
    let rotation = if random.random_ratio(1, 4) { [0.0, 0.0, 0.0, 1.0] } else { turned };
    Shape::Box {
        centre,
        half_extents: vector(random, 0.25).map(|half| half.abs() + 0.01),
        rotation,
    }
}

fn any_shape(random: &mut Pcg32, centre: [f32; 3]) -> Shape {
    let radius = random.random_range(0.03..0.15);
    match random.random_range(0..7) {
        0 => Shape::Sphere { centre, radius },
        1 => Shape::Capsule { a: centre, b: centre, radius },
        2 | 3 => Shape::Capsule { a: centre, b: plus(centre, vector(random, 0.3)), radius },
        _ => any_box(random, centre),
    }
}

#[test]
fn rays_and_spheres_meet_every_shape_where_a_search_says_out_to_500_m() {
    for seed in seeds(1) {
        println!("seed {seed}");
        let random = &mut Pcg32::seed_from_u64(seed);
        let mut hits = 0;
        for case in 0..2400 {
            let centre = vector(random, 300.0);
            let shape = any_shape(random, centre);
            let away = match (case % 7, shape) {
                (0, Shape::Capsule { a, b, .. }) if a != b => from_fn(|axis| b[axis] - a[axis]),
                (1, _) => from_fn(|axis| f32::from(axis == case % 3)),
                _ => vector(random, 1.0),
            };
            let line = Trace::ray(plus(centre, vector(random, 0.2)), away, 600.0);
            let origin = line.at([0.2, 3.0, 200.0, 499.0][case % 4]);
            let direction = if case % 11 == 0 { away } else { away.map(|axis| -axis) };
            let range = if case % 5 == 0 { 2.9 } else { 600.0 };
            let trace =
                Trace::ray(origin, direction, range).with_radius([0.0, 0.0, 0.08][case % 3]);

            let unit = exact(trace.direction).map(|axis| axis / length(exact(trace.direction)));
            let clearance = |t: f64| {
                outside(&shape, from_fn(|axis| f64::from(origin[axis]) + unit[axis] * t))
                    - f64::from(trace.radius)
            };
            let nearest = least(0.0, range.into(), clearance);
            let [mut out, mut inside] = [0.0, nearest];
            for _ in 0..32 {
                let middle = (out + inside) / 2.0;
                *(if clearance(middle) > 0.0 { &mut out } else { &mut inside }) = middle;
            }
            let context = format!("case {case}: {trace:?} at {shape:?}");
            let cast = shape.cast(&trace);
            if clearance(nearest).abs() > 1e-5 {
                assert_eq!(cast.is_some(), clearance(nearest) < 0.0, "{context}");
                assert!(cast.is_none_or(|at| (f64::from(at) - inside).abs() < 1e-4), "{context}");
            }
            hits += usize::from(cast.is_some());

            let path = Shape::Capsule { a: origin, b: trace.at(range), radius: trace.radius };
            for gap in [shape.gap(&path), path.gap(&shape)] {
                let error = f64::from(gap.max(0.0)) - clearance(nearest).max(0.0);
                assert!(error.abs() < 2e-4, "{context}: a gap of {gap} is off by {error}");
            }
        }
        assert!((500..1900).contains(&hits), "{hits} hits leave one outcome barely tried");
    }
}

#[test]
fn two_boxes_are_as_far_apart_as_their_nearest_points() {
    let random = &mut Pcg32::seed_from_u64(1);
    let mut touching = 0;
    for case in 0..60 {
        let [one, other] = [(); 2].map(|()| {
            let centre = vector(random, 0.3);
            any_box(random, centre)
        });
        let Shape::Box { centre, half_extents, rotation } = one else { unreachable!() };
        let own = axes(rotation);
        let from = |at: Point| {
            let offset = |i: usize| {
                (0..3)
                    .map(|axis| own[axis][i] * at[axis] * f64::from(half_extents[axis]))
                    .sum::<f64>()
            };
            outside(&other, from_fn(|i| f64::from(centre[i]) + offset(i)))
        };
        let lowest = |function: &dyn Fn(f64) -> f64| {
            let [mut low, mut high] = [-1.0, 1.0];
            for _ in 0..20 {
                let third = (high - low) / 3.0;
                if function(low + third) < function(high - third) {
                    high -= third
                } else {
                    low += third
                }
            }
            function(low)
        };
        let expected = lowest(&|x| lowest(&|y| lowest(&|z| from([x, y, z])))).max(0.0);
        assert!((f64::from(one.gap(&other)) - expected).abs() < 1e-3, "case {case}: {expected}");
        touching += usize::from(expected == 0.0);
    }
    assert!((10..50).contains(&touching), "{touching}");
}

#[test]
fn a_box_wholly_inside_another_touches_it() {
    let cube = |half| Shape::Box {
        centre: [1.0; 3],
        half_extents: [half; 3],
        rotation: [0.0, 0.0, 0.0, 1.0],
    };
    assert_eq!([cube(1.0).gap(&cube(0.1)), cube(0.1).gap(&cube(1.0))], [0.0; 2]);
}

#[test]
fn a_box_turns_the_short_way_round() {
    let plank = |rotation| Shape::Box { centre: [0.0; 3], half_extents: [1.0, 0.1, 0.1], rotation };
    // A quarter turn about Y, written with the opposite sign.
    let halfway = plank([0.0, 0.0, 0.0, 1.0])
        .interpolate(&plank([0.0, -1.0, 0.0, -1.0].map(|it: f32| it / 2f32.sqrt())), 0.5);
    let down_at = |x, z| halfway.cast(&Trace::ray([x, 1.0, z], [0.0, -1.0, 0.0], 2.0));
    assert!(down_at(0.6, -0.6).is_some() && down_at(0.6, 0.6).is_none());
}

#[test]
fn a_fan_fills_its_cone_evenly_in_any_direction() {
    for direction in [[0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [0.6, -0.8, 0.0]] {
        let pellets: Vec<_> = fan(direction, 0.1, 12).map(exact).collect();
        let apart = |a: Point, b: Point| length(from_fn(|axis| a[axis] - b[axis]));
        assert_eq!((pellets.len(), pellets[0]), (12, exact(direction)));
        assert!((apart(pellets[11], pellets[0]) - 0.1).abs() < 0.001);
        for (index, &pellet) in pellets.iter().enumerate() {
            assert!(pellets[..index].iter().all(|&other| apart(pellet, other) > 0.029));
        }
    }
}
