//! Encodes an entity once for each baseline, for all the clients that share that baseline.
//!
//! The entities of one block that are wanted against one baseline make a *page*: their entries lie
//! end to end, with the headers between them, just as they would in a datagram. A client that is
//! due several in a row takes them in one copy.

use std::ops::Range;

use smallvec::SmallVec;

use super::Store;
use super::block::{BLOCK_SLOTS, each_bit, first_slot, lowest_bit, rank};
use super::entry::{EntryWriter, Header, Kind};
use super::mover::Mover;
use super::stays::Stays;
use super::value::{Held, write_sample};
use crate::Tick;
use crate::wire::bits::BitWriter;

/// Older baselines are rare enough to encode for each client.
const MAX_SHARED_AGE: usize = 128;

/// Entries of one kind and one block, as they lie in the encoder.
#[derive(Clone, Copy)]
pub(super) struct Page {
    pub block: usize,
    pub kind: Kind,
    pub slots: u64,
    /// Its first entry and its last.
    first: usize,
    last: usize,
}

impl Page {
    /// The page of `slots` alone, which must follow one another in this one.
    #[inline]
    pub fn part(&self, slots: u64) -> Page {
        let first = self.first + rank(self.slots, lowest_bit(slots));
        Page::new(self.block, self.kind, slots, first)
    }

    #[inline]
    fn new(block: usize, kind: Kind, slots: u64, first: usize) -> Page {
        Page { block, kind, slots, first, last: first + slots.count_ones() as usize - 1 }
    }
}

struct Encoded {
    /// In the arena, after its header.
    bits: Range<usize>,
    rules: u64,
}

#[derive(Default)]
pub(crate) struct Encoder {
    arena: BitWriter,
    entries: Vec<Encoded>,
    shared: Vec<Page>,
    /// By the baseline's age, then by block: an index into `shared`.
    index: Vec<Vec<Option<u16>>>,
    /// How many entries and bits are shared. What follows them is for one client.
    shared_end: (usize, usize),
}

impl Encoder {
    pub fn begin_snapshot(&mut self) {
        for page in self.shared.drain(..) {
            if let Kind::Delta(age) = page.kind {
                self.index[age as usize][page.block] = None;
            }
        }
        self.shared_end = (0, 0);
        self.begin_client();
    }

