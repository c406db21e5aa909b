//! A client's copy of the entities that it may hold.

use smallvec::SmallVec;

use super::change::Change;
use super::entry::{EntryReader, Header, Kind};
use super::retention::Retention;
use super::row::{Audience, StateRow};
use super::table::{Table, rules_in};
use super::value::{ComponentData, Value};
use super::wire_sample::WireSample;
use crate::wire::Malformed;
use crate::wire::bits::BitReader;
use crate::{Between, ClientId, EntityId, History, Moment, Tick};

/// A datagram is never overtaken by this many ticks, so a slot last used longer ago is just old.
const MAX_OVERTAKING_TICKS: i32 = 1 << 16;

pub(crate) enum Update {
    Spawned(EntityId),
    Despawned(EntityId),
    Changed(Change),
}

struct Entity {
    id: EntityId,
    owner: Option<ClientId>,
    /// The first snapshot since it came into scope. The server counts no sample from an earlier one.
    since: Tick,
    components: SmallVec<[(usize, ComponentData); 2]>,
}

impl Entity {
    fn component(&self, rule: usize) -> Option<&ComponentData> {
        self.components.iter().find(|(other, _)| *other == rule).map(|(_, data)| data)
    }
}

#[derive(Default)]
struct Slot {
    /// Outlives the entity, so that a late entry cannot bring it back.
    newest: Option<Tick>,
    entity: Option<Entity>,
    /// The last entity that the game was told of.
    announced: Option<EntityId>,
}

pub(crate) struct Replica {
    pub table: Table,
    slots: Vec<Slot>,
    retention: Retention,
}

impl Replica {
    pub fn new(table: Table, baseline_ticks: u32, slack_ticks: u32) -> Replica {
        Replica { table, slots: Vec::new(), retention: Retention::new(baseline_ticks, slack_ticks) }
    }

    /// Applies one datagram's entries, from the snapshot of `tick`.
    pub fn apply(
        &mut self,
        from: &mut BitReader,
        tick: Tick,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        let mut entries = EntryReader::new(&self.table);
        self.retention.begin_datagram(tick);
        while let Some(header) = entries.next(from)? {
            if let Kind::Delta(age) = header.kind {
                self.retention.note_baseline(age);
            }
            let index = usize::from(header.slot);
            if self.slots.len() <= index {
                self.slots.resize_with(index + 1, Slot::default);
            }
            let slot = &mut self.slots[index];
            let overtaken = |newest: Tick| (0..MAX_OVERTAKING_TICKS).contains(&newest.since(tick));
            let is_late = slot.newest.is_some_and(overtaken);
            if !is_late {
                slot.newest = Some(tick);
            }
            let entry = IncomingEntry {
                table: &self.table,
                retention: self.retention,
                header,
                tick,
                is_late,
            };
            entry.apply(from, slot, tell)?;
        }
        Ok(())
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.slots.iter().filter_map(|slot| Some(slot.entity.as_ref()?.id))
    }

    pub fn contains(&self, id: EntityId) -> bool {
        self.entity(id).is_some()
    }

    pub fn owner(&self, id: EntityId) -> Option<ClientId> {
        self.entity(id)?.owner
    }

    pub fn get<T: 'static>(&self, id: EntityId) -> Option<T> {
        let (rule, codec) = self.table.state_of::<T>().ok()?;
        (codec.decode)(self.entity(id)?.component(rule)?.value()?)
    }

    pub fn around<T: 'static>(&self, id: EntityId, time: Moment) -> Option<Between<T>> {
        let (rule, codec) = self.table.state_of::<T>().ok()?;
        self.entity(id)?
            .component(rule)?
            .history()?
            .around(time)?
            .try_map(|value| (codec.decode)(value))
    }

    fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.slots.get(id.slot())?.entity.as_ref().filter(|entity| entity.id == id)
    }
}

/// One entry being read.
struct IncomingEntry<'a> {
    table: &'a Table,
    retention: Retention,
    header: Header,
    tick: Tick,
    /// A newer entry has been applied, so this one can only add samples to draw between.
    is_late: bool,
}

