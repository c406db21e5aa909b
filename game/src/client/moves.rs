//! The PrePhysics and Physics groups: one due move is sampled from the input, and then predicted.

use hindsight_net::{MoveFlags, Tick};

use super::input::Trigger;
use super::state::{ClientState, OwnShot};
use crate::input::{MELEE, PlayerInput};
use crate::movement::{Handlebars, Vehicle};
use crate::predicted::Stepper;
use crate::replicated::Reload;
use crate::weapon::WeaponKind;

pub(super) struct SampledMove {
    tick: Tick,
    input: PlayerInput,
    /// The frame that it fires or strikes from, if it does.
    shot: Option<Trigger>,
}

pub(super) fn is_due(state: &ClientState) -> bool {
    state.net.due_move().is_some() && state.net.state().is_some()
}

pub(super) fn sample_input(state: &mut ClientState) {
    let Some((due, player)) = state.net.due_move().zip(state.net.state()) else { return };
    let tick = due.tick;
    if due.is_missed {
        let input = PlayerInput { walking: player.idle_input(), extras: player.extras.idle() };
        state.sampled_move = Some(SampledMove { tick, input, shot: None });
        return;
    }
    // A trigger's flag is set only on a move that uses its weapon, so a replay can never add a shot.
    let (mut input, trigger) = state.input.take(due);
    let mut arms = player.arms;
    let used = arms
        .step(input.walking.flags | trigger.flags, tick, state.physics.rate)
        .filter(|_| player.alive);
    if let Some(weapon) = used {
        input.walking.flags |= if weapon == WeaponKind::Melee { MELEE } else { MoveFlags::FIRE };
        input.walking.aim = trigger.aim;
    }
    state.sampled_move = Some(SampledMove { tick, input, shot: used.map(|_| trigger) });
}

/// A driver's stick goes to the vehicle.
pub(super) fn steer(state: &mut ClientState) {
    let is_driving = state.net.state().is_some_and(|player| player.extras.is_driving);
    let Some(sampled) = state.sampled_move.as_mut().filter(|_| is_driving) else { return };
    let [right, throttle] = std::mem::take(&mut sampled.input.walking.stick);
    let vehicle = state.net.predicted::<Vehicle>().next();
    vehicle.inspect(|(id, _)| state.net.steer::<Vehicle>(*id, &Handlebars { right, throttle }));
}

pub(super) fn predict(state: &mut ClientState) {
    let Some(SampledMove { tick, input, shot }) = state.sampled_move.take() else { return };
    let mut stepper = Stepper { physics: &state.physics, rig: &state.rig };
    state.net.predict(&mut stepper, input, shot.and_then(|trigger| trigger.view));
    if input.walking.flags.contains(MoveFlags::RELOAD) {
        state.request(&Reload { on: tick });
    }
    if let Some(trigger) = shot {
        state.fired.push(OwnShot { tick, frame: trigger.frame });
        state.tally.shots_fired += 1;
    }
}
