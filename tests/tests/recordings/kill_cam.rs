//! What a victim is shown, and who pays for it.

use hindsight_game::character::{Rig, first_hit};
use hindsight_game::clip::WantClips;
use hindsight_game::frame::{Cue, Frame};
use hindsight_game::input::{Action, Controls};
use hindsight_game::math::Ray;
use hindsight_game::prop::PropKind;
use hindsight_game::weapon::WeaponKind;
use hindsight_tests::player;
use hindsight_tools::lab::{Lab, Step};

use crate::temp_recording::{AT_THE_HEAD, STRAFES, TempRecording, duel};

const VICTIM: usize = 1;
/// Two rounds to the head kill.
const TWO_ROUNDS: &str =
    "script = [{ seconds = 2 }, { hold = ['fire'], seconds = 0.15 }, { seconds = 99 }]\n";

fn ambush(top: &str, weapon: &str) -> String {
    let top = format!("seconds = 6\ndamage = true\n{top}");
    duel(&top, &format!("{AT_THE_HEAD}{weapon}"), [0.0, 0.0, -20.0], STRAFES)
}

/// The victim's frames while dead. `each` may meddle after every one of its frames.
fn death(scenario: &str, asks: bool, mut each: impl FnMut(&mut Lab)) -> (Vec<Frame>, Lab) {
    let (mut lab, mut frames) = (TempRecording::blank().lab(scenario, None), Vec::new());
    while lab.time().is_none() {
        lab.step().unwrap();
    }
    if asks {
        lab.actors[VICTIM].client.request(&WantClips);
    }
    while let Some(step) = lab.step().unwrap() {
        if step == Step::Frame(VICTIM) {
            let frame = lab.actors[VICTIM].client.frame();
            assert!(frame.hud.banner.is_none() || frame.hud.death.is_some());
            frames.extend(frame.hud.death.is_some().then(|| frame.clone()));
            each(&mut lab);
        }
    }
    assert!(!frames.is_empty(), "nobody died");
    (frames, lab)
}

fn replayed(frames: &[Frame]) -> Vec<&Frame> {
    frames.iter().filter(|frame| frame.hud.banner.is_some()).collect()
}

fn cues(frames: &[&Frame], is_counted: fn(&Cue) -> bool) -> usize {
    frames.iter().flat_map(|frame| &frame.cues).filter(|cue| is_counted(cue)).count()
}

#[test]
fn the_victim_sees_the_killers_crosshair_on_its_head_even_on_a_bad_link() {
    for link in ["link = 'perfect'", "link = 'bad'\ntick_rate = 64"] {
        let (frames, _) = death(&ambush(link, TWO_ROUNDS), true, |_| {});
        let (clip, rig) = (replayed(&frames), Rig::humanoid());
        assert!((150..=182).contains(&clip.len()), "{link}: {} frames", clip.len());
        assert_eq!(cues(&clip, |cue| matches!(cue, Cue::Muzzle { .. })), 2, "{link}");

        let last = clip.last().unwrap();
        assert_eq!(last.hud.banner.as_deref(), Some("As ann saw it"));
        assert!(last.camera.eye.xz().norm() < 0.01 && last.characters[0].player == last.hud.player);
        let ray = Ray { origin: last.camera.eye, direction: last.camera.aim.direction() };
        let hit = first_hit(&rig.pose(&last.characters[0].stance), &ray.trace(50.0));
        assert_eq!(hit.map(|hit| hit.0), rig.bone_index("head"), "{link}");
    }
}

