//! A set of entities' slots, a bit for each.

use super::table::rules_in as ones_in;

#[derive(Default)]
pub(super) struct SlotSet {
    words: Vec<u64>,
}

impl SlotSet {
    #[inline]
    pub fn contains(&self, slot: usize) -> bool {
        self.words.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    #[inline]
    pub fn insert(&mut self, slot: usize) {
        if self.words.len() <= slot / 64 {
            self.words.resize(slot / 64 + 1, 0);
        }
        self.words[slot / 64] |= 1 << (slot % 64);
    }

    pub fn remove(&mut self, slot: usize) {
        self.words.get_mut(slot / 64).into_iter().for_each(|word| *word &= !(1 << (slot % 64)));
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }

    pub fn copy_from(&mut self, other: &SlotSet) {
        self.words.clone_from(&other.words);
    }

    /// Adds the slots that are in both `a` and `b`.
    pub fn add_common(&mut self, a: &SlotSet, b: &SlotSet) {
        self.words.resize(self.words.len().max(a.words.len()), 0);
        for ((word, a), b) in self.words.iter_mut().zip(&a.words).zip(&b.words) {
            *word |= a & b;
        }
    }

    /// Asks about each slot, in rising order.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        for (index, word) in self.words.iter_mut().enumerate() {
            for bit in ones_in(*word) {
                if !keep(index * 64 + bit) {
                    *word &= !(1 << bit);
                }
            }
        }
    }

    /// In rising order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let words = self.words.iter().enumerate();
        words.flat_map(|(index, &word)| ones_in(word).map(move |bit| index * 64 + bit))
    }
}
