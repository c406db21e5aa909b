//! All that the server keeps for one client.

use std::time::Duration;

use serde::Serialize;

use super::PeerStats;
use super::budget::SendQuota;
use crate::moves::{MAX_STATE_BYTES, MoveAck, MoveBuffer};
use crate::replicate::{ClientReplication, Outbox};
use crate::shots::EyeHistory;
use crate::wire::codec::{self, Unsendable};
use crate::{ClientId, Tick};

pub(super) struct Peer<S, I> {
    pub id: ClientId,
    pub replication: ClientReplication,
    pub outbox: Outbox,
    pub moves: MoveBuffer<I>,
    pub player: PlayerState<S>,
    /// Empty unless the game tracks eyes.
    pub eyes: EyeHistory,
    pub stats: PeerStats,
    /// For each RPC, how many calls it may still make.
    pub call_buckets: Vec<TokenBucket>,
    pub bytes: TokenBucket,
    pub unreliable_bytes: TokenBucket,
    /// For the snapshot that is being made.
    pub quota: SendQuota,
    pub last_heard: Tick,
    /// When its clocks last had cause to jump: it joined, its link stopped or was badly queued, or
    /// its moves came out of time.
    pub last_interrupted: Tick,
    pub last_sent: Option<Tick>,
    pub last_acked: Option<Tick>,
    /// The round trip with its jitter, which falls only slowly: so does an honest view's delay.
    pub recent_round_trip: Duration,
    pub interest_reviewed: Option<Tick>,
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

/// The state that a client predicts, and whether it is known to have it right.
#[derive(Default)]
pub(super) struct PlayerState<S> {
    pub state: S,
    revision: u16,
    agreed: bool,
    /// The revision that the client last showed itself to have.
    agreed_revision: Option<u16>,
    /// The last move was run without the client's input.
    is_forced: bool,
    /// What the client claimed for the move that is being run.
    pub claimed: Option<u16>,
}

impl<S: Serialize> PlayerState<S> {
    /// The server did something that the client could not predict. Returns whether that ends an
    /// agreement.
    pub fn revise(&mut self) -> bool {
        self.revision = self.revision.wrapping_add(1);
        self.claimed = None;
        std::mem::take(&mut self.agreed)
    }

    /// Call it for each move. A run of forced moves is one revision, made as it ends, so that it costs
    /// the client one correction. Returns whether that ends an agreement.
    pub fn begin_move(&mut self, is_forced: bool) -> bool {
        match (std::mem::replace(&mut self.is_forced, is_forced), is_forced) {
            (_, true) => std::mem::take(&mut self.agreed),
            (true, false) => self.revise(),
            (false, false) => false,
        }
    }

    /// Returns whether the comparison ends an agreement.
    pub fn compare_with_claim(&mut self) -> bool {
        let Some(claimed) = self.claimed.take() else { return false };
        let agreed = claimed == codec::checksum(&(self.revision, &self.state));
        if agreed {
            self.agreed_revision = Some(self.revision);
        }
        std::mem::replace(&mut self.agreed, agreed) && !agreed
    }
}

impl<S: Serialize, I> Peer<S, I> {
    pub fn move_ack(&mut self) -> Result<MoveAck, Unsendable> {
        let is_forced = self.player.is_forced;
        let arrival = self.moves.take_arrival();
        // The client would ignore this state, and its link is in no shape to carry it.
        if is_forced && self.player.agreed_revision == Some(self.player.revision) {
            return Ok(MoveAck { ack: None, state: None, is_forced: false, arrival });
        }
        let mut state = None;
        if !self.player.agreed {
            let bytes = codec::encode(&self.player.state)?;
            if bytes.len() > MAX_STATE_BYTES {
                return Err(Unsendable);
            }
            state = Some((self.player.revision, bytes));
        }
        Ok(MoveAck { ack: self.moves.last_run(), state, is_forced, arrival })
    }
}
