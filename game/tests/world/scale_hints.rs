//! Levels in the wrong units are given advice, and no others.

use std::path::PathBuf;

use hindsight_game::level::{Level, LevelError, LevelFault};
use hindsight_game::math::Vec3;

use crate::files::open;
use crate::test_levels::*;

/// Opens triangles from a file in which they are `size` times as large.
fn open_sized(triangles: &Triangles, size: f32, scale: f32) -> Result<Level, LevelError> {
    let vertex = |at: Vec3| format!("v {} {} {}\n", at.x * size, at.y * size, at.z * size);
    let faces = triangles.iter().map(|corners| corners.map(vertex).concat() + "f -3 -2 -1\n");
    open(&[("map.obj", faces.collect::<String>().as_bytes())], scale)
}

fn advice(triangles: &Triangles, size: f32, scale: f32) -> Option<f32> {
    advice_of(open_sized(triangles, size, scale))
}

/// A level that is small enough has no ground to stand on, and the advice is in its refusal.
fn advice_of(opened: Result<Level, LevelError>) -> Option<f32> {
    match opened {
        Err(LevelError::File { fault: LevelFault::WrongScale { hint, .. }, .. }) => {
            Some(hint.scale)
        }
        opened => opened.unwrap().scale_hint().map(|hint| hint.scale),
    }
}

fn arena() -> Triangles {
    Level::arena().surfaces().iter().flat_map(|surface| surface.triangles.clone()).collect()
}

#[test]
fn the_advice_is_the_scale_that_puts_a_level_right() {
    let arena = arena();
    assert_eq!(advice(&arena, 0.01, 1.0), Some(100.0));
    assert_eq!(advice(&arena, 0.001, 1.0), Some(1000.0));
    assert_eq!(advice(&arena, 32.0, 1.0), Some(0.03125));
    assert_eq!(advice(&arena, 100.0, 1.0), Some(0.01));
    assert_eq!(advice(&floor(20.0, 0.0), 0.01, 1.0), Some(100.0));
    // The fault may be in the scale that was given.
    assert_eq!(advice(&arena, 1.0, 0.01), Some(1.0));
    assert_eq!(advice(&arena, 0.01, 100.0), None);

    let level = open_sized(&arena, 0.01, 1.0).unwrap();
    let [warning] = level.warnings() else { panic!("{:?}", level.warnings()) };
    assert!(warning.contains("too small") && warning.contains("--level-scale 100 "), "{warning}");
}

#[test]
fn a_level_that_is_refused_for_its_size_gets_the_advice_too() {
    let message = open_sized(&arena(), 1000.0, 1.0).unwrap_err().to_string();
    assert!(message.contains("8000 m") && message.contains("--level-scale 0.001"), "{message}");
    let far_away = floor(20.0, 9000.0);
    assert!(!open_sized(&far_away, 1.0, 1.0).unwrap_err().to_string().contains("--level-scale"));
}

#[test]
fn small_rooms_towers_plains_and_landscapes_get_none() {
    let room = block(v(-2.0, 0.0, -2.0), v(2.0, 2.5, 2.0));
    let tower = [floor(30.0, 0.0), block(v(0.0, 0.0, 0.0), v(10.0, 80.0, 10.0))].concat();
    let hills = terrain(12, 2000.0, |x, z| 40.0 * libm::sinf(x / 200.0) * libm::cosf(z / 300.0));
    let cliff =
        quad(v(0.0, 0.0, 0.0), v(900.0, 0.0, 0.0), v(900.0, 200.0, 0.0), v(0.0, 200.0, 0.0));
    for triangles in [arena(), room, tower, floor(2000.0, 0.0), [hills, cliff].concat()] {
        assert_eq!(open_sized(&triangles, 1.0, 1.0).unwrap().warnings(), [""; 0]);
    }
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn the_samples_are_told_their_true_scale() {
    let folder = PathBuf::from(std::env::var_os("HINDSIGHT_SAMPLES").unwrap()).join("levels");
    for name in ["dungeon.obj", "playground.glb"] {
        for (scale, expected) in [(1.0, None), (0.01, Some(1.0)), (32.0, Some(1.0))] {
            let opened = Level::load(&folder.join(name), scale);
            assert_eq!(advice_of(opened), expected, "{name} at {scale}");
        }
    }
}
