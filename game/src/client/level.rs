//! Follows the server from level to level, and starts afresh after a reconnect.

use hindsight_net::ClientEvent;

use super::LoadError;
use super::state::ClientState;
use crate::frame::Scene;
use crate::replicated::Welcome;

/// Takes the server's settings once it has answered, before any move is made with them.
pub(super) fn read_first_welcome(state: &mut ClientState) {
    if state.welcome.is_none() && state.net.welcome().is_some() {
        let read = read_welcome(state);
        leave_on_error(state, read.map(drop));
    }
}

pub(super) fn handle_event(state: &mut ClientState, event: &ClientEvent) {
    match event {
        ClientEvent::LoadLevel(_) if state.net.is_loading() => {
            forget_match(state);
            let held = Scene { level: state.physics.level.clone(), rig: state.rig.clone() };
            let begun = read_welcome(state)
                .and_then(|welcome| state.loader.begin(&mut state.net, welcome, held));
            leave_on_error(state, begun);
        }
        ClientEvent::Downloaded(file, contents) => state.loader.handle_download(*file, contents),
        ClientEvent::DownloadFailed(error) => leave_on_error(state, Err((*error).into())),
        ClientEvent::Reconnected => {
            state.tally.reconnects += 1;
            forget_match(state);
        }
        _ => {}
    }
}

pub(super) fn finish_loading(state: &mut ClientState) {
    let Some(level) = state.net.level().filter(|_| state.net.is_loading()) else { return };
    match state.loader.poll() {
        Ok(None) => {}
        Ok(Some(scene)) => {
            state.physics.level = scene.level;
            state.rig = scene.rig.sized(state.physics.tuning.heights());
            state.net.finish_loading(level);
        }
        Err(error) => leave_on_error(state, Err(error)),
    }
}

fn read_welcome(state: &mut ClientState) -> Result<Welcome, LoadError> {
    let welcome = state.net.welcome().and_then(Welcome::from_bytes);
    let (welcome, rate) = welcome.zip(state.net.tick_rate()).ok_or(LoadError::Settings)?;
    state.physics.tuning = welcome.tuning.clone();
    state.rig = state.rig.sized(welcome.tuning.heights());
    state.physics.has_spread = welcome.has_spread;
    state.physics.rate = rate;
    Ok(state.welcome.insert(welcome).clone())
}

fn leave_on_error(state: &mut ClientState, outcome: Result<(), LoadError>) {
    if let Err(error) = outcome {
        state.load_error.get_or_insert(error);
        state.net.disconnect();
    }
}

/// Drops what the client remembers beside its entities, which `net` has just despawned.
fn forget_match(state: &mut ClientState) {
    state.smoothing.clear();
    state.placements = None;
    state.effects = Default::default();
    state.hud = Default::default();
    state.kill_cam.restart();
    state.frame.hud.spectators = Default::default();
    #[cfg(feature = "debug-draw")]
    {
        state.traces.clear();
        state.frame.debug.clear();
    }
}
