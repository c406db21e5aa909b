//! Movement on open ground.

use hindsight_game::input::{Aim, MoveInput};
use hindsight_game::level::Level;
use hindsight_game::movement::{Motion, Tuning, nudge, separation};
use hindsight_net::MoveFlags;

use crate::test_levels::*;

#[test]
fn a_run_reaches_its_speed_quickly_and_holds_it_exactly() {
    let level = Level::flat();
    let gaits = [(NONE, 6.0), (MoveFlags::SPRINT, 9.0), (MoveFlags::AIM, 3.6)];
    for (hz, (flags, speed)) in RATES.into_iter().flat_map(|hz| gaits.map(|gait| (hz, gait))) {
        // Across and along the floor's diagonal seam.
        for z in [-0.3, 1.0] {
            let mut walker = Walker::new(&level, hz, v(-3.0, 0.0, -3.0));
            walker.hold(towards(1.0, z, flags), 0.16);
            let steady = walker.motion.velocity;
            assert_near(steady.norm(), speed, 1e-4);
            let start = walker.feet();
            for motion in walker.hold(towards(1.0, z, flags), 10.0) {
                assert_eq!((motion.velocity, motion.position.y), (steady, 0.0));
            }
            assert_near((walker.feet() - start).norm(), speed * 10.0, 0.01);
        }
    }
}

#[test]
fn friction_stops_a_run_and_rest_is_exact() {
    let level = Level::flat();
    for hz in RATES {
        let mut walker = Walker::new(&level, hz, v(0.0, 0.0, 0.0));
        walker.hold(towards(1.0, 0.4, MoveFlags::SPRINT), 1.0);
        let sliding = walker.step(holding(NONE)).velocity.norm();
        assert_near(sliding, 9.0 - 45.0 / hz as f32, 1e-3);
        walker.wait(0.25);
        let rest = walker.motion;
        assert!(walker.wait(2.0).iter().all(|motion| *motion == rest));
    }
}

#[test]
fn no_stick_bytes_beat_full_speed() {
    let level = Level::flat();
    for stick in [[-128, -128], [127, 127], [-128, 0], [90, -128]] {
        let mut walker = Walker::new(&level, 60, v(0.0, 0.0, 0.0));
        let input = MoveInput { stick, aim: Aim::default(), flags: MoveFlags::SPRINT };
        walker.hold(input, 1.0);
        assert_near(walker.motion.velocity.norm(), 9.0, 1e-4);
    }
    let mut walker = Walker::new(&level, 60, v(0.0, 0.0, 0.0));
    walker.hold(MoveInput { stick: [127, 0], ..holding(NONE) }, 1.0);
    assert_eq!(walker.motion.velocity, v(6.0, 0.0, 0.0), "right is +X when facing -Z");
}

#[test]
fn a_jump_is_one_jump_of_one_height_at_any_rate() {
    let level = Level::flat();
    for (hz, held_ticks) in [20, 30, 60, 128].into_iter().flat_map(|hz| [(hz, 1), (hz, 3 * hz)]) {
        let mut walker = Walker::new(&level, hz, v(0.0, 0.0, 0.0));
        let flags = |tick| if tick < held_ticks { MoveFlags::JUMP } else { NONE };
        let heights = (0..3 * hz).map(|tick| walker.step(holding(flags(tick))).position.y);
        assert_near(heights.fold(0.0, f32::max), 1.1, 0.007);
        assert_eq!((walker.motion.jumps, walker.motion.grounded), (1, true));
        assert_near(walker.feet().y, 0.0, 1e-4);
    }
}

#[test]
fn there_is_no_second_jump_in_the_air() {
    let level = Level::flat();
    for (gravity, taps) in [(20.0, 35), (0.5, 250)] {
        let mut walker = Walker::new(&level, 128, v(0.0, 0.0, 0.0));
        walker.tuning.gravity = gravity;
        for _ in 0..taps {
            walker.step(holding(MoveFlags::JUMP));
            walker.step(holding(NONE));
        }
        assert_eq!(walker.motion.jumps, 1);
    }
}

