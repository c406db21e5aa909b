//! One entity as the server holds it.

use super::component_data::ComponentData;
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
