//! Shows the server's clip in place of the live picture, while the player is dead.

use std::time::Duration;

use hindsight_net::{Interpolate, Moment, Tick};

use super::cues::{DrawnShot, Effects};
use super::picture;
use super::state::ClientState;
use crate::clip::{
    BETWEEN_PICTURES, Clip, ClipSample, MOST_CHARACTERS, MOST_PROPS, PICTURES, WantClips,
};
use crate::frame::{Camera, Character, Cue, Projectile};
use crate::player::PlayerId;
use crate::prop::{Prop, PropKind};
use crate::replicated::Dead;

/// The last picture stays for this long, so that the shot can be seen to land.
const HOLD: Duration = Duration::from_millis(600);
const LAST: f64 = (PICTURES - 1) as f64;

pub(super) struct KillCam {
    is_wanted: bool,
    /// The server has yet to be asked for clips.
    must_ask: bool,
    /// A clip that came since the last frame.
    pub received: Option<Clip>,
    showing: Option<Showing>,
    /// The death whose clip is not to be shown, by the tick of its respawn.
    skipped: Option<Tick>,
}

impl KillCam {
    pub fn new(is_wanted: bool) -> KillCam {
        KillCam { is_wanted, must_ask: is_wanted, received: None, showing: None, skipped: None }
    }

    /// For a new level or a new connection, on which the server must be asked again.
    pub fn restart(&mut self) {
        *self = KillCam::new(self.is_wanted);
    }
}

struct Showing {
    clip: Clip,
    tracks: Vec<(PlayerId, Vec<Option<ClipSample>>)>,
    props: Vec<Vec<Option<Prop>>>,
    /// Counted in pictures. `None` before the first frame.
    place: Option<f64>,
}

impl Showing {
    fn new(clip: Clip) -> Showing {
        let tracks = clip.tracks.iter().take(MOST_CHARACTERS);
        let tracks = tracks.map(|(player, track)| (*player, track.samples())).collect();
        let props = clip.props.iter().take(MOST_PROPS).map(|track| track.samples()).collect();
        Showing { clip, tracks, props, place: None }
    }
}

fn sample<T: Interpolate + Copy>(track: &[Option<T>], place: f64) -> Option<T> {
    let before = (*track.get(place as usize)?)?;
    let after = track.get(place as usize + 1).copied().flatten().unwrap_or(before);
    Some(before.interpolate(&after, place.fract() as f32))
}

pub(super) fn skip(state: &mut ClientState) {
    state.kill_cam.skipped = death(state).map(|dead| dead.respawn_at);
}

fn death(state: &ClientState) -> Option<Dead> {
    state.net.get(state.net.entity()?)
}

/// Asks once, after the first frame: only then is there a character to make the call on.
pub(super) fn ask_for_clips(state: &mut ClientState) {
    if picture::can_draw(state) && std::mem::take(&mut state.kill_cam.must_ask) {
        state.request(&WantClips);
    }
}

/// Runs on a finished frame.
pub(super) fn draw(state: &mut ClientState) {
    state.frame.hud.banner = None;
    let showing =
        state.kill_cam.received.take().map(Showing::new).or(state.kill_cam.showing.take());
    let Some(mut showing) = showing else { return };
    let respawn_at = Some(showing.clip.respawn_at);
    if death(state).map(|dead| dead.respawn_at) != respawn_at {
        // A clip can overtake the news of its death.
        let is_early = showing.clip.respawn_at.is_after(state.frame.own_time.tick());
        state.kill_cam.showing = Some(showing).filter(|it| is_early && it.place.is_none());
    } else if state.kill_cam.skipped != respawn_at && show(state, &mut showing).is_some() {
        state.kill_cam.showing = Some(showing);
    }
}

