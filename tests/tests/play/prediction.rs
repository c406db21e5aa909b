//! No correction, unless the server really did something that the client could not know.

use hindsight_game::player::PlayerState;
use hindsight_tests::{LINKS, on_link, run, sample, scenario, watch};
use hindsight_tools::commands::soak;
use hindsight_tools::lab::{Flaw, Lab, Step};
use hindsight_tools::scenario::built_in::SPRINT;

const ROAMING: &str = r#"script = [
  { hold = ["forward", "sprint"], seconds = 2.3, turn_deg_s = 7 },
  { hold = ["forward", "right", "jump"], seconds = 0.7, turn_deg_s = -110 },
  { hold = ["forward", "crouch", "fire"], seconds = 0.9, turn_deg_s = 31 },
  { hold = ["forward", "left", "aim"], seconds = 0.6 },
  { hold = ["forward", "reload"], seconds = 1.9, turn_deg_s = 47 },
  { hold = ["forward", "sprint"], seconds = 1.3, turn_deg_s = 83 },
]"#;

/// Shuffles, turns and hops without leaving a deck.
const RIDING: &str = r#"script = [
  { hold = ["right"], seconds = 0.05 }, { hold = [], seconds = 0.4 },
  { hold = ["left"], seconds = 0.05 }, { hold = [], seconds = 0.4 },
  { hold = ["jump"], seconds = 1.1 }, { hold = ["crouch"], seconds = 0.7, turn_deg_s = 200 },
]"#;

fn ten_minutes_cost_no_correction(level: &str, start: &str, script: &str) {
    for link in LINKS {
        let text =
            format!("seconds = 600\nlevel = '{level}'\n[[player]]\nname = 'p'\n{start}\n{script}");
        let (mut ticks, mut riding) = (0, 0);
        let report = watch(&on_link(&text, link), |lab, step, _| {
            if let (Step::Tick(_), Some(id)) = (step, lab.actors[0].player) {
                ticks += 1;
                riding +=
                    usize::from(lab.server.get::<PlayerState>(id).unwrap().motion.base.is_some());
            }
        });
        let player = &report.players["p"];
        assert_eq!((player.corrections, player.moves_forced, player.deaths), (0, 0, 0));
        assert_eq!((player.moves_run, player.final_error_cm), (player.moves_sent, 0.0));
        assert!(player.jumps > 50, "{} jumps", player.jumps);
        match start.starts_with("on") {
            true => assert!(riding * 20 > ticks, "rode for only {riding} ticks"),
            false => assert!(player.distance_m > 1000.0, "stuck: {} m", player.distance_m),
        }
    }
}

#[test]
fn ten_minutes_on_flat_ground() {
    ten_minutes_cost_no_correction("flat", "at = [0, 0, 0]", ROAMING);
}

#[test]
fn ten_minutes_in_the_arena() {
    ten_minutes_cost_no_correction("arena", "", ROAMING);
}

#[test]
fn ten_minutes_on_the_lift() {
    ten_minutes_cost_no_correction("arena", "on = 'lift'", RIDING);
}

