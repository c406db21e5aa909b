//! Movement against walls, steps, slopes and ceilings.

use hindsight_game::level::Level;
use hindsight_net::MoveFlags;

use crate::test_levels::*;

fn stairs(rise: f32, run: f32, lean: f32) -> Level {
    let mut points = vec![(-40.0, 0.0)];
    for step in 0..6u8 {
        let (x, y) = (f32::from(step) * run, f32::from(step) * rise);
        points.extend([(x, y), (x + lean, y + rise)]);
    }
    points.push((60.0, 6.0 * rise));
    level_of(&[profile(&points)])
}

fn slope(degrees: f32) -> Level {
    let run = 6.0 / degrees.to_radians().tan();
    level_of(&[profile(&[(-40.0, 0.0), (0.0, 0.0), (run, 6.0), (80.0, 6.0)])])
}

#[test]
fn a_wall_of_many_pieces_is_slid_along_without_a_catch() {
    let piece = |n: u8| block(v(1.0, 0.0, f32::from(n) - 5.0), v(2.0, 3.0, f32::from(n) - 4.0));
    let level = level_of(&[floor(50.0, 0.0), (0..40).flat_map(piece).collect()]);
    for hz in RATES {
        let mut walker = Walker::new(&level, hz, v(0.0, 0.0, 0.0));
        walker.hold(towards(1.0, 1.0, NONE), 1.5);
        for motion in walker.hold(towards(1.0, 1.0, NONE), 4.0) {
            assert_near(motion.position.x, 1.0 - RADIUS, 0.001);
            assert_near(motion.velocity.z, 6.0 / 2f32.sqrt(), 0.01);
        }
    }
}

#[test]
fn a_sharp_corner_holds_a_runner_still_and_lets_go() {
    let wall = |z| quad(v(0.0, 0.0, z), v(10.0, 0.0, 0.0), v(10.0, 3.0, 0.0), v(0.0, 3.0, z));
    let level = level_of(&[floor(50.0, 0.0), wall(2.0), wall(-2.0)]);
    for hz in RATES {
        let mut walker = Walker::new(&level, hz, v(0.0, 0.0, 0.5));
        walker.hold(towards(1.0, 0.1, NONE), 3.0);
        let held = walker.feet();
        assert_near(held.x, 8.215, 0.01);
        for motion in walker.hold(towards(1.0, 0.1, NONE), 1.0) {
            assert!((motion.position - held).norm() < 1e-4, "{motion:?}");
        }
        walker.hold(towards(-1.0, 0.0, NONE), 1.0);
        assert!(walker.feet().x < 3.0);
    }
}

#[test]
fn a_crease_between_steep_slopes_can_be_followed_and_jumped_from() {
    let level = level_of(&[profile(&[(-2.0, 4.0), (0.0, 0.0), (2.0, 4.0)])]);
    for hz in RATES {
        let mut walker = Walker::new(&level, hz, v(0.4, 4.0, 0.0));
        walker.wait(2.0);
        let bottom = walker.feet();
        walker.hold(towards(0.0, 1.0, NONE), 1.0);
        assert!(walker.feet().z > 4.0);
        walker.hold(holding(MoveFlags::JUMP), 0.3);
        assert!(walker.feet().y > bottom.y + 1.0, "{:?}", walker.motion);
    }
}

#[test]
fn stairs_are_walked_up_and_down_without_leaving_the_ground() {
    let flights = [(0.18, 0.28, 0.0), (0.45, 0.5, 0.0), (0.45, 0.3, 0.0), (0.3, 0.4, 0.08)];
    for (rise, run, lean) in flights {
        let level = stairs(rise, run, lean);
        for hz in RATES {
            for (flags, z) in [(MoveFlags::CROUCH, 0.0), (NONE, 1.0), (MoveFlags::SPRINT, 0.0)] {
                let case = format!("{rise} by {run} at {hz} Hz, {flags:?}");
                let mut walker = Walker::new(&level, hz, v(-1.0, 0.0, -5.0));
                let mut states = walker.hold(towards(1.0, z, flags), 2.0);
                assert!((walker.feet().y - 6.0 * rise).abs() < 0.001, "up {case}: {states:?}");
                states.extend(walker.hold(towards(-1.0, -z, flags), 2.5));
                assert!(walker.feet().y.abs() < 0.001, "down {case}");
                let airborne = states.iter().find(|motion| !motion.grounded);
                assert_eq!(airborne, None, "{case}");
            }
        }
    }
}

