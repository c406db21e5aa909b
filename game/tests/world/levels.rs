//! Built-in levels, rays, stored sources and found spawn points.

use hindsight_game::level::{Level, LevelSource};
use hindsight_game::math::{Ray, Vec3};
use hindsight_net::{Tick, TickRate};

use crate::test_levels::*;

fn cast(level: &Level, origin: Vec3, target: Vec3, tick: u32) -> Option<f32> {
    let ray = Ray { origin, direction: (target - origin).normalize() };
    level.cast_ray(&ray, 500.0, Tick(tick).into(), TickRate::default())
}

fn assert_markers_stand(level: &Level) {
    let items = level.item_spots().iter().map(|spot| spot.1);
    for feet in level.spawns().iter().map(|spawn| spawn.feet).chain(items) {
        let mut walker = Walker::new(level, 60, feet);
        walker.wait(0.1);
        assert!(walker.motion.grounded && (walker.feet() - feet).norm() < 0.003, "{feet:?}");
        assert_eq!(walker.motion.crouch, 0.0);
    }
}

#[test]
fn built_in_levels_have_room_for_their_players() {
    for (level, spawns) in
        [(Level::flat(), 144), (Level::arena(), 128), (Level::field(240.0, 1), 576)]
    {
        assert_eq!(level.spawns().len(), spawns);
        assert_markers_stand(&level);
    }
    for side in [f32::NAN, -1.0, f32::INFINITY] {
        assert_markers_stand(&Level::field(side, 1));
    }
}

#[test]
fn rays_do_not_slip_through_seams_from_either_side() {
    let level = Level::arena();
    for n in 0..2000u16 {
        let along = f32::from(n) * 0.001;
        for target in [v(along, 0.0, 0.0), v(along, 0.0, along), v(0.0, 0.0, 0.0)] {
            for origin in [target + v(0.0, 2.0, 0.0), v(along - 1.0, -2.0, 0.3)] {
                assert_near(
                    cast(&level, origin, target, 0).unwrap(),
                    (target - origin).norm(),
                    1e-4,
                );
            }
        }
    }
    assert_eq!(cast(&level, v(9.0, 1.0, 5.0), v(9.0, 2.0, 5.0), 0), None);
    assert_eq!(cast(&level, v(9.0, 1.0, 5.0), v(9.0, 1.0, 5.0), 0), None);
}

#[test]
fn rays_meet_a_mover_where_it_is_at_that_time() {
    let level = Level::arena();
    let (from, to) = (v(0.0, 3.0, 18.0), v(0.0, 3.0, 30.0));
    assert_near(cast(&level, from, to, 0).unwrap(), 6.0, 1e-4);
    assert_near(cast(&level, from, to, 240).unwrap(), 1.95, 1e-4);
}

#[test]
fn a_stored_source_gives_the_same_level_and_is_checked() {
    let level = Level::arena();
    let stored = serde_json::to_string(level.source()).unwrap();
    let mut source: LevelSource = serde_json::from_str(&stored).unwrap();
    let fingerprint =
        |source: &LevelSource| Level::from_source(source.clone()).unwrap().fingerprint();
    source.surfaces[0].colour = [1, 2, 3];
    assert_eq!(fingerprint(&source), level.fingerprint());
    source.surfaces[0].triangles[0][0].y += 0.001;
    assert_ne!(fingerprint(&source), level.fingerprint());
    source.spawns[3].feet.x = f32::NAN;
    assert!(Level::from_source(source).unwrap_err().to_string().contains("coordinate NaN"));
    assert!(Level::from_source(LevelSource::default()).is_err());
}

#[test]
fn spawns_are_found_indoors_and_not_on_the_roof_or_in_a_solid() {
    let flipped = |part: Triangles| Vec::from_iter(part.into_iter().map(|[a, b, c]| [a, c, b]));
    let room = flipped(block(v(-8.0, 0.0, -8.0), v(8.0, 4.0, 8.0)));
    let roof = block(v(-9.0, 4.0, -9.0), v(9.0, 4.3, 9.0));
    let bedrock = block(v(-8.0, -5.0, -8.0), v(8.0, 0.0, 8.0));
    let pillar = block(v(-2.0, 0.0, -2.0), v(2.0, 3.0, 2.0));
    for parts in [
        vec![room.clone(), pillar.clone()],
        vec![room, roof, pillar.clone()],
        vec![bedrock, pillar.clone()],
        vec![flipped(floor(8.0, 0.0)), flipped(floor(9.0, 4.0)), pillar],
    ] {
        let level = Level::from_source(source_of(&parts)).unwrap();
        assert!(level.spawns().len() >= 16 && level.item_spots().len() >= 3);
        for spawn in level.spawns() {
            assert!(spawn.feet.y.abs() < 0.001 && spawn.feet.xz().amax() > 2.5, "{spawn:?}");
        }
        assert_markers_stand(&level);
    }
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn spawns_in_the_samples_are_on_their_main_floors() {
    let dungeon = sample("dungeon.obj");
    let playground = sample("playground.glb");
    assert_markers_stand(&dungeon);
    assert_markers_stand(&playground);
    assert!(playground.spawns().iter().all(|spawn| (spawn.feet.y - 2.0).abs() < 0.01));
    for spawn in dungeon.spawns() {
        assert!(dungeon.paths().route(dungeon.spawns()[0].feet, spawn.feet).is_some());
    }
}
