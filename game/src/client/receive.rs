//! The Receive group: takes in what the server sent, and hides corrections from the eye.

use hindsight_net::{ClientEvent, Correction};

use super::state::ClientState;
use super::{callbacks, level, scoreboard};
use crate::input::Aim;
use crate::player::PlayerState;
use crate::predicted::Stepper;

/// In metres: as far as a player gets from a spawn point before hearing of the spawn.
const AT_A_SPAWN: f32 = 2.0;
/// A server could name any number of causes. Further ones are counted as "other".
const MAX_CAUSES: usize = 64;

/// Runs before this frame's corrections are added, so that they start at their full size.
pub(super) fn fade_corrections(state: &mut ClientState) {
    state.smoothing.advance(state.elapsed);
}

pub(super) fn receive(state: &mut ClientState) {
    state.net.receive(state.now, &mut Stepper { physics: &state.physics, rig: &state.rig });
}

/// Acts on what the network has brought, or on the effects of a move that has just been made.
pub(super) fn handle_events() -> impl FnMut(&mut ClientState) + Send {
    let handlers = callbacks::handlers();
    move |state| {
        while let Some(event) = state.net.poll_event() {
            handlers.handle_client_event(state, &event);
            level::handle_event(state, &event);
            if let ClientEvent::Corrected(correction) = &event {
                count_cause(state, correction.cause.name());
            }
            match event {
                ClientEvent::Despawned(id) => {
                    scoreboard::handle_despawn(state, id);
                    state.entities.despawn(&mut state.world, id);
                }
                ClientEvent::Corrected(Correction { newest: Some(states), .. }) => {
                    if let Some(both) = states.player::<PlayerState>() {
                        let [before, after] = both.map(|it| state.physics.eye(&it, states.tick));
                        state.smoothing.absorb((before - after).into());
                    }
                }
                _ => {}
            }
        }
    }
}

fn count_cause(state: &mut ClientState, cause: &str) {
    let causes = &mut state.correction_causes;
    let has_room = causes.len() < MAX_CAUSES || causes.contains_key(cause);
    *causes.entry(if has_room { cause } else { "other" }.into()).or_default() += 1;
}

/// After a spawn or a teleport, drops the smoothing and finds the way that the spawn point faces.
pub(super) fn detect_spawn(state: &mut ClientState) {
    let Some(moves) = state.net.predictor() else { return };
    let placements = Some(moves.state().placements);
    if std::mem::replace(&mut state.placements, placements) == placements {
        return;
    }
    state.smoothing.clear();
    // The moves in flight have overwritten the aim that the server gave, but not the place.
    let acknowledged = moves.state_at(moves.tick() - moves.pending().len() as u32);
    let feet = acknowledged.unwrap_or(moves.state()).motion.position;
    let spawns = state.physics.level.spawns().iter();
    let nearest = spawns
        .map(|spawn| ((spawn.feet - feet).norm(), spawn.yaw))
        .filter(|(distance, _)| *distance < AT_A_SPAWN)
        .min_by(|a, b| a.0.total_cmp(&b.0));
    state.spawn_aim = nearest.map(|(_, yaw)| Aim::from_radians(yaw, 0.0));
}
