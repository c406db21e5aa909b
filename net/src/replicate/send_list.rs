//! One client's entries in one snapshot: they are listed, cut down to its budget, and written.

use std::cmp::Reverse;

use super::block::{each_bit, first_slot, lowest_bit};
use super::client_replication::ClientReplication;
use super::encoder::{Batch, Encoder};
use super::entry::{EntryWriter, MAX_HEADER_BITS};
use super::interest::weight;
use super::scope_block::ScopeBlock;
use super::shared_deltas::SharedDeltas;
use super::store::Store;
use super::visibility::VisibilityLog;
use crate::connection::MAX_BODY;
use crate::wire::bits::BitWriter;

const OWNED_WEIGHT: f32 = 100.0;
/// A guess, for budgeting; the bytes really sent are what is charged.
const TYPICAL_HEADER_BITS: usize = 12;

/// One is enough for a thread: it is filled again for each client.
#[derive(Default)]
pub(crate) struct SendList {
    /// In the order of their slots.
    batches: Vec<Batch>,
    /// How many of the batches have been written.
    written: usize,
    bits: usize,
    /// Scratch space for one block: each batch that is needed, and the slots needed from it.
    sources: Vec<(u64, Batch)>,
    by_priority: Vec<(Reverse<u32>, Batch)>,
    /// For the entries that are for this client alone.
    own: Encoder,
}

#[inline]
fn encoder_of<'a>(batch: &Batch, own: &'a Encoder, shared: &'a SharedDeltas) -> &'a Encoder {
    if batch.is_shared { shared.encoder(batch.block) } else { own }
}

impl SendList {
    pub fn clear(&mut self) {
        self.batches.clear();
        self.written = 0;
        self.bits = 0;
    }

    /// Roughly how many bytes the listed entries take.
    pub fn bytes(&self) -> usize {
        self.bits.div_ceil(8)
    }

    pub fn is_all_written(&self) -> bool {
        self.written == self.batches.len()
    }

    /// Lists every entry that the client needs. It must have requested its deltas from `shared`.
    pub fn list(&mut self, replication: &ClientReplication, store: &Store, shared: &SharedDeltas) {
        self.own.clear();
        for scope in replication.busy_blocks() {
            self.find_sources(scope, &replication.history.visibility, store, shared);
            self.merge_sources();
        }
        // This is a loop of its own so that its cache misses overlap.
        let bits = |batch| encoder_of(batch, &self.own, shared).bits(batch) + TYPICAL_HEADER_BITS;
        self.bits = self.batches.iter().map(bits).sum();
    }

    #[inline]
    fn find_sources(
        &mut self,
        scope: &ScopeBlock,
        visibility: &VisibilityLog,
        store: &Store,
        shared: &SharedDeltas,
    ) {
        let block = scope.block;
        let SendList { sources, own: encoder, .. } = self;
        sources.clear();
        for (baseline, slots) in scope.baselines.iter() {
            let age = store.tick.since(baseline) as u32;
            let slots = slots & scope.ready();
            let public = slots & !scope.private;
            if public != 0 {
                let alone = || encoder.deltas(store, (block, public), store.table.public, age, &[]);
                sources.push((public, shared.batch(block, age).unwrap_or_else(alone)));
            }
            for bit in each_bit(slots & scope.private) {
                let visible = scope.visible(bit, store);
                sources.push((bit, encoder.deltas(store, (block, bit), visible, age, &[])));
            }
        }
        for bit in each_bit(scope.opening) {
            sources.push((bit, encoder.opening(store, scope, visibility, bit)));
        }
        for bit in each_bit(scope.closing) {
            sources.push((bit, encoder.closing(store, scope, visibility, bit)));
        }
    }

    /// Lists the sources' entries in the order of their slots, in runs that can each be copied at once.
    #[inline]
    fn merge_sources(&mut self) {
        let mut left = self.sources.iter().fold(0, |all, (slots, _)| all | slots);
        while let Some((slots, batch)) = self.sources.iter().find(|it| it.0 & lowest_bit(left) != 0)
        {
            // A run ends at a slot that comes from another source, or that lies in this batch but is
            // not for this client.
            let from_here = !(lowest_bit(left) - 1);
            let obstacle = lowest_bit((left | batch.slots) & !slots & from_here);
            let part = batch.part(left & obstacle.wrapping_sub(1));
            left ^= part.slots;
            self.batches.push(part);
        }
    }

