//! Limits that several files share.

/// A client may make this many seconds' worth of one RPC's calls at once.
pub(crate) const CALL_BURST_SECONDS: f32 = 2.0;
/// The most entities that exist at once.
pub(super) const MAX_ENTITIES: usize = 16_384;
/// The most that one entity's components may take in a snapshot, so that it always fits one datagram.
pub(super) const MAX_ENTITY_BYTES: usize = 1000;
/// The most that one streamed component may take.
pub(super) const MAX_VALUE_BYTES: usize = 64 << 10;
/// The most that all streamed components may take together.
pub(super) const MAX_STREAMED_BYTES: usize = 64 << 20;
