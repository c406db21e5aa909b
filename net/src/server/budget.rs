//! How many bytes each client may be sent: the lesser of what its path carries and the game's cap.

use std::time::Duration;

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

/// A token bucket, refilled when it is looked at.
#[derive(Clone, Copy)]
pub(super) struct TokenBucket {
    pub tokens: f32,
    filled_in: Tick,
}

impl TokenBucket {
    pub fn full(now: Tick) -> TokenBucket {
        TokenBucket { tokens: f32::MAX, filled_in: now }
    }

    pub fn refill(&mut self, now: Tick, per_tick: f32, most: f32) -> f32 {
        let ticks = now.since(std::mem::replace(&mut self.filled_in, now)) as u32;
        self.tokens = (self.tokens + ticks as f32 * per_tick).min(most);
        self.tokens
    }
}

/// What is left of one client's budget.
pub(super) struct Allowance {
    pub bytes: TokenBucket,
    pub unreliable_bytes: TokenBucket,
    /// For the snapshot that is being made.
    pub quota: SendQuota,
    pub last_sent: Option<Tick>,
}

impl Allowance {
    pub fn new(now: Tick) -> Allowance {
        let full = TokenBucket::full(now);
        Allowance {
            bytes: full,
            unreliable_bytes: full,
            quota: SendQuota::Nothing,
            last_sent: None,
        }
    }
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
    pub fn quota(
        &self,
        allowance: &mut Allowance,
        connection: &mut Connection,
        tick: Tick,
        now: Duration,
    ) -> SendQuota {
        let pace = connection.pace(FREE_BURST_BYTES, now);
        let Some(capped) = self.room_under_cap(allowance, tick) else { return SendQuota::Nothing };
        let bytes = match pace {
            Pace::Wait => return SendQuota::Nothing,
            Pace::Heartbeat | Pace::Send(0) => return SendQuota::Heartbeat,
            Pace::Send(bytes) => bytes.min(capped),
        };
        let narrow_path = connection.congested_bandwidth().map(|bytes| bytes as f32);
        let unreliable_bytes =
            self.cap.into_iter().chain(narrow_path).reduce(f32::min).map(|limit| {
                let per_tick = limit * self.rate.dt_seconds() * UNRELIABLE_SHARE;
                allowance.unreliable_bytes.refill(tick, per_tick, (MAX_BODY as f32).max(per_tick))
                    as usize
            });
        SendQuota::Snapshot { bytes, unreliable_bytes }
    }

    /// `None` if the client is to wait for more.
    fn room_under_cap(&self, allowance: &mut Allowance, tick: Tick) -> Option<usize> {
        let Some(cap) = self.cap else { return Some(usize::MAX) };
        let most_saved = 2.0 * (cap / self.snapshot_rate as f32).max(WORTHWHILE_BYTES);
        let tokens = allowance.bytes.refill(tick, cap * self.rate.dt_seconds(), most_saved);
        let can_wait =
            allowance.last_sent.is_some_and(|last| tick.since(last) < self.silence_ticks);
        (tokens >= WORTHWHILE_BYTES || !can_wait).then_some(tokens as usize)
    }
}
