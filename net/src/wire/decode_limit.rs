//! Limits on the heap memory and the nesting depth of a value that is being decoded.
//!
//! A decoder cannot observe the allocator, so memory is estimated from the sizes of the types and
//! from how the standard containers grow. The estimate errs on the high side. It misses memory
//! allocated by a hand-written `Deserialize`, or by the default of a skipped field.

use std::any::type_name;
use std::cell::Cell;
use std::mem::needs_drop;

/// Each struct, tuple, enum, `Option` and container is one level. Whatever later recurses over the
/// value, as its drop does, goes no deeper than decoding did.
const MAX_DEPTH: u32 = 128;
/// Limits stack use. A value that ends up on the heap is first held on the stack, in several
/// copies, while its parts are decoded. This bounds the total size of such values nested in one
/// another. The largest is exempt: the game's type may need one large value, but only a peer can
/// choose to nest many.
const MAX_NESTED_BYTES: usize = 32 << 10;
/// The reference counts of an `Rc` or an `Arc`. Every pointer is charged for them, because the
/// decoder cannot tell those from a `Box`.
const POINTER_HEADER: usize = 16;
/// The charge for a zero-sized element. It takes no memory and no bytes on the wire, but decoding
/// it takes time.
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

    /// Checks that `bytes` more would fit, without charging them. It is for a reallocation, during
    /// which the old and the new memory both exist.
    #[inline]
    pub fn claim_briefly(self, bytes: usize) -> Result<(), LimitExceeded> {
        if bytes <= self.bytes_left.get() { Ok(()) } else { Err(LimitExceeded) }
    }

    /// The limit for a value's parts, which are one level deeper.
    #[inline]
    pub fn deeper(self) -> Result<Self, LimitExceeded> {
        let depth = self.depth + 1;
        if depth <= MAX_DEPTH { Ok(Self { depth, ..self }) } else { Err(LimitExceeded) }
    }

    /// The limit for a `T` that is decoded on the stack and then moved to the heap.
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

    /// The limit for a `Value` that is decoded into a field of type `Slot`. If the slot boxes the
    /// value, the box is charged.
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
/// serde does not announce a `Box`: it decodes the contents and boxes them afterwards. So a box is
/// inferred when the slot needs dropping, and is either too small for the value or is a
/// pointer-sized, different type.
#[inline]
pub(super) fn is_boxed<Slot, Value>() -> bool {
    let is_pointer_sized = size_of::<Slot>() <= size_of::<Box<[u8]>>();
    needs_drop::<Slot>()
        && (size_of::<Slot>() < size_of::<Value>()
            || (is_pointer_sized && type_name::<Slot>() != type_name::<Value>()))
}

/// Estimates the memory of one container as elements are added to it.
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

    /// Charges for growth in the same steps as a `Vec` takes.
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

    /// Charges one element at the cost of a hash table, a B-tree or a linked list, whichever is
    /// highest.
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
