//! Applies one entry to a client's slot.

use std::sync::Arc;

use super::change::Change;
use super::component_data::ComponentData;
use super::entry::{Header, Kind};
use super::identity::Identity;
use super::read_entries::{ReadComponent, ReadEntries, WireValue};
use super::replica_slot::{Component, Entity, Slot, Update};
use super::retention::Retention;
use super::row::StateRow;
use super::table::{Table, rules_in};
use super::value::Value;
use super::versions::Versions;
use super::wire_plain::WirePlain;
use super::wire_sample::WireSample;
use crate::wire::Malformed;
use crate::{History, Tick};

pub(super) struct IncomingEntry<'a> {
    pub table: &'a Table,
    pub read: &'a ReadEntries,
    pub retention: Retention,
    pub header: Header,
    pub tick: Tick,
    /// A newer entry has been applied, so this one can only add samples to draw between, and baselines.
    pub is_overtaken: bool,
}

impl IncomingEntry<'_> {
    /// There is one of `components` for each of its rules.
    #[inline]
    pub fn apply(
        &self,
        identity: Option<Identity>,
        components: &[ReadComponent],
        slot: &mut Slot,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        match (self.header.kind, identity) {
            (Kind::Whole, Some(identity)) if self.is_overtaken => {
                slot.announce_if_missed(identity.id, tell)
            }
            _ if self.is_overtaken => {}
            (_, Some(identity)) => self.replace_entity(identity, slot, tell),
            (Kind::Gone, _) => {
                slot.held().into_iter().for_each(|old| tell(Update::Despawned(old)));
                slot.entity = None;
            }
            // The server sends deltas only after we have acknowledged a whole entry.
            _ if slot.held().is_none() => return Err(Malformed),
            _ => {}
        }

        for (rule, &ReadComponent { since, value: ref read }) in
            rules_in(self.header.rules).zip(components)
        {
            match &mut slot.entity {
                Some(entity) if self.is_overtaken => {
                    self.add_overtaken_sample(rule, read, entity)?
                }
                Some(entity) => self.update_component(rule, since, read, entity, tell)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Makes the slot hold this entity, with no component but those that the entry names.
    fn replace_entity(&self, identity: Identity, slot: &mut Slot, tell: &mut impl FnMut(Update)) {
        let Identity { id, owner, despawned_in, .. } = identity;
        let held = slot.held();
        let to_hold = despawned_in.is_none().then_some(id);
        if held != to_hold {
            held.into_iter().for_each(|old| tell(Update::Despawned(old)));
            to_hold.into_iter().for_each(|new| tell(Update::Spawned(new)));
        }
        slot.announced = to_hold.or(slot.announced);

        let same = slot.entity.take().filter(|old| old.id == id);
        let mut components = same.map_or_else(Vec::new, |old| old.components);
        components.retain(|component| {
            let row = &self.table.states[component.rule];
            let is_kept = self.header.rules >> component.rule & 1 == 1;
            if !is_kept && row.on_change && to_hold.is_some() && component.data.value().is_some() {
                tell(Update::Changed(Change::new(id, row, component.data.value(), None)));
            }
            is_kept
        });
        slot.entity = Some(Entity { id, owner, despawned_in, components });
    }

    fn add_overtaken_sample(
        &self,
        rule: usize,
        read: &WireValue,
        entity: &mut Entity,
    ) -> Result<(), Malformed> {
        let row = &self.table.states[rule];
        let component = entity.components.iter_mut().find(|component| component.rule == rule);
        match (read, component) {
            (
                WireValue::Sample(sample),
                Some(Component { since, data: ComponentData::Sampled(history), .. }),
            ) if !since.is_after(self.tick) && !keeps_first_value(row) => {
                self.insert_sample(row, sample, history)
            }
            (
                &WireValue::Plain(at),
                Some(Component { data: ComponentData::Plain(versions), .. }),
            ) => {
                if let Some(value) =
                    self.plain(at).resolve(&row.layout, self.plain_baseline(versions))
                {
                    versions.insert_older(
                        self.tick,
                        value,
                        self.retention.longest_ticks() as usize,
                    );
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// `since` is `None` in a delta.
    #[inline]
    fn update_component(
        &self,
        rule: usize,
        since: Option<Tick>,
        read: &WireValue,
        entity: &mut Entity,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        let row = &self.table.states[rule];
        let tells_changes = row.on_change && entity.is_held();
        let at = entity.components.iter().position(|component| component.rule == rule);
        let has_value = |at: usize| entity.components[at].data.value().is_some();
        if keeps_first_value(row) && at.is_some_and(has_value) {
            return Ok(());
        }
        let at = at.unwrap_or_else(|| {
            let data = ComponentData::Sampled(History::new(self.retention.longest_ticks() + 2));
            entity.components.push(Component { rule, since: self.tick, data });
            entity.components.len() - 1
        });
        let component = &mut entity.components[at];
        // The note of a streamed component leaves its value as it is.
        let tells_changes = tells_changes
            && !matches!(read, &WireValue::Plain(at) if matches!(self.plain(at), WirePlain::Streamed { .. }));
        let old = component.data.value().filter(|_| tells_changes).cloned();
        match (read, &mut component.data) {
            (&WireValue::Plain(at), data) => self.update_plain(row, self.plain(at), data)?,
            (WireValue::Sample(sample), ComponentData::Sampled(history)) => {
                // There may have been a break of which no entry ever arrived.
                if let Some(since) = since {
                    component.since = since;
                    history.drop_before(since);
                }
                self.insert_sample(row, sample, history)?;
            }
            (WireValue::Sample(_), _) => return Err(Malformed),
        }
        let new = component.data.value();
        if tells_changes && old.as_ref() != new {
            tell(Update::Changed(Change::new(entity.id, row, old.as_ref(), new)));
        }
        Ok(())
    }

    fn update_plain(
        &self,
        row: &StateRow,
        plain: &WirePlain,
        data: &mut ComponentData,
    ) -> Result<(), Malformed> {
        match (plain, data) {
            // Until the streamed value has come, the game goes on seeing the last one.
            (&WirePlain::Streamed { since: new }, ComponentData::Streamed { since, .. }) => {
                *since = new
            }
            (&WirePlain::Streamed { since }, data) => {
                let value = data.value().cloned().map(Arc::new);
                *data = ComponentData::Streamed { value, since };
            }
            (plain, ComponentData::Plain(versions)) => {
                let value =
                    plain.resolve(&row.layout, self.plain_baseline(versions)).ok_or(Malformed)?;
                let oldest_baseline = self.tick - self.retention.needed(self.baseline_age());
                check(row, &value)?;
                versions.push(self.tick, value, oldest_baseline);
            }
            (plain, data) => {
                let value = plain.resolve(&row.layout, None).ok_or(Malformed)?;
                check(row, &value)?;
                *data = ComponentData::Plain(Versions::new(self.tick, value));
            }
        }
        Ok(())
    }

    fn plain(&self, at: u32) -> &WirePlain {
        &self.read.plain_values[at as usize]
    }

    fn plain_baseline<'v>(&self, versions: &'v Versions) -> Option<&'v [u8]> {
        versions.baseline(self.tick - self.baseline_age()?)
    }

    #[inline]
    fn baseline_age(&self) -> Option<u32> {
        let Kind::Delta(age) = self.header.kind else { return None };
        Some(age)
    }

    #[inline]
    fn insert_sample(
        &self,
        row: &StateRow,
        sample: &WireSample,
        history: &mut History<Value>,
    ) -> Result<(), Malformed> {
        let age = self.baseline_age().filter(|_| sample.is_delta);
        let baseline = age.and_then(|age| history.current_in(self.tick - age));
        let Some(sample) = sample.resolve(row, &self.read.payloads, baseline) else {
            // Only a late entry can honestly build on a baseline that has been forgotten.
            return if self.is_overtaken { Ok(()) } else { Err(Malformed) };
        };
        check(row, &sample.value)?;
        history.insert(sample, self.tick - self.retention.needed(age));
        Ok(())
    }
}

/// An interpolated `initial_only` component needs no such care: the server repeats its first sample.
pub(super) fn keeps_first_value(row: &StateRow) -> bool {
    row.is_initial_only() && !row.interpolated
}

#[inline]
fn check(row: &StateRow, value: &Value) -> Result<(), Malformed> {
    value.bytes().map_or(Ok(()), |bytes| row.check(bytes).or(Err(Malformed)))
}
