//! One client's stays in one block. Entities that merely move are handled a word at a time, and
//! those at rest not at all.

use super::block::{each_bit, first_slot, put, rank};
use super::dates::Dates;
use super::stay::{Span, Stay};
use super::{Store, Viewer};
use crate::{EntityId, Tick};

/// Each stay is in one of three stages: introducing, following or leaving.
#[derive(Default)]
pub(super) struct Stays {
    /// Sent whole until one copy is acknowledged.
    pub introducing: u64,
    /// Sent as deltas.
    pub following: u64,
    pub leaving: u64,
    pub owned: u64,
    /// The client may hold other components than the public ones, so it shares no encoding.
    pub private: u64,
    /// Updated only once in each of the client's turns.
    pub far: u64,
    /// Far ones that were sent since the client's last turn.
    pub served: u64,
    /// The baseline of each followed entity that has a change which is not yet acknowledged.
    pub behind: Dates,
    /// The client has certainly held them.
    known: u64,
    /// In the order of their slots.
    all: Vec<Stay>,
    /// For each private one, in the same order, a bit for each rule that the client may hold.
    private_rules: Vec<u64>,
    pub block: usize,
}

impl Stays {
    pub fn of_block(block: usize) -> Stays {
        Stays { block, ..Stays::default() }
    }

    /// Those that the client should hold.
    #[inline]
    pub fn held(&self) -> u64 {
        self.introducing | self.following
    }

    #[inline]
    pub fn present(&self) -> u64 {
        self.held() | self.leaving
    }

