//! The server's replicated entities, and when each part of them last changed.

use std::any::type_name;
use std::collections::VecDeque;

use super::slot_set::SlotSet;
use super::table::{Audience, Table};
use super::value::Held;
use super::{MAX_ENTITIES, MAX_ENTITY_BYTES, ReplicationError, Viewer};
use crate::{Between, ClientId, EntityId, History, Moment, Tick};

/// What every client's feed reads of every entity in every snapshot, kept dense.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Head {
    /// Changes with anything that alters who may hold what: a spawn or a despawn, the owner, the
    /// set of components.
    pub shape: u32,
    pub changed_in: Tick,
}

pub(super) struct Cell {
    pub rule: usize,
    pub changed_in: Tick,
    pub held: Held,
    worst_bytes: usize,
    /// Its writer gives the time itself, so a tick with no write is a wait and not a rest.
    stamped: bool,
}

pub(super) struct Entity {
    pub id: EntityId,
    pub owner: Option<ClientId>,
    pub place: Option<[f32; 3]>,
    pub priority: f32,
    /// In the order of their rules.
    pub cells: Vec<Cell>,
}

/// Which of an entity's components one client may hold.
pub(super) struct Visible {
    pub mask: u64,
    /// Any client that is not the owner has the same mask, so an encoding can be shared.
    pub common: bool,
    /// A condition decided some of it, so it must be asked again for each snapshot.
    pub conditional: bool,
}

pub(crate) struct Store {
    pub table: Table,
    /// The tick of the next snapshot, to which writes are dated.
    pub tick: Tick,
    pub keep_ticks: u32,
    pub(super) heads: Vec<Head>,
    pub(super) entities: Vec<Option<Entity>>,
    /// Spawned or given away since the last snapshot, so clients should not wait to look at them.
    pub(super) fresh: Vec<EntityId>,
    /// The slots whose heads differ from those of the snapshot before.
    pub(super) changed: SlotSet,
    last_heads: Vec<Head>,
    /// The ids to hand out next, longest free first, each with the tick in which it was freed.
    free: VecDeque<(EntityId, Tick)>,
}

impl Store {
    pub fn new(table: Table, tick: Tick, keep_ticks: u32) -> Store {
        let (heads, entities, fresh, changed, last_heads, free) = Default::default();
        Store { table, tick, keep_ticks, heads, entities, fresh, changed, last_heads, free }
    }

    pub fn spawn(&mut self) -> Result<EntityId, ReplicationError> {
        // A slot lies fallow, so that acks can still say who held its last entity and is due its calls.
        let is_full = self.entities.len() == MAX_ENTITIES;
        let has_rested = |freed: Tick| self.tick.since(freed) as u32 > self.keep_ticks;
        let id = match self.free.pop_front_if(|(_, freed)| is_full || has_rested(*freed)) {
            Some((id, _)) => id,
            None if is_full => return Err(ReplicationError::TooManyEntities),
            None => {
                self.entities.push(None);
                self.heads.push(Head::default());
                EntityId::new(self.entities.len() - 1, 0)
            }
        };
        let entity = Entity { id, owner: None, place: None, priority: 1.0, cells: Vec::new() };
        self.entities[id.slot()] = Some(entity);
        self.reshape(id);
        self.fresh.push(id);
        Ok(id)
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        self.entity_mut(id)?;
        self.entities[id.slot()] = None;
        self.reshape(id);
        self.free.push_back((EntityId::new(id.slot(), id.generation().wrapping_add(1)), self.tick));
        Ok(())
    }

    pub fn owner(&self, id: EntityId) -> Result<Option<ClientId>, ReplicationError> {
        Ok(self.entity(id).ok_or(ReplicationError::NoEntity(id))?.owner)
    }

    pub fn set_owner(
        &mut self,
        id: EntityId,
        owner: Option<ClientId>,
    ) -> Result<(), ReplicationError> {
        if std::mem::replace(&mut self.entity_mut(id)?.owner, owner) != owner {
            self.reshape(id);
            self.fresh.push(id);
        }
        Ok(())
    }

    pub fn disown_all(&mut self, client: ClientId) {
        for (entity, head) in self.entities.iter_mut().zip(&mut self.heads) {
            if entity.as_mut().and_then(|e| e.owner.take_if(|owner| *owner == client)).is_some() {
                head.shape = head.shape.wrapping_add(1);
            }
        }
    }

    pub fn place(&mut self, id: EntityId, place: Option<[f32; 3]>) -> Result<(), ReplicationError> {
        self.entity_mut(id).map(|entity| entity.place = place)
    }

    pub fn set_priority(&mut self, id: EntityId, priority: f32) -> Result<(), ReplicationError> {
        // Above zero, so that waiting raises every entity's claim in the end.
        let priority = if priority.is_nan() { 1.0 } else { priority.clamp(0.1, 100.0) };
        self.entity_mut(id).map(|entity| entity.priority = priority)
    }

