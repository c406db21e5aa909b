//! What a value that is being decoded may claim: heap memory, and depth.
//!
//! A decoder cannot see the allocator, so the memory is worked out from the sizes of the types,
//! for the way that the standard library's containers grow. It errs on the high side. Memory that
//! a hand-written `Deserialize` or the default of a skipped field allocates is not seen.

use std::any::type_name;
use std::cell::Cell;
use std::mem::needs_drop;

/// Each struct, tuple, enum, `Option` and container is one level. Whatever later recurses over the
/// value, as its drop does, goes no deeper than decoding did.
const MAX_DEPTH: u32 = 128;
/// A value on its way to the heap is on the stack, in several copies, while its parts are decoded.
/// This limits the size of those that enclose one another, the largest aside: one large value is
/// the type's own need, whereas a pile of them is the peer's choice.
const MAX_NESTED_BYTES: usize = 32 << 10;
/// The counts in front of the contents of an `Rc` or an `Arc`, which look like a `Box` from here.
const POINTER_HEADER: usize = 16;
/// Elements of no size take no bytes on the wire either, but each takes time.
const EMPTY_ELEMENT_BYTES: usize = 8;

/// The value claims too much memory, or is nested too deeply.
#[derive(Clone, Copy, Debug)]
pub(super) struct LimitExceeded;

/// The memory that is left, and the depth, at one place in a value.
#[derive(Clone, Copy)]
pub(super) struct DecodeLimit<'a> {
    bytes_left: &'a Cell<usize>,
    depth: u32,
    nested_bytes: usize,
    largest_nested: usize,
}

impl<'a> DecodeLimit<'a> {
    #[inline]
    pub fn new(bytes_left: &'a Cell<usize>) -> Self {
        Self { bytes_left, depth: 0, nested_bytes: 0, largest_nested: 0 }
    }

    #[inline]
    pub fn claim(self, bytes: usize) -> Result<(), LimitExceeded> {
        self.bytes_left.set(self.bytes_left.get().checked_sub(bytes).ok_or(LimitExceeded)?);
        Ok(())
    }

    /// For contents that are copied to a new allocation: for a moment both exist.
    #[inline]
    pub fn claim_briefly(self, bytes: usize) -> Result<(), LimitExceeded> {
        if bytes <= self.bytes_left.get() { Ok(()) } else { Err(LimitExceeded) }
    }

    /// The budget for the parts of a value.
    #[inline]
    pub fn deeper(self) -> Result<Self, LimitExceeded> {
        let depth = self.depth + 1;
        if depth <= MAX_DEPTH { Ok(Self { depth, ..self }) } else { Err(LimitExceeded) }
    }

    /// The budget for a `T` that is decoded on the stack and then moved to the heap.
    #[inline]
    pub fn for_heap_value<T>(self) -> Result<Self, LimitExceeded> {
        // A type that owns nothing on the heap cannot contain itself.
        if !needs_drop::<T>() {
            return Ok(self);
        }
        let nested_bytes = self.nested_bytes + size_of::<T>();
        let largest_nested = self.largest_nested.max(size_of::<T>());
        if nested_bytes - largest_nested <= MAX_NESTED_BYTES {
            Ok(Self { nested_bytes, largest_nested, ..self })
        } else {
            Err(LimitExceeded)
        }
    }

    /// The budget for a `Value` that is decoded where a `Slot` was asked for.
    #[inline]
    pub fn place<Slot, Value>(self) -> Result<Self, LimitExceeded> {
        if !is_boxed::<Slot, Value>() {
            return Ok(self);
        }
        self.claim(POINTER_HEADER + size_of::<Value>())?;
        self.for_heap_value::<Value>()
    }
}

/// Whether a `Slot` may keep its `Value` behind a pointer.
///
/// serde does not announce a `Box`: it decodes the contents, and boxes them afterwards. So one
/// shows only as a slot that owns memory, and is either too small for the value or pointer-sized.
#[inline]
pub(super) fn is_boxed<Slot, Value>() -> bool {
    let is_pointer_sized = size_of::<Slot>() <= size_of::<Box<[u8]>>();
    needs_drop::<Slot>()
        && (size_of::<Slot>() < size_of::<Value>()
            || (is_pointer_sized && type_name::<Slot>() != type_name::<Value>()))
}

/// Follows the memory of one container as elements are added to it.
pub(super) struct Container {
    is_array: bool,
    length: usize,
    capacity: usize,
    element_bytes: usize,
}

impl Container {
    /// serde presents sets and linked lists as it does vectors, so only the name tells them apart.
    /// Counting every sequence as a set would refuse a `Vec<u8>` of 100 kB.
    pub fn sequence<T>() -> Self {
        let name = type_name::<T>();
        let name = name.split_once('<').map_or(name, |(name, _)| name);
        Self { is_array: !name.ends_with("Set") && !name.ends_with("List"), ..Self::map() }
    }

    #[inline]
    pub fn map() -> Self {
        Self { is_array: false, length: 0, capacity: 0, element_bytes: 0 }
    }

    /// Call it before the container is given the element.
    #[inline]
    pub fn push(
        &mut self,
        element_bytes: usize,
        limit: DecodeLimit<'_>,
    ) -> Result<(), LimitExceeded> {
        self.element_bytes = if element_bytes == 0 { EMPTY_ELEMENT_BYTES } else { element_bytes };
        self.length += 1;
        if !self.is_array {
            self.add_node(limit)
        } else if self.length > self.capacity {
            self.grow_array(limit)
        } else {
            Ok(())
        }
    }

    /// The size of the elements alone.
    pub fn content_bytes(&self) -> usize {
        self.length * self.element_bytes
    }

    /// As a `Vec` does.
    fn grow_array(&mut self, limit: DecodeLimit<'_>) -> Result<(), LimitExceeded> {
        let smallest = match self.element_bytes {
            1 => 8,
            ..=1024 => 4,
            _ => 1,
        };
        let old_capacity = self.capacity;
        self.capacity = smallest.max(2 * old_capacity);
        limit.claim_briefly(self.capacity * self.element_bytes)?;
        limit.claim((self.capacity - old_capacity) * self.element_bytes)
    }

    /// Enough for whichever of a hash table, a B-tree and a linked list takes the most.
    fn add_node(&self, limit: DecodeLimit<'_>) -> Result<(), LimitExceeded> {
        let size = self.element_bytes;
        // A B-tree starts with a whole node, which has room for 11.
        let first_node = if self.length == 1 { 11 * size + 32 } else { 0 };
        // A table doubles when it is 7/8 full, and for a moment has its old buckets as well.
        let in_a_table = size * 7 / 2 + 8;
        let in_a_list = size + 24;
        limit.claim(first_node + in_a_table.max(in_a_list))
    }
}