impl IncomingEntry<'_> {
    fn apply(
        &self,
        from: &mut BitReader,
        slot: &mut Slot,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        match self.header.kind {
            Kind::Whole => self.apply_whole_header(from, slot, tell)?,
            Kind::Gone if !self.is_late => {
                slot.entity.take().into_iter().for_each(|old| tell(Update::Despawned(old.id)))
            }
            Kind::Delta(_) if !self.is_late && slot.entity.is_none() => return Err(Malformed),
            _ => {}
        }
        let mut entity = slot
            .entity
            .as_mut()
            .filter(|entity| !self.is_late || !entity.since.is_after(self.tick));
        for rule in rules_in(self.header.rules) {
            self.component(from, rule, entity.as_deref_mut(), tell)?;
        }
        Ok(())
    }

    fn apply_whole_header(
        &self,
        from: &mut BitReader,
        slot: &mut Slot,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        let id = EntityId::new(self.header.slot.into(), from.number(1)?);
        let since = self.tick - from.number(3)?;
        let owner = if from.flag()? { Some(ClientId::read(from)?) } else { None };
        if self.is_late {
            // Its end overtook it. The server takes our ack to mean that calls may name it.
            if slot.entity.is_none() && slot.announced.replace(id) != Some(id) {
                tell(Update::Spawned(id));
                tell(Update::Despawned(id));
            }
            return Ok(());
        }
        slot.announced = Some(id);
        if let Some(old) = slot.entity.take_if(|old| old.id != id) {
            tell(Update::Despawned(old.id));
        }
        let entity = slot.entity.get_or_insert_with(|| {
            tell(Update::Spawned(id));
            Entity { id, owner, since, components: SmallVec::new() }
        });
        (entity.owner, entity.since) = (owner, since);
        entity.components.retain(|(rule, component)| {
            let (row, is_kept) = (&self.table.states[*rule], self.header.rules >> *rule & 1 == 1);
            if !is_kept && row.on_change {
                tell(Update::Changed(Change::new(id, row, component.value(), None)));
            }
            is_kept
        });
        Ok(())
    }

    fn component(
        &self,
        from: &mut BitReader,
        rule: usize,
        entity: Option<&mut Entity>,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        let row = &self.table.states[rule];
        let read = match row.keeps_samples() {
            true => Read::Sample(WireSample::read(from, row, self.tick)?),
            false => Read::Plain(Value::Bytes(from.blob()?)),
        };
        let Some(entity) = entity else { return Ok(()) };
        let at = entity.components.iter().position(|(other, _)| *other == rule);
        let is_settled = at.is_some() && matches!(row.audience, Audience::Initial);
        if is_settled || self.is_late && (at.is_none() || !row.keeps_samples()) {
            return Ok(());
        }

        let old =
            at.filter(|_| row.on_change).and_then(|at| entity.components[at].1.value().cloned());
        let at = at.unwrap_or_else(|| {
            let most_samples = self.retention.longest_ticks() + 2;
            entity.components.push((rule, ComponentData::Sampled(History::new(most_samples))));
            entity.components.len() - 1
        });
        let component = &mut entity.components[at].1;
        match (read, &mut *component) {
            (Read::Plain(value), component) => {
                *component = ComponentData::Plain(checked(row, value)?)
            }
            (Read::Sample(sample), ComponentData::Sampled(history)) => {
                self.insert_sample(row, sample, history, entity.since)?
            }
            (Read::Sample(_), ComponentData::Plain(_)) => return Err(Malformed),
        }
        if row.on_change && old.as_ref() != component.value() {
            tell(Update::Changed(Change::new(entity.id, row, old.as_ref(), component.value())));
        }
        Ok(())
    }

    fn insert_sample(
        &self,
        row: &StateRow,
        sample: WireSample,
        history: &mut History<Value>,
        since: Tick,
    ) -> Result<(), Malformed> {
        let age = match self.header.kind {
            Kind::Delta(age) if sample.is_delta => Some(age),
            _ => None,
        };
        let baseline = age.and_then(|age| history.current_in(self.tick - age));
        let Some(mut sample) = sample.resolve(row, baseline) else {
            return if self.is_late { Ok(()) } else { Err(Malformed) };
        };
        sample.value = checked(row, sample.value)?;
        if self.header.kind == Kind::Whole
            && history.newest().is_some_and(|old| since.is_after(old.tick))
        {
            history.clear();
        }
        history.insert(sample);
        history.forget_before(self.tick - self.retention.needed(age));
        Ok(())
    }
}

enum Read {
    Plain(Value),
    Sample(WireSample),
}

fn checked(row: &StateRow, value: Value) -> Result<Value, Malformed> {
    if value.fields().is_some() || (row.decode)(&value).is_some() {
        Ok(value)
    } else {
        Err(Malformed)
    }
}
