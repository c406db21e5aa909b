//! Pressing into a corner.

use hindsight_game::player::PlayerState;
use hindsight_tests::{edit_level, run, scenario, scenario_file, wall, watch};

#[test]
fn a_walk_into_a_wide_corner_ends_there() {
    let walker = &run(&scenario_file("corner.toml", |text| text)).players["a"];
    assert!((1.5..2.0).contains(&walker.distance_m), "{}", walker.distance_m);
}

#[test]
fn any_corner_brings_a_player_to_rest_at_any_tick_rate_and_speed() {
    for degrees in [40.0f32, 90.0, 100.0, 135.0, 160.0] {
        for (rate, keys) in [(10, "'sprint'"), (20, "'crouch'"), (60, "'sprint'"), (128, "")] {
            let mut scenario = scenario(&format!(
                "seconds = 8\ntick_rate = {rate}\nmax_rewind_ms = 1000\n[[player]]\nname = 'a'\nat = [0.5, 0, -4]\n\
                 script = [{{ hold = ['forward', {keys}], seconds = 99 }}]"
            ));
            let (sin, cos) = (degrees / 2.0).to_radians().sin_cos();
            let walls = [-9.0, 9.0].map(|side| wall([0.0, -8.0], [side * sin, 9.0 * cos - 8.0]));
            edit_level(&mut scenario, |level| level.surfaces.extend(walls));
            let mut places = Vec::new();
            watch(&scenario, |lab, _, time| {
                let state = lab.server.get::<PlayerState>(lab.actors[0].player.unwrap()).unwrap();
                places.extend((5.0..8.0).contains(&time).then_some(state.motion.position));
            });
            let moved: f32 = places.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum();
            assert!(places[0].x.abs() < 0.01 && moved < 1e-4, "{degrees}° at {rate} Hz: {moved} m");
        }
    }
}
