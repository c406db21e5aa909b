//! Hitboxes follow the tuning's heights.

use hindsight_tests::{player, run, scenario, scenario_file};
use hindsight_tools::lab::Lab;

#[test]
fn a_tall_player_who_can_shoot_over_a_wall_can_be_shot_over_it() {
    let report = run(&scenario_file("tall-eye.toml", |text| text));
    assert_eq!(["a", "b"].map(|name| report.players[name].hits_on_aimed_bone), [10, 10]);
}

#[test]
fn the_head_is_at_the_top_of_the_capsule_as_drawn_and_as_judged() {
    for (standing, crouched) in [(1.8, 1.25), (3.0, 1.25), (1.0, 0.8), (1.8, 1.8), (2.2, 0.9)] {
        for (keys, height) in [("", standing), ("crouch", crouched)] {
            let taps = [("", 1.0), ("fire", 0.05), ("", 0.0)];
            let a = player("a", [0.0; 3], "aim = { player = 'b', bone = 'head' }", &taps);
            let b = player("b", [0.0, 0.0, -10.0], "", &[(keys, 0.0)]);
            let tuning = format!("standing_height = {standing:?}, crouched_height = {crouched:?}");
            let text = format!("seconds = 1.5\nlink = 'bad'\nmovement = {{ {tuning} }}\n{a}{b}");
            let mut lab = Lab::new(&scenario(&text), None).unwrap();
            while lab.step().unwrap().is_some() {}
            let shot = &lab.take_shots()[0];
            let top = shot.judged["head"][0].y.max(shot.judged["head"][1].y) + shot.radius["head"];
            assert!((top / height - 1.0).abs() < 0.04, "{tuning}, {keys:?}: {top} m");
            assert!(shot.error_cm < 0.01 && shot.hit_bone == Some("head"), "{tuning}, {keys:?}");
        }
    }
}
