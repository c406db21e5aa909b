//! The PrePhysics and Physics groups: one due move is sampled from the input, and then predicted.

use hindsight_net::{MoveFlags, Tick};

use super::cues::Predicted;
use super::input::Trigger;
use super::state::{ClientState, OwnShot};
use crate::input::{MELEE, MoveInput};
use crate::math::Ray;
use crate::replicated::Reload;
use crate::weapon::WeaponKind;

pub(super) struct SampledMove {
    tick: Tick,
    input: MoveInput,
    /// The weapon that it uses and the frame that it does so from, if it does.
    shot: Option<(WeaponKind, Trigger)>,
}

pub(super) fn is_due(state: &ClientState) -> bool {
    state.net.due_move().is_some() && state.net.state().is_some()
}

pub(super) fn sample_input(state: &mut ClientState) {
    let Some((due, player)) = state.net.due_move().zip(state.net.state()) else { return };
    let tick = due.tick;
    if due.is_missed {
        state.sampled_move = Some(SampledMove { tick, input: player.idle_input(), shot: None });
        return;
    }
    // A trigger's flag is set only on a move that uses its weapon, so a replay can never add a shot.
    let (mut input, trigger) = state.input.take(due);
    let mut arms = player.arms;
    let used =
        arms.step(input.flags | trigger.flags, tick, state.physics.rate).filter(|_| player.alive);
    if let Some(weapon) = used {
        input.flags |= if weapon == WeaponKind::Melee { MELEE } else { MoveFlags::FIRE };
        input.aim = trigger.aim;
    }
    state.sampled_move =
        Some(SampledMove { tick, input, shot: used.map(|weapon| (weapon, trigger)) });
}

pub(super) fn predict(state: &mut ClientState) {
    let Some(SampledMove { tick, input, shot }) = state.sampled_move.take() else { return };
    state.net.predict(&mut state.physics, input, shot.and_then(|(_, trigger)| trigger.view));
    if input.flags.contains(MoveFlags::RELOAD) {
        state.request(&Reload { on: tick });
    }
    if let Some((weapon, trigger)) = shot {
        predict_shot(state, tick, weapon, trigger);
    }
}

fn predict_shot(state: &mut ClientState, tick: Tick, weapon: WeaponKind, trigger: Trigger) {
    let Some(player) = state.net.state() else { return };
    let shot = Predicted {
        tick,
        weapon,
        ray: Ray { origin: trigger.eye, direction: state.physics.shot_direction(player, weapon) },
        launched: trigger.view.map_or(state.frame.view_time, |view| view.time()),
    };
    state.effects.predict(&mut state.world, shot, &state.frame, &state.physics, &state.rig);
    state.fired.push(OwnShot { tick, frame: trigger.frame });
    state.tally.shots_fired += 1;
}
