//! The Receive group: takes in what the server sent, and hides corrections from the eye.

use hindsight_net::{ClientEvent, Handlers, Tick};

use super::state::ClientState;
use super::{callbacks, scoreboard};
use crate::input::Aim;
use crate::math::Vec3;
use crate::replicated::Welcome;

/// In metres: as far as a player gets from a spawn point before hearing of the spawn.
const AT_A_SPAWN: f32 = 2.0;

/// The newest predicted move, and where the eye was after it.
#[derive(Clone, Copy)]
struct PredictedEye {
    tick: Tick,
    eye: Vec3,
}

/// Runs before this frame's corrections are added, so that they start at their full size.
pub(super) fn fade_corrections(state: &mut ClientState) {
    state.smoothing.advance(state.elapsed);
}

pub(super) fn system() -> impl FnMut(&mut ClientState) + Send {
    let handlers = callbacks::handlers();
    move |state| receive(state, &handlers)
}

fn receive(state: &mut ClientState, handlers: &Handlers<ClientState>) {
    let before = state.net.predictor().map(|moves| PredictedEye {
        tick: moves.tick(),
        eye: state.physics.eye(moves.state(), moves.tick()),
    });
    state.net.receive(state.now, &mut state.physics);
    if let (None, Some(bytes), Some(rate)) =
        (&state.welcome, state.net.welcome(), state.net.tick_rate())
    {
        let Some(welcome) = Welcome::from_bytes(bytes) else {
            tracing::error!("the server's settings cannot be read");
            return state.net.disconnect();
        };
        state.physics.tuning = welcome.tuning.clone();
        state.physics.has_spread = welcome.has_spread;
        state.physics.rate = rate;
        state.welcome = Some(welcome);
    }
    while let Some(event) = state.net.poll_event() {
        handlers.handle_client_event(state, &event);
        match event {
            ClientEvent::Despawned(id) => {
                scoreboard::handle_despawn(state, id);
                state.entities.despawn(&mut state.world, id);
            }
            ClientEvent::Corrected(correction) => handle_correction(state, correction.tick, before),
            _ => {}
        }
    }
}

fn handle_correction(state: &mut ClientState, acked: Tick, before: Option<PredictedEye>) {
    let Some((moves, before)) = state.net.predictor().zip(before) else { return };
    if let Some(replayed) = moves.state_at(before.tick) {
        state.smoothing.absorb((before.eye - state.physics.eye(replayed, before.tick)).into());
    }
    if let Some(corrected) = moves.state_at(acked) {
        state.effects.cancel_unfired(&mut state.world, acked, corrected.arms.last_shot);
    }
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
