//! One client's stays, kept so that an entity at rest costs it nothing from tick to tick.

use super::slot_set::SlotSet;
use super::stay::Stay;

/// Beyond the end of any list of stays.
const NOWHERE: u16 = u16::MAX;

#[derive(Default)]
pub(super) struct Stays {
    /// In no order.
    all: Vec<Stay>,
    /// By slot, an index into `all`.
    positions: Vec<u16>,
    slots: SlotSet,
    /// Those that may be due an entry. The rest are not looked at until they are woken.
    awake: SlotSet,
}

impl Stays {
    pub fn slots(&self) -> &SlotSet {
        &self.slots
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Option<&Stay> {
        self.all.get(usize::from(*self.positions.get(slot)?))
    }

    #[inline]
    pub fn get_mut(&mut self, slot: usize) -> Option<&mut Stay> {
        self.all.get_mut(usize::from(*self.positions.get(slot)?))
    }

    /// Its slot must have no stay.
    pub fn insert(&mut self, stay: Stay) {
        let slot = usize::from(stay.slot);
        self.positions.resize(self.positions.len().max(slot + 1), NOWHERE);
        self.positions[slot] = self.all.len() as u16;
        // Doubling would waste up to half of what a large match keeps for each client.
        if self.all.len() == self.all.capacity() {
            self.all.reserve_exact(16 + self.all.len() / 8);
        }
        self.all.push(stay);
        self.slots.insert(slot);
        self.awake.insert(slot);
    }

    /// The slot must have a stay.
    pub fn remove(&mut self, slot: usize) -> Stay {
        let position = std::mem::replace(&mut self.positions[slot], NOWHERE);
        let stay = self.all.swap_remove(position.into());
        if let Some(moved) = self.all.get(usize::from(position)) {
            self.positions[usize::from(moved.slot)] = position;
        }
        self.slots.remove(slot);
        self.awake.remove(slot);
        stay
    }

    /// The slot must have a stay.
    pub fn wake(&mut self, slot: usize) {
        self.awake.insert(slot);
    }

    pub fn wake_among(&mut self, slots: &SlotSet) {
        self.awake.add_common(&self.slots, slots);
    }

    /// Visits those that are awake, by slot. One for which `visit` says false goes to sleep.
    #[inline]
    pub fn visit_awake(&mut self, mut visit: impl FnMut(&mut Stay) -> bool) {
        let (all, positions) = (&mut self.all[..], &self.positions[..]);
        self.awake.retain(|slot| visit(&mut all[usize::from(positions[slot])]));
    }
}