/// `None` once it is over.
fn show(state: &mut ClientState, showing: &mut Showing) -> Option<()> {
    let pictures = |span: Duration| span.div_duration_f64(BETWEEN_PICTURES);
    let (Showing { clip, tracks, props, place }, frame) = (showing, &mut state.frame);
    let ((killer, eyes), others) = tracks.split_first()?;
    let was = place.unwrap_or_else(|| {
        // A clip that comes late starts late, so that its end is still seen before the respawn.
        let left = frame.hud.death.as_ref().map_or(Duration::ZERO, |death| death.respawn_in);
        let first = eyes.iter().take_while(|eye| eye.is_none()).count() as f64;
        (LAST - pictures(left.saturating_sub(HOLD))).max(first)
    });
    let now = *place.insert(was + pictures(state.elapsed));
    let shown = now.min(LAST);
    let eye = sample(eyes, shown).filter(|_| now <= LAST + pictures(HOLD))?;

    let (level, rate) = (&state.physics.level, state.physics.rate);
    let time =
        |end: Moment, place: f64| end.offset((place - LAST) * rate.ticks_in(BETWEEN_PICTURES));
    frame.camera =
        Camera { eye: eye.eye(), aim: eye.aim, stance: eye.body.stance, correction_fading: false };
    frame.movers.clear();
    frame
        .movers
        .extend(level.movers().iter().map(|it| it.offset(time(clip.own_time, shown), rate)));
    frame.doors = Default::default();
    for (door, openings) in &clip.doors {
        let shares: Vec<_> = openings.iter().map(|&it| Some(f32::from(it) / 255.0)).collect();
        frame.doors.set(*door, sample(&shares, shown).unwrap_or(0.0));
    }
    frame.characters.clear();
    frame.characters.extend(others.iter().filter_map(|(player, track)| {
        let has_fallen = *player == frame.hud.player && now > LAST + pictures(HOLD / 2);
        let body = sample(track, shown)?.body;
        let (player, name) = (*player, state.scoreboard.name(*player));
        Some(Character {
            player,
            name,
            stance: body.stance,
            weapon: body.weapon,
            alive: body.alive && !has_fallen,
        })
    }));
    (frame.hud.weapon, frame.hud.reload) = (eye.body.weapon, None);
    frame.hud.banner = Some(match state.scoreboard.name(*killer) {
        name if name.is_empty() => "As your killer saw it".into(),
        name => format!("As {name} saw it"),
    });

    let mut effects = Effects::default();
    for &(picture, shooter, fired) in &clip.shots {
        let is_due = (was..now).contains(&f64::from(picture));
        if is_due && shooter == *killer {
            // Cues are the viewer's own if they name a move, and this one is never cancelled.
            let mut shot = DrawnShot::heard(shooter, &fired, eye.eye());
            shot.own_shot = Some(clip.respawn_at);
            effects.play(shot, frame, &state.physics, &state.rig);
        } else if is_due {
            effects.heard.push((shooter, fired));
        }
    }
    frame.cues.clear();
    frame.projectiles.clear();
    frame.props.clear();
    #[cfg(feature = "debug-draw")]
    frame.props_on_server.clear();
    for track in props {
        let [before, prop] = [was, now].map(|place| sample(track, place.min(LAST)));
        // The clip of a grenade's victim ends with its explosion.
        let has_exploded = |grenade: &Prop, place| {
            let start = if grenade.owner == Some(*killer) { clip.own_time } else { clip.view_time };
            grenade.kind == PropKind::Grenade
                && (sample(track, f64::min(place, LAST)).is_none()
                    || time(start, place).since(Tick(grenade.number)) >= 0.0)
        };
        match before.filter(|it| has_exploded(it, now) && !has_exploded(it, was)) {
            Some(grenade) => frame.cues.push(Cue::Explosion { at: grenade.position }),
            None => frame.props.extend(prop.filter(|it| !has_exploded(it, now))),
        }
    }
    let [then, seen] = [was, now].map(|place| time(clip.view_time, place));
    for (rocket, end) in &clip.rockets {
        match end.filter(|(at, _)| seen.since(*at) > 0.0) {
            Some((at, point)) if then.since(at) <= 0.0 => {
                frame.cues.push(Cue::Explosion { at: point })
            }
            None if seen.since(rocket.launched) >= 0.0 => frame.projectiles.push(Projectile {
                owner: rocket.owner,
                shot: rocket.shot,
                position: rocket.path.at(rocket.distance_at(seen, rate)),
                direction: rocket.path.direction,
            }),
            _ => {}
        }
    }
    effects.fill(frame, &state.physics, &state.rig);
    Some(())
}
