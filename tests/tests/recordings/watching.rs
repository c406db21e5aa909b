//! A recording as frames.

use std::time::Duration;

use hindsight_game::character::first_hit;
use hindsight_game::frame::{Cue, Frame};
use hindsight_game::math::{Ray, Vec3};
use hindsight_game::player::PlayerId;
use hindsight_game::recording::format::{Header, Kind};
use hindsight_game::recording::{Fault, Playback};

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
        let at = playback.tick_length() * playback.log().header.elapsed(shot.tick);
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
    let stored = TempRecording::of("seconds = 14\nbots = 2");
    for recording in [&stored, &stored.without(Kind::PICTURES)] {
        let mut playback = Playback::open(&recording.path).unwrap();
        playback.hold_at_most(100);
        let mut roots = |seconds| {
            let frame = settled(&mut playback, Duration::from_secs(seconds), None);
            frame.characters.iter().map(|it| it.stance.root).collect::<Vec<_>>()
        };
        let early = roots(4);
        assert_ne!(roots(15), early);
        assert_eq!(roots(4), early);
    }
}

/// Rockets, riders, deaths, a stall and the wrap of the tick.
const BUSY: &str = "seconds = 20\nstart_tick = 4294966900\nlevel = 'arena'\nbots = 7\n\
    damage = true\nlink = 'bad'\nevent = [{ at_s = 1, kind = 'server_stall', seconds = 1 }]\n\
    [[player]]\nname = 'ann'\non = 'lift'\nweapon = 'launcher'\n";

fn from_an_unknown_simulation(recording: &TempRecording) -> TempRecording {
    recording.edited(|header: &mut Header| {
        header.simulation = 999;
        header.rules = "rules of another kind".into();
        header.tuning = serde_json::Value::Null;
    })
}

#[test]
fn an_unknown_simulations_pictures_play_just_as_simulating_the_match_does() {
    let recording = TempRecording::of(&(BUSY.to_owned() + TAPS));
    let files = [from_an_unknown_simulation(&recording), recording.without(Kind::PICTURES)];
    let [mut stored, mut simulated] = files.each_ref().map(|it| Playback::open(&it.path).unwrap());
    let players = stored.players();
    let mut rockets = 0;
    let mut kills = 0;
    for (number, millis) in (0..stored.length().as_millis() as u64).step_by(23).enumerate() {
        let eyes = players.get(number % (players.len() + 1)).map(|player| player.0);
        let at = Duration::from_millis(millis);
        let frame = stored.frame(at, eyes);
        assert_eq!(format!("{frame:?}"), format!("{:?}", simulated.frame(at, eyes)), "at {at:?}");
        rockets += frame.projectiles.len();
        kills += frame.hud.kill_feed.len();
    }
    assert!(rockets > 0 && kills > 0, "{rockets} rockets and {kills} kills were drawn");
    assert!(stored.fault().is_none() && simulated.fault().is_none());

    let with_neither = files[0].without(Kind::PICTURES);
    let refusal = Playback::open(&with_neither.path).err().unwrap();
    assert!(matches!(refusal.fault, Fault::OtherSimulation { recorded: 999, .. }));
}

#[test]
fn a_long_seek_in_stored_pictures_takes_one_call_and_shows_what_playing_there_does() {
    let recording = TempRecording::of("seconds = 40\nlevel = 'arena'\nbots = 8\ndamage = true");
    let [mut played, mut sought] = [(); 2].map(|_| Playback::open(&recording.path).unwrap());
    let eyes = Some(played.players()[0].0);
    let shown = |frame: &Frame| format!("{:?}", Frame { cues: Vec::new(), ..frame.clone() });
    let frames: Vec<_> =
        (0..=40).map(|at| shown(played.frame(Duration::from_secs(at), eyes))).collect();
    for at in [40, 3, 25, 24, 0, 33] {
        assert_eq!(
            shown(sought.frame(Duration::from_secs(at), eyes)),
            frames[at as usize],
            "{at} s"
        );
    }
}

/// The shots' own figures come from the server's rewind, and not from the pictures.
#[test]
fn the_pictures_agree_with_the_stored_shots_to_two_millimetres() {
    let shooter = AT_THE_HEAD.to_owned() + TAPS;
    let top = "seconds = 6\nlink = { delay_ms = [100, 100] }";
    let on_foot = duel(top, &shooter, [0.0, 0.0, -10.0], STRAFES);
    let riding = format!(
        "{top}\nlevel = 'arena'\n[[player]]\nname = 'ann'\non = 'lift'\n{shooter}\
         [[player]]\nname = 'bob'\non = 'mover'\n"
    );
    for scenario in [on_foot, riding] {
        let recording = from_an_unknown_simulation(&TempRecording::of(&scenario));
        let mut playback = Playback::open(&recording.path).unwrap();
        let mut compared = 0;
        for shot in playback.log().shots.clone() {
            let (Some(view), Some(target)) = (&shot.view, &shot.target) else { continue };
            let header = &playback.log().header;
            let at = Duration::from_secs_f64(header.time_of(shot.tick) - header.seconds(view.eye));
            let frame = settled(&mut playback, at, Some(PlayerId(shot.shooter)));
            let eye_error = (frame.camera.eye - Vec3::from(shot.point(0.0))).norm();
            let bounds = playback.rig().reach().moved(frame.characters[0].stance.root);
            let root_error =
                ((bounds.a + bounds.b) / 2.0 - Vec3::from(target.rewound.centre)).norm();
            assert!(eye_error < 0.002, "shot {}: the eye is {eye_error} m out", shot.number);
            assert!(root_error < 0.002, "shot {}: the target is {root_error} m out", shot.number);
            compared += 1;
        }
        assert!(compared > 5, "only {compared} shots had a target");
    }
}
