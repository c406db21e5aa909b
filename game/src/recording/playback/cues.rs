//! The effects that began in one tick of a recording.

use super::units::{metres, weapon};
use crate::frame::Cue;
use crate::player::PlayerId;
use crate::recording::format::pictures::{Damage, Picture};

/// Hit markers and wounds are cued only for the player whose `eyes` these are.
pub(super) fn add(cues: &mut Vec<Cue>, picture: &Picture, eyes: Option<PlayerId>) {
    let own_shot = None;
    cues.extend(picture.muzzles.iter().map(|muzzle| Cue::Muzzle {
        shooter: PlayerId(muzzle.shooter),
        weapon: weapon(muzzle.weapon),
        own_shot,
    }));
    cues.extend(picture.tracers.iter().map(|tracer| Cue::Tracer {
        shooter: PlayerId(tracer.shooter),
        weapon: weapon(tracer.weapon),
        from: metres(tracer.from_mm),
        to: metres(tracer.to_mm),
        own_shot,
    }));
    cues.extend(picture.impacts.iter().map(|impact| Cue::Impact {
        at: metres(impact.at_mm),
        on_character: impact.on_character,
        own_shot,
    }));
    cues.extend(picture.explosions.iter().map(|it| Cue::Explosion { at: metres(it.at_mm) }));

    let Some(PlayerId(eyes)) = eyes else { return };
    for &Damage { attacker, victim, from_mm, dealt, head, killed, .. } in &picture.damage {
        if attacker == Some(eyes) && victim != eyes {
            cues.push(Cue::HitMarker { damage: dealt, head, killed });
        }
        if victim == eyes && dealt > 0 {
            cues.push(Cue::Hurt { from: metres(from_mm) });
        }
    }
}
