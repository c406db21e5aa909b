//! All that the server keeps for one client.

use std::time::Duration;

use serde::Serialize;

use super::PeerStats;
use crate::moves::{Answer, MAX_STATE_BYTES, MoveBuffer};
use crate::replicate::{Feed, Outbox};
use crate::wire::codec::{self, Unsendable};
use crate::{ClientId, Tick};

pub(super) struct Peer<S, I> {
    pub id: ClientId,
    pub feed: Feed,
    pub outbox: Outbox,
    pub moves: MoveBuffer<I>,
    pub own: OwnState<S>,
    pub stats: PeerStats,
    /// For each RPC, how many calls it may still make.
    pub call_allowances: Vec<Allowance>,
    pub bytes: Allowance,
    pub unreliable_bytes: Allowance,
    pub last_sent: Option<Tick>,
    pub last_acked: Option<Tick>,
    /// The round trip with its jitter, which falls only slowly: so does an honest view's delay.
    pub recent_round_trip: Duration,
    pub interest_reviewed: Option<Tick>,
}

/// A token bucket, refilled when it is looked at.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub left: f32,
    filled_in: Tick,
}

impl Allowance {
    pub fn full(now: Tick) -> Allowance {
        Allowance { left: f32::MAX, filled_in: now }
    }

    pub fn refill(&mut self, now: Tick, per_tick: f32, most: f32) -> f32 {
        let ticks = now.since(std::mem::replace(&mut self.filled_in, now)) as u32;
        self.left = (self.left + ticks as f32 * per_tick).min(most);
        self.left
    }
}

/// The state that a client predicts, and whether it is known to have it right.
#[derive(Default)]
pub(super) struct OwnState<S> {
    pub state: S,
    revision: u16,
    agreed: bool,
    /// What the client claimed for the move that is being run.
    pub claimed: Option<u16>,
}

impl<S: Serialize> OwnState<S> {
    /// The server did something that the client could not predict. Returns whether that ends an
    /// agreement.
    pub fn revise(&mut self) -> bool {
        self.revision = self.revision.wrapping_add(1);
        self.claimed = None;
        std::mem::take(&mut self.agreed)
    }

    /// Returns whether the comparison ends an agreement.
    pub fn compare_with_claim(&mut self) -> bool {
        let Some(claimed) = self.claimed.take() else { return false };
        let agreed = claimed == codec::checksum(&(self.revision, &self.state));
        std::mem::replace(&mut self.agreed, agreed) && !agreed
    }
}

impl<S: Serialize, I> Peer<S, I> {
    pub fn answer(&mut self) -> Result<Answer, Unsendable> {
        let mut state = None;
        if !self.own.agreed {
            let bytes = codec::encode(&self.own.state)?;
            if bytes.len() > MAX_STATE_BYTES {
                return Err(Unsendable);
            }
            state = Some((self.own.revision, bytes));
        }
        Ok(Answer { ack: self.moves.last_run(), state, arrival: self.moves.take_arrival() })
    }
}
