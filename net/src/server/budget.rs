//! How many bytes each client may be sent.

use std::time::Duration;

use super::peer::Peer;
use crate::connection::MAX_BODY;
use crate::{Tick, TickRate};

/// A snapshot waits until it can carry more than its headers...
pub(super) const WORTHWHILE_BYTES: f32 = 120.0;
/// ...but no longer than this, as it also carries the acks.
const LONGEST_SILENCE: Duration = Duration::from_millis(250);
const UNRELIABLE_SHARE: f32 = 0.25;

#[derive(Clone, Copy)]
pub(super) struct Budget {
    bytes_per_tick: f32,
    most_saved: f32,
    silence_ticks: i32,
}

impl Budget {
    pub fn new(bytes_per_second: u32, rate: TickRate, snapshot_rate: u32) -> Budget {
        let bytes = bytes_per_second as f32;
        Budget {
            bytes_per_tick: bytes * rate.dt_seconds(),
            most_saved: 2.0 * (bytes / snapshot_rate as f32).max(WORTHWHILE_BYTES),
            silence_ticks: rate.ticks_covering(LONGEST_SILENCE) as i32,
        }
    }

    /// The bytes that a client may be sent in `tick`; `None` if it is to wait for more.
    pub fn room<S, I>(&self, peer: &mut Peer<S, I>, tick: Tick) -> Option<usize> {
        let left = peer.bytes.refill(tick, self.bytes_per_tick, self.most_saved);
        let can_wait = peer.last_sent.is_some_and(|last| tick.since(last) < self.silence_ticks);
        (left >= WORTHWHILE_BYTES || !can_wait).then_some(left as usize)
    }

    pub fn unreliable_room<S, I>(&self, peer: &mut Peer<S, I>, tick: Tick) -> usize {
        let per_tick = self.bytes_per_tick * UNRELIABLE_SHARE;
        peer.unreliable_bytes.refill(tick, per_tick, MAX_BODY as f32) as usize
    }
}
