//! Where a level that names no spawn points is played.

use std::path::Path;

use hindsight_game::level::Level;

use crate::files::open;
use crate::test_levels::*;

fn flipped(part: Triangles) -> Triangles {
    part.into_iter().map(|[a, b, c]| [a, c, b]).collect()
}

/// Four solid walls, 9 m high, around a square of 20 m.
fn walls(thickness: f32) -> Triangles {
    let far = 10.0 + thickness;
    [
        block(v(-far, 0.0, -far), v(-10.0, 9.0, far)),
        block(v(10.0, 0.0, -far), v(far, 9.0, far)),
        block(v(-10.0, 0.0, -far), v(10.0, 9.0, -10.0)),
        block(v(-10.0, 0.0, 10.0), v(10.0, 9.0, far)),
    ]
    .concat()
}

#[track_caller]
fn assert_played_between(parts: &[Triangles], lowest: f32, highest: f32) -> Level {
    let level = Level::from_source(source_of(parts)).unwrap();
    assert!(level.spawns().len() >= 16 && level.item_spots().len() >= 3);
    let items = level.item_spots().iter().map(|spot| spot.1);
    for feet in level.spawns().iter().map(|spawn| spawn.feet).chain(items) {
        assert!((lowest - 0.01..highest + 0.01).contains(&feet.y), "{feet:?}");
    }
    level
}

#[test]
fn a_courtyard_is_chosen_over_the_larger_roofs_around_it() {
    for thickness in [6.0, 30.0] {
        assert_played_between(&[floor(10.0, 0.0), walls(thickness)], 0.0, 0.0);
    }
    let tower = block(v(12.0, 9.0, 12.0), v(15.0, 20.0, 15.0));
    assert_played_between(&[floor(10.0, 0.0), walls(8.0), tower], 0.0, 0.0);
    let sky_box = flipped(block(v(-60.0, -0.1, -60.0), v(60.0, 40.0, 60.0)));
    let sky_walls = sky_box.into_iter().filter(|corners| corners.iter().any(|at| at.y > 0.0));
    assert_played_between(&[floor(10.0, 0.0), walls(15.0), sky_walls.collect()], 0.0, 0.0);
}

#[test]
fn open_ground_is_chosen_over_a_small_closed_room_on_it() {
    for (ground, half) in [(40.0, 5.0), (10.0, 2.5)] {
        let room = flipped(block(v(-half, 0.6, -half), v(half, 4.0, half)));
        assert_played_between(&[floor(ground, 0.0), room], 0.0, 0.0);
    }
}

#[test]
fn a_floor_that_faces_down_is_chosen_over_a_crate_on_it() {
    let parts = [flipped(floor(30.0, 0.0)), block(v(0.0, 0.0, 0.0), v(3.0, 1.0, 3.0))];
    assert_played_between(&parts, 0.0, 0.0);
}

#[test]
fn a_level_that_hangs_over_a_pit_is_chosen_unless_the_floor_below_is_furnished() {
    let hall = flipped(block(v(-14.0, -15.0, -22.0), v(14.0, 10.0, 22.0)));
    let deck = profile(&[(-8.0, 0.0), (-2.0, 0.0), (2.0, 1.0), (8.0, 1.0)]);
    assert_played_between(&[hall.clone(), deck.clone()], 0.0, 1.0);
    let cover = block(v(10.0, -15.0, 0.0), v(13.0, -13.0, 3.0));
    assert_played_between(&[hall, deck, cover], -15.0, -15.0);
}

#[test]
fn the_walkable_ground_is_told_apart_from_the_play_area() {
    let level = assert_played_between(&[floor(10.0, 0.0), walls(6.0)], 0.0, 0.0);
    let area = |height: f32, in_play_area: bool| {
        let squares = level.paths().walkable().filter(|square| {
            (square.centre.y - height).abs() < 0.01 && square.in_play_area == in_play_area
        });
        squares.map(|square| square.side_m * square.side_m).sum::<f32>()
    };
    assert_near(area(0.0, true), 400.0, 40.0);
    assert_near(area(9.0, false), 624.0, 40.0);
    assert_eq!(area(9.0, true), 0.0);
}

#[test]
fn a_vast_terrain_has_spawn_points_for_a_full_server() {
    let hills = terrain(24, 4000.0, |x, z| 10.0 * libm::sinf(x / 400.0) * libm::cosf(z / 300.0));
    let level = assert_played_between(&[hills], -10.0, 10.1);
    assert_eq!((level.spawns().len(), level.item_spots().len()), (128, 15));
    for spawn in level.spawns() {
        assert!(level.paths().route(spawn.feet, level.spawns()[0].feet).is_some());
    }
}

#[test]
fn a_marker_with_no_ground_is_a_warning() {
    let text = "v -5 0 -5\nv -5 0 5\nv 5 0 5\nf 1 2 3\no spawn\nv 9 1 0\nv 9 1 1\nv 9 2 0\nf 4 5 6";
    let level = open(&[("map.obj", text.as_bytes())], 1.0).unwrap();
    assert_eq!(level.warnings(), ["the marker at [9.0, 1.0, 0.5] has no ground below it"]);
}

#[test]
fn opening_a_file_reports_its_progress_from_start_to_end() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/world/gltf");
    let mut shares = Vec::new();
    Level::open_with_progress("control.gltf", &folder, 5.0, &mut |share| shares.push(share))
        .unwrap();
    assert!(shares.is_sorted() && shares.len() > 8, "{shares:?}");
    assert_eq!((shares[0], shares[shares.len() - 1]), (0.0, 1.0));
}
