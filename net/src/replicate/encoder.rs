//! Encodes entries, to be copied into datagrams.
//!
//! The entities of one block that are wanted against one baseline make a *batch*: their entries lie
//! end to end, with the headers between them, just as they would in a datagram. A client that
//! needs several in a row takes them in one copy.

use std::ops::Range;

use super::block::{each_bit, first_slot, lowest_bit, rank};
use super::component_data::ComponentData;
use super::entity::Component;
use super::entry::{EntryWriter, Header, Kind};
use super::fast_delta::FastDelta;
use super::identity::Identity;
use super::scope_block::ScopeBlock;
use super::store::Store;
use super::visibility::VisibilityLog;
use super::wire_plain::{write_plain, write_streamed_note};
use super::wire_sample::write_sample;
use crate::Tick;
use crate::wire::bits::BitWriter;

/// Entries of one kind and one block that lie end to end in an encoder's arena.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub block: usize,
    pub kind: Kind,
    pub slots: u64,
    /// It is in its block's shared encoder, and not in the client's own.
    pub is_shared: bool,
    /// Its first entry and its last.
    first: usize,
    last: usize,
}

impl Batch {
    /// The batch of `slots` alone, which must follow one another in this one.
    #[inline]
    pub fn part(&self, slots: u64) -> Batch {
        let first = self.first + rank(self.slots, lowest_bit(slots));
        Batch { is_shared: self.is_shared, ..Batch::new(self.block, self.kind, slots, first) }
    }

    #[inline]
    fn new(block: usize, kind: Kind, slots: u64, first: usize) -> Batch {
        let last = first + slots.count_ones() as usize - 1;
        Batch { block, kind, slots, is_shared: false, first, last }
    }
}

struct Encoded {
    /// In the arena, after its header.
    bits: Range<usize>,
    rules: u64,
}

#[derive(Default)]
pub(super) struct Encoder {
    /// The bits of every batch.
    arena: BitWriter,
    entries: Vec<Encoded>,
}

impl Encoder {
    pub fn clear(&mut self) {
        self.arena.clear();
        self.entries.clear();
    }

    /// The `visible` components of `slots` that changed after the snapshot `age` ticks ago. `fast_deltas`
    /// are by slot within the block, and only save work.
    pub fn deltas(
        &mut self,
        store: &Store,
        (block, slots): (usize, u64),
        visible: u64,
        age: u32,
        fast_deltas: &[Option<FastDelta>],
    ) -> Batch {
        let kind = Kind::Delta(age);
        let batch = Batch::new(block, kind, slots, self.entries.len());
        let baseline = store.tick - age;
        let mut headers = EntryWriter::new(&store.table);
        // Against a baseline that history no longer reaches, samples are written in full.
        let is_kept = age <= store.keep_ticks;
        for bit in each_bit(slots) {
            let slot = first_slot(block, bit);
            let fast_delta = fast_deltas.get(first_slot(0, bit)).and_then(Option::as_ref);
            let fast_delta =
                fast_delta.filter(|fast_delta| is_kept && fast_delta.is_alone_for(age));
            let rules =
                fast_delta.map_or_else(|| store.changes(slot, visible, baseline), FastDelta::rules);
            headers.write(&mut self.arena, &Header { slot: slot as u16, kind, rules });
            let start = self.arena.bit_len();
            match fast_delta {
                Some(fast_delta) => fast_delta.write(&mut self.arena, store.tick, baseline),
                None => {
                    for component in
                        store.components(slot).iter().filter(|it| rules >> it.rule & 1 == 1)
                    {
                        write_component(
                            &mut self.arena,
                            store,
                            component,
                            is_kept.then_some(baseline),
                        );
                    }
                }
            }
            self.entries.push(Encoded { bits: start..self.arena.bit_len(), rules });
        }
        batch
    }

    /// The entry for an opening slot: the entity, and every component that the client may hold.
    pub fn opening(
        &mut self,
        store: &Store,
        scope: &ScopeBlock,
        visibility: &VisibilityLog,
        bit: u64,
    ) -> Batch {
        let span = scope.span(bit);
        let owner = store.entity(span.id).and_then(|entity| entity.owner);
        let identity =
            Identity { id: span.id, in_scope_since: span.since, owner, despawned_in: None };
        let visible = scope.visible(bit, store);
        let components = store.components(span.id.slot()).iter();
        let components = components.filter(|component| visible >> component.rule & 1 == 1);
        self.without_baseline(store, visibility, identity, components, store.tick);
        Batch::new(scope.block, Kind::Whole, bit, self.entries.len() - 1)
    }

