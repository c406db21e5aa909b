//! One client's scope in one block of 64 slots.
//!
//! Entities that merely move are handled 64 at a time, and those at rest not at all. Only opening,
//! closing and private entities are looked at one by one.

use super::block::{each_bit, first_slot, put, rank};
use super::row::Viewer;
use super::scope_entry::{ScopeEntry, ScopeSpan};
use super::scope_history::ScopeHistory;
use super::slot_ticks::SlotTicks;
use super::store::Store;
use crate::{EntityId, Tick};

/// Each `u64` is a set of slots. A slot is in at most one of `opening`, `open` and `closing`.
#[derive(Default)]
pub(super) struct ScopeBlock {
    /// Sent whole until one copy is acknowledged.
    pub opening: u64,
    /// Sent as deltas.
    pub open: u64,
    /// Sent as gone until one copy is acknowledged.
    pub closing: u64,
    /// Owned by this client.
    pub owned: u64,
    /// Entities of which this client gets more or less than the public components. Their deltas are
    /// encoded for it alone.
    pub private: u64,
    /// Beyond the `near` distance, so updated only once in every `far_ticks`.
    pub far: u64,
    /// The far ones that have been sent since the client's last turn for far entities began.
    pub far_sent: u64,
    /// The baseline of each open entity that has a change which is not yet acknowledged.
    pub baselines: SlotTicks,
    /// The client has acknowledged an entry of these since they came into scope.
    known: u64,
    /// Opening or closing slots for which the client still has something older, from the snapshot
    /// in [`ScopeEntry::older_snapshot`]. That may be of an earlier span, or of an earlier entity.
    has_older: u64,
    /// One for each tracked slot, in order.
    entries: Vec<ScopeEntry>,
    /// For each private one, in the same order, a bit for each rule that the client may hold.
    private_rules: Vec<u64>,
    pub block: usize,
}

impl ScopeBlock {
    pub fn of_block(block: usize) -> ScopeBlock {
        ScopeBlock { block, ..ScopeBlock::default() }
    }

    /// Those that the client should hold.
    #[inline]
    pub fn in_scope(&self) -> u64 {
        self.opening | self.open
    }

    /// Those that have a scope entry.
    #[inline]
    pub fn tracked(&self) -> u64 {
        self.in_scope() | self.closing
    }

