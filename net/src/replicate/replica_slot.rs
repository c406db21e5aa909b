//! What a client has in one slot.

use super::change::Change;
use super::component_data::ComponentData;
use super::reader::Reader;
use crate::{Between, ClientId, EntityId, Moment, Tick};

/// What the game is told of, through the `tell` callback.
pub(crate) enum Update {
    Spawned(EntityId),
    Despawned(EntityId),
    Changed(Change),
}

pub(super) struct Component {
    pub rule: usize,
    /// The client has been allowed it without a break since this snapshot.
    pub since: Tick,
    pub data: ComponentData,
}

pub(super) struct Entity {
    pub id: EntityId,
    pub owner: Option<ClientId>,
    /// If set, the entity is no longer held, and is only drawn until the view time passes this.
    pub despawned_in: Option<Tick>,
    pub components: Vec<Component>,
}

impl Entity {
    pub fn is_held(&self) -> bool {
        self.despawned_in.is_none()
    }

    pub fn component(&self, rule: usize) -> Option<&ComponentData> {
        Some(&self.components.iter().find(|component| component.rule == rule)?.data)
    }

    pub fn around<T>(&self, reader: Reader<T>, time: Moment) -> Option<Between<T>> {
        if self.despawned_in.is_some_and(|despawned_in| time.tick().is_after(despawned_in)) {
            return None;
        }
        let samples = self.component(reader.rule)?.history()?.around(time)?;
        samples.try_map(|value| reader.decode(self.id, value))
    }
}

#[derive(Default)]
pub(super) struct Slot {
    /// Outlives the entity, so that a late entry cannot bring it back.
    pub newest: Option<Tick>,
    pub entity: Option<Entity>,
    /// The last entity that the game was told of.
    pub announced: Option<EntityId>,
}

impl Slot {
    pub fn held(&self) -> Option<EntityId> {
        self.entity.as_ref().filter(|entity| entity.is_held()).map(|entity| entity.id)
    }

    /// For an entity whose end overtook its first entry. The server takes our ack of that entry to
    /// mean that calls may name the entity, so the game must have heard of it.
    pub fn announce_if_missed(&mut self, id: EntityId, tell: &mut impl FnMut(Update)) {
        if self.held().is_none() && self.announced.replace(id) != Some(id) {
            tell(Update::Spawned(id));
            tell(Update::Despawned(id));
        }
    }
}
