//! Encodes an entity once for each baseline, for all the clients that share that baseline.

use super::Store;
use super::store::{Cell, Entity};
use super::value::{Held, write_sample};
use crate::Tick;
use crate::wire::bits::{BitWriter, MAX_BITS, word_at};

/// Older baselines are rare enough to encode afresh.
const MAX_SHARED_AGE: usize = 128;

/// An entry's bits, after its header.
#[derive(Clone, Copy, Default)]
pub(super) struct Encoded {
    /// The bits themselves if they fit beside a one-bit header, else their place in the arena.
    word: u64,
    pub mask: u64,
    pub bits: u32,
    /// The snapshot for which it was made.
    serial: u32,
}

impl Encoded {
    #[inline]
    fn is_inline(&self) -> bool {
        self.bits < MAX_BITS
    }
}

#[derive(Default)]
pub(crate) struct Encoder {
    arena: BitWriter,
    /// By the baseline's age, then by slot.
    shared: Vec<Vec<Encoded>>,
    serial: u32,
}

impl Encoder {
    pub fn begin_snapshot(&mut self) {
        self.arena.clear();
        self.serial = self.serial.wrapping_add(1);
        if self.serial <= 1 {
            (self.serial, self.shared) = (1, vec![Vec::new(); MAX_SHARED_AGE]);
        }
    }

    /// [`Self::delta`], for a client that sees what all but the owner see.
    #[inline]
    pub(super) fn shared_delta(
        &mut self,
        store: &Store,
        slot: usize,
        visible: u64,
        age: u32,
    ) -> Encoded {
        match self.shared.get(age as usize).and_then(|row| row.get(slot)) {
            Some(made) if made.serial == self.serial => *made,
            _ => self.make_shared(store, slot, visible, age),
        }
    }

    #[inline(never)]
    fn make_shared(&mut self, store: &Store, slot: usize, visible: u64, age: u32) -> Encoded {
        let made = self.delta(store, slot, visible, age);
        if let Some(row) = self.shared.get_mut(age as usize) {
            if row.len() <= slot {
                row.resize(store.heads.len(), Encoded::default());
            }
            row[slot] = made;
        }
        made
    }

    /// The `visible` components that changed after the snapshot `age` ticks ago.
    pub(super) fn delta(&mut self, store: &Store, slot: usize, visible: u64, age: u32) -> Encoded {
        let (start, baseline, mut mask) = (self.arena.bit_len(), store.tick - age, 0);
        let cells = store.entities[slot].as_ref().map_or(&[][..], |entity| &entity.cells);
        for cell in cells {
            if visible >> cell.rule & 1 == 1 && cell.changed_in.is_after(baseline) {
                mask |= 1 << cell.rule;
                self.component(store, cell, (age <= store.keep_ticks).then_some(baseline));
            }
        }
        self.finish(start, mask)
    }

    /// The entity and all of its `visible` components, for a client whose stay began in `since`.
    pub(super) fn whole(
        &mut self,
        store: &Store,
        entity: &Entity,
        visible: u64,
        since: Tick,
    ) -> Encoded {
        let start = self.arena.bit_len();
        self.arena.number(entity.id.generation(), 1);
        self.arena.number(store.tick.since(since) as u32, 3);
        self.arena.flag(entity.owner.is_some());
        entity.owner.inspect(|owner| owner.write(&mut self.arena));
        for cell in entity.cells.iter().filter(|cell| visible >> cell.rule & 1 == 1) {
            self.component(store, cell, None);
        }
        self.finish(start, visible)
    }

    /// Writes the entry, after a set bit if its header is one that goes on as before.
    #[inline]
    pub(super) fn copy(&self, entry: &Encoded, goes_on: bool, out: &mut BitWriter) {
        let header = u32::from(goes_on);
        if entry.is_inline() {
            out.write(entry.word << header | u64::from(header), entry.bits + header);
        } else {
            out.write(header.into(), header);
            out.append(&self.arena.bytes()[entry.word as usize..], entry.bits as usize);
        }
    }

    #[inline]
    fn component(&mut self, store: &Store, cell: &Cell, baseline: Option<Tick>) {
        match &cell.held {
            Held::Plain(value) => self.arena.blob(value.bytes().unwrap_or_default()),
            Held::Sampled(history) => {
                let Some(newest) = history.newest() else { return };
                let baseline = baseline.and_then(|tick| history.current_in(tick));
                write_sample(
                    &mut self.arena,
                    &store.table.states[cell.rule],
                    store.tick,
                    newest,
                    baseline,
                );
            }
        }
    }

    #[inline]
    fn finish(&mut self, start: usize, mask: u64) -> Encoded {
        let bits = (self.arena.bit_len() - start) as u32;
        self.arena.align();
        let mut made = Encoded { word: start as u64 / 8, mask, bits, serial: self.serial };
        if made.is_inline() {
            made.word = word_at(self.arena.bytes(), start / 8);
        }
        made
    }
}
