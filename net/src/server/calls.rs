//! Checks a client's RPCs for their rate and their owner, before anything is decoded.

use super::peer::Peer;
use super::{CallRefusal, ServerEvent};
use crate::TickRate;
use crate::replicate::{CALL_BURST_SECONDS, Message, Store};
use crate::wire::Malformed;

/// An honest client paces by its own clock, which may run this much faster than ours.
const CLOCK_TOLERANCE: f32 = 1.03;
/// Calls are counted in the tick that reads them, so one may seem this many ticks early.
const EARLY_TICKS: f32 = 2.0;
/// Nothing tells a client when an unreliable call has arrived, so the network may bunch this many
/// seconds' worth on top of a burst.
const UNRELIABLE_BUNCHING_SECONDS: f32 = 3.0;

/// The event that a call from `peer`, in its datagram `seq`, comes to.
pub(super) fn admit<S, I>(
    peer: &mut Peer<S, I>,
    (message, seq): (&[u8], u64),
    store: &Store,
    rate: TickRate,
) -> Result<ServerEvent, Malformed> {
    let call = Message::open(&store.table, message, true)?;
    let client = peer.id;
    let rpc = call.row.name;
    let per_second = call.row.per_second as f32;
    let per_tick = per_second * rate.dt_seconds();
    let bunching = if call.row.reliable { 0.0 } else { UNRELIABLE_BUNCHING_SECONDS };
    let burst = per_second * (CALL_BURST_SECONDS + bunching);

    let bucket = &mut peer.call_buckets[call.rule];
    if bucket.refill(store.tick, per_tick * CLOCK_TOLERANCE, burst) + EARLY_TICKS * per_tick < 1.0 {
        return Ok(ServerEvent::CallRefused { client, rpc, reason: CallRefusal::TooOften });
    }
    bucket.tokens -= 1.0;
    // A reliable call is in order with the news that its client has loaded, whichever datagram brings it.
    if peer.loading.is_some() || !call.row.reliable && seq < peer.first_seq_in {
        return Ok(ServerEvent::CallRefused { client, rpc, reason: CallRefusal::OldLevel });
    }
    if store.owner(call.entity) != Ok(Some(client)) {
        return Ok(ServerEvent::CallRefused { client, rpc, reason: CallRefusal::NotOwner });
    }
    Ok(ServerEvent::Call { client, call: call.decode()? })
}
