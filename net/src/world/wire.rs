//! The world's part of a move ack.

use serde::{Deserialize, Serialize};

use super::state::MAX_ENTRIES;
use super::{End, Entry, StepEvent, WorldState};
use crate::replicate::Table;
use crate::wire::Malformed;
use crate::wire::codec::{self, Bytes, Unsendable};
use crate::{EntityId, Tick};

/// With the entries at their limits, a report then still fits the parts of a move ack.
pub(crate) const MAX_LISTED_EVENT_BYTES: usize = 700;

/// What the server tells a client whose checksum it has not found right.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct WorldReport {
    pub state: WorldState,
    /// The server's events, oldest first, except for those up to `unlisted_until`.
    pub events: Vec<StepEvent>,
    /// Up to this move, the client is known to have the server's events.
    pub unlisted_until: Option<Tick>,
    /// A recent move met something that the client could not have known of.
    pub is_excused: bool,
}

/// An entry names its type by the index of its rule.
#[derive(Serialize, Deserialize)]
struct Encoded {
    entries: Vec<(EntityId, u8, Vec<u8>, Option<End>)>,
    events_hash: u32,
    events: Vec<(Tick, u32, Vec<u8>)>,
    unlisted_until: Option<Tick>,
    is_excused: bool,
}

impl WorldReport {
    /// No bytes at all for a movement that does not use the world.
    pub fn encode(&self, table: &Table) -> Result<Bytes, Unsendable> {
        if *self == WorldReport::default() {
            return Ok(Bytes::new());
        }
        let entries = self.state.entries.iter().map(|entry| {
            let rule = table.predicted_rule(entry.of_type.id).ok_or(Unsendable::Undecodable)?;
            Ok((entry.id, rule as u8, entry.state.to_vec(), entry.end))
        });
        let event =
            |it: &StepEvent| (it.tick, table.step_events.wire_kind(it.kind), it.payload.to_vec());
        codec::encode(&Encoded {
            entries: entries.collect::<Result<_, _>>()?,
            events_hash: self.state.events_hash,
            events: self.events.iter().map(event).collect(),
            unlisted_until: self.unlisted_until,
            is_excused: self.is_excused,
        })
    }

    pub fn decode(bytes: &[u8], table: &Table) -> Result<WorldReport, Malformed> {
        if bytes.is_empty() {
            return Ok(WorldReport::default());
        }
        let Encoded { entries, events_hash, events, unlisted_until, is_excused } =
            codec::decode(bytes)?;
        if entries.len() > MAX_ENTRIES {
            return Err(Malformed);
        }
        let entries = entries.into_iter().map(|(id, rule, state, end)| {
            let of_type = table.predicted_type(rule.into()).ok_or(Malformed)?;
            Ok(Entry { id, of_type, state: state.into(), end })
        });
        let event = |(tick, kind, payload): (_, _, Vec<u8>)| {
            StepEvent::received(tick, table.step_events.local_kind(kind), payload.into())
        };
        Ok(WorldReport {
            state: WorldState { entries: entries.collect::<Result<_, _>>()?, events_hash },
            events: events.into_iter().map(event).collect(),
            unlisted_until,
            is_excused,
        })
    }
}
