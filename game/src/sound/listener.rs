//! Finds the sounds that begin in a frame, and where each is from the camera.

use std::collections::BTreeMap;

use super::synth::Sound;
use crate::character::Stance;
use crate::frame::{Cue, Frame};
use crate::math::Vec3;
use crate::player::PlayerId;

/// Steps further away than this are not heard, in metres.
const STEP_RANGE: f32 = 30.0;
/// In metres a second. A slower walk is silent.
const QUIET_SPEED: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedSound {
    pub sound: Sound,
    /// Metres to the right of the listener, above it and ahead of it. Zero for its own sounds.
    pub from: Vec3,
}

#[derive(Default)]
pub struct Listener {
    /// The furthest that each walker's gait has come.
    gaits: BTreeMap<PlayerId, f32>,
}

impl Listener {
    /// Call it once for each frame.
    pub fn hear(&mut self, frame: &Frame) -> Vec<PlacedSound> {
        let (eye, aim) = (frame.camera.eye, frame.camera.aim);
        let heard = |(sound, at): (Sound, Vec3)| {
            let way = at - eye;
            PlacedSound {
                sound,
                from: Vec3::new(way.dot(&aim.right()), way.y, way.dot(&aim.forward())),
            }
        };
        let mut sounds: Vec<_> = frame.cues.iter().filter_map(|cue| of_cue(cue, frame)).collect();
        // A shotgun's pellets land together, and are one sound.
        sounds.dedup_by(|next, first| {
            let is_impact = matches!(next.0, Sound::ImpactOnLevel | Sound::ImpactOnCharacter);
            is_impact && next.0 == first.0
        });
        sounds.extend(self.steps(frame).into_iter().map(|at| (Sound::Step, at)));
        sounds.into_iter().map(heard).collect()
    }

    /// A foot lands at each half of the gait's cycle.
    fn steps(&mut self, frame: &Frame) -> Vec<Vec3> {
        let others = frame.characters.iter().filter(|other| other.alive);
        let own = frame.hud.death.is_none().then_some((frame.hud.player, frame.camera.stance));
        let own = own.filter(|own| others.clone().all(|other| other.player != own.0));
        let before = std::mem::take(&mut self.gaits);
        let mut steps = Vec::new();
        for (player, stance) in others.map(|other| (other.player, other.stance)).chain(own) {
            let Stance { root, velocity, gait, airborne, .. } = stance;
            let was = before.get(&player).copied().unwrap_or(gait);
            // A correction can take the gait back a little, and must not repeat a step.
            let gait = if (was - gait).rem_euclid(1.0) < 0.25 { was } else { gait };
            self.gaits.insert(player, gait);
            let has_landed = gait < was || was < 0.5 && gait >= 0.5;
            let is_walking = airborne < 0.5 && velocity.xz().norm() > QUIET_SPEED;
            if has_landed && is_walking && (root - frame.camera.eye).norm() < STEP_RANGE {
                steps.push(root);
            }
        }
        steps
    }
}

fn of_cue(cue: &Cue, frame: &Frame) -> Option<(Sound, Vec3)> {
    let eye = frame.camera.eye;
    Some(match *cue {
        Cue::Muzzle { shooter, weapon, own_shot } => {
            let drawn = frame.characters.iter().find(|other| other.player == shooter);
            match drawn {
                Some(other) if own_shot.is_none() => {
                    (Sound::Shot(weapon), other.stance.root + Vec3::y() * 1.4)
                }
                _ if own_shot.is_some() || shooter == frame.hud.player => {
                    (Sound::Shot(weapon), eye)
                }
                _ => return None,
            }
        }
        Cue::Impact { at, on_character: true, .. } => (Sound::ImpactOnCharacter, at),
        Cue::Impact { at, .. } => (Sound::ImpactOnLevel, at),
        Cue::Explosion { at } => (Sound::Blast, at),
        Cue::HitMarker { killed: true, .. } => (Sound::Kill, eye),
        Cue::HitMarker { head: true, .. } => (Sound::HeadHit, eye),
        Cue::HitMarker { .. } => (Sound::Hit, eye),
        Cue::Hurt { .. } => (Sound::Hurt, eye),
        // A shot that the server refuses was heard a round trip ago.
        Cue::Tracer { .. } | Cue::Cancel { .. } => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_footfall_is_heard_once_though_a_correction_takes_it_back() {
        let mut listener = Listener::default();
        let mut frame = Frame::default();
        frame.camera.stance.velocity = Vec3::x() * 6.0;
        let steps = [0.3, 0.45, 0.52, 0.48, 0.55, 0.9, 0.02, 0.97, 0.1].map(|gait| {
            frame.camera.stance.gait = gait;
            listener.hear(&frame).len()
        });
        assert_eq!(steps, [0, 0, 1, 0, 0, 0, 1, 0, 0]);
        frame.camera.stance = Stance { gait: 0.6, airborne: 1.0, ..frame.camera.stance };
        assert_eq!(listener.hear(&frame), []);
    }
}