    /// Asks for the public changes of `slots` since the snapshot `age` ticks ago.
    #[inline]
    pub(super) fn order(&mut self, block: usize, age: u32, slots: u64) {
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
                self.shared.push(Page::new(block, Kind::Delta(age), slots, 0));
            }
        }
    }

    /// Encodes all that was ordered.
    pub fn encode_shared(&mut self, store: &Store) {
        let mut pages = std::mem::take(&mut self.shared);
        for block in 0..store.news.len() {
            let ages = 0..self.index.len() as u32;
            let ordered: SmallVec<[_; MAX_SHARED_AGE]> =
                ages.filter_map(|age| Some((age, self.find(block, age)?))).collect();
            let wanted = ordered.iter().fold(0, |all, &(_, at)| all | pages[at].slots);
            if wanted == 0 {
                continue;
            }
            let mut movers = [None; BLOCK_SLOTS];
            for bit in each_bit(wanted) {
                movers[first_slot(0, bit)] = Mover::of(store, first_slot(block, bit));
            }
            for &(age, at) in &ordered {
                let page = pages[at];
                let wanted = each_bit(page.slots).filter_map(|bit| movers[first_slot(0, bit)]);
                wanted.for_each(|mover| mover.prefetch(age));
                pages[at] = self.encode(store, page, store.table.public, age, &movers);
            }
        }
        self.shared = pages;
        self.shared_end = (self.entries.len(), self.arena.bit_len());
    }

    /// Drops the pages that were made for the last client alone.
    pub(super) fn begin_client(&mut self) {
        self.entries.truncate(self.shared_end.0);
        self.arena.truncate(self.shared_end.1);
    }

    /// A page that holds the public changes of `slots`, which were ordered.
    #[inline]
    pub(super) fn public_deltas(
        &mut self,
        store: &Store,
        block: usize,
        slots: u64,
        age: u32,
    ) -> Page {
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
    ) -> Page {
        self.encode(store, Page::new(block, Kind::Delta(age), slots, 0), visible, age, &[])
    }

    /// `movers` are by slot within the block. They only save work.
    fn encode(
        &mut self,
        store: &Store,
        Page { block, kind, slots, .. }: Page,
        visible: u64,
        age: u32,
        movers: &[Option<Mover>],
    ) -> Page {
        let page = Page::new(block, kind, slots, self.entries.len());
        let (baseline, mut headers) = (store.tick - age, EntryWriter::new(&store.table));
        let is_kept = age <= store.keep_ticks;
        for bit in each_bit(slots) {
            let slot = first_slot(block, bit);
            let mover = movers.get(first_slot(0, bit)).and_then(Option::as_ref);
            let mover = mover.filter(|mover| is_kept && mover.is_alone_for(age));
            let rules = mover.map_or_else(|| store.changes(slot, visible, baseline), Mover::rules);
            headers.write(&mut self.arena, &Header { slot: slot as u16, kind, rules });
            let start = self.arena.bit_len();
            match mover {
                Some(mover) => mover.write(&mut self.arena, store.tick, baseline),
                None => write_components(
                    &mut self.arena,
                    store,
                    slot,
                    rules,
                    is_kept.then_some(baseline),
                ),
            }
            self.entries.push(Encoded { bits: start..self.arena.bit_len(), rules });
        }
        page
    }

    /// The entity, and all of its components that the client may hold.
    pub(super) fn whole(&mut self, store: &Store, stays: &Stays, bit: u64) -> Page {
        let (block, stay) = (stays.block, stays.get(bit));
        let start = self.arena.bit_len();
        let slot = first_slot(block, bit);
        let present = store.cells(slot).iter().fold(0, |rules, cell| rules | 1 << cell.rule);
        let rules = present & stays.visible(bit, store);
        let owner = store.entities[slot].as_ref().and_then(|entity| entity.owner);
        self.arena.number(stay.generation, 1);
        self.arena.number(store.tick.since(stay.since) as u32, 3);
        self.arena.flag(owner.is_some());
        owner.inspect(|owner| owner.write(&mut self.arena));
        write_components(&mut self.arena, store, slot, rules, None);
        self.entries.push(Encoded { bits: start..self.arena.bit_len(), rules });
        Page::new(block, Kind::Whole, bit, self.entries.len() - 1)
    }

    pub(super) fn gone(&mut self, block: usize, bit: u64) -> Page {
        self.entries.push(Encoded { bits: 0..0, rules: 0 });
        Page::new(block, Kind::Gone, bit, self.entries.len() - 1)
    }

    /// What a page takes, without its first header.
    #[inline]
    pub(super) fn bits(&self, page: &Page) -> usize {
        self.entries[page.last].bits.end - self.entries[page.first].bits.start
    }

    /// The first of the page's slots, for as long as they take no more than `bits`.
    pub(super) fn slots_within(&self, page: &Page, bits: usize) -> u64 {
        let entries = &self.entries[page.first..];
        let fits = |(_, entry): &(u64, &Encoded)| entry.bits.end - entries[0].bits.start <= bits;
        each_bit(page.slots).zip(entries).take_while(fits).map(|(bit, _)| bit).sum()
    }

    #[inline]
    pub(super) fn copy(&self, page: &Page, headers: &mut EntryWriter, out: &mut BitWriter) {
        let (first, last) = (&self.entries[page.first], &self.entries[page.last]);
        let slot = first_slot(page.block, page.slots) as u16;
        headers.write(out, &Header { slot, kind: page.kind, rules: first.rules });
        out.copy(&self.arena, first.bits.start..last.bits.end);
        if page.last != page.first {
            headers.skip_to(first_slot(page.block, 1 << page.slots.ilog2()) as u16, last.rules);
        }
    }

    #[inline]
    fn find(&self, block: usize, age: u32) -> Option<usize> {
        self.index.get(age as usize)?.get(block)?.map(usize::from)
    }
}

fn write_components(
    out: &mut BitWriter,
    store: &Store,
    slot: usize,
    rules: u64,
    baseline: Option<Tick>,
) {
    for cell in store.cells(slot).iter().filter(|cell| rules >> cell.rule & 1 == 1) {
        match &cell.held {
            Held::Plain(value) => out.blob(value.bytes().unwrap_or_default()),
            Held::Sampled(history) => {
                let Some(newest) = history.newest() else { continue };
                let baseline = baseline.and_then(|tick| history.current_in(tick));
                write_sample(out, &store.table.states[cell.rule], store.tick, newest, baseline);
            }
        }
    }
}