    /// Whether anything is due, or waits for a turn.
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.introducing | self.leaving | self.served != 0 || !self.behind.is_empty()
    }

    /// Those that need not wait for their turn.
    #[inline]
    pub fn ready(&self) -> u64 {
        !(self.far & self.served)
    }

    /// `bit` must be [present](Self::present), here and in the methods below.
    #[inline]
    pub fn get(&self, bit: u64) -> &Stay {
        &self.all[rank(self.present(), bit)]
    }

    #[inline]
    pub fn get_mut(&mut self, bit: u64) -> &mut Stay {
        let at = rank(self.present(), bit);
        &mut self.all[at]
    }

    /// A bit for each rule whose component the client may hold, if the entity has it.
    #[inline]
    pub fn visible(&self, bit: u64, store: &Store) -> u64 {
        match self.private & bit {
            0 => store.table.public,
            _ => self.private_rules[rank(self.private, bit)],
        }
    }

    pub fn span(&self, bit: u64) -> Span {
        let stay = self.get(bit);
        Span {
            id: EntityId::new(first_slot(self.block, bit), stay.generation),
            since: stay.since,
            gone_since: (self.leaving & bit != 0).then_some(stay.stage_since),
            known_since: (self.known & bit != 0).then_some(stay.known_since),
        }
    }

    /// Begins a stay for an entity that is not held. Returns the one that it cuts short, if any.
    pub fn begin(&mut self, bit: u64, id: EntityId, store: &Store, viewer: Viewer) -> Option<Span> {
        let ended = (self.leaving & bit != 0).then(|| self.remove(bit));
        // Doubling would waste up to half of what a large match keeps for each client.
        if self.all.len() == self.all.capacity() {
            self.all.reserve_exact(4);
        }
        self.all.insert(rank(self.present(), bit), Stay::begin(id, store.tick));
        self.introducing |= bit;
        self.review(bit, store, viewer, true);
        ended
    }

    pub fn leave(&mut self, bit: u64, tick: Tick) {
        self.end_stage(bit, tick);
        self.leaving |= bit;
    }

    /// Works out again what the client may hold of entities that changed their shape, or that have
    /// a condition.
    #[inline]
    pub fn review_news(&mut self, store: &Store, viewer: Viewer) {
        let news = &store.news[self.block];
        for bit in each_bit(news.reshaped.public) {
            let entity = &store.entities[first_slot(self.block, bit)];
            let owner = entity.as_ref().and_then(|entity| entity.owner);
            put(&mut self.owned, bit, owner == Some(viewer.client));
        }
        let reshaped = news.reshaped.public | news.reshaped.any & (self.private | self.owned);
        for bit in each_bit((reshaped | news.conditional) & self.held()) {
            self.review(bit, store, viewer, reshaped & bit != 0);
        }
    }

    fn review(&mut self, bit: u64, store: &Store, viewer: Viewer, is_reshaped: bool) {
        let Some(entity) = store.entity(self.span(bit).id) else {
            return self.leave(bit, store.tick);
        };
        let rules =
            store.private_rules(entity, Viewer { is_owner: self.owned & bit != 0, ..viewer });
        if self.set_private(bit, rules) != rules || is_reshaped {
            self.end_stage(bit, store.tick);
            self.introducing |= bit;
        }
    }

    /// Returns what it was before.
    fn set_private(&mut self, bit: u64, rules: Option<u64>) -> Option<u64> {
        let (at, was_private) = (rank(self.private, bit), self.private & bit != 0);
        let before = was_private.then(|| self.private_rules.remove(at));
        rules.inspect(|&rules| self.private_rules.insert(at, rules));
        put(&mut self.private, bit, rules.is_some());
        before
    }

    /// Leaves in [`behind`](Self::behind) exactly those with a change that the client may lack.
    #[inline]
    pub fn find_changes(&mut self, store: &Store) {
        let news = &store.news[self.block];
        // What the client had acknowledged of these was still their value in the last snapshot.
        let privately = news.changed_for_owner & self.owned | news.changed.any & !self.owned;
        let changed = news.changed.public & !self.private | privately & self.private;
        self.behind.add_newest(changed & self.following, store.last_snapshot);
        self.behind.retain(|baseline, slots| {
            let private = each_bit(slots & self.private).filter(|&bit| {
                let visible = self.private_rules[rank(self.private, bit)];
                store.changes(first_slot(self.block, bit), visible, baseline) != 0
            });
            private.sum::<u64>() | news.public_changes.after(baseline) & !self.private
        });
    }

    /// The client has the entries for `slots` of the snapshot of `tick`. If it `thins` its baselines,
    /// one that would move on by a single tick waits for an even one.
    #[inline]
    pub fn acknowledge(
        &mut self,
        slots: u64,
        tick: Tick,
        thins: bool,
        mut ended: impl FnMut(Span),
    ) {
        let passes_over = thins && !tick.0.is_multiple_of(2);
        let held_back = if passes_over { self.behind.after(tick - 2) } else { 0 };
        if slots & !held_back != 0 {
            self.behind.advance(slots & !held_back, tick);
        }
        for bit in each_bit(slots & (self.introducing | self.leaving)) {
            let &Stay { since, stage_since, .. } = self.get(bit);
            if !since.is_after(tick) && (stage_since.is_after(tick) || self.leaving & bit == 0) {
                self.note_known(bit, tick);
            }
            if stage_since.is_after(tick) {
                continue;
            } else if self.leaving & bit != 0 {
                ended(self.remove(bit));
            } else {
                self.introducing &= !bit;
                self.following |= bit;
                self.behind.set(bit, tick);
            }
        }
    }

    /// The client has had the entity in the snapshot of `tick`.
    fn note_known(&mut self, bit: u64, tick: Tick) {
        let was_known = self.known & bit != 0;
        self.known |= bit;
        let stay = self.get_mut(bit);
        if !was_known || stay.known_since.is_after(tick) {
            stay.known_since = tick;
        }
        if tick.is_after(stay.baseline) {
            stay.baseline = tick;
        }
    }

    /// Those of `slots` that the client draws and is due news of, by the last snapshot that it has.
    #[inline]
    pub fn outdated(&self, slots: u64) -> impl Iterator<Item = (Tick, u64)> {
        let unfollowed = each_bit(slots & self.known & (self.introducing | self.leaving));
        let followed = self.behind.iter().map(move |(baseline, group)| (baseline, group & slots));
        followed.chain(unfollowed.map(|bit| (self.get(bit).baseline, bit)))
    }

    /// The caller must put it in another stage.
    fn end_stage(&mut self, bit: u64, tick: Tick) {
        if self.following & bit != 0 {
            let behind = self.behind.iter().find(|(_, slots)| slots & bit != 0);
            self.get_mut(bit).baseline = behind.map_or(tick - 1, |(baseline, _)| baseline);
        }
        self.get_mut(bit).stage_since = tick;
        self.introducing &= !bit;
        self.following &= !bit;
        self.behind.remove(bit);
    }

    /// For a stay that is leaving.
    fn remove(&mut self, bit: u64) -> Span {
        let span = self.span(bit);
        self.all.remove(rank(self.present(), bit));
        self.leaving &= !bit;
        self.known &= !bit;
        self.set_private(bit, None);
        span
    }
}
