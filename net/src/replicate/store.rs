//! The server's replicated entities, and when each part of them last changed.

use std::collections::BTreeMap;

use super::block::{each_bit, first_slot, locate, put};
use super::component_data::ComponentData;
use super::dirty_masks::DirtyMasks;
use super::entity::{Component, Entity};
use super::error::ReplicationError;
use super::reader::Reader;
use super::removed::{Removed, RemovedComponents};
use super::row::Viewer;
use super::slot_allocator::{Pool, SlotAllocator};
use super::table::Table;
use super::value::Value;
use crate::schema::Schema;
use crate::{Between, ClientId, EntityId, Moment, Tick};

pub(crate) struct Store {
    pub table: Table,
    /// The tick to which writes are dated: the present one, or the next once `Server::send` has run.
    /// It need not have a snapshot, if the snapshot rate is below the tick rate.
    pub tick: Tick,
    pub last_snapshot: Tick,
    /// How far back history reaches.
    pub keep_ticks: u32,
    pub(super) entities: Vec<Option<Entity>>,
    /// By block.
    pub(super) dirty: Vec<DirtyMasks>,
    pub(super) removed: RemovedComponents,
    /// Whether any component has ever been streamed.
    pub(super) has_streamed: bool,
    /// Of all streamed components.
    pub(super) streamed_bytes: usize,
    slots: SlotAllocator,
}

/// The values that an entity had, by rule.
pub(crate) struct SavedValues(EntityId, Vec<(usize, Value)>);

impl Store {
    pub fn new(table: Table, tick: Tick, keep_ticks: u32) -> Store {
        Store {
            table,
            tick,
            last_snapshot: tick - 1,
            keep_ticks,
            entities: Vec::new(),
            dirty: Vec::new(),
            removed: RemovedComponents::default(),
            has_streamed: false,
            streamed_bytes: 0,
            slots: SlotAllocator::default(),
        }
    }

    pub fn spawn(&mut self, pool: Pool) -> Result<EntityId, ReplicationError> {
        let is_reusable = |freed: Tick| self.tick.since(freed) as u32 > self.keep_ticks;
        let id = self.slots.take(pool, is_reusable).ok_or(ReplicationError::TooManyEntities)?;
        if self.entities.len() <= id.slot() {
            self.entities.resize_with(id.slot() + 1, || None);
            self.dirty.resize_with(locate(id.slot()).0 + 1, DirtyMasks::default);
        }
        self.entities[id.slot()] = Some(Entity::new(id, None));
        self.mark_for_relevance_check(id);
        Ok(id)
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        let entity = self.entity_mut(id)?;
        let owner = entity.owner;
        for component in std::mem::take(&mut entity.components) {
            let is_delayed = self.table.states[component.rule].delays_despawn;
            self.keep_for_rewinds(
                id,
                Removed { component, removed_in: self.tick, is_delayed, owner },
            );
        }
        self.entities[id.slot()] = None;
        self.mark_restructured(id, true);
        self.slots.give_back(id, self.tick);
        Ok(())
    }

