//! The messages that carry streamed components, and a client's copy of what they have brought.
//!
//! They are reliable and in order, so each can be a patch on the last for the same slot and rule.
//! They say nothing of which components a client holds: snapshots do.

use std::collections::{BTreeMap, BTreeSet};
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
    /// When the component began to be streamed, which tells it from one that it has replaced.
    pub since: Tick,
    pub form: Form,
}

impl StreamHead {
    pub fn message(&self, bytes: &[u8]) -> Vec<u8> {
        let mut out = BitWriter::default();
        self.entity.write(&mut out);
        out.write(self.rule as u64, 6);
        out.write(self.since.0.into(), 32);
        out.write(self.form as u64, 2);
        MessageKind::Streamed.join(out.bytes(), bytes)
    }

    fn read(from: &mut BitReader) -> Result<StreamHead, Malformed> {
        Ok(StreamHead {
            entity: EntityId::read(from)?,
            rule: from.read(6)? as usize,
            since: Tick(from.read(32)? as u32),
            form: *[Form::Whole, Form::Patch, Form::Forget]
                .get(from.read(2)? as usize)
                .ok_or(Malformed)?,
        })
    }
}

struct Received {
    entity: EntityId,
    since: Tick,
    value: Arc<Value>,
}

#[derive(Default)]
pub(super) struct StreamIn {
    /// By slot and rule.
    received: BTreeMap<(usize, usize), Received>,
    bytes: usize,
    /// The slots in which a component may have a newer value to take.
    touched: BTreeSet<usize>,
}

impl StreamIn {
    pub fn handle_message(&mut self, table: &Table, message: &[u8]) -> Result<(), Malformed> {
        let mut from = BitReader::new(message);
        let StreamHead { entity, rule, since, form } = StreamHead::read(&mut from)?;
        table.states.get(rule).filter(|row| !row.keeps_samples()).ok_or(Malformed)?;
        let old = self.received.remove(&(entity.slot(), rule));
        let old = old.as_ref().and_then(|old| old.value.bytes());
        self.bytes -= old.map_or(0, <[u8]>::len);
        let new = match form {
            Form::Whole => from.rest().to_vec(),
            Form::Patch => patch::apply(old.ok_or(Malformed)?, from.rest(), MAX_VALUE_BYTES)?,
            Form::Forget => return Ok(()),
        };
        self.bytes += new.len();
        let fits = new.len() <= MAX_VALUE_BYTES && self.bytes <= MAX_RECEIVED_BYTES;
        if !fits || entity.slot() >= MAX_ENTITIES {
            return Err(Malformed);
        }
        let value = Arc::new(Value::Bytes(new.into()));
        self.received.insert((entity.slot(), rule), Received { entity, since, value });
        self.touch(entity.slot());
        Ok(())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.received.is_empty()
    }

    pub fn touch(&mut self, slot: usize) {
        if self.received.range((slot, 0)..(slot + 1, 0)).next().is_some() {
            self.touched.insert(slot);
        }
    }

    pub fn poll_touched(&mut self) -> Option<usize> {
        self.touched.pop_first()
    }

    /// The newest value of the component whose note says `since`. Nothing has checked that it decodes.
    pub fn get(&self, entity: EntityId, rule: usize, since: Tick) -> Option<&Arc<Value>> {
        let received = self.received.get(&(entity.slot(), rule))?;
        (received.entity == entity && received.since == since).then_some(&received.value)
    }
}