#[test]
fn a_step_above_the_limit_needs_a_jump() {
    let level = level_of(&[floor(50.0, 0.0), block(v(0.0, 0.0, -9.0), v(40.0, 0.47, 9.0))]);
    for hz in RATES {
        let mut walker = Walker::new(&level, hz, v(-3.0, 0.0, 0.0));
        walker.hold(towards(1.0, 0.0, MoveFlags::SPRINT), 2.0);
        assert_near(walker.feet().x, -RADIUS, 0.002);
        walker.hold(towards(1.0, 0.0, MoveFlags::JUMP), 1.0);
        assert_near(walker.feet().y, 0.47, 0.001);
    }
}

#[test]
fn the_eye_glides_over_a_step() {
    let level = level_of(&[floor(50.0, 0.0), block(v(0.0, 0.0, -9.0), v(40.0, 0.4, 9.0))]);
    let mut walker = Walker::new(&level, 60, v(-2.0, 0.0, 0.0));
    let states = walker.hold(towards(1.0, 0.0, NONE), 1.5);
    let eyes: Vec<_> = states.iter().map(|m| m.position.y + m.eye_height(&walker.tuning)).collect();
    assert!(eyes.windows(2).all(|pair| (-1e-5..0.08).contains(&(pair[1] - pair[0]))), "{eyes:?}");
    assert_near(eyes[eyes.len() - 1], 0.4 + 1.65, 0.001);
}

#[test]
fn slopes_up_to_the_limit_are_walked_and_stood_on() {
    for (degrees, hz) in [10.0, 30.0, 45.0].into_iter().flat_map(|d| RATES.map(|hz| (d, hz))) {
        let level = slope(degrees);
        let mut walker = Walker::new(&level, hz, v(-1.0, 0.0, 0.0));
        let mut states = walker.hold(towards(1.0, 0.0, NONE), 0.6);
        walker.wait(0.5);
        let rest = walker.motion;
        assert!(rest.position.y > 0.3 && walker.wait(1.0).iter().all(|motion| *motion == rest));
        states.extend(walker.hold(towards(1.0, 0.0, MoveFlags::SPRINT), 4.0));
        assert_near(walker.feet().y, 6.0, 0.001);
        states.extend(walker.hold(towards(-1.0, 0.0, MoveFlags::SPRINT), 5.0));
        assert_near(walker.feet().y, 0.0, 0.001);
        assert!(states.iter().all(|motion| motion.grounded), "{degrees}° at {hz} Hz");
    }
}

#[test]
fn steeper_slopes_cannot_be_climbed_even_by_jumping() {
    for (degrees, hz) in [46.0, 60.0, 85.0].into_iter().flat_map(|d| RATES.map(|hz| (d, hz))) {
        let level = slope(degrees);
        let mut walker = Walker::new(&level, hz, v(-3.0, 0.0, 0.0));
        let walked = walker.hold(towards(1.0, 0.2, MoveFlags::SPRINT), 2.0);
        assert!(walked.iter().all(|motion| motion.grounded && motion.position.y < 0.002));
        for tick in 0..5 * hz {
            let flags = MoveFlags::SPRINT | if tick % 2 == 0 { MoveFlags::JUMP } else { NONE };
            let motion = walker.step(towards(1.0, 0.0, flags));
            assert!(motion.position.y < 1.2, "{degrees}° at {hz} Hz: {motion:?}");
        }
        let run = 4.0 / f32::to_radians(degrees).tan();
        let mut dropped = Walker::new(&level, hz, v(run - 0.4, 4.5, 0.0));
        dropped.wait(3.0);
        assert!(dropped.motion.grounded && dropped.feet().y < 0.001);
    }
}

