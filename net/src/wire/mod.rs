//! Serialisation: values to bytes and back.
//!
//! `bits` packs the protocol's own fields, such as snapshot headers and deltas. `codec` encodes the
//! game's serde types with bincode, through `sorted`, so that equal values have equal bytes. `shape`
//! hashes a type's fields for the handshake, and finds the `layout` of its numbers. What changed between
//! two values is a `delta` of those numbers, or a `patch` of their bytes.
//!
//! Decoding treats its input as hostile. `codec` wraps bincode's deserializer in `metered`, which
//! charges every allocation and level of nesting to a `decode_limit`. It then uses `walk`, a
//! visitor over any serde value, to reject NaN and infinity. Every failure is a [`Malformed`].

pub(crate) mod bits;
pub(crate) mod codec;
mod decode_limit;
pub(crate) mod delta;
pub(crate) mod layout;
#[cfg(test)]
mod limit_tests;
pub(crate) mod message_kind;
mod metered;
pub(crate) mod patch;
pub(crate) mod shape;
pub(crate) mod sorted;
pub(crate) mod walk;

/// What a peer sent cannot be read, or breaks a rule of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed;