    pub fn set<T: 'static>(
        &mut self,
        id: EntityId,
        value: &T,
        time: Option<Tick>,
    ) -> Result<(), ReplicationError> {
        let (rule, codec) = self.table.state_of::<T>()?;
        let Some(value) = (codec.encode)(value) else {
            return Err(ReplicationError::Unsendable(type_name::<T>()));
        };
        let (row, tick) = (&self.table.states[rule], self.tick);
        let cells = &mut live(&mut self.entities, id)?.cells;
        let worst_bytes = value.worst_bytes(row);
        let others = cells.iter().filter(|cell| cell.rule != rule).map(|cell| cell.worst_bytes);
        if others.sum::<usize>() + worst_bytes > MAX_ENTITY_BYTES {
            return Err(ReplicationError::TooLarge(MAX_ENTITY_BYTES));
        }

        let head = &mut self.heads[id.slot()];
        let at = cells.binary_search_by_key(&rule, |cell| cell.rule).unwrap_or_else(|at| {
            let held = match row.keeps_samples() {
                true => Held::Sampled(History::new(self.keep_ticks)),
                false => Held::Plain(value.clone()),
            };
            cells.insert(at, Cell { rule, changed_in: tick, held, worst_bytes, stamped: false });
            *head = Head { shape: head.shape.wrapping_add(1), changed_in: tick };
            at
        });
        let cell = &mut cells[at];
        (cell.worst_bytes, cell.stamped) = (worst_bytes, time.is_some());
        if !row.interpolated && cell.held.value() == Some(&value) {
            return Ok(());
        }
        let is_news = match &mut cell.held {
            Held::Sampled(history) => history.record(tick, time.unwrap_or(tick), value),
            Held::Plain(held) => {
                *held = value;
                true
            }
        };
        if is_news && !matches!(row.audience, Audience::Initial) {
            (cell.changed_in, head.changed_in) = (tick, tick);
        }
        Ok(())
    }

    pub fn remove<T: 'static>(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        let (rule, _) = self.table.state_of::<T>()?;
        let cells = &mut self.entity_mut(id)?.cells;
        if let Some(at) = cells.iter().position(|cell| cell.rule == rule) {
            cells.remove(at);
            self.reshape(id);
        }
        Ok(())
    }

    pub fn teleport(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        let tick = self.tick;
        for cell in &mut self.entity_mut(id)?.cells {
            if let Held::Sampled(history) = &mut cell.held {
                history.teleport();
                // A value already written in this tick is the far end of the teleport.
                if let Some(written) =
                    history.newest().filter(|newest| newest.tick == tick).cloned()
                {
                    history.record(tick, written.time, written.value);
                }
            }
        }
        Ok(())
    }

    pub fn get<T: 'static>(&self, id: EntityId) -> Option<T> {
        let (rule, codec) = self.table.state_of::<T>().ok()?;
        (codec.decode)(self.cell(id, rule)?.held.value()?)
    }

    pub fn among<T: 'static>(
        &self,
        id: EntityId,
        ticks: impl Iterator<Item = Tick>,
        time: Moment,
    ) -> Option<Between<T>> {
        let (rule, codec) = self.table.state_of::<T>().ok()?;
        self.cell(id, rule)?
            .held
            .history()?
            .among(ticks, time)?
            .try_map(|value| (codec.decode)(value))
    }

    /// Gives a last, resting sample to each interpolated value that nobody wrote in this tick.
    pub fn settle(&mut self) {
        let (tick, states) = (self.tick, &self.table.states);
        for entity in self.entities.iter_mut().flatten() {
            for cell in
                entity.cells.iter_mut().filter(|c| !c.stamped && states[c.rule].interpolated)
            {
                let Held::Sampled(history) = &mut cell.held else { continue };
                let stopped =
                    history.newest().filter(|last| last.tick != tick && !last.phase.resting);
                if let Some(value) = stopped.map(|last| last.value.clone()) {
                    history.record(tick, tick, value);
                    (cell.changed_in, self.heads[entity.id.slot()].changed_in) = (tick, tick);
                }
            }
        }
    }

    /// Call it once for each snapshot, after the last write.
    pub fn note_changes(&mut self) {
        self.changed.clear();
        for (slot, head) in self.heads.iter().enumerate() {
            if self.last_heads.get(slot) != Some(head) {
                self.changed.insert(slot);
            }
        }
        self.last_heads.clone_from(&self.heads);
    }

    pub fn is_fresh(&self, id: EntityId) -> bool {
        self.fresh.contains(&id)
    }

    pub fn forget_fresh(&mut self) {
        self.fresh.clear();
    }

    pub(super) fn visible(&self, entity: &Entity, viewer: Viewer) -> Visible {
        let mut visible = Visible { mask: 0, common: true, conditional: false };
        for cell in &entity.cells {
            let (allowed, to_others) = match &self.table.states[cell.rule].audience {
                Audience::Everyone | Audience::Initial => (true, true),
                Audience::Owner => (viewer.is_owner, false),
                Audience::Others => (!viewer.is_owner, true),
                Audience::When(holds) => {
                    visible.conditional = true;
                    (cell.held.value().is_some_and(|value| holds(value, viewer)), false)
                }
            };
            visible.mask |= u64::from(allowed) << cell.rule;
            visible.common &= allowed == to_others;
        }
        visible
    }

    #[inline]
    pub(super) fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(id.slot())?.as_ref().filter(|entity| entity.id == id)
    }

    fn entity_mut(&mut self, id: EntityId) -> Result<&mut Entity, ReplicationError> {
        live(&mut self.entities, id)
    }

    fn cell(&self, id: EntityId, rule: usize) -> Option<&Cell> {
        self.entity(id)?.cells.iter().find(|cell| cell.rule == rule)
    }

    fn reshape(&mut self, id: EntityId) {
        let head = &mut self.heads[id.slot()];
        *head = Head { shape: head.shape.wrapping_add(1), changed_in: self.tick };
    }
}

#[inline]
fn live(entities: &mut [Option<Entity>], id: EntityId) -> Result<&mut Entity, ReplicationError> {
    match entities.get_mut(id.slot()) {
        Some(Some(entity)) if entity.id == id => Ok(entity),
        _ => Err(ReplicationError::NoEntity(id)),
    }
}
