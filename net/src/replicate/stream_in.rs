//! The messages that carry streamed components, and a client's copy of what they have brought.
//!
//! They are reliable and in order, so each can be a patch on the last for the same slot and rule.
//! They say nothing of which components a client holds: snapshots do.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::limits::{MAX_ENTITIES, MAX_STREAMED_BYTES, MAX_VALUE_BYTES};
use super::table::Table;
use super::value::Value;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::message_kind::MessageKind;
use crate::wire::{Malformed, patch};
use crate::{EntityId, Tick};

/// More than the server may hold, because some of what a client has is about to be replaced.
const MAX_RECEIVED_BYTES: usize = 4 * MAX_STREAMED_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Whole,
    Patch,
    /// The server no longer keeps the last value, and the client need not.
    Forget,
}

pub(super) struct StreamHead {
    pub entity: EntityId,
    pub rule: usize,
    /// The snapshot in which the component had this value.
    pub tick: Tick,
    pub form: Form,
}

impl StreamHead {
    pub fn message(&self, bytes: &[u8]) -> Vec<u8> {
        let mut out = BitWriter::default();
        self.entity.write(&mut out);
        out.write(self.rule as u64, 6);
        out.write(self.tick.0.into(), 32);
        out.write(self.form as u64, 2);
        MessageKind::Streamed.join(out.bytes(), bytes)
    }

    fn read(from: &mut BitReader) -> Result<StreamHead, Malformed> {
        Ok(StreamHead {
            entity: EntityId::read(from)?,
            rule: from.read(6)? as usize,
            tick: Tick(from.read(32)? as u32),
            form: *[Form::Whole, Form::Patch, Form::Forget]
                .get(from.read(2)? as usize)
                .ok_or(Malformed)?,
        })
    }
}

struct Received {
    entity: EntityId,
    tick: Tick,
    value: Arc<Value>,
}

#[derive(Default)]
pub(super) struct StreamIn {
    /// By slot and rule.
    received: BTreeMap<(usize, usize), Received>,
    bytes: usize,
}

impl StreamIn {
    pub fn handle_message(
        &mut self,
        table: &Table,
        message: &[u8],
    ) -> Result<StreamHead, Malformed> {
        let mut from = BitReader::new(message);
        let head = StreamHead::read(&mut from)?;
        let StreamHead { entity, rule, tick, form } = head;
        let row = table.states.get(rule).filter(|row| !row.keeps_samples()).ok_or(Malformed)?;
        let old = self.received.remove(&(entity.slot(), rule));
        let old = old.as_ref().and_then(|old| old.value.bytes());
        self.bytes -= old.map_or(0, <[u8]>::len);
        let new = match form {
            Form::Whole => from.rest().to_vec(),
            Form::Patch => patch::apply(old.ok_or(Malformed)?, from.rest(), MAX_VALUE_BYTES)?,
            Form::Forget => return Ok(head),
        };
        self.bytes += new.len();
        let fits = new.len() <= MAX_VALUE_BYTES && self.bytes <= MAX_RECEIVED_BYTES;
        if !fits || entity.slot() >= MAX_ENTITIES || (row.check)(&new).is_err() {
            return Err(Malformed);
        }
        let value = Arc::new(Value::Bytes(new.into()));
        self.received.insert((entity.slot(), rule), Received { entity, tick, value });
        Ok(head)
    }

    /// The newest value of a component that has been streamed since the snapshot of `since`.
    pub fn get(&self, entity: EntityId, rule: usize, since: Tick) -> Option<Arc<Value>> {
        let received = self.received.get(&(entity.slot(), rule))?;
        (received.entity == entity && !since.is_after(received.tick))
            .then(|| received.value.clone())
    }
}