/// The rocket is fired, and then its owner is put far away.
#[test]
fn a_killer_outside_the_victims_interest_is_shown_and_so_is_its_rocket() {
    let launcher = "weapon = 'launcher'\nscript = [{ seconds = 2 }, { hold = ['fire'], seconds = 0.05 }, { seconds = 99 }]\n";
    let flight = "[[event]]\nat_s = 2.2\nkind = 'teleport'\nplayer = 'ann'\nto = [300, 0, 0]";
    let top = "seconds = 6\ndamage = true\ninterest_m = 60";
    let scenario = duel(top, &format!("{AT_THE_HEAD}{launcher}"), [0.0, 0.0, -50.0], flight);
    let (frames, _) = death(&scenario, true, |_| {});
    assert!(frames.last().unwrap().characters.is_empty(), "the killer is out of interest");
    let clip = replayed(&frames);
    assert!(clip.iter().any(|frame| !frame.projectiles.is_empty()));
    assert_eq!(cues(&clip, |cue| matches!(cue, Cue::Explosion { .. })), 1);
    let places = clip.iter().map(|frame| frame.camera.eye.x.round() as i32);
    assert_eq!(places.collect::<std::collections::BTreeSet<_>>(), [0, 300].into());

    let leaves = |lab: &mut Lab| {
        if lab.time().unwrap().as_secs_f32() > 2.5 {
            lab.actors[0].client.net_mut().disconnect();
        }
    };
    assert!(replayed(&death(&scenario, true, leaves).0).is_empty());
}

#[test]
fn a_fall_has_no_clip() {
    let fall = "[[event]]\nat_s = 1\nkind = 'teleport'\nplayer = 'bob'\nto = [0, -50, 0]";
    let (frames, _) = death(&duel("seconds = 2", "", [0.0, 0.0, -20.0], fall), true, |_| {});
    assert!(replayed(&frames).is_empty());
}

#[test]
fn a_key_skips_it() {
    let skip = |lab: &mut Lab| {
        let client = &mut lab.actors[VICTIM].client;
        if client.is_showing_kill_cam() {
            client.control(&Controls { action: Some(Action::SkipKillCam), ..Controls::default() });
        }
    };
    assert_eq!(replayed(&death(&ambush("", TWO_ROUNDS), true, skip).0).len(), 1);
}

#[test]
fn a_clip_is_small_in_a_crowd_and_only_those_who_ask_get_one() {
    let mut scenario = ambush("", TWO_ROUNDS);
    for x in 1..12 {
        scenario += &format!("[[player]]\nname = 'p{x}'\nat = [{}, 0, -30]\n{STRAFES}", 2 * x);
    }
    let [(without, unasked), (with, asked)] =
        [false, true].map(|asks| death(&scenario, asks, |_| {}));
    assert!(replayed(&without).is_empty());
    assert_eq!(replayed(&with).last().unwrap().characters.len(), 5);
    let [before, after] =
        [unasked, asked].map(|lab| lab.actors[VICTIM].client.net().stats().link.bytes_received);
    assert!((3000..10_000).contains(&(after - before)), "{} bytes", after - before);
}

#[test]
fn the_clip_shows_the_door_the_vehicle_and_the_grenade_that_killed() {
    // Ann opens the arena's door, and lobs a grenade through it at bob, whom she has wounded.
    let script = [("use", 1.0), ("fire", 0.25), ("", 0.2), ("grenade", 0.1), ("", 0.0)];
    let ann = player("ann", [16.5, 0.0, 12.0], "aim = { player = 'bob', bone = 'chest' }", &script);
    let bob = player("bob", [16.5, 0.0, 26.5], "", &[]);
    let scenario =
        format!("seconds = 8\ndamage = true\nlevel = 'arena'\nlink = 'average'\n{ann}{bob}");
    let (frames, _) = death(&scenario, true, |_| {});
    let clip = replayed(&frames);
    assert_eq!(frames.last().unwrap().hud.kill_feed[0].weapon, WeaponKind::Grenade);
    let showing =
        |kind| clip.iter().filter(|it| it.props.iter().any(|prop| prop.kind == kind)).count();
    assert!(
        showing(PropKind::Vehicle) == clip.len()
            && (110..=125).contains(&showing(PropKind::Grenade))
    );
    assert!(clip.iter().all(|frame| frame.doors.0[..2] == [255, 0]));
    assert_eq!(cues(&clip, |cue| matches!(cue, Cue::Explosion { .. })), 1);
}
