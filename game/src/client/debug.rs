//! Puts the server's account of the player's shots into the frame.

use super::state::ClientState;
use crate::frame::DebugShot;

/// A frame shows the newest shot and the newest hit.
pub(super) fn draw(state: &mut ClientState) {
    for trace in state.traces.drain(..) {
        let [present, rewound] = [0, 1]
            .map(|side| trace.stances.iter().map(|pair| state.rig.pose(&pair[side])).collect());
        let hit = trace.hit.map(|capsule| (capsule, trace.trace[1]));
        state.frame.debug.retain(|old| old.hit.is_some() && hit.is_none());
        state.frame.debug.push(DebugShot { present, rewound, trace: trace.trace, hit });
    }
}
