//! The PrePhysics and Physics groups: one due move is sampled from the input, and then predicted.

use hindsight_net::{MoveFlags, Tick};

use super::cues::Predicted;
use super::hands::Trigger;
use super::state::{ClientState, OwnShot};
use crate::input::MoveInput;
use crate::math::Ray;
use crate::replicated::Reload;

pub(super) struct SampledMove {
    tick: Tick,
    input: MoveInput,
    /// The frame that it fires from, if it fires.
    trigger: Option<Trigger>,
}

pub(super) fn is_due(state: &ClientState) -> bool {
    state.net.due_move().is_some() && state.net.state().is_some()
}

pub(super) fn sample_input(state: &mut ClientState) {
    let Some((due, player)) = state.net.due_move().zip(state.net.state()) else { return };
    let tick = due.tick;
    if due.is_missed {
        state.sampled_move = Some(SampledMove { tick, input: player.idle_input(), trigger: None });
        return;
    }
    // The flag is set only on a move that fires, so a replay can never add a shot.
    let (mut input, trigger) = state.hands.take_move();
    let trigger = trigger.filter(|_| {
        let mut arms = player.arms;
        player.alive && arms.step(input.flags | MoveFlags::FIRE, tick, state.physics.rate)
    });
    if let Some(trigger) = trigger {
        input.flags |= MoveFlags::FIRE;
        input.aim = trigger.aim;
    }
    state.sampled_move = Some(SampledMove { tick, input, trigger });
}

pub(super) fn predict(state: &mut ClientState) {
    let Some(SampledMove { tick, input, trigger }) = state.sampled_move.take() else { return };
    state.net.predict(&mut state.physics, input, trigger.and_then(|trigger| trigger.view));
    if input.flags.contains(MoveFlags::RELOAD) {
        state.request(&Reload { on: tick });
    }
    if let Some(trigger) = trigger {
        predict_shot(state, tick, trigger);
    }
}

fn predict_shot(state: &mut ClientState, tick: Tick, trigger: Trigger) {
    let Some(player) = state.net.state() else { return };
    let shot = Predicted {
        tick,
        weapon: player.arms.weapon(),
        ray: Ray { origin: trigger.eye, direction: state.physics.shot_direction(player) },
        launched: trigger.view.map_or(state.frame.view_time, |view| view.time()),
    };
    state.effects.predict(&mut state.world, shot, &state.frame, &state.physics, &state.rig);
    state.fired.push(OwnShot { tick, frame: trigger.frame });
    state.tally.shots_fired += 1;
}
