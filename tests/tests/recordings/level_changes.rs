//! One recording holds every level of a match.

use std::time::Duration;

use hindsight_game::level::Level;
use hindsight_game::recording::format::LevelChange;
use hindsight_game::recording::{Ending, Pace, Playback, Recorder};
use hindsight_game::server::PackedLevel;
use hindsight_net::transport::LinkProfile;
use hindsight_tests::VirtualMatch;

use crate::temp_recording::TempRecording;

/// Four bots play for 6 s on each level.
fn levels() -> [Level; 3] {
    [Level::field(24.0, 1), Level::arena(), Level::field(24.0, 2)]
}

fn recorded() -> TempRecording {
    let recording = TempRecording::blank();
    let [first, later @ ..] = levels();
    let setup = VirtualMatch::setup(first);
    let config = setup.net.clone();
    let mut game = VirtualMatch::new(setup);
    let recorder = Recorder::attach(&mut game.server, &config, &recording.path, Pace::Virtual);
    for _ in 0..4 {
        game.join_bot(LinkProfile::BAD);
    }
    game.run(6.0);
    for level in later {
        game.server.change_level(PackedLevel::new(level.into()));
        game.run(6.0);
    }
    recorder.unwrap().finish().unwrap();
    recording
}

#[test]
fn it_verifies_and_tells_of_each_player_once() {
    let recording = recorded();
    let verified = recording.verify().unwrap();
    assert!(verified.is_complete && verified.seconds > 17.9);

    let read = recording.read();
    let log = &read.log;
    assert_eq!(log.players.len(), 4);
    assert!(
        log.players
            .values()
            .all(|player| log.header.elapsed(player.joined) < 120 && player.left.is_none())
    );
    for changes in [0, 2] {
        assert!(
            log.shots.iter().any(|shot| read.changes_by(log.header.elapsed(shot.tick)) == changes)
        );
    }
}

#[test]
fn it_is_watched_on_the_level_of_each_moment_in_any_order() {
    let recording = recorded();
    let mut playback = Playback::open(&recording.path).unwrap();
    let (levels, eyes) = (levels(), playback.players()[0].0);
    for seconds in [17, 3, 9, 15, 11, 5] {
        let frame = playback.frame(Duration::from_secs(seconds), Some(eyes));
        let level = &levels[seconds as usize / 6];
        assert_eq!(frame.scene.as_ref().unwrap().level.source(), level.source());
        assert_eq!((frame.characters.len(), frame.movers.len()), (3, level.movers().len()));
    }

    // Others are drawn in the past, but never in that of the level before.
    let changed = f64::from(playback.recording().level_changes[0].0) / 60.0;
    for step in -20..20 {
        let at = Duration::from_secs_f64(changed + f64::from(step) * 0.005 + 0.001);
        let frame = playback.frame(at, Some(eyes));
        assert_eq!(frame.characters.len(), if step < 0 { 3 } else { 0 }, "step {step}");
    }
}

#[test]
fn changes_that_are_out_of_order_are_called_damage() {
    let spoilt = recorded().edited(|change: &mut LevelChange| change.tick = 7);
    let Ending::Unreadable(error) = spoilt.read().ending else { panic!("it was read whole") };
    assert!(error.to_string().contains("out of order"));
    Playback::open(&spoilt.path).unwrap().frame(Duration::from_secs(9), None);
}
