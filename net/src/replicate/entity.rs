//! One entity as the server holds it.

use std::sync::Mutex;

use super::component_data::ComponentData;
use super::row::{Boxed, StateRow};
use crate::{ClientId, EntityId, Tick};

pub(super) struct Component {
    /// Its index in the table.
    pub rule: usize,
    pub added_in: Tick,
    pub changed_in: Tick,
    pub data: ComponentData,
    /// The most that it can take on the wire.
    pub worst_bytes: u16,
    /// It is written with `Server::set_at`. A tick with no write then means that the next value is
    /// late, and not that the value has come to rest.
    pub stamped: bool,
    /// The newest value, if it has a `when` rule. That is asked for each client in each snapshot, which
    /// is too often to decode. The lock keeps the server `Sync` though the game's type need not be.
    pub decoded: Option<Box<Mutex<Boxed>>>,
}

impl Component {
    /// Call it after each write.
    #[inline]
    pub fn decode_for_condition(&mut self, row: &StateRow) {
        if row.is_conditional() {
            let value = self.data.value().and_then(|value| (row.decode)(value));
            self.decoded = value.map(|value| Box::new(Mutex::new(value)));
        }
    }
}

pub(super) struct Entity {
    pub id: EntityId,
    pub owner: Option<ClientId>,
    /// Its position, for interest and priority.
    pub place: Option<[f32; 3]>,
    pub priority: f32,
    /// In the order of their rules.
    pub components: Vec<Component>,
}

impl Entity {
    pub fn new(id: EntityId, owner: Option<ClientId>) -> Entity {
        Entity { id, owner, place: None, priority: 1.0, components: Vec::new() }
    }
}