    /// The entry for a closing slot.
    pub fn closing(
        &mut self,
        store: &Store,
        scope: &ScopeBlock,
        visibility: &VisibilityLog,
        bit: u64,
    ) -> Batch {
        let span = scope.span(bit);
        // A client whose scope the entity left before it was despawned learns nothing of its end.
        let closed_in = scope.get(bit).state_since;
        let visible = scope.visible(bit, store);
        let delayed = store.removed.delayed(span.id, closed_in);
        let delayed = delayed.filter(|removed| visible >> removed.component.rule & 1 == 1);
        let Some(first) = delayed.clone().next() else {
            self.entries.push(Encoded { bits: 0..0, rules: 0 });
            return Batch::new(scope.block, Kind::Gone, bit, self.entries.len() - 1);
        };
        let despawned_in = Some(first.removed_in);
        let identity =
            Identity { id: span.id, in_scope_since: span.since, owner: None, despawned_in };
        let components = delayed.map(|removed| &removed.component);
        self.without_baseline(store, visibility, identity, components, closed_in);
        Batch::new(scope.block, Kind::Despawn, bit, self.entries.len() - 1)
    }

    /// Adds an entry with `components`, which the client was allowed in the snapshot of `as_of`.
    fn without_baseline<'a>(
        &mut self,
        store: &Store,
        visibility: &VisibilityLog,
        identity: Identity,
        components: impl Iterator<Item = &'a Component>,
        as_of: Tick,
    ) {
        let out = &mut self.arena;
        let start = out.bit_len();
        let mut rules = 0;
        identity.write(out, store.tick);
        for component in components {
            let row = &store.table.states[component.rule];
            let access =
                visibility.access(identity.id, component, row, identity.in_scope_since, as_of);
            let Some(access) = access else { continue };
            rules |= 1 << component.rule;
            if row.interpolated {
                identity.write_allowed_since(out, access.since, store.tick);
            }
            match access.initial {
                Some(sample) => write_sample(out, row, store.tick, sample, None),
                None => write_component(out, store, component, None),
            }
        }
        self.entries.push(Encoded { bits: start..out.bit_len(), rules });
    }

    /// How many bits a batch takes, without its first header.
    #[inline]
    pub fn bits(&self, batch: &Batch) -> usize {
        self.entries[batch.last].bits.end - self.entries[batch.first].bits.start
    }

    /// As many of the batch's first slots as fit in `bits`.
    pub fn slots_within(&self, batch: &Batch, bits: usize) -> u64 {
        let entries = &self.entries[batch.first..];
        let fits = |(_, entry): &(u64, &Encoded)| entry.bits.end - entries[0].bits.start <= bits;
        each_bit(batch.slots).zip(entries).take_while(fits).map(|(bit, _)| bit).sum()
    }

    #[inline]
    pub fn copy(&self, batch: &Batch, headers: &mut EntryWriter, out: &mut BitWriter) {
        let first = &self.entries[batch.first];
        let last = &self.entries[batch.last];
        let slot = first_slot(batch.block, batch.slots) as u16;
        headers.write(out, &Header { slot, kind: batch.kind, rules: first.rules });
        out.copy(&self.arena, first.bits.start..last.bits.end);
        if batch.last != batch.first {
            headers.skip_to(first_slot(batch.block, 1 << batch.slots.ilog2()) as u16, last.rules);
        }
    }
}

fn write_component(
    out: &mut BitWriter,
    store: &Store,
    component: &Component,
    baseline: Option<Tick>,
) {
    match &component.data {
        ComponentData::Plain(versions) => {
            write_plain(out, &store.table.states[component.rule].layout, versions, baseline)
        }
        ComponentData::Streamed { since, .. } => write_streamed_note(out, *since),
        ComponentData::Sampled(history) => {
            let Some(newest) = history.newest() else { return };
            let baseline = baseline.and_then(|tick| history.current_in(tick));
            write_sample(out, &store.table.states[component.rule], store.tick, newest, baseline);
        }
    }
}