    /// For a change of level, after which no client holds anything. Each of the `kept` entities stays,
    /// as it was when it was spawned for its client.
    pub fn clear(&mut self, kept: &BTreeMap<EntityId, ClientId>) {
        for slot in 0..self.entities.len() {
            let Some(entity) = &mut self.entities[slot] else { continue };
            let id = entity.id;
            match kept.get(&id) {
                Some(&client) => *entity = Entity::new(id, Some(client)),
                None => _ = self.despawn(id),
            }
            self.mark_restructured(id, true);
        }
        self.removed = RemovedComponents::default();
        self.streamed_bytes = 0;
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
            self.mark_for_relevance_check(id);
        }
        Ok(())
    }

    pub fn disown_all(&mut self, client: ClientId) {
        for entity in self.entities.iter_mut().flatten() {
            if entity.owner.take_if(|owner| *owner == client).is_some() {
                let (block, bit) = locate(entity.id.slot());
                self.dirty[block].restructured.note(bit, true);
            }
        }
    }

    pub fn place(&mut self, id: EntityId, place: Option<[f32; 3]>) -> Result<(), ReplicationError> {
        self.entity_mut(id).map(|entity| entity.place = place)
    }

    pub fn set_priority(&mut self, id: EntityId, priority: f32) -> Result<(), ReplicationError> {
        // Above zero, so that waiting raises every entity's priority in the end.
        let priority = if priority.is_nan() { 1.0 } else { priority.clamp(0.1, 100.0) };
        self.entity_mut(id).map(|entity| entity.priority = priority)
    }

    pub fn remove<T: 'static>(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        self.remove_rule(id, self.table.reader::<T>()?.rule)
    }

    pub fn remove_dynamic(&mut self, id: EntityId, schema: Schema) -> Result<(), ReplicationError> {
        self.remove_rule(id, self.table.dynamic_reader(schema)?.rule)
    }

    fn remove_rule(&mut self, id: EntityId, rule: usize) -> Result<(), ReplicationError> {
        let entity = self.entity_mut(id)?;
        if let Some(at) = entity.components.iter().position(|component| component.rule == rule) {
            let component = entity.components.remove(at);
            let owner = entity.owner;
            self.keep_for_rewinds(
                id,
                Removed { component, removed_in: self.tick, is_delayed: false, owner },
            );
            self.mark_restructured(id, self.table.is_public(rule));
        }
        Ok(())
    }

    pub fn teleport(&mut self, id: EntityId) -> Result<(), ReplicationError> {
        let tick = self.tick;
        for component in &mut self.entity_mut(id)?.components {
            if let ComponentData::Sampled(history) = &mut component.data {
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
        self.read(self.table.reader().ok()?, id)
    }

    pub fn read<T>(&self, reader: Reader<T>, id: EntityId) -> Option<T> {
        reader.decode(id, self.component(id, reader.rule)?.data.value()?)
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.entities.iter().flatten().map(|entity| entity.id)
    }

    pub fn save_values(&self, id: EntityId) -> SavedValues {
        let components = self.entity(id).into_iter().flat_map(|entity| &entity.components);
        let values = components.filter_map(|it| Some((it.rule, it.data.value()?.clone())));
        SavedValues(id, values.collect())
    }

    pub fn get_saved<T: 'static>(&self, SavedValues(id, values): &SavedValues) -> Option<T> {
        let reader = self.table.reader().ok()?;
        reader.decode(*id, &values.iter().find(|(rule, _)| *rule == reader.rule)?.1)
    }

    /// Whether writing `value` would leave the component as it is.
    pub fn is_present<T: 'static>(&self, id: EntityId, value: &T) -> bool {
        self.table.reader_for(value).is_ok_and(|reader| {
            let present = self.component(id, reader.rule).and_then(|it| it.data.value());
            present.is_some() && present == reader.encode(value).ok().as_ref()
        })
    }

    /// The samples around `time` of a component that exists now, whoever may see it.
    pub fn around<T>(&self, reader: Reader<T>, id: EntityId, time: Moment) -> Option<Between<T>> {
        let samples = self.component(id, reader.rule)?.data.history()?.around(time)?;
        samples.try_map(|value| reader.decode(id, value))
    }

    /// For every entity that has a `T`, or had one within history, visits the sample that was
    /// current in `tick` and all newer ones. One entity's samples come together, oldest first.
    /// `visit` is also told whether a teleport lies between the sample and the one before.
    pub fn each_sample_since<T: 'static>(&self, tick: Tick, visit: impl FnMut(EntityId, &T, bool)) {
        if let Ok(reader) = self.table.reader() {
            self.read_each_sample_since(reader, tick, visit);
        }
    }

    /// [`each_sample_since`](Self::each_sample_since), for one rule.
    pub fn read_each_sample_since<T>(
        &self,
        reader: Reader<T>,
        tick: Tick,
        mut visit: impl FnMut(EntityId, &T, bool),
    ) {
        let rule = reader.rule;
        let despawned = self.removed.entities().filter(|&id| self.entity(id).is_none());
        for id in self.ids().chain(despawned) {
            // A component that is removed and added again begins a new history.
            let removed = self.removed.of(id).map(|removed| &removed.component);
            let removed = removed.filter(|component| component.rule == rule);
            let mut components = removed.chain(self.component(id, rule)).peekable();
            let mut teleports = None;
            while let Some(component) = components.next() {
                let was_replaced =
                    components.peek().is_some_and(|next| !next.added_in.is_after(tick));
                let Some(history) = component.data.history().filter(|_| !was_replaced) else {
                    continue;
                };
                for sample in history.since(tick) {
                    if let Some(value) = reader.decode(id, &sample.value) {
                        let count = sample.continuity.teleports;
                        visit(id, &value, teleports.replace(count).is_some_and(|it| it != count));
                    }
                }
            }
        }
    }

    /// The component that the entity had in the snapshot of `tick`, though it may be gone by now.
    pub(super) fn component_in(&self, id: EntityId, rule: usize, tick: Tick) -> Option<&Component> {
        let was_added =
            |component: &&Component| component.rule == rule && !component.added_in.is_after(tick);
        self.component(id, rule).filter(was_added).or_else(|| {
            let removed_later = self.removed.of(id).filter(|it| it.removed_in.is_after(tick));
            removed_later.map(|removed| &removed.component).find(was_added)
        })
    }

    /// Gives a resting sample to each interpolated value that nobody wrote in this tick. Without one,
    /// clients would take the silence for loss, and extrapolate. Call it at the end of every tick.
    pub fn record_rests(&mut self) {
        for (block, dirty) in self.dirty.iter_mut().enumerate() {
            for bit in each_bit(std::mem::take(&mut dirty.moving)) {
                let Some(entity) = &mut self.entities[first_slot(block, bit)] else { continue };
                for component in &mut entity.components {
                    if component.stamped || !self.table.states[component.rule].interpolated {
                        continue;
                    }
                    let ComponentData::Sampled(history) = &mut component.data else { continue };
                    let Some(last) = history.newest().filter(|last| !last.continuity.resting)
                    else {
                        continue;
                    };
                    dirty.moving |= bit;
                    if last.tick != self.tick {
                        history.record(self.tick, self.tick, last.value.clone());
                        let row = &self.table.states[component.rule];
                        if !row.is_initial_only() {
                            component.changed_in = self.tick;
                            dirty.note_change(bit, &row.audience);
                        }
                    }
                }
            }
        }
    }

    /// Call it once for each snapshot, after the last write.
    pub fn begin_snapshot(&mut self) {
        self.dirty.iter_mut().for_each(|dirty| dirty.begin_snapshot(self.tick));
        self.removed.forget_before(self.tick - self.keep_ticks);
    }

    /// Call it once every client's scope is updated.
    pub fn end_snapshot(&mut self) {
        self.dirty.iter_mut().for_each(DirtyMasks::end_snapshot);
        self.last_snapshot = self.tick;
    }

    /// A bit for each of an entity's `components` that `viewer` may hold; `None` if those are
    /// simply the public ones.
    pub(super) fn private_rules<'a>(
        &self,
        components: impl Iterator<Item = &'a Component>,
        viewer: Viewer,
    ) -> Option<u64> {
        let mut rules = 0;
        let mut is_private = false;
        for component in components {
            let is_allowed = self.table.states[component.rule].allows(component, viewer);
            rules |= u64::from(is_allowed) << component.rule;
            is_private |= is_allowed != self.table.is_public(component.rule);
        }
        is_private.then_some(rules)
    }

    #[inline]
    pub(super) fn components(&self, slot: usize) -> &[Component] {
        self.entities[slot].as_ref().map_or(&[], |entity| &entity.components)
    }

    /// Those of the `visible` rules whose components in `slot` changed after `baseline`.
    #[inline]
    pub(super) fn changes(&self, slot: usize, visible: u64, baseline: Tick) -> u64 {
        let changed = self
            .components(slot)
            .iter()
            .filter(|component| component.changed_in.is_after(baseline));
        changed.fold(0, |rules, component| rules | 1 << component.rule) & visible
    }

    #[inline]
    pub(super) fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(id.slot())?.as_ref().filter(|entity| entity.id == id)
    }

    pub(super) fn place_of(&self, id: EntityId) -> Option<[f32; 3]> {
        self.entity(id)?.place
    }

    fn entity_mut(&mut self, id: EntityId) -> Result<&mut Entity, ReplicationError> {
        find_mut(&mut self.entities, id)
    }

    fn component(&self, id: EntityId, rule: usize) -> Option<&Component> {
        self.entity(id)?.components.iter().find(|component| component.rule == rule)
    }

    /// Takes a component that has left its entity, and keeps it if clients may still be drawing it.
    fn keep_for_rewinds(&mut self, id: EntityId, mut removed: Removed) {
        let component = &mut removed.component;
        self.streamed_bytes -= component.data.streamed_bytes();
        let ComponentData::Sampled(history) = &mut component.data else { return };
        if removed.is_delayed {
            history.finish(self.tick);
        }
        let may_be_drawn = removed.is_delayed || !component.added_in.is_after(self.last_snapshot);
        if self.table.states[component.rule].interpolated && may_be_drawn {
            self.removed.push(id, removed);
        }
    }

    fn mark_for_relevance_check(&mut self, id: EntityId) {
        self.mark_restructured(id, true);
        let (block, bit) = locate(id.slot());
        self.dirty[block].needs_relevance_check |= bit;
    }

    fn mark_restructured(&mut self, id: EntityId, is_public: bool) {
        let (block, bit) = locate(id.slot());
        let mut components = self.entity(id).into_iter().flat_map(|entity| &entity.components);
        let is_conditional =
            components.any(|component| self.table.states[component.rule].is_conditional());
        put(&mut self.dirty[block].conditional, bit, is_conditional);
        self.dirty[block].restructured.note(bit, is_public);
    }
}

