//! Writing a component to the store, and choosing which of an entity's are streamed.

use std::any::TypeId;
use std::cmp::Reverse;
use std::sync::Arc;

use super::block::locate;
use super::component_data::ComponentData;
use super::entity::Component;
use super::error::ReplicationError;
use super::limits::{MAX_ENTITY_BYTES, MAX_STREAMED_BYTES, MAX_VALUE_BYTES};
use super::store::{Store, find_mut};
use super::value::Value;
use super::versions::Versions;
use super::wire_plain::STREAMED_NOTE_BYTES;
use crate::{EntityId, History, Tick};

impl Store {
    /// `time` is the tick that the value shows, for `Server::set_at`; `None` for the present one.
    pub fn set<T: 'static>(
        &mut self,
        id: EntityId,
        value: &T,
        time: Option<Tick>,
    ) -> Result<(), ReplicationError> {
        let reader = self.table.reader_for(value)?;
        let value =
            reader.encode(value).map_err(|why| ReplicationError::of_value(reader.row.name, why))?;
        self.set_value(id, reader.rule, value, time)
    }

    /// [`set`](Self::set), for the encoded state of a predicted entity.
    pub fn set_predicted(
        &mut self,
        id: EntityId,
        (of_type, state): (TypeId, &[u8]),
        time: Option<Tick>,
    ) -> Result<(), ReplicationError> {
        let rule = self.table.predicted_rule(of_type).ok_or(ReplicationError::CannotPredict(id))?;
        let row = &self.table.states[rule];
        let value = row.predicted.as_ref().and_then(|(_, convert)| convert(state));
        let value = value.ok_or(ReplicationError::Unsendable(row.name))?;
        self.set_value(id, rule, value, time)
    }

    #[inline(always)]
    fn set_value(
        &mut self,
        id: EntityId,
        rule: usize,
        value: Value,
        time: Option<Tick>,
    ) -> Result<(), ReplicationError> {
        let row = &self.table.states[rule];
        let components = &find_mut(&mut self.entities, id)?.components;
        let old = components.iter().find(|component| component.rule == rule).map(|it| &it.data);
        if let Some(bytes) = value.bytes() {
            if old.and_then(ComponentData::value) != Some(&value) {
                if bytes.len() > MAX_VALUE_BYTES && !row.keeps_samples() {
                    return Err(ReplicationError::TooLarge(MAX_VALUE_BYTES));
                }
                row.check(bytes).map_err(|why| ReplicationError::of_value(row.name, why))?;
            } else if !row.interpolated {
                return Ok(());
            }
        }
        let others = components.iter().filter(|component| component.rule != rule);
        let others_bytes: usize = others.map(|component| usize::from(component.worst_bytes)).sum();
        if others_bytes + row.worst_bytes(&value) > MAX_ENTITY_BYTES
            || matches!(old, Some(ComponentData::Streamed { .. }))
        {
            return self.set_with_streaming(id, rule, value, time);
        }
        self.set_in_snapshot(id, rule, value, time)
    }

    #[inline(always)]
    fn set_in_snapshot(
        &mut self,
        id: EntityId,
        rule: usize,
        value: Value,
        time: Option<Tick>,
    ) -> Result<(), ReplicationError> {
        let (tick, keep_ticks) = (self.tick, self.keep_ticks);
        let at = self.find_or_add(id, rule, |keeps_samples| match keeps_samples {
            true => ComponentData::Sampled(History::new(keep_ticks)),
            false => ComponentData::Plain(Versions::new(tick, value.clone())),
        })?;
        let row = &self.table.states[rule];
        let component = &mut find_mut(&mut self.entities, id)?.components[at];
        let (block, bit) = locate(id.slot());
        let dirty = &mut self.dirty[block];
        component.worst_bytes = row.worst_bytes(&value) as u16;
        component.stamped = time.is_some();
        dirty.moving |= if row.interpolated && !component.stamped { bit } else { 0 };
        // An interpolated value is recorded even if it is the same: that is how it comes to rest.
        if !row.interpolated && component.data.value() == Some(&value) {
            return Ok(());
        }
        let has_changed = match &mut component.data {
            ComponentData::Sampled(history) => history.record(tick, time.unwrap_or(tick), value),
            ComponentData::Plain(versions) => {
                versions.record(tick, value, tick - keep_ticks);
                true
            }
            ComponentData::Streamed { .. } => unreachable!("a streamed component stays streamed"),
        };
        component.decode_for_condition(row);
        if has_changed && !row.is_initial_only() {
            component.changed_in = tick;
            dirty.note_change(bit, &row.audience);
        }
        Ok(())
    }

    /// Streams the entity's largest plain components, until the rest fit in a snapshot.
    #[cold]
    fn set_with_streaming(
        &mut self,
        id: EntityId,
        rule: usize,
        value: Value,
        time: Option<Tick>,
    ) -> Result<(), ReplicationError> {
        let states = &self.table.states;
        let components = &find_mut(&mut self.entities, id)?.components;
        let old = components.iter().find(|component| component.rule == rule).map(|it| &it.data);
        let is_streamed = matches!(old, Some(ComponentData::Streamed { .. }));
        let mut to_stream = Vec::from_iter(is_streamed.then(|| (rule, value.clone())));

        let others = components.iter().filter(|component| component.rule != rule);
        let others =
            others.filter_map(|it| Some((it.worst_bytes.into(), it.rule, it.data.value()?)));
        let new_bytes =
            if is_streamed { STREAMED_NOTE_BYTES } else { states[rule].worst_bytes(&value) };
        let mut sizes: Vec<(usize, _, _)> = others.chain([(new_bytes, rule, &value)]).collect();
        sizes.sort_by_key(|(bytes, ..)| Reverse(*bytes));
        let mut entity_bytes: usize = sizes.iter().map(|(bytes, ..)| bytes).sum();
        for (bytes, rule, value) in sizes {
            let would_help = !states[rule].keeps_samples() && bytes > STREAMED_NOTE_BYTES;
            if entity_bytes > MAX_ENTITY_BYTES && would_help {
                entity_bytes -= bytes - STREAMED_NOTE_BYTES;
                to_stream.push((rule, value.clone()));
            }
        }
        if entity_bytes > MAX_ENTITY_BYTES {
            return Err(ReplicationError::TooLarge(MAX_ENTITY_BYTES));
        }
        let added: usize = to_stream.iter().filter_map(|(_, it)| Some(it.bytes()?.len())).sum();
        let streamed_bytes =
            self.streamed_bytes + added - old.map_or(0, ComponentData::streamed_bytes);
        if streamed_bytes > MAX_STREAMED_BYTES {
            return Err(ReplicationError::TooManyLargeValues);
        }

        self.streamed_bytes = streamed_bytes;
        let stays_in_snapshot = to_stream.iter().all(|(other, _)| *other != rule);
        to_stream.into_iter().try_for_each(|(rule, value)| self.set_streamed(id, rule, value))?;
        if stays_in_snapshot { self.set_in_snapshot(id, rule, value, time) } else { Ok(()) }
    }

    fn set_streamed(
        &mut self,
        id: EntityId,
        rule: usize,
        new: Value,
    ) -> Result<(), ReplicationError> {
        let tick = self.tick;
        let at =
            self.find_or_add(id, rule, |_| ComponentData::Streamed { value: None, since: tick })?;
        let row = &self.table.states[rule];
        let component = &mut find_mut(&mut self.entities, id)?.components[at];
        let (block, bit) = locate(id.slot());
        let dirty = &mut self.dirty[block];
        let new = Some(Arc::new(new));
        if let ComponentData::Streamed { value, .. } = &mut component.data {
            *value = new;
        } else {
            component.data = ComponentData::Streamed { value: new, since: tick };
            if !row.is_initial_only() {
                component.changed_in = tick;
                dirty.note_change(bit, &row.audience);
            }
        }
        component.decode_for_condition(row);
        component.worst_bytes = STREAMED_NOTE_BYTES as u16;
        dirty.ever_streamed |= bit;
        dirty.streamed_changed |= bit;
        self.has_streamed = true;
        Ok(())
    }

    /// The component's index in its entity. `new_data` is told whether the rule keeps samples.
    #[inline(always)]
    fn find_or_add(
        &mut self,
        id: EntityId,
        rule: usize,
        new_data: impl FnOnce(bool) -> ComponentData,
    ) -> Result<usize, ReplicationError> {
        let components = &mut find_mut(&mut self.entities, id)?.components;
        let found = components.binary_search_by_key(&rule, |component| component.rule);
        Ok(found.unwrap_or_else(|at| {
            let row = &self.table.states[rule];
            let mut component = Component {
                rule,
                added_in: self.tick,
                changed_in: self.tick,
                data: new_data(row.keeps_samples()),
                worst_bytes: 0,
                stamped: false,
                decoded: None,
            };
            component.decode_for_condition(row);
            components.insert(at, component);
            let (block, bit) = locate(id.slot());
            let dirty = &mut self.dirty[block];
            dirty.restructured.note(bit, row.audience.is_public());
            dirty.conditional |= if row.is_conditional() { bit } else { 0 };
            dirty.ever_interpolated |= if row.interpolated { bit } else { 0 };
            at
        }))
    }
}
