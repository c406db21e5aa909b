//! The server's record of one entity in one client's scope. Unlike a snapshot's entry, a *scope
//! entry* is never sent.

use crate::{EntityId, Tick};

/// Under a tight budget, an entity that is new to a client ranks as if it had waited this long.
const HEAD_START_TICKS: u32 = 30;

/// The ticks of one entity in scope, which are seldom read. Its state is in its block's sets.
pub(super) struct ScopeEntry {
    pub generation: u32,
    /// When it came into scope.
    pub since: Tick,
    /// The oldest snapshot of it that the client has acknowledged, if there is one.
    pub known_since: Tick,
    /// When it last began opening or closing. Only an ack of this snapshot or a later one ends that.
    pub state_since: Tick,
    /// When it was last sent, for its priority. It is updated only while the budget is tight.
    pub last_sent: Tick,
    /// While it is not open: the last snapshot of its slot that the client is sure to have, if its
    /// block's `has_older` says that there is one. Only `starvation` needs it.
    pub older_snapshot: Tick,
}

impl ScopeEntry {
    pub fn new(id: EntityId, tick: Tick) -> ScopeEntry {
        let generation = id.generation();
        let last_sent = tick - HEAD_START_TICKS;
        ScopeEntry {
            generation,
            since: tick,
            known_since: tick,
            state_since: tick,
            last_sent,
            older_snapshot: tick,
        }
    }
}

/// One entity's unbroken time in a client's scope. It outlives the scope entry, for the shots and
/// calls that were made during it.
#[derive(Clone, Copy)]
pub(super) struct ScopeSpan {
    pub id: EntityId,
    pub since: Tick,
    /// When it began closing.
    pub gone_since: Option<Tick>,
    /// The oldest snapshot of it that the client has acknowledged.
    pub known_since: Option<Tick>,
}
