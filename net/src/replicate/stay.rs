//! One entity's time with one client.

use super::{Store, Viewer};
use crate::{ClientId, EntityId, Tick};

/// A newcomer competes as if it had waited this long.
const HEAD_START_TICKS: u32 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// The whole entity is sent until one copy is acknowledged.
    Introducing,
    /// Deltas against `acked`.
    Following,
    Leaving,
}

/// One entity's unbroken stay with this client.
pub(super) struct Stay {
    pub slot: u16,
    pub stage: Stage,
    pub every_ticks: u8,
    /// The client has certainly held it.
    pub known: bool,
    pub common: bool,
    pub conditional: bool,
    pub generation: u32,
    pub shape: u32,
    pub since: Tick,
    /// Acks of older snapshots say nothing about the present stage.
    pub stage_since: Tick,
    pub acked: Tick,
    pub sent: Tick,
    pub weight: f32,
    pub visible: u64,
}

impl Stay {
    pub fn begin(id: EntityId, store: &Store) -> Stay {
        let tick = store.tick;
        Stay {
            slot: id.slot() as u16,
            stage: Stage::Introducing,
            every_ticks: 1,
            known: false,
            common: false,
            conditional: false,
            generation: id.generation(),
            shape: store.heads[id.slot()].shape.wrapping_sub(1),
            since: tick,
            stage_since: tick,
            acked: tick,
            sent: tick - HEAD_START_TICKS,
            weight: 1.0,
            visible: 0,
        }
    }

    pub fn id(&self) -> EntityId {
        EntityId::new(self.slot.into(), self.generation)
    }

    pub fn span(&self) -> Span {
        let gone_since = (self.stage == Stage::Leaving).then_some(self.stage_since);
        Span { id: self.id(), since: self.since, gone_since, known: self.known }
    }

    pub fn enter(&mut self, stage: Stage, tick: Tick) {
        if self.stage != Stage::Leaving {
            (self.stage, self.stage_since) = (stage, tick);
        }
    }

    /// Works out again which components the client may hold, and starts over if that changed.
    #[inline(never)]
    pub fn review(&mut self, store: &Store, client: ClientId, team: u32) {
        let shape = store.heads[usize::from(self.slot)].shape;
        let reshaped = std::mem::replace(&mut self.shape, shape) != shape;
        let Some(entity) = store.entity(self.id()) else {
            return self.enter(Stage::Leaving, store.tick);
        };
        let now =
            store.visible(entity, Viewer { client, is_owner: entity.owner == Some(client), team });
        if reshaped || now.mask != self.visible {
            self.enter(Stage::Introducing, store.tick);
        }
        (self.visible, self.common, self.conditional) = (now.mask, now.common, now.conditional);
    }
}

/// When a stay began and ended. It outlives the stay, for shots and calls that were made during it.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub id: EntityId,
    pub since: Tick,
    pub gone_since: Option<Tick>,
    pub known: bool,
}
