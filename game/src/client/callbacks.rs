//! What the client does when a replicated value changes, an RPC comes or a move has an effect.

use hindsight_net::Handlers;

use super::scoreboard;
use super::state::ClientState;
use crate::clip::Clip;
use crate::frame::{Cue, Kill};
use crate::predicted::Effect;
use crate::replicated::*;

pub(super) fn handlers() -> Handlers<ClientState> {
    let handlers = Handlers::<ClientState>::new()
        .on_change::<Character>(|state, id, _, new| {
            if let Some(character) = new {
                state.entities.set(&mut state.world, id, Some(*character));
            }
        })
        .on_change::<Pickup>(|state, id, _, new| {
            state.entities.set(&mut state.world, id, new.copied());
        })
        .on_change::<Profile>(|state, id, _, new| {
            if let Some(profile) = new {
                scoreboard::set_profile(state, id, profile);
            }
        })
        .on_change::<Score>(|state, id, _, new| {
            let score = new.copied().unwrap_or_default();
            scoreboard::edit_line(state, id, |line| {
                line.kills = score.kills;
                line.deaths = score.deaths;
            });
        })
        .on_change::<Ping>(|state, id, _, new| {
            scoreboard::edit_line(state, id, |line| line.ping_ms = new.map_or(0, |ping| ping.ms));
        })
        .on_change::<Spectators>(|state, _, _, new| {
            state.frame.hud.spectators = new.map(|names| names.0[..].into()).unwrap_or_default();
        })
        .on_change::<Rocket>(|state, id, _, new| {
            state.entities.set(&mut state.world, id, new.copied());
        })
        .on_step_event::<Effect>(|state, event, effect| {
            state.effects.handle_own((event, effect), &state.frame, &state.physics, &state.rig);
        })
        .on_call::<Fired>(|state, id, fired| {
            if let Some(Character(shooter)) = state.entities.get(&state.world, id) {
                state.effects.heard.push((shooter, *fired));
            }
        })
        .on_call::<Hurt>(|state, _, hurt| state.effects.cues.push(Cue::Hurt { from: hurt.from }))
        .on_call::<HitConfirmed>(|state, _, &HitConfirmed { damage, head, killed }| {
            state.effects.cues.push(Cue::HitMarker { damage, head, killed });
        })
        .on_call::<Clip>(|state, _, clip| state.kill_cam.received = Some(clip.clone()))
        .on_call::<ShotRefused>(|state, _, &ShotRefused(own_shot)| {
            state.effects.cues.push(Cue::Cancel { own_shot });
        })
        .on_call::<Exploded>(|state, _, exploded| {
            if state.spectator.is_some() || exploded.owner != state.frame.hud.player {
                state.effects.cues.push(Cue::Explosion { at: exploded.at });
            }
        })
        .on_call::<Killed>(|state, _, &Killed { killer, victim, weapon, head }| {
            let killer = killer.map(|killer| state.scoreboard.name(killer));
            let victim = state.scoreboard.name(victim);
            state.hud.add_kill(state.now, Kill { killer, victim, weapon, head });
        });
    #[cfg(feature = "debug-draw")]
    let handlers =
        handlers.on_call::<DebugTrace>(|state, _, trace| state.traces.push(trace.clone()));
    handlers
}
