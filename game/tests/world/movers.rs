//! Riding the arena's lift and mover, and getting in their way.

use hindsight_game::level::Level;
use hindsight_game::movement::Motion;
use hindsight_net::{Moment, MoveFlags, Tick, TickRate};

use crate::roaming::Gauge;
use crate::test_levels::*;

pub fn rider(level: &Level, mover: u8, hz: u32, tick: Tick) -> Walker<'_> {
    Walker {
        motion: Motion::riding(mover, level),
        tick,
        ..Walker::new(level, hz, v(0.0, 0.0, 0.0))
    }
}

#[test]
fn movers_cover_their_travel_smoothly_across_the_wrap() {
    let level = Level::arena();
    let rate = TickRate::default();
    assert_eq!(Vec::from_iter(level.movers().iter().map(|m| &m.name)), ["lift", "mover"]);
    for mover in level.movers() {
        let ticks = (0..1500).map(|n| Tick(u32::MAX - 500) + n);
        let offsets: Vec<_> = ticks.map(|tick| mover.offset(tick.into(), rate)).collect();
        assert!(offsets.windows(2).all(|pair| (pair[1] - pair[0]).norm() < 5.0 / 60.0));
        assert!(mover.travel().iter().all(|end| offsets.contains(end)));
        let at = |ticks| mover.offset(Moment::from(Tick(120)).offset(ticks), rate);
        assert!(at(0.0) != at(1.0) && (at(0.25) - at(0.0).lerp(&at(1.0), 0.25)).norm() < 1e-5);
    }
}

#[test]
fn a_rider_at_rest_has_the_same_state_on_every_tick() {
    let level = Level::arena();
    for (mover, hz) in [0, 1].into_iter().flat_map(|mover| RATES.map(|hz| (mover, hz))) {
        let mut walker = rider(&level, mover, hz, Tick(u32::MAX - 300));
        walker.hold(towards(1.0, 0.3, NONE), 0.15);
        walker.wait(0.5);
        let rest = walker.motion;
        assert_eq!(rest.base, Some(mover));
        assert!(walker.wait(13.0).iter().all(|motion| *motion == rest));
    }
}

#[test]
fn a_rider_who_jumps_keeps_the_base_and_lands_on_the_same_spot() {
    let level = Level::arena();
    for mover in [0, 1] {
        let mut walker = rider(&level, mover, 60, Tick(0));
        for _ in 0..14 {
            let states = [walker.hold(holding(MoveFlags::JUMP), 0.5), walker.wait(0.4)].concat();
            assert!(states.iter().all(|motion| motion.base == Some(mover)));
            let deck = level.movers()[usize::from(mover)].deck();
            assert!((walker.motion.position - deck).norm() < 0.001);
        }
        assert_eq!(walker.motion.jumps, 14);
    }
}

#[test]
fn the_lift_takes_a_walker_from_the_floor_to_the_keep() {
    let level = Level::arena();
    let mut walker = Walker::new(&level, 60, v(0.0, 0.0, 19.0));
    walker.hold(towards(0.0, 1.0, NONE), 0.5);
    walker.wait(3.0);
    assert_eq!(walker.motion.base, Some(0));
    walker.hold(towards(0.0, 1.0, NONE), 0.8);
    walker.wait(4.0);
    assert_eq!(walker.motion.base, None);
    assert_near(walker.feet().y, 5.0, 0.001);
}

#[test]
fn leaving_the_mover_in_mid_air_keeps_its_speed() {
    let level = Level::arena();
    let mut walker = rider(&level, 1, 60, Tick(150));
    walker.hold(towards(0.0, 1.0, NONE), 0.7);
    assert!(walker.motion.base.is_none() && !walker.motion.grounded);
    assert!(walker.motion.velocity.x > 2.0, "{:?}", walker.motion);
}

#[test]
fn a_mover_never_presses_anyone_into_the_level() {
    // The arena's mover, at chest height over a new floor, runs into a tower at each end.
    for floor_y in [2.3, 3.0, 3.5] {
        let mut source = Level::arena().source().clone();
        source.surfaces[0].triangles.extend(floor(30.0, floor_y));
        let level = Level::from_source(source).unwrap();
        let gauge = Gauge::new(&level);
        let mut walker = Walker::new(&level, 60, v(6.0, floor_y, -26.5));
        for _ in 0..60 * 13 {
            walker.step(holding(NONE));
            assert!(gauge.depth(&walker) < 0.004 && walker.feet().y > floor_y - 0.002);
        }
        walker.hold(towards(0.0, 1.0, NONE), 1.5);
        assert!(walker.feet().z > -23.5, "{:?}", walker.motion);
    }
}
