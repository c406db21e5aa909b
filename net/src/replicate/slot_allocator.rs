//! Which slot a new entity takes.

use std::collections::VecDeque;
use std::ops::Range;

use super::block::BLOCK_SLOTS;
use super::limits::MAX_ENTITIES;
use crate::{EntityId, Tick};

/// Players' entities have blocks of their own. They change together and are acknowledged together,
/// so side by side they need one bit of header each, and are copied in long runs.
#[derive(Clone, Copy)]
pub(crate) enum Pool {
    Players,
    Others,
}

#[derive(Default)]
struct FreeSlots {
    /// Longest free first, each with the tick in which it was freed.
    freed: VecDeque<(EntityId, Tick)>,
    unused: Range<usize>,
}

#[derive(Default)]
pub(super) struct SlotAllocator {
    pools: [FreeSlots; 2],
    pool_of_block: Vec<Pool>,
}

impl SlotAllocator {
    /// `None` if every slot is taken.
    pub fn take(&mut self, pool: Pool, is_reusable: impl Fn(Tick) -> bool) -> Option<EntityId> {
        // Acks name only slots. So a freed one is left empty for a while, until they have shown which
        // clients held its last entity and should get the calls that were made on it.
        let own = &mut self.pools[pool as usize];
        if let Some((id, _)) = own.freed.pop_front_if(|(_, freed)| is_reusable(*freed)) {
            return Some(id);
        }
        let end = self.pool_of_block.len() * BLOCK_SLOTS;
        if own.unused.is_empty() && end < MAX_ENTITIES {
            own.unused = end..end + BLOCK_SLOTS;
            self.pool_of_block.push(pool);
        }
        let unused = own.unused.next();
        let unused = unused.or_else(|| self.pools.iter_mut().find_map(|any| any.unused.next()));
        // As a last resort, a freed slot is reused early.
        unused.map(|slot| EntityId::new(slot, 0)).or_else(|| {
            let waiting = self.pools.iter_mut().filter(|any| !any.freed.is_empty());
            Some(waiting.max_by_key(|any| is_reusable(any.freed[0].1))?.freed.pop_front()?.0)
        })
    }

    pub fn give_back(&mut self, id: EntityId, tick: Tick) {
        let pool = self.pool_of_block[id.slot() / BLOCK_SLOTS];
        let next = EntityId::new(id.slot(), id.generation().wrapping_add(1));
        self.pools[pool as usize].freed.push_back((next, tick));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn players_lie_side_by_side_and_either_pool_can_have_every_slot() {
        let mut slots = SlotAllocator::default();
        let mut take = |pool| slots.take(pool, |_| false);
        let pairs =
            [(); 3].map(|()| [Pool::Others, Pool::Players].map(|it| take(it).unwrap().slot()));
        assert_eq!(pairs, [[0, 64], [1, 65], [2, 66]]);
        let rest: BTreeSet<_> = std::iter::from_fn(|| take(Pool::Others)).collect();
        assert_eq!(rest.len(), MAX_ENTITIES - 6);

        slots.give_back(EntityId::new(2, 0), Tick(0));
        assert_eq!(slots.take(Pool::Players, |_| false), Some(EntityId::new(2, 1)));
        assert_eq!(slots.take(Pool::Players, |_| true), None);
    }
}
