//! How many bytes each client may be sent: the lesser of what its path carries and the game's cap.

use std::time::Duration;

use super::peer::Peer;
use crate::connection::{Connection, MAX_BODY, Pace};
use crate::{Tick, TickRate};

/// Under a cap, a snapshot waits until it can carry more than its headers...
pub(super) const WORTHWHILE_BYTES: f32 = 120.0;
/// ...but no longer than this, as it also carries the acks.
const LONGEST_SILENCE: Duration = Duration::from_millis(250);
/// About what TCP sends before it knows anything of a path.
const FREE_BURST_BYTES: usize = 14_400;
const UNRELIABLE_SHARE: f32 = 0.25;

/// What one client may be sent in one snapshot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SendQuota {
    Nothing,
    /// Acknowledgements and the move ack, but no entity and no call.
    Heartbeat,
    Snapshot {
        bytes: usize,
        /// For unreliable calls; `None` while there is room for them all.
        unreliable_bytes: Option<usize>,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// In bytes a second.
    cap: Option<f32>,
    rate: TickRate,
    snapshot_rate: u32,
    silence_ticks: i32,
}

impl Budget {
    pub fn new(cap: Option<u32>, rate: TickRate, snapshot_rate: u32) -> Budget {
        let silence_ticks = rate.ticks_covering(LONGEST_SILENCE) as i32;
        Budget { cap: cap.map(|bytes| bytes as f32), rate, snapshot_rate, silence_ticks }
    }

    /// Ask once for each snapshot.
    pub fn quota<S, I>(
        &self,
        peer: &mut Peer<S, I>,
        connection: &mut Connection,
        tick: Tick,
        now: Duration,
    ) -> SendQuota {
        let pace = connection.pace(FREE_BURST_BYTES, now);
        let Some(capped) = self.room_under_cap(peer, tick) else { return SendQuota::Nothing };
        let bytes = match pace {
            Pace::Wait => return SendQuota::Nothing,
            Pace::Heartbeat | Pace::Send(0) => return SendQuota::Heartbeat,
            Pace::Send(bytes) => bytes.min(capped),
        };
        let narrow_path = connection.congested_bandwidth().map(|bytes| bytes as f32);
        let unreliable_bytes =
            self.cap.into_iter().chain(narrow_path).reduce(f32::min).map(|limit| {
                let per_tick = limit * self.rate.dt_seconds() * UNRELIABLE_SHARE;
                peer.unreliable_bytes.refill(tick, per_tick, (MAX_BODY as f32).max(per_tick))
                    as usize
            });
        SendQuota::Snapshot { bytes, unreliable_bytes }
    }

    /// `None` if the client is to wait for more.
    fn room_under_cap<S, I>(&self, peer: &mut Peer<S, I>, tick: Tick) -> Option<usize> {
        let Some(cap) = self.cap else { return Some(usize::MAX) };
        let most_saved = 2.0 * (cap / self.snapshot_rate as f32).max(WORTHWHILE_BYTES);
        let tokens = peer.bytes.refill(tick, cap * self.rate.dt_seconds(), most_saved);
        let can_wait = peer.last_sent.is_some_and(|last| tick.since(last) < self.silence_ticks);
        (tokens >= WORTHWHILE_BYTES || !can_wait).then_some(tokens as usize)
    }
}
