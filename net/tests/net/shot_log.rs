//! What the shot log says of shots whose outcomes are known.

use std::time::Duration;

use hindsight_net::shot_log::{Entry, Header, LoggedOutcome, LoggedShot, ShotLog, Who};
use hindsight_net::shots::Shape;
use hindsight_net::transport::LinkProfile;

use crate::range::{
    ANN, BOB, BOB_Z, Ground, HEAD_RADIUS, Range, Weapon, begin_log, end_log, fire, id, open_ground,
    range,
};
use crate::walk::seconds;

const BAD: [LinkProfile; 2] = [LinkProfile::BAD; 2];

fn one_way(ms: u64) -> LinkProfile {
    let delay = Duration::from_millis(ms);
    LinkProfile::new(delay, delay, 0.0, 0.0).unwrap()
}

fn log_of_one_shot(rig: &mut Range) -> ShotLog {
    let entries = begin_log(rig);
    fire(rig);
    rig.run(seconds(2.0));
    let log = end_log(rig, entries);
    assert_eq!(log.shots.len(), 1);
    log
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

/// From the path to the nearest hitbox, as a picture would draw both.
fn drawn_gap_cm(shot: &LoggedShot) -> f64 {
    let path = shot.path(0.0, shot.length);
    let pieces =
        path.windows(2).map(|ends| Shape::Capsule { a: ends[0], b: ends[1], radius: shot.radius });
    let pose = &shot.target.as_ref().unwrap().rewound;
    let gaps = pieces.flat_map(|piece| pose.hitboxes().map(move |hitbox| hitbox.shape.gap(&piece)));
    f64::from(gaps.fold(f32::MAX, f32::min)) * 100.0
}

#[test]
fn each_weapon_hits_and_misses_by_the_same_figure_in_words_and_in_the_picture_in_any_unit() {
    // How far above the aim each one's lower edge passes bob.
    let weapons = [
        (Weapon::Rifle, 0.0),
        (Weapon::Shotgun, 0.0),
        (Weapon::Beam, -0.05),
        (Weapon::Stomp, -0.2),
        (Weapon::Rocket, 0.0),
        (Weapon::Arrow, -0.2),
    ];
    for units_per_metre in [1.0, 100.0] {
        let mut rig = range(Ground { units_per_metre, ..open_ground() }, BAD);
        for (weapon, edge) in weapons {
            println!("{weapon:?}, with {units_per_metre} units in a metre");
            let name = format!("{weapon:?}").to_lowercase();
            rig.hooks.weapon = weapon;
            rig.hooks.too_high = HEAD_RADIUS - edge - 0.03;
            let log = log_of_one_shot(&mut rig);
            assert_eq!((log.shots[0].outcome, &log.shots[0].weapon), (LoggedOutcome::Hit, &name));
            assert_says(
                &log.explain(&log.shots[0]).join("\n"),
                &["ann fired the", "It hit bob's Head"],
            );
            assert_says(rig.hooks.printed.last().unwrap(), &["hit entity", "'s Head, "]);
            assert!(drawn_gap_cm(&log.shots[0]).abs() < 3.0 + 1.5);

            rig.hooks.too_high = HEAD_RADIUS - edge + 0.25;
            let log = log_of_one_shot(&mut rig);
            let shot = &log.shots[0];
            let miss_cm = shot.miss_cm().unwrap();
            assert!((miss_cm - 25.0).abs() < 0.5, "{miss_cm}");
            assert!((drawn_gap_cm(shot) - miss_cm).abs() < 1.5, "{}", drawn_gap_cm(shot));
            let [from, to] = shot.gap().unwrap();
            assert!((from[1] - to[1] - 0.25).abs() < 0.015 && (to[2] - BOB_Z).abs() < 0.05);
            assert_eq!(log.result(shot), format!("missed bob's Head by {miss_cm:.1} cm"));
            let (_, printed_cm) = rig.hooks.printed.last().unwrap().split_once("Head by ").unwrap();
            assert!((printed_cm[..4].parse::<f64>().unwrap() - 25.0).abs() < 0.5, "{printed_cm}");
        }
    }
}

#[test]
fn a_wall_blocks_a_bullet_and_a_rocket_and_says_what_it_saved() {
    let mut rig = range(Ground { wall_from: -5.0, ..open_ground() }, BAD);
    for weapon in [Weapon::Rifle, Weapon::Rocket] {
        rig.hooks.weapon = weapon;
        let log = log_of_one_shot(&mut rig);
        assert_eq!(log.result(&log.shots[0]), "blocked by the level at 10.0 m");
        assert_says(&log.explain(&log.shots[0]).join("\n"), &["would have hit bob's Head, 19.9 m"]);
    }
    assert_says(&rig.hooks.printed[0], &["blocked on its way to", "stopped it after 10.0 m"]);
    assert_says(&rig.hooks.printed[1], &["landed on the level after 10.0 m"]);
}

#[test]
fn a_rocket_whose_target_dies_just_before_it_arrives_is_measured_as_it_is_drawn() {
    for (too_high, result) in [
        (0.19, "missed bob's Head by 9.0 cm; bob had just died"),
        (0.0, "passed where bob's Head had been; bob had just died"),
    ] {
        let mut rig = range(open_ground(), [LinkProfile::PERFECT; 2]);
        (rig.hooks.weapon, rig.hooks.too_high) = (Weapon::Rocket, too_high);
        let entries = begin_log(&mut rig);
        fire(&mut rig);
        rig.run(seconds(0.45));
        rig.hooks.dead = Some(id(&rig, BOB));
        rig.server.log_death(id(&rig, BOB), None);
        rig.run(seconds(2.0));
        let log = end_log(&mut rig, entries);
        let shot = &log.shots[0];
        assert_eq!(log.result(shot), result, "{}", rig.hooks.printed[0]);
        assert!((drawn_gap_cm(shot).max(0.0) - shot.miss_cm().unwrap()).abs() < 1.5);
    }
}

/// Bob runs at 5 m/s, so his own screen tells how long ago he was where he was hit.
#[test]
fn the_victims_delay_is_what_its_own_screen_showed_and_each_link_has_its_share() {
    for [ann_ms, bob_ms] in [[100, 20], [15, 140]] {
        let mut rig = range(open_ground(), [ann_ms, bob_ms].map(one_way));
        rig.players[BOB].fps = 500;
        rig.hooks.tells_the_victim = true;
        rig.server.alter(id(&rig, BOB), |bob| bob[2] = 5.0);
        rig.run(seconds(8.0));
        let entries = begin_log(&mut rig);
        fire(&mut rig);
        let state = |rig: &Range| *rig.players[BOB].client.state().unwrap();
        assert!(rig.run_until(seconds(2.0), |rig| state(rig)[3] != 0.0));
        let [x, _, speed, hit_at] = state(&rig);
        let on_screen_ms = f64::from((x - hit_at) / speed) * 1000.0;

        let log = end_log(&mut rig, entries);
        let delay = log.shots[0].target.as_ref().unwrap().delay.unwrap();
        println!("{delay:?} against {on_screen_ms:.0} ms");
        assert!((delay.total() as f64 - on_screen_ms).abs() < 20.0);
        assert!(u64::from(delay.shooter_link).abs_diff(2 * ann_ms) <= 5);
        assert!(u64::from(delay.victim_link).abs_diff(2 * bob_ms) <= 5);
        assert!(delay.view_delay > 10 && delay.server_buffer.unwrap() > 10);
        let total = format!("bob heard of the hit {} ms after", delay.total());
        assert_says(&log.explain(&log.shots[0]).join("\n"), &[&total, "dealt 7 damage to bob"]);
    }
}

#[test]
fn a_hit_on_someone_who_has_since_reached_cover_says_so() {
    let mut rig = range(Ground { wall_from: 4.0, ..open_ground() }, [one_way(100); 2]);
    let entries = begin_log(&mut rig);
    rig.server.alter(id(&rig, BOB), |bob| bob[2] = 5.0);
    for _ in 0..30 {
        fire(&mut rig);
        rig.run(seconds(0.05));
    }
    let log = end_log(&mut rig, entries);
    let hits = log.shots.iter().filter(|shot| shot.outcome == LoggedOutcome::Hit);
    let mut counts = [0; 2];
    for shot in hits {
        let target = shot.target.as_ref().unwrap();
        // The wall is at half way, so it hides twice its own X.
        assert_eq!(target.is_behind_cover, target.present.as_ref().unwrap().centre[0] > 8.0);
        let text = log.explain(shot).join("\n");
        assert_eq!(text.contains("already had bob's Head behind cover"), target.is_behind_cover);
        counts[usize::from(target.is_behind_cover)] += 1;
    }
    assert!(counts[0] > 5 && counts[1] > 1, "{counts:?}");
}

#[test]
fn a_thing_with_a_name_of_its_own_is_not_taken_for_its_owner() {
    let mut rig = range(Ground { target_name: Some("the turret"), ..open_ground() }, BAD);
    let log = log_of_one_shot(&mut rig);
    let text = log.explain(&log.shots[0]).join("\n");
    assert_says(&text, &["It hit the turret's Head", "dealt 7 damage to the turret"]);
    assert!(!text.contains("bob") && !text.contains("heard of"), "{text}");
}

#[test]
fn a_projectile_that_is_still_flying_tells_whom_it_has_passed() {
    let mut rig = range(open_ground(), [LinkProfile::PERFECT; 2]);
    (rig.hooks.weapon, rig.hooks.too_high) = (Weapon::Rocket, HEAD_RADIUS + 0.25);
    let entries = begin_log(&mut rig);
    fire(&mut rig);
    rig.run(seconds(0.8));
    let log = end_log(&mut rig, entries);
    let text = log.explain(&log.shots[0]).join("\n");
    assert_says(&text, &["So far it had missed bob's Head by 25.0 cm", "still in flight"]);
}

#[test]
fn refused_and_void_shots_are_logged_with_their_reasons() {
    let mut rig = range(open_ground(), [LinkProfile::PERFECT; 2]);
    let entries = begin_log(&mut rig);
    rig.players[ANN].input.1[0] = f32::NAN;
    for weapon in [Weapon::Rifle, Weapon::Rocket] {
        rig.hooks.weapon = weapon;
        fire(&mut rig);
        rig.run(seconds(0.2));
    }
    rig.players[ANN].link.outage_until(rig.now() + seconds(1.5));
    fire(&mut rig);
    rig.run(seconds(4.0));
    let log = end_log(&mut rig, entries);
    let results: Vec<_> = log.shots.iter().map(|shot| log.result(shot)).collect();
    assert_eq!(results.len(), 3, "{results:?}");
    assert!(results[..2].iter().all(|it| it.starts_with("refused: the shot had no direction")));
    assert_eq!(results[2], "refused: its move did not reach the server in time");
    assert_says(&rig.hooks.printed[0], &["The shot was refused: the shot had no direction"]);
}

#[test]
fn players_have_the_games_numbers_and_names_a_link_each_second_and_a_leave() {
    let mut rig = range(open_ground(), [one_way(50), one_way(10)]);
    let [ann, bob] = [ANN, BOB].map(|player| id(&rig, player));
    rig.server.name_in_log(ann, 70, "Red\u{1b} 1");
    rig.server.name_in_log(bob, 9, "Blue");
    let entries = begin_log(&mut rig);
    rig.run(seconds(3.1));
    rig.server.name_in_log(bob, 9, "Green");
    fire(&mut rig);
    rig.server.log_death(bob, Some(ann));
    rig.server.kick(bob);
    rig.run(seconds(1.0));

    let log = end_log(&mut rig, entries);
    let (red, green) = (&log.players[&70], &log.players[&9]);
    assert_eq!([&red.name, &green.name], ["Red 1", "Green"]);
    assert_eq!((red.kills, green.deaths.len(), red.links.len(), green.links.len()), (1, 1, 4, 3));
    assert!(
        red.links.iter().all(|link| link.round_trip_ms.abs_diff(100) < 5 && link.bytes_up > 500)
    );
    assert!(red.left.is_none() && green.left.as_ref().unwrap().1.contains("kick"));
    assert_eq!(log.shots[0].target.as_ref().unwrap().who, Who::Player(9));
    assert_says(&log.explain(&log.shots[0]).join("\n"), &["by then Green was gone"]);
}

#[test]
fn players_with_one_name_are_told_apart_even_from_one_who_copies_the_suffix() {
    let names = ["ann", "ann", "ann (2)", "bob", ""];
    let joins = (1..).zip(names).map(|(player, name)| Entry::Joined {
        tick: Default::default(),
        player,
        name: name.into(),
    });
    let log = ShotLog::gather(Header::default(), joins, |_| true);
    let unique = [1, 2, 3, 4, 5].map(|player| log.name(player));
    assert_eq!(unique, ["ann (1)", "ann (2) (2)", "ann (2)", "bob", "player5"]);
}
