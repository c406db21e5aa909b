//! A recording as frames.

use std::time::Duration;

use hindsight_game::character::first_hit;
use hindsight_game::frame::{Cue, Frame};
use hindsight_game::math::Ray;
use hindsight_game::player::PlayerId;
use hindsight_game::recording::Playback;

use crate::temp_recording::{AT_THE_HEAD, STRAFES, TAPS, TempRecording, duel};

fn playback() -> (Playback, TempRecording) {
    let top = "seconds = 3\nlink = { delay_ms = [100, 100] }";
    let recording =
        TempRecording::of(&duel(top, &(AT_THE_HEAD.to_owned() + TAPS), [0.0, 0.0, -10.0], STRAFES));
    (Playback::open(&recording.path).unwrap(), recording)
}

fn settled(playback: &mut Playback, at: Duration, eyes: Option<PlayerId>) -> Frame {
    let mut frames = std::iter::repeat_with(|| playback.frame(at, eyes).clone()).take(1000);
    frames.find(|frame| frame.hud.banner.is_none()).unwrap()
}

#[test]
fn through_the_shooters_eyes_the_crosshair_is_on_the_head_that_was_hit() {
    let (mut playback, _file) = playback();
    let shots = playback.log().shots.clone();
    assert!(shots.len() > 5);
    for shot in shots.iter().rev() {
        let at = playback.tick_length() * shot.tick;
        let frame = settled(&mut playback, at, Some(PlayerId(shot.shooter)));
        let ray = Ray { origin: frame.camera.eye, direction: frame.camera.aim.direction() };
        let hit = first_hit(&playback.rig().pose(&frame.characters[0].stance), &ray.trace(50.0));
        assert_eq!(hit.map(|hit| hit.0), playback.rig().bone_index("head"), "shot {}", shot.number);
    }
}

#[test]
fn playing_shows_each_shot_once_and_a_free_camera_sees_everyone() {
    let (mut playback, _file) = playback();
    let frames = playback.length().as_millis() as u64 / 7 + 9;
    let flashes = (0..frames).map(|frame| {
        let cues = &playback.frame(Duration::from_millis(frame * 7), None).cues;
        cues.iter().filter(|cue| matches!(cue, Cue::Muzzle { .. })).count()
    });
    assert_eq!(flashes.sum::<usize>(), playback.log().shots.len());
    assert_eq!(settled(&mut playback, Duration::from_secs(3600), None).characters.len(), 2);
}

#[test]
fn seeking_back_beyond_what_is_held_gives_the_same_picture() {
    let recording = TempRecording::of("seconds = 14\nbots = 2");
    let mut playback = Playback::open(&recording.path).unwrap();
    playback.hold_at_most(100);
    let roots = |frame: Frame| frame.characters.iter().map(|it| it.stance.root).collect::<Vec<_>>();
    let early = roots(settled(&mut playback, Duration::from_secs(4), None));
    assert_ne!(roots(settled(&mut playback, Duration::from_secs(15), None)), early);
    assert_eq!(roots(settled(&mut playback, Duration::from_secs(4), None)), early);
}
