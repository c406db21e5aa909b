//! Scripted shots whose outcomes are known.

use hindsight_game::weapon::{Weapon, WeaponKind};
use hindsight_net::shot_log::LoggedOutcome;

use crate::temp_recording::{AT_THE_HEAD, STRAFES, TAPS, TempRecording, duel, explanation};

const AHEAD: [f32; 3] = [0.0, 0.0, -10.0];
const LAUNCHER: &str = "weapon = 'launcher'\n";
const SHOTGUN: &str = "weapon = 'shotgun'\n";

fn first_shot(scenario: &str) -> String {
    let log = TempRecording::of(scenario).log();
    explanation(&log, &log.shots[0])
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

/// The number that follows `phrase`.
#[track_caller]
fn figure(text: &str, phrase: &str) -> f64 {
    assert_says(text, &[phrase]);
    text.split_once(phrase).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn a_head_hit_names_the_shooter_the_rewind_the_bone_and_the_damage() {
    let top = "seconds = 1\ndamage = true\nlink = { delay_ms = [100, 100] }";
    let text = first_shot(&duel(top, &(AT_THE_HEAD.to_owned() + TAPS), AHEAD, STRAFES));
    assert_says(&text, &["ann fired the rifle", "It hit bob's head", "dealt 50 damage to bob"]);
    assert!(!text.contains("clamped"), "{text}");
    let links = [figure(&text, "in that place: "), figure(&text, "ann's link, ")];
    assert!(links.iter().all(|ms| (ms - 200.0).abs() < 5.0), "{text}");
    let back_ms = figure(&text, "looked back ");
    assert!((200.0..330.0).contains(&back_ms), "{text}");
    // The target runs at 6 m/s.
    assert!((figure(&text, "by then bob was ") - back_ms * 0.6).abs() < 15.0, "{text}");
}

/// The ray runs at the height of the head, whose radius is 10.8 cm.
#[test]
fn a_miss_by_ten_centimetres_says_so() {
    for (weapon, side) in [("", 0.208), ("", -0.208), (LAUNCHER, 0.208)] {
        let text =
            first_shot(&duel("seconds = 1", &(weapon.to_owned() + TAPS), [side, 0.0, -10.0], ""));
        assert!((figure(&text, "missed bob's head by ") - 10.0).abs() < 0.5, "{text}");
    }
}

#[test]
fn a_wall_is_named_with_its_distance_and_with_what_it_saved() {
    for weapon in ["", LAUNCHER] {
        let shooter = format!("{weapon}{AT_THE_HEAD}{TAPS}");
        let text = first_shot(&duel("seconds = 1\nlevel = 'walled.obj'", &shooter, AHEAD, ""));
        assert_says(&text, &["blocked by the level", "it would have hit bob's head"]);
        assert!((figure(&text, "floor) after ") - 5.0).abs() < 0.11, "{text}");
    }
}

#[test]
fn a_wall_behind_the_target_does_not_turn_a_miss_into_a_block() {
    let text = first_shot(&duel("seconds = 1\nlevel = 'walled.obj'", TAPS, [0.5, 0.0, -3.0], ""));
    assert_says(&text, &["It missed bob's", "It ended on the level"]);
}

#[test]
fn a_hand_that_only_pokes_through_a_wall_is_called_that() {
    let leans = "script = [{ hold = ['forward'], seconds = 99 }]";
    for weapon in ["", LAUNCHER] {
        let text = first_shot(&format!(
            "seconds = 2\nlevel = 'walled.obj'\n[[player]]\nname = 'ann'\nat = [0, 0, -15]\n{weapon}\
             aim = {{ player = 'bob', bone = 'hand_l' }}\n{TAPS}\
             [[player]]\nname = 'bob'\nat = [0, 0, -4.6]\n{leans}"
        ));
        assert_says(&text, &["It met bob's", "only where that poked through the level"]);
    }
}

#[test]
fn a_clamp_gives_its_cause_both_times_and_what_it_cost() {
    let top = "seconds = 1\nmax_rewind_ms = 150\nlink = { delay_ms = [100, 100] }";
    let text = first_shot(&duel(top, &(AT_THE_HEAD.to_owned() + TAPS), AHEAD, STRAFES));
    let phrases = [
        "clamped (too_old)",
        "rewind cap of 150 ms",
        "It missed bob's",
        "would have hit bob's head",
    ];
    assert_says(&text, &phrases);
    assert_eq!(figure(&text, "looked back "), 150.0);
    let (asked, moved) = (figure(&text, "It asked for "), figure(&text, "was judged "));
    assert!(asked > 200.0 && (asked - moved - 150.0).abs() <= 1.0, "{text}");
}

#[test]
fn only_the_forged_view_is_clamped() {
    let forgery = "[[event]]\nat_s = 0.6\nkind = 'forge_view'\nplayer = 'ann'\nshift_ms = -2000";
    let log = TempRecording::of(&duel("seconds = 1.5", TAPS, AHEAD, forgery)).log();
    let clamps: Vec<_> =
        log.shots.iter().map(|shot| shot.view.as_ref().unwrap().clamped.as_deref()).collect();
    assert_eq!(clamps, [None, Some("future"), None]);
    assert_says(&explanation(&log, &log.shots[1]), &["the server's future", "ms ahead"]);
}

#[test]
fn a_rocket_is_followed_to_its_hit_and_keeps_one_number() {
    let shooter = format!("{LAUNCHER}aim = {{ player = 'bob', bone = 'chest' }}\n{TAPS}");
    let log =
        TempRecording::of(&duel("seconds = 0.6\ndamage = true", &shooter, [0.0, 0.0, -60.0], ""))
            .log();
    assert_eq!(log.shots.len(), 1);
    let text = explanation(&log, &log.shots[0]);
    assert_says(
        &text,
        &["fired the launcher", "It hit bob's chest, 59.8 m away", "dealt 90 damage"],
    );
}

#[test]
fn a_shotgun_is_explained_by_one_pellet_and_the_damage_of_all() {
    let shooter = format!("{SHOTGUN}{AT_THE_HEAD}{TAPS}");
    let recording = TempRecording::of(&duel("seconds = 0.6\ndamage = true", &shooter, AHEAD, ""));
    let log = recording.log();
    assert_eq!((log.shots.len(), recording.verify().unwrap().shots), (1, 1));
    let text = explanation(&log, &log.shots[0]);
    let phrases =
        ["ann fired the shotgun", "Of its 9 pellets, this is the first that hit", "hit bob's head"];
    assert_says(&text, &phrases);
    assert_eq!(text.matches("It dealt").count(), 1, "{text}");
    let one_to_the_head = f64::from(Weapon::of(WeaponKind::Shotgun).damage) * 2.5;
    assert!(figure(&text, "It dealt ") > one_to_the_head, "{text}");
}

#[test]
fn a_shotgun_that_misses_is_explained_by_its_nearest_pellet() {
    let [rifle, shotgun] = ["", SHOTGUN].map(|weapon| {
        first_shot(&duel("seconds = 0.6", &(weapon.to_owned() + TAPS), [1.5, 0.0, -10.0], ""))
    });
    assert_says(&shotgun, &["Of its 9 pellets, this is the nearest", "It missed bob's"]);
    // The middle pellet goes where the bullet does, and the pattern is 60 cm to each side there.
    let nearer_cm = figure(&rifle, " by ") - figure(&shotgun, " by ");
    assert!((30.0..=60.0).contains(&nearer_cm), "{rifle}\n{shotgun}");
}

#[test]
fn a_blow_says_what_it_hit_or_how_far_short_it_fell() {
    let striker = AT_THE_HEAD.to_owned() + &TAPS.replace("fire", "melee");
    let [near, far] = [-1.5, -3.0]
        .map(|z| first_shot(&duel("seconds = 0.6\ndamage = true", &striker, [0.0, 0.0, z], "")));
    assert_says(&near, &["ann struck a melee blow", "It hit bob's head", "killed bob"]);
    assert_says(&far, &["ann struck a melee blow", "It missed bob's", "out of range after 1.9 m"]);
    // Its sphere reaches 2.05 m, and no part of bob is half a metre from its middle.
    assert!((50.0..95.0).contains(&figure(&far, " by ")), "{far}");
}

#[test]
fn a_shot_by_someone_already_dead_is_refused_and_says_why() {
    let holds = "script = [{ hold = ['fire'], seconds = 1 }]\n";
    let target = format!("link = {{ delay_ms = [150, 150] }}\n{holds}");
    let recording = TempRecording::of(&duel(
        "seconds = 1\ndamage = true",
        &(AT_THE_HEAD.to_owned() + holds),
        AHEAD,
        &target,
    ));
    let log = recording.log();
    let refused = log.shots.iter().find(|shot| shot.outcome == LoggedOutcome::Refused);
    assert_says(&explanation(&log, refused.unwrap()), &["bob fired", "refused", "already dead"]);
    assert!(log.shots.iter().map(|shot| shot.number).eq(1..=log.shots_in_file));
    assert_eq!(recording.verify().unwrap().shots, u64::from(log.shots_in_file));
}

/// Cat's rifle kills bob while ann's rocket is about a metre short of him.
#[test]
fn a_rocket_whose_target_has_just_died_says_so_and_is_measured_as_it_is_drawn() {
    let mut seen = 0;
    for wait in 0..8 {
        let cat = format!(
            "[[player]]\nname = 'cat'\nat = [8, 0, -40]\n{AT_THE_HEAD}\
             script = [{{ seconds = {} }}, {{ hold = ['fire'], seconds = 0.15 }}, {{ seconds = 9 }}]",
            1.1 + f64::from(wait) * 0.03
        );
        let shooter = LAUNCHER.to_owned() + &TAPS.replace("}]", "}, { seconds = 9 }]");
        let scenario = duel("seconds = 9\ndamage = true", &shooter, [0.2, 0.0, -40.0], &cat);
        let log = TempRecording::of(&scenario).log();
        let rocket = &log.shots[0];
        if rocket.target.as_ref().is_some_and(|target| target.gone_after.is_some()) {
            let text = explanation(&log, rocket);
            assert_says(&text, &["bob had just died"]);
            assert!((figure(&text, "missed bob's head by ") - 9.2).abs() < 0.5, "{text}");
            seen += 1;
        }
    }
    assert!(seen > 0);
}

#[test]
fn the_log_and_the_lab_name_the_same_causes_of_corrections() {
    let events = "script = [{ hold = ['right'], seconds = 1 }]\n\
        [[event]]\nat_s = 1\nkind = 'push'\nplayer = 'bob'\nvelocity = [4, 3, 0]\n\
        [[event]]\nat_s = 3\nkind = 'teleport'\nplayer = 'bob'\nto = [-20, 0, -10]\n\
        [[event]]\nat_s = 5\nkind = 'outage'\nplayer = 'bob'\nseconds = 1\n";
    let shooter = format!(
        "{AT_THE_HEAD}script = [{{ seconds = 9 }}, {{ hold = ['fire'], seconds = 0.5 }}, {{ seconds = 99 }}]"
    );
    let scenario = duel("seconds = 16\ndamage = true\nlink = 'average'", &shooter, AHEAD, events);
    let recording = TempRecording::blank();
    let mut lab = recording.lab(&scenario, None);
    let recorder = lab.record(&recording.path).unwrap();
    let mut began = None;
    while lab.step().unwrap().is_some() {
        began = began.or(lab.time().map(|_| lab.server.net().tick()));
    }
    recorder.finish().unwrap();

    let bob = &lab.report().players["bob"];
    let causes: Vec<_> = bob.correction_causes.keys().collect();
    assert_eq!(causes, ["death", "forced_move", "push", "respawn", "teleport"]);
    assert_eq!(bob.correction_causes.values().sum::<u64>(), bob.corrections);
    let log = recording.log();
    let logged = &log.players.values().find(|player| player.name == "bob").unwrap().corrections;
    for (cause, &count) in &bob.correction_causes {
        let same = logged.iter().filter(|it| it.0.is_after(began.unwrap()) && it.1 == *cause);
        assert_eq!(same.count() as u64, count, "{cause}");
    }
}
