//! The server's replicated entities, and when each part of them last changed.

use std::any::type_name;

use super::block::{each_bit, first_slot, locate, put};
use super::news::News;
use super::slots::{Pool, Slots};
use super::table::{Audience, Table};
use super::value::Held;
use super::{MAX_ENTITY_BYTES, ReplicationError, Viewer};
use crate::prefetch::prefetch;
use crate::{Between, ClientId, EntityId, History, Moment, Tick};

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

pub(crate) struct Store {
    pub table: Table,
    /// The tick of the next snapshot, to which writes are dated.
    pub tick: Tick,
    pub last_snapshot: Tick,
    pub keep_ticks: u32,
    pub(super) entities: Vec<Option<Entity>>,
    /// By block.
    pub(super) news: Vec<News>,
    slots: Slots,
}

impl Store {
    pub fn new(table: Table, tick: Tick, keep_ticks: u32) -> Store {
        let (entities, news, slots) = Default::default();
        Store { table, tick, last_snapshot: tick - 1, keep_ticks, entities, news, slots }
    }

    pub fn spawn(&mut self, pool: Pool) -> Result<EntityId, ReplicationError> {
        let has_rested = |freed: Tick| self.tick.since(freed) as u32 > self.keep_ticks;
        let id = self.slots.take(pool, has_rested).ok_or(ReplicationError::TooManyEntities)?;
        if self.entities.len() <= id.slot() {
            self.entities.resize_with(id.slot() + 1, || None);
            self.news.resize_with(locate(id.slot()).0 + 1, News::default);
        }
        let entity = Entity { id, owner: None, place: None, priority: 1.0, cells: Vec::new() };
        self.entities[id.slot()] = Some(entity);
        self.refresh(id);
        Ok(id)
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        self.entity_mut(id)?;
        self.entities[id.slot()] = None;
        self.reshape(id, true);
        self.slots.give_back(id, self.tick);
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
            self.refresh(id);
        }
        Ok(())
    }

    pub fn disown_all(&mut self, client: ClientId) {
        for entity in self.entities.iter_mut().flatten() {
            if entity.owner.take_if(|owner| *owner == client).is_some() {
                let (block, bit) = locate(entity.id.slot());
                self.news[block].reshaped.note(bit, true);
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

        let (block, bit) = locate(id.slot());
        let news = &mut self.news[block];
        let at = cells.binary_search_by_key(&rule, |cell| cell.rule).unwrap_or_else(|at| {
            let held = match row.keeps_samples() {
                true => Held::Sampled(History::new(self.keep_ticks)),
                false => Held::Plain(value.clone()),
            };
            cells.insert(at, Cell { rule, changed_in: tick, held, worst_bytes, stamped: false });
            news.reshaped.note(bit, row.audience.is_public());
            news.conditional |= if row.is_conditional() { bit } else { 0 };
            at
        });
        let cell = &mut cells[at];
        (cell.worst_bytes, cell.stamped) = (worst_bytes, time.is_some());
        news.unsettled |= if row.interpolated && !cell.stamped { bit } else { 0 };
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
            cell.changed_in = tick;
            news.note_change(bit, &row.audience);
        }
        Ok(())
    }

    pub fn remove<T: 'static>(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        let (rule, _) = self.table.state_of::<T>()?;
        let cells = &mut self.entity_mut(id)?.cells;
        if let Some(at) = cells.iter().position(|cell| cell.rule == rule) {
            cells.remove(at);
            self.reshape(id, self.table.is_public(rule));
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
        for (block, news) in self.news.iter_mut().enumerate() {
            for bit in each_bit(std::mem::take(&mut news.unsettled)) {
                let Some(entity) = &mut self.entities[first_slot(block, bit)] else { continue };
                for cell in &mut entity.cells {
                    let is_watched = !cell.stamped && self.table.states[cell.rule].interpolated;
                    let (true, Held::Sampled(history)) = (is_watched, &mut cell.held) else {
                        continue;
                    };
                    let Some(last) = history.newest().filter(|last| !last.phase.resting) else {
                        continue;
                    };
                    news.unsettled |= bit;
                    if last.tick != self.tick {
                        history.record(self.tick, self.tick, last.value.clone());
                        cell.changed_in = self.tick;
                        news.note_change(bit, &self.table.states[cell.rule].audience);
                    }
                }
            }
        }
    }

    /// What changed in the last snapshot will most likely be written again.
    pub fn prefetch(&self) {
        let busy = self.news.iter().enumerate().flat_map(|(block, news)| {
            let changed = news.public_changes.after(self.last_snapshot - 1);
            each_bit(changed).filter_map(move |bit| self.entities[first_slot(block, bit)].as_ref())
        });
        busy.clone().for_each(|entity| prefetch(&entity.cells[..]));
        let cells = busy.flat_map(|entity| &entity.cells);
        cells.filter_map(|cell| cell.held.history()).for_each(History::prefetch);
    }

    /// Call it once for each snapshot, after the last write.
    pub fn begin_snapshot(&mut self) {
        self.news.iter_mut().for_each(|news| news.begin_snapshot(self.tick));
    }

    /// Call it once every feed has followed the news.
    pub fn end_snapshot(&mut self) {
        self.news.iter_mut().for_each(News::end_snapshot);
        self.last_snapshot = self.tick;
    }

    /// A bit for each of the entity's components that a client may hold; `None` if those are
    /// simply its public ones.
    pub(super) fn private_rules(&self, entity: &Entity, viewer: Viewer) -> Option<u64> {
        let (mut rules, mut is_private) = (0, false);
        for cell in &entity.cells {
            let allowed = match &self.table.states[cell.rule].audience {
                Audience::Everyone | Audience::Initial => true,
                Audience::Owner => viewer.is_owner,
                Audience::Others => !viewer.is_owner,
                Audience::When(holds) => cell.held.value().is_some_and(|it| holds(it, viewer)),
            };
            rules |= u64::from(allowed) << cell.rule;
            is_private |= allowed != self.table.is_public(cell.rule);
        }
        is_private.then_some(rules)
    }

    #[inline]
    pub(super) fn cells(&self, slot: usize) -> &[Cell] {
        self.entities[slot].as_ref().map_or(&[], |entity| &entity.cells)
    }

    /// Those of the `visible` rules whose components in `slot` changed after `baseline`.
    #[inline]
    pub(super) fn changes(&self, slot: usize, visible: u64, baseline: Tick) -> u64 {
        let changed = self.cells(slot).iter().filter(|cell| cell.changed_in.is_after(baseline));
        changed.fold(0, |rules, cell| rules | 1 << cell.rule) & visible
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

    fn refresh(&mut self, id: EntityId) {
        self.reshape(id, true);
        let (block, bit) = locate(id.slot());
        self.news[block].fresh |= bit;
    }

    fn reshape(&mut self, id: EntityId, is_public: bool) {
        let (block, bit) = locate(id.slot());
        let mut cells = self.entity(id).into_iter().flat_map(|entity| &entity.cells);
        let is_conditional = cells.any(|cell| self.table.states[cell.rule].is_conditional());
        put(&mut self.news[block].conditional, bit, is_conditional);
        self.news[block].reshaped.note(bit, is_public);
    }
}

#[inline]
fn live(entities: &mut [Option<Entity>], id: EntityId) -> Result<&mut Entity, ReplicationError> {
    match entities.get_mut(id.slot()) {
        Some(Some(entity)) if entity.id == id => Ok(entity),
        _ => Err(ReplicationError::NoEntity(id)),
    }
}