#[inline]
pub(super) fn find_mut(
    entities: &mut [Option<Entity>],
    id: EntityId,
) -> Result<&mut Entity, ReplicationError> {
    match entities.get_mut(id.slot()) {
        Some(Some(entity)) if entity.id == id => Ok(entity),
        _ => Err(ReplicationError::NoEntity(id)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rule, Rules, TickRate};

    #[test]
    fn samples_are_visited_across_a_removal_and_until_history_forgets_a_despawn() {
        let rules = Rules::new().state(Rule::<f32>::everyone().interpolated());
        let mut store = Store::new(Table::new(&rules, TickRate::default()), Tick(0), 10);
        let id = store.spawn(Pool::Others).unwrap();
        let end_tick = |store: &mut Store| {
            store.begin_snapshot();
            store.end_snapshot();
            store.tick += 1;
        };
        let since = |store: &Store, tick| {
            let mut values = Vec::new();
            store.each_sample_since::<f32>(Tick(tick), |_, value, _| values.push(*value));
            values
        };
        for tick in 0..6 {
            if tick == 3 {
                store.remove::<f32>(id).unwrap();
            }
            store.set(id, &(tick as f32), None).unwrap();
            end_tick(&mut store);
        }
        assert_eq!(since(&store, 1), [1.0, 2.0, 3.0, 4.0, 5.0]);
        store.despawn(id).unwrap();
        assert_eq!(since(&store, 2), [2.0, 3.0, 4.0, 5.0]);
        assert_eq!(since(&store, 4), [4.0, 5.0]);
        (0..11).for_each(|_| end_tick(&mut store));
        assert_eq!(since(&store, 16), [5.0]);
        end_tick(&mut store);
        assert_eq!(since(&store, 0), [0.0; 0]);
    }
}