    /// Keeps the most urgent entries that fit in about `room_bytes`. An entity's priority grows for
    /// as long as it waits, so each gets its turn in the end.
    pub fn prioritise(
        &mut self,
        replication: &mut ClientReplication,
        store: &Store,
        shared: &SharedDeltas,
        room_bytes: usize,
    ) {
        if self.bytes() > room_bytes {
            self.sort_by_priority(replication, store);
            self.clear();
            for (_, entry) in &self.by_priority {
                let bits = self.bits
                    + encoder_of(entry, &self.own, shared).bits(entry)
                    + TYPICAL_HEADER_BITS;
                // The most urgent always goes, or one larger than the budget never would.
                if bits > room_bytes * 8 && !self.batches.is_empty() {
                    break;
                }
                self.bits = bits;
                self.batches.push(*entry);
            }
            self.batches.sort_unstable_by_key(|entry| (entry.block, entry.slots));
        }
        for batch in &self.batches {
            let scope = &mut replication.blocks[batch.block];
            each_bit(batch.slots).for_each(|bit| scope.get_mut(bit).last_sent = store.tick);
        }
    }

    fn sort_by_priority(&mut self, replication: &ClientReplication, store: &Store) {
        let own_place = replication.place(store);
        self.by_priority.clear();
        for batch in &self.batches {
            let scope = &replication.blocks[batch.block];
            for bit in each_bit(batch.slots) {
                let weight = match &store.entities[first_slot(batch.block, bit)] {
                    _ if scope.owned & bit != 0 => OWNED_WEIGHT,
                    Some(entity) => weight(entity, own_place),
                    None => 1.0,
                };
                let priority = store.tick.since(scope.get(bit).last_sent) as u32 as f32 * weight;
                // Floats that are not negative sort as their bits do.
                self.by_priority.push((Reverse(priority.to_bits()), batch.part(bit)));
            }
        }
        self.by_priority
            .sort_unstable_by_key(|(priority, entry)| (*priority, entry.block, entry.slots));
    }

    /// Writes as many of the remaining entries as fit in a body of `max_body` bytes, and logs them
    /// under the client's newest datagram. An entry that fits no such body goes alone, in fragments.
    pub fn write(
        &mut self,
        replication: &mut ClientReplication,
        store: &Store,
        shared: &SharedDeltas,
        max_body: usize,
        out: &mut BitWriter,
    ) {
        let mut headers = EntryWriter::new(&store.table);
        // The log takes one set of slots for each block, so they are gathered until the block changes.
        let mut unlogged = (0, 0);
        let mut copy = |batch: &Batch, out: &mut BitWriter| {
            encoder_of(batch, &self.own, shared).copy(batch, &mut headers, out);
            if batch.block != unlogged.0 {
                replication.note_sent(std::mem::replace(&mut unlogged, (batch.block, 0)));
            }
            unlogged.1 |= batch.slots;
        };
        let head_bits = out.bit_len();
        let room_within =
            |bytes: usize, used: usize| (bytes * 8 - MAX_HEADER_BITS).checked_sub(used);
        while let Some(batch) = self.batches.get_mut(self.written)
            && let Some(room) = room_within(max_body, out.bit_len())
        {
            let encoder = encoder_of(batch, &self.own, shared);
            if encoder.bits(batch) > room {
                let mut fitting = encoder.slots_within(batch, room);
                if fitting == 0 && out.bit_len() == head_bits {
                    let room = room_within(MAX_BODY, head_bits).unwrap_or(0);
                    fitting = lowest_bit(encoder.slots_within(batch, room));
                }
                if fitting != 0 {
                    copy(&batch.part(fitting), out);
                    match batch.slots ^ fitting {
                        0 => self.written += 1,
                        rest => *batch = batch.part(rest),
                    }
                }
                break;
            }
            copy(batch, out);
            self.written += 1;
        }
        replication.note_sent(unlogged);
        headers.finish(out);
    }
}
