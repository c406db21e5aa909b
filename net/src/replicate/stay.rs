//! One entity's time with one client.

use crate::{EntityId, Tick};

/// A newcomer competes as if it had waited this long.
const HEAD_START_TICKS: u32 = 30;

/// What is seldom needed of one entity's unbroken stay. The rest is in the sets of its
/// [`Stays`](super::stays::Stays).
pub(super) struct Stay {
    pub generation: u32,
    pub since: Tick,
    /// Once it is known: the first snapshot of it that the client is sure to have had.
    pub known_since: Tick,
    /// Acks of older snapshots say nothing about the present stage.
    pub stage_since: Tick,
    /// Kept up only while the client's room is short.
    pub sent: Tick,
    /// Once it is known and no longer followed: the last snapshot that the client is sure to have.
    pub baseline: Tick,
}

impl Stay {
    pub fn begin(id: EntityId, tick: Tick) -> Stay {
        let (generation, sent) = (id.generation(), tick - HEAD_START_TICKS);
        Stay { generation, since: tick, known_since: tick, stage_since: tick, sent, baseline: tick }
    }
}

/// When a stay began and ended. It outlives the stay, for shots and calls that were made during it.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub id: EntityId,
    pub since: Tick,
    pub gone_since: Option<Tick>,
    pub known_since: Option<Tick>,
}