#[test]
fn air_control_steers_but_adds_no_speed() {
    let level = Level::flat();
    let mut walker = Walker::new(&level, 60, v(0.0, 0.0, 0.0));
    walker.hold(towards(1.0, 0.0, NONE), 0.5);
    walker.step(towards(1.0, 0.0, MoveFlags::JUMP));
    for motion in walker.hold(towards(0.0, 1.0, NONE), 0.3) {
        assert!(!motion.grounded && motion.velocity.xz().norm() < 6.001);
    }
    assert!(walker.motion.velocity.z > 3.0 && walker.motion.velocity.x > 3.0);
}

#[test]
fn walking_off_the_world_falls_past_the_kill_height() {
    let level = Level::flat();
    let mut walker = Walker::new(&level, 60, v(499.0, 0.0, 0.0));
    walker.hold(towards(1.0, 0.0, NONE), 2.0);
    assert!(walker.feet().y < level.kill_height());
}

#[test]
fn wild_pushes_and_places_leave_the_state_finite() {
    let level = Level::arena();
    for place in [v(0.0, 0.0, 0.0), v(1e9, 0.0, -1e9), v(3e38, -3e38, 0.0)] {
        for push in [v(1000.0, 1.0, 300.0), v(f32::MAX, f32::MAX, 0.0), v(f32::NAN, 1.0, 0.0)] {
            let mut walker = Walker::new(&level, 20, place);
            walker.motion.base = Some(200);
            walker.motion.push(push);
            walker.motion.push(push);
            for motion in walker.hold(towards(1.0, 1.0, NONE), 2.0) {
                assert!(motion.position.iter().chain(&motion.velocity).all(|x| x.is_finite()));
            }
        }
    }
}

#[test]
fn an_upward_push_leaves_the_ground() {
    let level = Level::flat();
    let mut walker = Walker::new(&level, 60, v(0.0, 0.0, 0.0));
    walker.motion.push(v(4.0, 3.0, 0.0));
    let apex = walker.wait(2.0).iter().map(|motion| motion.position.y).fold(0.0, f32::max);
    assert_near(apex, 0.225, 0.002);
    // 0.3 s of flight and then braking, to within a tick's travel.
    assert_near(walker.feet().x, 4.0 * 0.3 + 4.0 * 4.0 / (2.0 * 45.0), 4.0 / 60.0);
}

#[test]
fn characters_on_one_spot_part_and_no_wall_gives_way() {
    let level = level_of(&[floor(20.0, 0.0), block(v(0.35, 0.0, -9.0), v(0.36, 3.0, 9.0))]);
    let walker = Walker::new(&level, 60, v(0.0, 0.0, 0.0));
    let ground = walker.ground();
    let mut pair = [Motion::standing_at(v(0.0, 0.0, 0.0)); 2];
    for _ in 0..60 {
        let feet = pair.map(|motion| motion.position);
        for (own, motion) in pair.iter_mut().enumerate() {
            if let Some(shift) = separation(feet[own], feet[1 - own], own as u32, &ground) {
                nudge(motion, shift, walker.tick, &ground);
            }
            assert!(motion.position.x < 0.001 && motion.position.y == 0.0);
        }
    }
    assert_near((pair[0].position - pair[1].position).norm(), 2.0 * RADIUS, 0.003);
    assert_eq!(separation(pair[0].position, pair[1].position, 0, &ground), None);
    assert_eq!(separation(v(0.0, 0.0, 0.0), v(0.0, 2.0, 0.0), 0, &ground), None);
}

#[test]
fn tuning_is_read_in_part_and_checked() {
    assert_eq!(Tuning::default().validate(), Ok(()));
    let tuning: Tuning = toml::from_str("run_speed = 7\ngravity = nan").unwrap();
    assert_eq!((tuning.run_speed, tuning.sprint_speed), (7.0, 9.0));
    let error = tuning.validate().unwrap_err();
    assert_eq!(error.to_string(), "gravity must be from 0.1 to 200, not NaN");
    assert!(toml::from_str::<Tuning>("run_sped = 7").is_err());
}
