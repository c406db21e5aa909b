//! One-off events that a step emits.

use std::any::type_name;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::replicate::hash_type_name;
use crate::schema::{Dynamic, SCHEMA_MARK, Schema, expecting};
use crate::wire::codec::{self, Bytes, Unsendable};
use crate::wire::walk::{Leaf, Part, Visitor, walk};
use crate::{ReplicationError, Tick};

pub(crate) const MAX_EVENT_BYTES: usize = 128;
pub(super) const MAX_EVENTS_PER_MOVE: usize = 16;
/// The low byte of a kind is the index of an enum's variant. Next comes this flag, and then the type.
const FOR_INPUT: u32 = 1 << 8;
pub(super) const TYPE_MASK: u32 = u32::MAX << 9;
/// Keeps a stable name apart from an unnamed type that is called the same.
const NAME_SEED: u64 = 1;

/// What a client should do about a [`StepEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventStage {
    /// Start its sound or its effect. This comes once, and is followed by one of the other two.
    Play,
    /// It happened on the server too. The server's own events all have this stage.
    Confirmed,
    /// It did not happen on the server, so stop whatever is left of it.
    Cancelled,
}

/// Something that a step [emitted](crate::StepWorld::emit).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepEvent {
    /// What to do about it.
    pub stage: EventStage,
    /// The move that first emitted it.
    pub tick: Tick,
    /// Counts the events that a client has played, and is the same at every stage of one. It is 0 on
    /// the server.
    pub number: u64,
    /// Events of one kind have the same type and, for an enum, the same variant.
    pub(crate) kind: u32,
    pub(crate) payload: Bytes,
}

impl StepEvent {
    /// Its value as it was first emitted, if it is an `E`.
    pub fn of<E: Serialize + DeserializeOwned>(&self) -> Option<E> {
        let is_an_e = self.kind & TYPE_MASK == type_bits::<E>();
        let payload = Some(&self.payload).filter(|_| is_an_e)?;
        let value = codec::decode(payload).ok();
        // An emitted type need not be `Deserialize`, so this is the first chance to find out.
        if value.is_none()
            && let Err(why) = codec::check::<E>(payload)
        {
            tracing::error!("{}", ReplicationError::of_value(type_name::<E>(), why));
        }
        value
    }

    /// [`of`](Self::of), for an event that was emitted as a value of this schema.
    pub fn of_dynamic(&self, schema: Schema) -> Option<Dynamic> {
        let payload =
            Some(&self.payload).filter(|_| self.kind & TYPE_MASK == name_bits(schema.name()))?;
        expecting(Some(schema), || codec::decode(payload).ok())
    }

    pub(crate) fn new<E: Serialize>(tick: Tick, value: &E) -> Result<StepEvent, Unsendable> {
        let payload = codec::encode(value)?;
        if payload.len() > MAX_EVENT_BYTES {
            return Err(Unsendable::TooLarge(MAX_EVENT_BYTES));
        }
        let mut start = Start::default();
        walk(value, &mut start);
        // An enum's encoding begins with the index of its variant.
        let variant = payload.first().filter(|_| start.is_variant).map_or(0, |&index| index.into());
        let kind = start.schema_name.map_or_else(type_bits::<E>, name_bits) | variant;
        Ok(StepEvent::received(tick, kind, payload))
    }

    pub(super) fn for_input(self) -> StepEvent {
        StepEvent { kind: self.kind | FOR_INPUT, ..self }
    }

    /// Its move's input caused it, so no correction can shift it.
    pub(crate) fn is_for_input(&self) -> bool {
        self.kind & FOR_INPUT != 0
    }

    pub(super) fn received(tick: Tick, kind: u32, payload: Bytes) -> StepEvent {
        StepEvent { stage: EventStage::Confirmed, tick, number: 0, kind, payload }
    }

    /// The most that it takes in a move ack.
    pub(crate) fn wire_bytes(&self) -> usize {
        self.payload.len() + 11
    }
}

pub(super) fn type_bits<E>() -> u32 {
    let mut hash = Xxh3::new();
    hash_type_name(&mut hash, type_name::<E>());
    hash.digest() as u32 & TYPE_MASK
}

pub(super) fn name_bits(stable_name: &str) -> u32 {
    xxh3_64_with_seed(stable_name.as_bytes(), NAME_SEED) as u32 & TYPE_MASK
}

/// Finds out whether a value is itself an enum, or is dynamic.
#[derive(Default)]
struct Start {
    is_past: bool,
    is_variant: bool,
    schema_name: Option<&'static str>,
}

impl Visitor for Start {
    fn leaf(&mut self, leaf: Leaf<'_>) {
        self.is_variant |= !self.is_past && matches!(leaf, Leaf::Name(_));
        self.is_past = true;
    }

    fn enter(&mut self, part: Part) {
        if let (false, Part::Newtype(name)) = (self.is_past, part) {
            self.schema_name = name.strip_prefix(SCHEMA_MARK);
        }
        self.is_past = true;
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Sound {
        Jump,
        Land(Option<u8>),
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flash(Option<u8>);

    fn event(value: impl Serialize) -> StepEvent {
        StepEvent::new(Tick(0), &value).unwrap()
    }

    #[test]
    fn a_kind_is_a_type_and_its_variant_whatever_the_fields_hold() {
        assert_eq!(event(Sound::Land(None)).kind, event(Sound::Land(Some(3))).kind);
        assert_eq!(event(Flash(None)).kind, event(Flash(Some(3))).kind);
        assert_ne!(event(Sound::Land(None)).kind, event(Sound::Jump).kind);
        assert_eq!(event(Sound::Jump).of(), Some(Sound::Jump));
        // Its bytes would decode as a flash too.
        assert_eq!(event(Sound::Jump).of::<Flash>(), None);
    }
}
