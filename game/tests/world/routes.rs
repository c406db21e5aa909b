//! Routes are followed by a real character.

use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use crate::test_levels::*;

/// Runs at each waypoint until it is within `RADIUS` of it, with no second try.
fn follow(level: &Level, from: Vec3, to: Vec3) {
    let route = level.paths().route(from, to);
    let route = route.unwrap_or_else(|| panic!("no route from {from:?} to {to:?}"));
    let mut walker = Walker::new(level, 60, from);
    for waypoint in &route {
        let mut ticks_left = 120 + ((waypoint - walker.feet()).norm() * 15.0) as u32;
        loop {
            let way = waypoint - walker.feet();
            if way.xz().norm() < RADIUS && way.y.abs() < 0.6 {
                break;
            }
            assert!(ticks_left > 0, "at {:?}, for {waypoint:?}, {from:?} {route:?}", walker.feet());
            walker.step(towards(way.x, way.z, NONE));
            ticks_left -= 1;
        }
    }
    assert!((walker.feet() - to).norm() < 0.7);
}

fn tour(level: &Level, trips: usize) {
    let spawns = level.spawns().iter().cycle().step_by(7);
    for ((_, item), spawn) in level.item_spots().iter().zip(spawns) {
        follow(level, spawn.feet, *item);
        follow(level, *item, spawn.feet);
    }
    let mut random = Pcg32::seed_from_u64(5);
    for _ in 0..trips {
        let [from, to] = [(); 2].map(|()| level.paths().random_point(&mut random));
        follow(level, from, to);
    }
}

#[test]
fn routes_reach_every_item_and_random_places() {
    // Routes lead through doorways, and a bot opens the doors.
    let mut source = Level::arena().source().clone();
    source.doors.clear();
    tour(&Level::from_source(source).unwrap(), 100);
    tour(&Level::field(100.0, 3), 20);
    tour(&Level::flat(), 5);
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn routes_reach_every_item_in_the_samples() {
    for name in ["dungeon.obj", "playground.glb"] {
        let level = sample(name);
        assert!(level.item_spots().len() >= 3 && level.spawns().len() >= 16);
        tour(&level, 200);
    }
}

#[test]
fn a_route_drops_from_a_ledge_that_it_cannot_climb() {
    let level = level_of(&[floor(12.0, 0.0), block(v(2.0, 0.0, -3.0), v(8.0, 2.5, 3.0))]);
    let top = v(5.0, 2.5, 0.0);
    let below = v(-6.0, 0.0, 0.0);
    follow(&level, top, below);
    assert_eq!(level.paths().route(below, top), None);
    assert_eq!(level.paths().route(below, v(50.0, 0.0, 0.0)), None);
    assert_eq!(level.paths().route(below, v(f32::NAN, 0.0, 0.0)), None);
}

#[test]
fn a_route_finds_a_narrow_door_wherever_it_is() {
    for z in (0..10u8).map(|n| 3.0 + f32::from(n) * 0.05) {
        let wall = |from, to| block(v(0.0, 0.0, from), v(0.3, 3.0, to));
        let level = level_of(&[floor(8.0, 0.0), wall(-9.0, z), wall(z + 0.9, 9.0)]);
        follow(&level, v(-4.0, 0.0, -4.0), v(4.0, 0.0, -4.0));
    }
}

#[test]
fn a_route_goes_round_the_lift_and_leads_off_it() {
    let level = Level::arena();
    follow(&level, v(-4.0, 0.0, 22.0), v(4.0, 0.0, 22.0));
    follow(&level, v(0.0, 0.125, 22.0), v(0.0, 0.0, 0.0));
}

#[test]
fn a_route_climbs_narrow_stairs_of_the_greatest_rise() {
    let step = |n: u8| block(v(f32::from(n) * 0.4, 0.0, 0.1), v(6.0, f32::from(n + 1) * 0.45, 1.3));
    let level = level_of(&[floor(8.0, 0.0), (0..6).flat_map(step).collect()]);
    follow(&level, v(-4.0, 0.0, -4.0), v(5.0, 2.7, 0.7));
}

#[test]
fn a_route_goes_round_a_pit() {
    let slab = |x: [f32; 2], z: [f32; 2]| block(v(x[0], -0.5, z[0]), v(x[1], 0.0, z[1]));
    let bridge = slab([3.0, 9.0], [6.0, 7.2]);
    let level = level_of(&[slab([-3.0, 3.0], [-8.0, 8.0]), slab([9.0, 15.0], [-8.0, 8.0]), bridge]);
    follow(&level, v(0.0, 0.0, -5.0), v(12.0, 0.0, -5.0));
}

#[test]
fn a_route_over_hills_goes_round_a_thin_fence_a_low_slab_and_a_trench() {
    let height = |x: f32, z: f32| 2.0 * libm::sinf(x / 9.0) + libm::cosf(z / 7.0);
    let hills = terrain(6, 72.0, height);
    let fence =
        quad(v(3.0, -5.0, -20.0), v(3.0, -5.0, 20.0), v(3.0, 9.0, 20.0), v(3.0, 9.0, -20.0));
    let ramp = profile(&[(-30.0, -6.0), (30.0, 6.0)]);
    let slab = quad(v(2.0, 2.0, -12.0), v(2.0, 2.0, 12.0), v(4.0, 2.0, 12.0), v(4.0, 2.0, -12.0));
    let in_trench = |[a, b, c]: &[Vec3; 3]| {
        let middle = (a + b + c) / 3.0;
        (0.0..12.0).contains(&middle.x) && middle.z.abs() < 24.0
    };
    let trenched = hills.iter().copied().filter(|corners| !in_trench(corners)).collect();
    for parts in [vec![hills.clone(), fence], vec![ramp, slab], vec![trenched]] {
        let level = level_of(&parts);
        let [from, to] = [-12.0, 24.0].map(|x| v(x, 6.0, 0.0));
        let route = level.paths().route(from, to).unwrap();
        assert!(route.iter().any(|waypoint| waypoint.z.abs() > 12.0), "{route:?}");
        follow(&level, from, route[route.len() - 1]);
    }
}
