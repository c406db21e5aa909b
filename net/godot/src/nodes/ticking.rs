//! What the server's node and the client's share.

use godot::classes::node::ProcessMode;
use godot::prelude::*;

/// Has a node notified in every frame and physics tick. These are the internal notifications,
/// because a script's own `_process` would take the place of ours.
pub fn start(node: &mut Node) {
    node.set_process_internal(true);
    node.set_physics_process_internal(true);
    // The other end does not pause, and would time out.
    if node.get_process_mode() == ProcessMode::INHERIT {
        node.set_process_mode(ProcessMode::ALWAYS);
    }
}
