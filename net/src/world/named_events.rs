//! The types of step event that have stable names.
//!
//! Within one build, an event's kind always holds a hash of its Rust name. That is swapped for a hash
//! of the stable name wherever a kind reaches the other end: in the checksum, and in a correction.

use std::any::type_name;

use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::event::{TYPE_MASK, type_bits};
use crate::wire::shape::shape_of;

/// Keeps a stable name apart from an unnamed type that is called the same.
const NAME_SEED: u64 = 1;

#[derive(Clone, Default)]
pub(crate) struct NamedEvents(Vec<NamedEvent>);

#[derive(Clone)]
struct NamedEvent {
    local_bits: u32,
    wire_bits: u32,
    shape: u64,
}

impl NamedEvents {
    pub fn add<E: DeserializeOwned>(&mut self, name: &str) {
        let local_bits = type_bits::<E>();
        let wire_bits = xxh3_64_with_seed(name.as_bytes(), NAME_SEED) as u32 & TYPE_MASK;
        let is_new =
            self.0.iter().all(|it| it.local_bits != local_bits && it.wire_bits != wire_bits);
        assert!(is_new, "{} or {name:?} is a step event already", type_name::<E>());
        self.0.push(NamedEvent { local_bits, wire_bits, shape: shape_of::<E>() });
    }

    pub fn add_to_fingerprint(&self, hash: &mut Xxh3) {
        for event in &self.0 {
            hash.update(&event.wire_bits.to_le_bytes());
            hash.update(&event.shape.to_le_bytes());
        }
    }

    pub fn wire_kind(&self, local_kind: u32) -> u32 {
        let named = self.0.iter().find(|it| it.local_bits == local_kind & TYPE_MASK);
        named.map_or(local_kind, |it| it.wire_bits | local_kind & !TYPE_MASK)
    }

    pub fn local_kind(&self, wire_kind: u32) -> u32 {
        let named = self.0.iter().find(|it| it.wire_bits == wire_kind & TYPE_MASK);
        named.map_or(wire_kind, |it| it.local_bits | wire_kind & !TYPE_MASK)
    }
}
