//! Encodes an entity once for each baseline, for all the clients that share that baseline.
//!
//! The entities of one block that are wanted against one baseline make a *batch*: their entries lie
//! end to end, with the headers between them, just as they would in a datagram. A client that
//! needs several in a row takes them in one copy.

use std::ops::Range;

use smallvec::SmallVec;

use super::block::{BLOCK_SLOTS, each_bit, first_slot, lowest_bit, rank};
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

/// Older baselines are rare enough to encode for each client.
const MAX_SHARED_AGE: usize = 128;

/// Entries of one kind and one block that lie end to end in the encoder's arena.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub block: usize,
    pub kind: Kind,
    pub slots: u64,
    /// Its first entry and its last.
    first: usize,
    last: usize,
}

impl Batch {
    /// The batch of `slots` alone, which must follow one another in this one.
    #[inline]
    pub fn part(&self, slots: u64) -> Batch {
        let first = self.first + rank(self.slots, lowest_bit(slots));
        Batch::new(self.block, self.kind, slots, first)
    }

    #[inline]
    fn new(block: usize, kind: Kind, slots: u64, first: usize) -> Batch {
        Batch { block, kind, slots, first, last: first + slots.count_ones() as usize - 1 }
    }
}

struct Encoded {
    /// In the arena, after its header.
    bits: Range<usize>,
    rules: u64,
}

#[derive(Default)]
pub(crate) struct Encoder {
    /// The bits of every batch of this snapshot.
    arena: BitWriter,
    entries: Vec<Encoded>,
    shared: Vec<Batch>,
    /// By the baseline's age, then by block: an index into `shared`.
    index: Vec<Vec<Option<u16>>>,
    /// How many entries and bits are shared. What follows them is for one client.
    shared_end: (usize, usize),
}

impl Encoder {
    pub fn begin_snapshot(&mut self) {
        for batch in self.shared.drain(..) {
            if let Kind::Delta(age) = batch.kind {
                self.index[age as usize][batch.block] = None;
            }
        }
        self.shared_end = (0, 0);
        self.begin_client();
    }

    /// Asks for the public changes of `slots` since the snapshot `age` ticks ago.
    #[inline]
    pub(super) fn request(&mut self, block: usize, age: u32, slots: u64) {
        if slots == 0 || age as usize >= MAX_SHARED_AGE {
            return;
        }
        match self.find(block, age) {
            Some(at) => self.shared[at].slots |= slots,
            None => {
                self.index.resize(self.index.len().max(age as usize + 1), Vec::new());
                let row = &mut self.index[age as usize];
                row.resize(row.len().max(block + 1), None);
                row[block] = Some(self.shared.len() as u16);
                self.shared.push(Batch::new(block, Kind::Delta(age), slots, 0));
            }
        }
    }

    /// Encodes all that was requested.
    pub fn encode_shared(&mut self, store: &Store) {
        let mut batches = std::mem::take(&mut self.shared);
        for block in 0..store.dirty.len() {
            let ages = 0..self.index.len() as u32;
            let requested: SmallVec<[_; MAX_SHARED_AGE]> =
                ages.filter_map(|age| Some((age, self.find(block, age)?))).collect();
            let wanted = requested.iter().fold(0, |all, &(_, at)| all | batches[at].slots);
            if wanted == 0 {
                continue;
            }
            let mut fast_deltas = [None; BLOCK_SLOTS];
            for bit in each_bit(wanted) {
                fast_deltas[first_slot(0, bit)] = FastDelta::of(store, first_slot(block, bit));
            }
            for &(age, at) in &requested {
                let batch = batches[at];
                batches[at] = self.encode(store, batch, store.table.public, age, &fast_deltas);
            }
        }
        self.shared = batches;
        self.shared_end = (self.entries.len(), self.arena.bit_len());
    }

    /// Drops the batches that were made for the last client alone.
    pub(super) fn begin_client(&mut self) {
        self.entries.truncate(self.shared_end.0);
        self.arena.truncate(self.shared_end.1);
    }

    /// A batch that holds the public changes of `slots`, which were requested.
    #[inline]
    pub(super) fn public_deltas(
        &mut self,
        store: &Store,
        block: usize,
        slots: u64,
        age: u32,
    ) -> Batch {
        match self.find(block, age) {
            Some(at) => self.shared[at],
            None => self.deltas(store, block, slots, store.table.public, age),
        }
    }

    /// The `visible` components that changed after the snapshot `age` ticks ago.
    pub(super) fn deltas(
        &mut self,
        store: &Store,
        block: usize,
        slots: u64,
        visible: u64,
        age: u32,
    ) -> Batch {
        self.encode(store, Batch::new(block, Kind::Delta(age), slots, 0), visible, age, &[])
    }

    /// Encodes a batch of deltas. `fast_deltas` are by slot within the block, and only save work.
    fn encode(
        &mut self,
        store: &Store,
        Batch { block, kind, slots, .. }: Batch,
        visible: u64,
        age: u32,
        fast_deltas: &[Option<FastDelta>],
    ) -> Batch {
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
    pub(super) fn opening(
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
    pub(super) fn closing(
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
    pub(super) fn bits(&self, batch: &Batch) -> usize {
        self.entries[batch.last].bits.end - self.entries[batch.first].bits.start
    }

    /// As many of the batch's first slots as fit in `bits`.
    pub(super) fn slots_within(&self, batch: &Batch, bits: usize) -> u64 {
        let entries = &self.entries[batch.first..];
        let fits = |(_, entry): &(u64, &Encoded)| entry.bits.end - entries[0].bits.start <= bits;
        each_bit(batch.slots).zip(entries).take_while(fits).map(|(bit, _)| bit).sum()
    }

    #[inline]
    pub(super) fn copy(&self, batch: &Batch, headers: &mut EntryWriter, out: &mut BitWriter) {
        let first = &self.entries[batch.first];
        let last = &self.entries[batch.last];
        let slot = first_slot(batch.block, batch.slots) as u16;
        headers.write(out, &Header { slot, kind: batch.kind, rules: first.rules });
        out.copy(&self.arena, first.bits.start..last.bits.end);
        if batch.last != batch.first {
            headers.skip_to(first_slot(batch.block, 1 << batch.slots.ilog2()) as u16, last.rules);
        }
    }

    #[inline]
    fn find(&self, block: usize, age: u32) -> Option<usize> {
        self.index.get(age as usize)?.get(block)?.map(usize::from)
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
