//! Reads memory ahead of its use, to bring it into the cache.
//!
//! Between two ticks a server's data falls out of the cache, and the next tick touches a little of
//! each client's data in many places. Reading all those places up front lets the cache misses
//! overlap, instead of stalling on each in turn. These are real reads, because a processor may
//! ignore its prefetch instruction, and some do. docs/performance.md gives the gain.
#![expect(unsafe_code, reason = "safe Rust cannot read a byte of any type, padding included")]

use std::collections::VecDeque;

pub(crate) const LINE_BYTES: usize = 64;

#[inline]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    // SAFETY: these are the bytes of a borrowed value.
    unsafe { read_lines(std::ptr::from_ref(value).cast(), size_of_val(value)) }
}

/// Prefetches a ring's oldest item, its `newest` most recent items, and the place for the next.
#[inline]
pub(crate) fn prefetch_ends<T>(ring: &VecDeque<T>, newest: usize) {
    let (older, newer) = ring.as_slices();
    older.first().into_iter().for_each(prefetch);
    if newer.is_empty() {
        // The buffer may end with the newest item, so the place after it is left alone.
        return prefetch(&older[older.len().saturating_sub(newest.max(1))..]);
    }
    let recent = &newer[newer.len().saturating_sub(newest)..];
    // SAFETY: the ring has wrapped, so `older` lies after `newer` in the borrowed buffer, and the
    // place after `newer` is either spare or the first of `older`.
    unsafe { read_lines(recent.as_ptr().cast(), size_of_val(recent) + size_of::<T>()) }
}

/// # Safety
///
/// The `length` bytes from `start` must be allocated. They need not be initialised.
#[cfg(all(target_arch = "x86_64", not(miri)))]
#[inline]
unsafe fn read_lines(start: *const u8, length: usize) {
    let Some(last) = length.checked_sub(1) else { return };
    for line in 0..(start.addr() % LINE_BYTES + length).div_ceil(LINE_BYTES) {
        let byte = start.wrapping_add(last.min(line * LINE_BYTES));
        // SAFETY: the byte is allocated. Its value goes nowhere, so it may be padding, or be written
        // by another thread meanwhile.
        unsafe { std::arch::asm!("cmp byte ptr [{}], 0", in(reg) byte, options(readonly, nostack)) }
    }
}

#[cfg(any(not(target_arch = "x86_64"), miri))]
unsafe fn read_lines(_: *const u8, _: usize) {}