    /// Whether the next snapshot has work to do here even if nothing changes.
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.opening | self.closing | self.far_sent != 0 || !self.baselines.is_empty()
    }

    /// Those that may be sent a delta now: all but the far ones that must wait for their next turn.
    #[inline]
    pub fn ready(&self) -> u64 {
        !(self.far & self.far_sent)
    }

    /// `bit` must be [tracked](Self::tracked), here and in the methods below.
    #[inline]
    pub fn get(&self, bit: u64) -> &ScopeEntry {
        &self.entries[rank(self.tracked(), bit)]
    }

    #[inline]
    pub fn get_mut(&mut self, bit: u64) -> &mut ScopeEntry {
        let at = rank(self.tracked(), bit);
        &mut self.entries[at]
    }

    /// A bit for each rule whose component the client may hold, if the entity has it.
    #[inline]
    pub fn visible(&self, bit: u64, store: &Store) -> u64 {
        match self.private & bit {
            0 => store.table.public,
            _ => self.private_rules[rank(self.private, bit)],
        }
    }

    pub fn span(&self, bit: u64) -> ScopeSpan {
        let entry = self.get(bit);
        ScopeSpan {
            id: EntityId::new(first_slot(self.block, bit), entry.generation),
            since: entry.since,
            gone_since: (self.closing & bit != 0).then_some(entry.state_since),
            known_since: (self.known & bit != 0).then_some(entry.known_since),
        }
    }

    /// Adds an entity that is not in scope. If its slot is still closing, that span ends now: the
    /// new entity's first entry replaces whatever the client has in the slot.
    pub fn add(
        &mut self,
        bit: u64,
        id: EntityId,
        store: &Store,
        viewer: Viewer,
        history: &mut ScopeHistory,
    ) {
        let mut entry = ScopeEntry::new(id, store.tick);
        if self.closing & bit != 0 {
            entry.older_snapshot = self.get(bit).older_snapshot;
            history.push(store.tick, self.remove(bit));
        }
        // Doubling would waste up to half of what a large match keeps for each client.
        if self.entries.len() == self.entries.capacity() {
            self.entries.reserve_exact(4);
        }
        self.entries.insert(rank(self.tracked(), bit), entry);
        self.opening |= bit;
        self.update_visibility(bit, store, viewer, true, history);
    }

    pub fn close(&mut self, bit: u64, store: &Store, history: &mut ScopeHistory) {
        history.visibility.close(self.span(bit).id, store.tick);
        self.leave_state(bit, store);
        self.closing |= bit;
    }

    /// Works out again which components the client may hold, for entities that were restructured or
    /// that have a `when` rule.
    #[inline]
    pub fn handle_structure_changes(
        &mut self,
        store: &Store,
        viewer: Viewer,
        history: &mut ScopeHistory,
    ) {
        let dirty = &store.dirty[self.block];
        for bit in each_bit(dirty.restructured.public) {
            let entity = &store.entities[first_slot(self.block, bit)];
            let owner = entity.as_ref().and_then(|entity| entity.owner);
            put(&mut self.owned, bit, owner == Some(viewer.client));
        }
        // A component that is not public can only concern its owner, or a client that has it already.
        // One that a `when` rule newly allows is found through `conditional`.
        let restructured =
            dirty.restructured.public | dirty.restructured.any & (self.private | self.owned);
        for bit in each_bit((restructured | dirty.conditional) & self.in_scope()) {
            self.update_visibility(bit, store, viewer, restructured & bit != 0, history);
        }
    }

    /// Reopens the entity if the client's set of components changes, and closes it after a despawn.
    fn update_visibility(
        &mut self,
        bit: u64,
        store: &Store,
        viewer: Viewer,
        is_restructured: bool,
        history: &mut ScopeHistory,
    ) {
        let id = self.span(bit).id;
        let Some(entity) = store.entity(id) else {
            return self.close_despawned(bit, store, viewer, history);
        };
        let viewer = Viewer { entity: id, is_owner: self.owned & bit != 0, ..viewer };
        let rules = store.private_rules(entity.components.iter(), viewer);
        if self.set_private(bit, rules) != rules || is_restructured {
            history.visibility.record(
                store,
                id,
                entity.components.iter(),
                self.visible(bit, store),
            );
            self.leave_state(bit, store);
            self.opening |= bit;
        }
    }

    fn close_despawned(
        &mut self,
        bit: u64,
        store: &Store,
        viewer: Viewer,
        history: &mut ScopeHistory,
    ) {
        let id = self.span(bit).id;
        let delayed = store.removed.delayed(id, store.tick);
        if let Some(first) = delayed.clone().next() {
            // The last samples have yet to be sent, and the owner or a condition may have changed
            // since the last snapshot, so the rules are asked once more.
            let viewer =
                Viewer { entity: id, is_owner: first.owner == Some(viewer.client), ..viewer };
            let components = delayed.map(|removed| &removed.component);
            self.set_private(bit, store.private_rules(components.clone(), viewer));
            history.visibility.record(store, id, components, self.visible(bit, store));
        }
        self.close(bit, store, history);
    }

    /// Sets which rules the client may hold, with `None` for the public ones. Returns the old value.
    fn set_private(&mut self, bit: u64, rules: Option<u64>) -> Option<u64> {
        let at = rank(self.private, bit);
        let was_private = self.private & bit != 0;
        let before = was_private.then(|| self.private_rules.remove(at));
        rules.inspect(|&rules| self.private_rules.insert(at, rules));
        put(&mut self.private, bit, rules.is_some());
        before
    }

    /// Gives a baseline to each open entity that has just changed, and takes it from each whose
    /// changes have all been acknowledged. Those with a baseline are the ones that need a delta.
    #[inline]
    pub fn find_changes(&mut self, store: &Store) {
        let dirty = &store.dirty[self.block];

        let changed_if_private =
            dirty.changed_for_owner & self.owned | dirty.changed.any & !self.owned;
        let changed = dirty.changed.public & !self.private | changed_if_private & self.private;
        // An entity with no baseline was up to date, so the last snapshot serves as its baseline.
        self.baselines.add_newest(changed & self.open, store.last_snapshot);
        // Acks have moved baselines on. An entity with no change after its baseline is up to date.
        self.baselines.retain(|baseline, slots| {
            let private = each_bit(slots & self.private).filter(|&bit| {
                let visible = self.private_rules[rank(self.private, bit)];
                store.changes(first_slot(self.block, bit), visible, baseline) != 0
            });
            private.sum::<u64>() | dirty.public_changes.after(baseline) & !self.private
        });
    }

    /// Handles the ack of the entries for `slots` in the snapshot of `tick`. Baselines move forward to
    /// that tick, opening entities become open, and closing ones are passed to `ended`.
    ///
    /// With `thins`, a baseline on an even tick ignores the ack of the very next tick. Most
    /// baselines are then even, so more clients share each one.
    #[inline]
    pub fn acknowledge(
        &mut self,
        slots: u64,
        tick: Tick,
        thins: bool,
        mut ended: impl FnMut(ScopeSpan),
    ) {
        let skips_this_tick = thins && !tick.0.is_multiple_of(2);
        let held_back = if skips_this_tick { self.baselines.after(tick - 2) } else { 0 };
        if slots & !held_back != 0 {
            self.baselines.advance(slots & !held_back, tick);
        }
        for bit in each_bit(slots & (self.opening | self.closing)) {
            let &ScopeEntry { since, state_since, .. } = self.get(bit);
            let was_of_this_span = !since.is_after(tick);
            let was_gone = self.closing & bit != 0 && !state_since.is_after(tick);
            if was_of_this_span && !was_gone {
                self.note_known(bit, tick);
            }
            if state_since.is_after(tick) {
                self.note_older(bit, tick);
                continue;
            }
            self.has_older &= !bit;
            if self.closing & bit != 0 {
                ended(self.remove(bit));
            } else {
                self.opening &= !bit;
                self.open |= bit;
                self.baselines.set(bit, tick);
            }
        }
    }

    /// The client has had the entity in the snapshot of `tick`.
    fn note_known(&mut self, bit: u64, tick: Tick) {
        let was_known = self.known & bit != 0;
        self.known |= bit;
        let entry = self.get_mut(bit);
        if !was_known || entry.known_since.is_after(tick) {
            entry.known_since = tick;
        }
    }

    /// The client has the slot as it was in the snapshot of `tick`, before the present state began.
    fn note_older(&mut self, bit: u64, tick: Tick) {
        if self.has_older & bit == 0 || tick.is_after(self.get(bit).older_snapshot) {
            self.get_mut(bit).older_snapshot = tick;
        }
        self.has_older |= bit;
    }

    /// Those of `slots` of which the client has an old version, grouped by that version's snapshot.
    #[inline]
    pub fn outdated(&self, slots: u64) -> impl Iterator<Item = (Tick, u64)> {
        let not_open = each_bit(slots & self.has_older);
        let open = self.baselines.iter().map(move |(baseline, group)| (baseline, group & slots));
        open.chain(not_open.map(|bit| (self.get(bit).older_snapshot, bit)))
    }

    /// The caller must put it in another state.
    fn leave_state(&mut self, bit: u64, store: &Store) {
        if self.open & bit != 0 {
            // With no unacknowledged change, the client is up to date as of the last snapshot.
            let group = self.baselines.iter().find(|(_, slots)| slots & bit != 0);
            self.note_older(bit, group.map_or(store.last_snapshot, |(baseline, _)| baseline));
        }
        self.get_mut(bit).state_since = store.tick;
        self.opening &= !bit;
        self.open &= !bit;
        self.baselines.remove(bit);
    }

    /// For an entity that is closing.
    fn remove(&mut self, bit: u64) -> ScopeSpan {
        let span = self.span(bit);
        self.entries.remove(rank(self.tracked(), bit));
        self.closing &= !bit;
        self.known &= !bit;
        self.set_private(bit, None);
        span
    }
}
