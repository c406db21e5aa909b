//! Recordings that every later release must open. docs/recordings.md says how `FORMAT_1` was made.

use std::path::Path;
use std::time::Duration;

use clap::{Args, FromArgMatches};
use hindsight_game::frame::Cue;
use hindsight_game::player::PlayerId;
use hindsight_game::recording::{Ending, Fault, MatchLog, Playback, verify};
use hindsight_net::shot_log::LoggedOutcome;
use hindsight_tools::recordings::{explain, report, shots};

use crate::temp_recording::{explanation, read};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1.rec");
/// Eight bots with rifles and rockets, recorded by release 0.1. The figures that the tests expect
/// are those that the same release printed for it.
const ARENA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/arena-0.1.rec");
const ARENA_SHOTS: usize = 1556;

#[test]
fn the_first_formats_recording_opens_and_explains_its_shots() {
    let MatchLog { log, ending, .. } = read(Path::new(FORMAT_1));
    assert!(matches!(ending, Ending::Complete));
    let all: Vec<_> = log.shots.iter().map(|shot| explanation(&log, shot)).collect();
    let phrases = [
        "It hit <script>'s head",
        "It missed",
        "blocked by the level",
        "clamped (future)",
        "refused it",
        "fired the launcher",
        "and killed",
    ];
    for phrase in phrases {
        assert!(all.iter().any(|text| text.contains(phrase)), "no shot says {phrase:?}");
    }
}

#[test]
fn it_verifies_unless_the_simulation_has_another_version() {
    if let Err(error) = verify(Path::new(FORMAT_1), |_| {}) {
        let advice = "if the simulation was meant to change, raise `sim::VERSION`";
        assert!(matches!(error.fault, Fault::OtherSimulation { .. }), "{error}: {advice}");
    }
}

#[test]
fn the_first_formats_recording_plays_every_shot_that_was_not_refused() {
    let mut playback = Playback::open(Path::new(FORMAT_1)).unwrap();
    let mut flashes = 0;
    for at in (0..playback.length().as_millis() as u64 + 100).step_by(20) {
        let cues = &playback.frame(Duration::from_millis(at), None).cues;
        flashes += cues.iter().filter(|cue| matches!(cue, Cue::Muzzle { .. })).count();
    }
    assert!(playback.fault().is_none());
    let shots = playback.log().shots.iter();
    assert_eq!(flashes, shots.filter(|it| it.outcome != LoggedOutcome::Refused).count());
}

/// The arguments of a subcommand of `hindsight-lab` that is given `ARENA` and these flags.
fn arguments<A: Args + FromArgMatches>(flags: &[&str]) -> A {
    let words = ["hindsight-lab", ARENA].into_iter().chain(flags.iter().copied());
    let matches = A::augment_args(clap::Command::new("hindsight-lab")).try_get_matches_from(words);
    A::from_arg_matches(&matches.unwrap()).unwrap()
}

#[test]
fn the_released_match_verifies() {
    let found = verify(Path::new(ARENA), |_| {}).unwrap();
    assert!(found.is_complete);
    assert_eq!((found.ticks, found.moves, found.shots), (5767, 45_518, 1556));
}

#[test]
fn the_released_match_lists_and_explains_its_shots() {
    let log = read(Path::new(ARENA)).log;
    let count = |outcome| log.shots.iter().filter(|it| it.outcome == outcome).count();
    assert_eq!(log.shots.len(), ARENA_SHOTS);
    assert_eq!(count(LoggedOutcome::Hit), 474);
    assert_eq!(count(LoggedOutcome::Miss), 859);
    assert_eq!(count(LoggedOutcome::Blocked), 136);
    assert_eq!(count(LoggedOutcome::Refused), 87);

    let all: Vec<_> = log.shots.iter().map(|shot| explanation(&log, shot)).collect();
    assert_eq!(all.iter().filter(|text| text.contains("fired the launcher")).count(), 17);
    for phrase in [
        "Shot 1552: bot8 fired the rifle at 94.05 s",
        "looked back 427 ms",
        "hit bot2's head, 28.9 m away",
        "ticks 5617 and 5618",
        "50 damage to bot2",
    ] {
        assert!(all[1551].contains(phrase), "{phrase:?} is not in {:?}", all[1551]);
    }

    // The commands print past the test's capture, so each is asked for only a few lines.
    shots::run(&arguments(&["--player", "bot8", "--outcome", "refused"])).unwrap();
    explain::run(&arguments(&["--shot", "1552"])).unwrap();
}

#[test]
fn the_released_matchs_report_has_its_scores_and_shots() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("arena.html");
    report::run(&arguments(&["--output", path.to_str().unwrap()])).unwrap();
    let page = std::fs::read_to_string(path).unwrap();
    let (_, data) = page.split_once(r#"<script id="data" type="application/json">"#).unwrap();
    let (data, _) = data.split_once("</script>").unwrap();
    let data: serde_json::Value = serde_json::from_str(data).unwrap();

    assert!(data["warning"].is_null());
    let players = data["players"].as_array().unwrap();
    let column = |key| players.iter().map(|it| it[key].as_u64().unwrap()).collect::<Vec<_>>();
    assert_eq!(column("kills"), [8, 9, 9, 10, 7, 9, 10, 7]);
    assert_eq!(column("deaths"), [9, 10, 7, 8, 9, 8, 7, 11]);
    assert_eq!(data["shots"].as_array().unwrap().len(), ARENA_SHOTS);
    assert!(data["shots"][1551].as_array().unwrap().contains(&"hit bot2's head".into()));
}

#[test]
fn the_released_match_plays_to_its_end_and_through_a_shooters_eyes() {
    let mut playback = Playback::open(Path::new(ARENA)).unwrap();
    let mut flashes = 0;
    let mut explosions = 0;
    let mut most_characters = 0;
    for at in (0..playback.length().as_millis() as u64 + 100).step_by(20) {
        let frame = playback.frame(Duration::from_millis(at), None);
        flashes += frame.cues.iter().filter(|cue| matches!(cue, Cue::Muzzle { .. })).count();
        explosions += frame.cues.iter().filter(|cue| matches!(cue, Cue::Explosion { .. })).count();
        most_characters = most_characters.max(frame.characters.len());
    }
    assert!(playback.fault().is_none());
    // Every shot that was not refused flashes, and every such rocket explodes.
    assert_eq!((flashes, explosions, most_characters), (ARENA_SHOTS - 87, 13, 8));

    let shot = playback.log().shots[1551].clone();
    let at = playback.tick_length() * playback.log().header.elapsed(shot.tick);
    let eye = playback.frame(at, Some(PlayerId(shot.shooter))).camera.eye;
    // Where the shot came from, give or take one tick of running.
    assert!((eye - nalgebra::Vector3::new(22.49, 1.65, -18.45)).norm() < 0.1, "{eye}");
}
