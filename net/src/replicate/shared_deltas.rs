//! Encodes an entity's public changes once for each baseline, for all the clients that share that baseline.
//!
//! In each snapshot the clients first make their requests, from any threads. Each block is then encoded by
//! itself, and after that the clients copy what they asked for.

use std::sync::atomic::{AtomicU64, Ordering};

use super::block::{BLOCK_SLOTS, each_bit, first_slot};
use super::encoder::{Batch, Encoder};
use super::fast_delta::FastDelta;
use super::store::Store;

/// A bit of a `u64` for each age. Older baselines are rare enough to encode for each client.
const MAX_SHARED_AGE: u32 = u64::BITS;

#[derive(Default)]
pub(crate) struct SharedDeltas {
    blocks: Vec<BlockDeltas>,
}

pub(crate) struct BlockDeltas {
    block: usize,
    /// A bit for each age that has requests.
    requested_ages: AtomicU64,
    /// By age: the slots that are wanted against the snapshot of that many ticks ago.
    requested: [AtomicU64; MAX_SHARED_AGE as usize],
    /// By age. Only those that were requested are of this snapshot.
    batches: Vec<Option<Batch>>,
    encoder: Encoder,
}

impl SharedDeltas {
    pub fn begin_snapshot(&mut self, store: &Store) {
        self.blocks.extend((self.blocks.len()..store.dirty.len()).map(BlockDeltas::new));
    }

    /// Asks for the public changes of `slots` since the snapshot `age` ticks ago.
    #[inline]
    pub(super) fn request(&self, block: usize, age: u32, slots: u64) {
        let deltas = &self.blocks[block];
        // Most requests repeat an earlier one, and reading is far cheaper than a locked write.
        if let Some(requested) = deltas.requested.get(age as usize)
            && slots & !requested.load(Ordering::Relaxed) != 0
            && requested.fetch_or(slots, Ordering::Relaxed) == 0
        {
            deltas.requested_ages.fetch_or(1 << age, Ordering::Relaxed);
        }
    }

    /// Those that must be [encoded](BlockDeltas::encode).
    pub fn requested_blocks(&mut self) -> impl Iterator<Item = &mut BlockDeltas> {
        self.blocks.iter_mut().filter(|deltas| deltas.requested_ages.load(Ordering::Relaxed) != 0)
    }

    /// The batch for a request, unless its baseline was too old to share.
    #[inline]
    pub(super) fn batch(&self, block: usize, age: u32) -> Option<Batch> {
        *self.blocks[block].batches.get(age as usize)?
    }

    #[inline]
    pub(super) fn encoder(&self, block: usize) -> &Encoder {
        &self.blocks[block].encoder
    }
}

impl BlockDeltas {
    fn new(block: usize) -> BlockDeltas {
        BlockDeltas {
            block,
            requested_ages: AtomicU64::new(0),
            requested: std::array::from_fn(|_| AtomicU64::new(0)),
            batches: vec![None; MAX_SHARED_AGE as usize],
            encoder: Encoder::default(),
        }
    }

    /// Encodes all that was requested, and forgets the requests.
    pub fn encode(&mut self, store: &Store) {
        let ages = each_bit(std::mem::take(self.requested_ages.get_mut())).map(u64::trailing_zeros);
        let wanted = ages.clone().fold(0, |all, age| all | *self.requested[age as usize].get_mut());
        let mut fast_deltas = [None; BLOCK_SLOTS];
        for bit in each_bit(wanted) {
            fast_deltas[first_slot(0, bit)] = FastDelta::of(store, first_slot(self.block, bit));
        }
        self.encoder.clear();
        for age in ages {
            let slots = std::mem::take(self.requested[age as usize].get_mut());
            let mut batch = self.encoder.deltas(
                store,
                (self.block, slots),
                store.table.public,
                age,
                &fast_deltas,
            );
            batch.is_shared = true;
            self.batches[age as usize] = Some(batch);
        }
    }
}
