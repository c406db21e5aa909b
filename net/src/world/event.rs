//! One-off events that a step emits.

use std::any::type_name;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use crate::Tick;
use crate::replicate::hash_type_name;
use crate::wire::codec::{self, Bytes};
use crate::wire::walk::{Leaf, Part, Visitor, walk};

pub(super) const MAX_EVENT_BYTES: usize = 128;
pub(super) const MAX_EVENTS_PER_MOVE: usize = 16;
/// The low bits of a kind tell an enum's variants apart, and the others name the type.
const VARIANT_BITS: u32 = 12;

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
        let is_an_e = self.kind >> VARIANT_BITS == hash(type_name::<E>()) >> VARIANT_BITS;
        codec::decode(Some(&self.payload).filter(|_| is_an_e)?).ok()
    }

    /// `None` if the value cannot be sent.
    pub(super) fn new<E: Serialize>(tick: Tick, value: &E) -> Option<StepEvent> {
        let payload = codec::encode(value).ok().filter(|bytes| bytes.len() <= MAX_EVENT_BYTES)?;
        let mut variant = OuterVariant::default();
        walk(value, &mut variant);
        let variant_mask = (1 << VARIANT_BITS) - 1;
        let kind = hash(type_name::<E>()) & !variant_mask
            | variant.name.map_or(0, |name| hash(name) & variant_mask);
        Some(StepEvent::received(tick, kind, payload))
    }

    /// Gives it a kind that the same event has in no move nearby.
    pub(super) fn tied_to_its_move(self) -> StepEvent {
        StepEvent { kind: self.kind ^ self.tick.0 & ((1 << VARIANT_BITS) - 1), ..self }
    }

    pub(super) fn received(tick: Tick, kind: u32, payload: Bytes) -> StepEvent {
        StepEvent { stage: EventStage::Confirmed, tick, number: 0, kind, payload }
    }

    /// The most that it takes in a move ack.
    pub(crate) fn wire_bytes(&self) -> usize {
        self.payload.len() + 11
    }
}

fn hash(name: &str) -> u32 {
    let mut hash = Xxh3::new();
    hash_type_name(&mut hash, name);
    hash.digest() as u32
}

/// Finds the variant of a value that is itself an enum.
#[derive(Default)]
struct OuterVariant {
    is_past_start: bool,
    name: Option<&'static str>,
}

impl Visitor for OuterVariant {
    fn leaf(&mut self, leaf: Leaf<'_>) {
        if let (false, Leaf::Name(name)) = (std::mem::replace(&mut self.is_past_start, true), leaf)
        {
            self.name = Some(name);
        }
    }

    fn enter(&mut self, _: Part) {
        self.is_past_start = true;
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
