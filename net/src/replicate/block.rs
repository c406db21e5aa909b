//! Entities' slots, in blocks of 64.
//!
//! A set of one block's entities is a `u64`, so 64 entities are dealt with in a few instructions.
//! Throughout `replicate`, `slots` is such a set and `bit` is a set of one.

pub(super) const BLOCK_SLOTS: usize = u64::BITS as usize;

/// A slot's block, and its bit in that block's sets.
#[inline]
pub(super) fn locate(slot: usize) -> (usize, u64) {
    (slot / BLOCK_SLOTS, 1 << (slot % BLOCK_SLOTS))
}

/// The slot of the lowest bit in a set that is not empty.
#[inline]
pub(super) fn first_slot(block: usize, set: u64) -> usize {
    block * BLOCK_SLOTS + set.trailing_zeros() as usize
}

/// Each bit of a set alone, lowest first.
#[inline]
pub(super) fn each_bit(mut set: u64) -> impl Iterator<Item = u64> + Clone {
    std::iter::from_fn(move || {
        let lowest = lowest_bit(set);
        set ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

/// Zero for an empty set.
#[inline]
pub(super) fn lowest_bit(set: u64) -> u64 {
    set & set.wrapping_neg()
}

/// How many of the set come before `bit`.
#[inline]
pub(super) fn rank(set: u64, bit: u64) -> usize {
    (set & (bit - 1)).count_ones() as usize
}

/// Adds `bit` to the set, or takes it out.
#[inline]
pub(super) fn put(set: &mut u64, bit: u64, is_in: bool) {
    *set = if is_in { *set | bit } else { *set & !bit };
}
