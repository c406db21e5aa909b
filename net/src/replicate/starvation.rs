//! Whether a client drew an entity from a sample that the server no longer has.
//!
//! A tight budget or an outage can keep an entity's updates from a client for longer than history
//! reaches. The client then draws from its last sample, which no rewind can find. It is
//! *starved*: its shots are judged as usual, but their views are flagged with `ViewFault::Starved`,
//! because that entity may not be rewound exactly.

use std::collections::VecDeque;

use super::block::{each_bit, first_slot};
use super::scope_block::ScopeBlock;
use super::store::Store;
use crate::Tick;

/// The long waits for an update that have ended, in the order of the acks that ended them.
#[derive(Default)]
pub(super) struct LongWaits(VecDeque<LongWait>);

#[derive(Clone, Copy)]
pub(super) struct LongWait {
    /// The snapshot that the client had until then.
    pub from: Tick,
    /// The snapshot that ended the wait, and its datagram.
    pub to: Tick,
    pub seq: u64,
}

impl LongWaits {
    /// Call it before `scope` hears that `slots` of datagram `seq`, from `tick`, have arrived.
    #[inline]
    pub fn handle_ack(
        &mut self,
        scope: &ScopeBlock,
        slots: u64,
        tick: Tick,
        seq: u64,
        store: &Store,
    ) {
        // A short wait need not be recorded. At least half of history lies beyond the rewind cap, so
        // whatever a shot drew during such a wait is still in history.
        let long_ago = tick - store.keep_ticks / 4;
        if let Some(from) = oldest_drawn(scope, slots, long_ago, store) {
            self.0.push_back(LongWait { from, to: tick, seq });
        }
    }

    pub fn forget_before(&mut self, tick: Tick) {
        while self.0.pop_front_if(|wait| tick.is_after(wait.to)).is_some() {}
    }

    pub fn iter(&self) -> impl Iterator<Item = LongWait> {
        self.0.iter().copied()
    }
}

/// The oldest snapshot before `limit` from which the client draws an outdated sample of `slots`.
#[inline]
pub(super) fn oldest_drawn(
    scope: &ScopeBlock,
    slots: u64,
    limit: Tick,
    store: &Store,
) -> Option<Tick> {
    let is_drawn = |bit| {
        // The client may be drawing a component that the store no longer has.
        if scope.open & bit == 0 {
            return store.dirty[scope.block].ever_interpolated & bit != 0;
        }
        let components = store.components(first_slot(scope.block, bit));
        components.iter().any(|component| store.table.states[component.rule].interpolated)
    };
    let old = scope.outdated(slots).filter(|&(tick, _)| limit.is_after(tick));
    let drawn = old.filter(|&(_, slots)| each_bit(slots).any(is_drawn));
    drawn.map(|(tick, _)| tick).min_by_key(|tick| tick.since(limit))
}