#[test]
fn ten_minutes_on_the_mover() {
    ten_minutes_cost_no_correction("arena", "on = 'mover'", RIDING);
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn ten_minutes_in_the_dungeon() {
    ten_minutes_cost_no_correction(sample("levels/dungeon.obj").to_str().unwrap(), "", ROAMING);
}

#[test]
fn no_correction_at_any_tick_rate_or_phase_or_across_the_wrap() {
    for link in &LINKS[..3] {
        for (seed, hz) in (0..12).zip([20, 60, 128].into_iter().cycle()) {
            // The seed sets the phase, which a frame rate equal to the tick rate then keeps.
            let text = format!(
                "seconds = 20\nseed = {seed}\ntick_rate = {hz}\nstart_tick = 4294967000\n\
                 [[player]]\nname = 'p'\nfps = {hz}\n{ROAMING}"
            );
            let player = &run(&on_link(&text, link)).players["p"];
            assert_eq!((player.corrections, player.moves_forced), (0, 0));
            assert!(player.moves_run.abs_diff(20 * hz) <= hz / 10, "{} moves", player.moves_run);
        }
    }
}

#[test]
fn sprint_as_a_flag_is_predicted_and_as_an_rpc_is_not() {
    let mispredictions =
        |flaw| Lab::run(&scenario(SPRINT), flaw).unwrap().players["runner"].mispredictions;
    assert_eq!(mispredictions(None), 0);
    assert!(mispredictions(Some(Flaw::SprintByRpc)) >= 50);
}

#[test]
fn a_push_applies_once_and_costs_one_correction_even_in_a_late_burst() {
    let pushed = |more: &str| {
        format!(
            "seconds = 6\n[[player]]\nname = 'p'\nat = [0, 0, 0]\n{more}\n\
             [[event]]\nat_s = 2\nkind = 'push'\nplayer = 'p'\nvelocity = [4, 3, 0]"
        )
    };
    let burst = "[[event]]\nat_s = 1.8\nkind = 'hold_moves'\nplayer = 'p'\nseconds = 0.2";
    let once = run(&scenario(&pushed(""))).players["p"].distance_m;
    assert!(once > 1.0);
    for link in &LINKS[..3] {
        for more in ["", burst, &burst.replace("1.8", "1.9")] {
            let player = &run(&on_link(&pushed(more), link)).players["p"];
            assert_eq!((player.corrections, player.mispredictions), (1, 0));
            assert!((player.distance_m - once).abs() < 1e-4 && player.final_error_cm == 0.0);
        }
    }
}

#[test]
fn smoothing_changes_the_picture_and_never_the_simulation() {
    let [(smooth, small_jump), (bare, large_jump)] = [true, false].map(|smoothing| {
        let text = format!(
            "seconds = 4\nlink = 'bad'\n[[player]]\nname = 'p'\nsmoothing = {smoothing}\n{ROAMING}\n\
             [[event]]\nat_s = 1\nkind = 'push'\nplayer = 'p'\nvelocity = [9, 5, 0]"
        );
        let (mut states, mut eyes) = (Vec::new(), Vec::new());
        watch(&scenario(&text), |lab, _, _| {
            states.push(*lab.actors[0].client.net().state().unwrap());
            eyes.push(lab.actors[0].client.frame().camera.eye);
        });
        (states, eyes.windows(2).map(|pair| (pair[1] - pair[0]).norm()).fold(0.0, f32::max))
    });
    assert!(smooth == bare);
    assert!(small_jump < large_jump / 2.0, "{small_jump} m against {large_jump} m");
}

#[test]
fn two_on_one_spot_push_each_other_apart_and_only_the_teleport_is_corrected() {
    let text = "seconds = 4\nlink = 'bad'\n[[player]]\nname = 'a'\nat = [0, 0, 0]\n[[player]]\nname = 'b'\nat = [9, 0, 0]\n\
                [[event]]\nat_s = 0.5\nkind = 'teleport'\nplayer = 'b'\nto = [0, 0, 0]";
    let report = run(&scenario(text));
    for (player, causes) in report.players.values().zip([&[][..], &[("teleport", 1)]]) {
        let found: Vec<_> = player.correction_causes.iter().map(|(it, &n)| (&**it, n)).collect();
        assert!(player.distance_m > 0.25 && found == causes, "{found:?}");
        assert_eq!((player.mispredictions, player.final_error_cm), (0, 0.0));
    }
}

#[test]
fn who_falls_out_of_the_world_comes_back() {
    let text = "seconds = 8\n[[player]]\nname = 'p'\n[[event]]\nat_s = 0\nkind = 'teleport'\nplayer = 'p'\nto = [900, 0, 0]";
    let mut last = PlayerState::default();
    let report =
        watch(&scenario(text), |lab, _, _| last = *lab.actors[0].client.net().state().unwrap());
    assert_eq!((report.players["p"].deaths, report.players["p"].mispredictions), (1, 0));
    assert!(last.alive && last.motion.grounded);
}

#[test]
fn a_short_soak_has_no_misprediction_and_drops_nobody() {
    let args =
        soak::Args { minutes: 2, bots: 8, link: "bad".parse().unwrap(), seed: 1, json: false };
    let soaked = soak::soak(&args).unwrap();
    println!("{soaked:?}");
    assert_eq!((soaked.mispredictions, soaked.dropped), (0, 0));
    assert!(soaked.joins >= 22 && soaked.shots > 300 && soaked.corrections > 0);
}