#[test]
fn nobody_stands_up_under_a_ceiling() {
    let level = level_of(&[floor(50.0, 0.0), block(v(0.0, 1.3, -9.0), v(4.0, 3.0, 9.0))]);
    let mut walker = Walker::new(&level, 60, v(-2.0, 0.0, 0.0));
    walker.hold(towards(1.0, 0.0, NONE), 1.0);
    assert!(walker.feet().x < -0.3);
    walker.hold(towards(1.0, 0.0, MoveFlags::CROUCH), 0.8);
    walker.hold(holding(MoveFlags::JUMP), 1.0);
    assert_near(walker.motion.eye_height(&walker.tuning), 1.1, 1e-5);
    walker.hold(towards(1.0, 0.0, NONE), 2.0);
    assert_near(walker.motion.eye_height(&walker.tuning), 1.65, 1e-5);

    let placed = Walker::new(&level, 60, v(2.0, 0.0, 0.0)).step(holding(NONE));
    assert_eq!((placed.position, placed.crouch), (v(2.0, 0.0, 0.0), 1.0));
}

#[test]
fn a_character_placed_in_something_gets_out_and_stays_above_the_floor() {
    let wall = block(v(0.0, 0.0, -9.0), v(0.2, 3.0, 9.0));
    let level = level_of(&[floor(50.0, 0.0), wall, block(v(5.0, 0.0, -1.0), v(7.0, 1.2, 1.0))]);
    let places = [v(-0.1, 0.0, 0.0), v(0.1, 0.0, 0.0), v(-3.0, -0.2, 0.0), v(-3.0, -1.2, 0.0)];
    for place in places.into_iter().chain([v(6.0, 0.0, 0.0), v(0.0, -0.5, 0.0)]) {
        let mut walker = Walker::new(&level, 60, place);
        walker.wait(1.0);
        assert!(walker.motion.grounded && walker.feet().y > -0.001, "{place:?}");
        assert!((walker.feet() - place).norm() < 1.8, "{place:?}");
        assert!(crate::roaming::Gauge::new(&level).depth(&walker) < 0.004, "{place:?}");
    }
}

#[test]
fn a_character_placed_deep_in_a_solid_comes_out_but_one_in_an_inside_out_room_stays() {
    let solid = block(v(3.0, 0.0, -3.0), v(9.0, 5.0, 3.0));
    let level = level_of(&[floor(50.0, 0.0), solid]);
    for x in [3.05, 3.5, 5.0] {
        let mut walker = Walker::new(&level, 60, v(x, 0.0, 0.0));
        walker.wait(1.0);
        assert!((1.5..2.653).contains(&walker.feet().x), "{:?}", walker.motion);
    }
    let room = level_of(&[block(v(-3.0, 0.0, -3.0), v(3.0, 3.0, 3.0))]);
    let place = v(2.0, 0.0, 1.0);
    assert_eq!(Walker::new(&room, 60, place).step(holding(NONE)).position, place);
}

#[test]
fn nothing_tunnels_through_a_sheet() {
    let sheet =
        quad(v(5.0, 0.0, -900.0), v(5.0, 0.0, 900.0), v(5.0, 900.0, 900.0), v(5.0, 900.0, -900.0));
    let level = level_of(&[floor(1000.0, 0.0), sheet]);
    for (hz, speed) in RATES.into_iter().flat_map(|hz| [(hz, 60.0), (hz, 1000.0)]) {
        for (y, way) in [(0.0, v(1.0, 0.0, 0.2)), (0.0, v(1.0, 0.1, 0.0)), (9.0, v(0.3, -1.0, 0.0))]
        {
            let mut walker = Walker::new(&level, hz, v(0.0, y, 0.0));
            walker.motion.push(way * speed);
            for motion in walker.wait(2.0) {
                assert!(motion.position.x < 4.652 && motion.position.y > -0.002, "{motion:?}");
            }
            assert!(walker.feet().x > 4.6);
        }
    }
}

#[test]
fn stairs_work_at_the_far_edge_of_the_allowed_space() {
    let far = v(7900.0, 7900.0, -7900.0);
    let mut triangles = stairs(0.25, 0.5, 0.0).surfaces()[0].triangles.clone();
    triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner += far);
    let level = level_of(&[triangles]);
    let mut walker = Walker::new(&level, 128, far - v(2.0, 0.0, 0.0));
    assert!(walker.hold(towards(1.0, 0.5, NONE), 2.0).iter().all(|motion| motion.grounded));
    assert_near(walker.feet().y - far.y, 1.5, 0.002);
}
