//! A door is met, by moves and by shots, as each player draws it.

use hindsight_game::frame::Cue;
use hindsight_game::level::Door;
use hindsight_game::math::Vec3;
use hindsight_game::player::PlayerState;
use hindsight_game::sim::Doors;
use hindsight_net::testkit::cheat;
use hindsight_tests::{edit_level, on_link, player, run, wall, watch};
use hindsight_tools::lab::Step;
use hindsight_tools::scenario::Scenario;

/// A door 4 m wide across the way, at z = 0.
fn with_door(text: &str, link: &str) -> Scenario {
    let mut scenario = on_link(text, link);
    let door = Door { surfaces: vec![wall([-2.0, 0.0], [2.0, 0.0])], slide: Vec3::y() * 3.0 };
    edit_level(&mut scenario, |level| level.doors.push(door));
    scenario
}

#[test]
fn neither_the_one_who_opens_it_nor_one_who_leans_on_it_is_corrected() {
    let opener =
        player("opener", [-1.0, 0.0, 1.0], "", &[("", 2.0), ("use", 0.01), ("forward", 0.0)]);
    let leaner = player("leaner", [1.0, 0.0, 1.0], "", &[("forward", 0.0)]);
    for link in ["perfect", "average", "bad"] {
        for seed in 1..=4 {
            let report =
                run(&with_door(&format!("seconds = 5\nseed = {seed}\n{opener}{leaner}"), link));
            for player in report.players.values() {
                assert!(player.corrections == 0 && player.largest_jump_cm < 0.1);
                assert!((11.0..18.0).contains(&player.distance_m), "{}", player.distance_m);
            }
        }
    }
}

#[test]
fn it_shuts_by_itself_but_not_on_anyone() {
    for (keys, is_open) in [("", false), ("forward", true)] {
        let script = [("use", 2.0), (keys, 0.15), ("", 0.0)];
        let text = format!("seconds = 9\n{}", player("a", [0.0, 0.0, 1.2], "", &script));
        let mut open = Vec::new();
        watch(&with_door(&text, "bad"), |lab, _, _| {
            open.push(lab.server.engine.resources.get::<Doors>().now().0[0]);
        });
        assert!(open.contains(&255) && open.last() == Some(&(255 * u8::from(is_open))));
    }
}

#[test]
fn it_stops_exactly_the_shots_that_it_was_drawn_in_the_way_of() {
    let script = [("fire", 0.5), ("fire use", 0.1), ("fire", 2.0), ("", 2.4), ("fire", 0.0)];
    let shooter = player("a", [0.0, 0.0, 1.2], "aim = { player = 'b', bone = 'head' }", &script);
    let target = player("b", [0.0, 0.0, -9.0], "", &[]);
    let (mut drawn_clear, mut was_clear) = (0, false);
    let report =
        watch(&with_door(&format!("seconds = 9\n{shooter}{target}"), "bad"), |lab, step, _| {
            if step == Step::Frame(0) {
                let (client, frame) = (&lab.actors[0].client, lab.actors[0].client.frame());
                drawn_clear += if was_clear { client.fired().len() as u64 } else { 0 };
                let ray = hindsight_game::math::Ray {
                    origin: frame.camera.eye,
                    direction: frame.camera.aim.direction(),
                };
                was_clear = frame.cast_ray(&client.physics().level, &ray, 9.0).is_none();
            }
        });
    let shooter = &report.players["a"];
    assert!(shooter.hits == drawn_clear && (10..shooter.shots_fired - 10).contains(&shooter.hits));
}

#[test]
fn a_view_from_when_it_was_open_gets_nobody_through() {
    let script = [("use", 6.0), ("forward", 0.0)];
    let text = format!("seconds = 9\n{}", player("a", [0.0, 0.0, 1.2], "", &script));
    let (mut has_begun, mut least_z) = (false, f32::MAX);
    watch(&with_door(&text, "average"), |lab, _, seconds| {
        if seconds > 2.0 && !std::mem::replace(&mut has_begun, true) {
            let mut first = None;
            cheat::forge_read_views(lab.actors[0].client.net_mut(), move |view| {
                Some(*first.get_or_insert(view))
            });
        }
        let state: PlayerState = lab.server.get(lab.actors[0].player.unwrap()).unwrap();
        least_z = least_z.min(state.motion.position.z);
    });
    assert!((0.3..0.4).contains(&least_z), "{least_z}");
}

#[test]
fn a_rocket_flies_through_it_while_it_is_open_even_at_ten_ticks_a_second() {
    let run_up = [("", 1.5), ("forward sprint", 0.4), ("forward sprint fire", 0.1), ("", 0.0)];
    let shooter = player("a", [0.0, 0.0, 7.5], "weapon = 'launcher'", &run_up);
    let opener = player("b", [1.9, 0.0, 0.8], "", &[("", 0.2), ("use", 0.2), ("", 0.0)]);
    let text = format!("seconds = 3\ntick_rate = 10\n{shooter}{opener}");
    let mut explosions = 0;
    let report = watch(&with_door(&text, "perfect"), |lab, step, _| {
        let cues = lab.actors[0].client.frame().cues.iter().filter(|_| step == Step::Frame(0));
        explosions += cues.filter(|cue| matches!(cue, Cue::Explosion { .. })).count();
    });
    assert_eq!((report.players["a"].shots_fired, explosions), (1, 0));
}
