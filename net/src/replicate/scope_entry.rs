//! One entity's time with one client.

use crate::{EntityId, Tick};

/// A newcomer competes as if it had waited this long.
const HEAD_START_TICKS: u32 = 30;

/// What is seldom needed of one entity's unbroken time in scope. The rest is in the sets of its
/// [`ScopeBlock`](super::scope_block::Stays).
pub(super) struct ScopeEntry {
    pub generation: u32,
    pub since: Tick,
    /// Once it is known: the first snapshot of it that the client is sure to have had.
    pub known_since: Tick,
    /// Acks of older snapshots say nothing about the present state.
    pub state_since: Tick,
    /// Kept up only while the client's room is short.
    pub sent: Tick,
    /// While it is not open: the last snapshot of its slot that the client is sure to have, if any.
    pub baseline: Tick,
}

impl ScopeEntry {
    pub fn new(id: EntityId, tick: Tick) -> ScopeEntry {
        let generation = id.generation();
        let sent = tick - HEAD_START_TICKS;
        ScopeEntry {
            generation,
            since: tick,
            known_since: tick,
            state_since: tick,
            sent,
            baseline: tick,
        }
    }
}

/// When an entity was in scope. It outlives the scope entry, for shots and calls that were made during it.
#[derive(Clone, Copy)]
pub(super) struct ScopeSpan {
    pub id: EntityId,
    pub since: Tick,
    pub gone_since: Option<Tick>,
    pub known_since: Option<Tick>,
}
