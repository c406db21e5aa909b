//! RPCs as messages: the rule, the entity, then the payload.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use smallvec::SmallVec;

use super::decoded::Decoded;
use super::error::ReplicationError;
use super::reader::schema_of;
use super::row::{Route, RpcRow};
use super::table::Table;
use super::value::Value;
use crate::EntityId;
use crate::connection::{MAX_RELIABLE, MAX_UNRELIABLE};
use crate::id::ENTITY_ID_NAME;
use crate::schema::{Schema, expecting};
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::walk::{Leaf, Part, Visitor, walk};
use crate::wire::{Malformed, codec};

/// An RPC that has arrived.
pub struct Call {
    entity: EntityId,
    name: &'static str,
    payload: Decoded,
}

impl Call {
    /// The entity that it was made on. A client has held it, though it may be gone by now.
    pub fn entity(&self) -> EntityId {
        self.entity
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    /// Its payload, if it is a `T`.
    pub fn of<T: 'static>(&self) -> Option<&T> {
        self.payload.of()
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.name, self.entity)
    }
}

/// An RPC on its way out.
#[derive(Clone)]
pub(crate) struct Message {
    pub bytes: Arc<[u8]>,
    /// Its index in the table.
    pub rule: usize,
    pub route: Route,
    pub reliable: bool,
    /// The entity that the call is made on.
    pub(super) entity: EntityId,
    pub(super) payload_entities: SmallVec<[EntityId; 2]>,
}

impl Message {
    pub fn new<T: Serialize + 'static>(
        table: &Table,
        entity: EntityId,
        rpc: &T,
        to_server: bool,
    ) -> Result<Message, ReplicationError> {
        let schema = schema_of(rpc);
        let fits = |row: &RpcRow| {
            (row.id, row.schema) == (TypeId::of::<T>(), schema)
                && (row.route == Route::ToServer) == to_server
        };
        let name = schema.map_or(type_name::<T>(), Schema::name);
        let rule = table.rpcs.iter().position(fits).ok_or(ReplicationError::NoRule(name))?;
        let row = &table.rpcs[rule];
        let unsendable = |why| ReplicationError::of_value(row.name, why);
        let payload = codec::encode(rpc).map_err(unsendable)?;

        let mut head = BitWriter::default();
        head.number(rule as u32, 2);
        entity.write(&mut head);
        let bytes: Arc<[u8]> = head.bytes().iter().chain(&payload).copied().collect();
        let limit = if row.reliable { MAX_RELIABLE } else { MAX_UNRELIABLE };
        if bytes.len() > limit {
            return Err(ReplicationError::TooLarge(limit));
        }
        expecting(schema, || (row.check)(&payload)).map_err(unsendable)?;
        let mut finder = EntityFinder::default();
        walk(rpc, &mut finder);
        Ok(Message {
            bytes,
            rule,
            route: row.route,
            reliable: row.reliable,
            entity,
            payload_entities: finder.found,
        })
    }

    /// Reads only the rule and the entity, so that a call can be refused before it is decoded.
    pub fn open<'a>(
        table: &'a Table,
        bytes: &'a [u8],
        to_server: bool,
    ) -> Result<Unopened<'a>, Malformed> {
        let mut from = BitReader::new(bytes);
        let rule = from.number(2)? as usize;
        let entity = EntityId::read(&mut from)?;
        let row = table.rpcs.get(rule).filter(|row| (row.route == Route::ToServer) == to_server);
        Ok(Unopened { rule, row: row.ok_or(Malformed)?, entity, payload: from.rest() })
    }
}

pub(crate) struct Unopened<'a> {
    pub rule: usize,
    pub row: &'a RpcRow,
    pub entity: EntityId,
    payload: &'a [u8],
}

impl Unopened<'_> {
    pub fn decode(self) -> Result<Call, Malformed> {
        let payload =
            Decoded::new(Value::Bytes(self.payload.into()), &self.row.decode).ok_or(Malformed)?;
        Ok(Call { entity: self.entity, name: self.row.name, payload })
    }
}

#[derive(Default)]
struct EntityFinder {
    inside_id: bool,
    found: SmallVec<[EntityId; 2]>,
}

impl Visitor for EntityFinder {
    fn enter(&mut self, part: Part) {
        self.inside_id = matches!(part, Part::Newtype(ENTITY_ID_NAME));
    }

    fn leaf(&mut self, leaf: Leaf<'_>) {
        if let (true, Leaf::Unsigned(bits)) = (std::mem::take(&mut self.inside_id), leaf) {
            self.found.push(EntityId(bits));
        }
    }
}
