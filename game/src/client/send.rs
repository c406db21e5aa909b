//! The Send group: packets go out, and the frame is told how the link is doing.

use super::state::ClientState;
use crate::frame::NetGraph;

pub(super) fn packets(state: &mut ClientState) {
    state.net.send();
}

/// Runs after the packets, so that the graph counts this frame's.
pub(super) fn net_graph(state: &mut ClientState) {
    let stats = state.net.stats();
    state.frame.net = NetGraph {
        rtt: stats.link.rtt,
        loss: stats.link.loss,
        corrections: stats.corrections,
        bytes_up: stats.link.bytes_sent,
        bytes_down: stats.link.bytes_received,
        bandwidth_up: stats.link.is_congested.then_some(stats.link.bandwidth),
        bandwidth_down: stats.downlink_bandwidth,
    };
}
