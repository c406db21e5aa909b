//! One entity as the server holds it.

use super::value::ComponentData;
use crate::{ClientId, EntityId, Tick};

pub(super) struct Component {
    pub rule: usize,
    pub added_in: Tick,
    pub changed_in: Tick,
    pub data: ComponentData,
    pub worst_bytes: u16,
    /// Its writer gives the time itself, so a tick with no write is a wait and not a rest.
    pub stamped: bool,
}

pub(super) struct Entity {
    pub id: EntityId,
    pub owner: Option<ClientId>,
    pub place: Option<[f32; 3]>,
    pub priority: f32,
    /// In the order of their rules.
    pub components: Vec<Component>,
}
