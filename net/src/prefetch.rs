//! Hints to the processor about memory that will soon be read.
//!
//! Between two ticks a server's data falls out of the cache, and a tick then touches a little of
//! each client's in many places. Asked for together, those places arrive together, where otherwise
//! each would be waited for in turn. docs/performance.md has the gain.

use std::collections::VecDeque;

pub(crate) const LINE_BYTES: usize = 64;

pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    prefetch_bytes(std::ptr::from_ref(value).cast(), size_of_val(value));
}

/// The oldest item of a ring, its `newest` few, and the place where the next will go.
#[inline]
pub(crate) fn prefetch_ends<T>(ring: &VecDeque<T>, newest: usize) {
    let (older, newer) = ring.as_slices();
    let last = if newer.is_empty() { older } else { newer };
    let recent = &last[last.len().saturating_sub(newest)..];
    prefetch_bytes(recent.as_ptr().cast(), size_of_val(recent) + size_of::<T>());
    older.first().into_iter().for_each(prefetch);
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "Rust has no stable, safe prefetch")]
#[inline]
fn prefetch_bytes(start: *const i8, length: usize) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

    let into_line = start.addr() % LINE_BYTES;
    for line in 0..(into_line + length).div_ceil(LINE_BYTES) {
        // SAFETY: every x86-64 has the instruction, and it neither reads nor faults at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(line * LINE_BYTES)) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_bytes(_: *const i8, _: usize) {}
