//! The types of step event that have stable names.
//!
//! Within one build, an event's kind always holds a hash of its Rust name. That is swapped for a hash
//! of the stable name wherever a kind reaches the other end: in the checksum, and in a correction.

use std::any::type_name;

use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::event::{TYPE_MASK, name_bits, type_bits};
use crate::schema::{Dynamic, Schema, SchemaError, expecting};
use crate::wire::shape::shape_of;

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
        let event = NamedEvent {
            local_bits: type_bits::<E>(),
            wire_bits: name_bits(name),
            shape: shape_of::<E>(),
        };
        assert!(self.push(event), "{} or {name:?} is a step event already", type_name::<E>());
    }

    pub fn add_described(&mut self, schema: Schema) -> Result<(), SchemaError> {
        let bits = name_bits(schema.name());
        let shape = expecting(Some(schema), shape_of::<Dynamic>);
        let is_new = self.push(NamedEvent { local_bits: bits, wire_bits: bits, shape });
        if is_new { Ok(()) } else { Err(SchemaError::HasRule(schema.name())) }
    }

    /// False if its type or its name is in use.
    fn push(&mut self, event: NamedEvent) -> bool {
        let differs =
            |it: &NamedEvent| it.local_bits != event.local_bits && it.wire_bits != event.wire_bits;
        let is_new = self.0.iter().all(differs);
        self.0.extend(is_new.then_some(event));
        is_new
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
