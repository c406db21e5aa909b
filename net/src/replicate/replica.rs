//! A client's copy of the entities that it may hold.
//!
//! What it draws depends only on which datagrams have been applied, not on their order. That is
//! what lets the server work out the same picture, in `seen`. For each slot:
//!
//! 1. The newest entry decides which entity is there, and which components it has.
//! 2. An older entry, even one that was overtaken, adds its samples to those components, unless it
//!    is from before the component's last break (see `identity`).

use std::sync::Arc;

use smallvec::SmallVec;

use super::change::Change;
use super::component_data::ComponentData;
use super::entry::{EntryReader, Header, Kind};
use super::identity::Identity;
use super::reader::Reader;
use super::retention::Retention;
use super::row::StateRow;
use super::stream_in::StreamIn;
use super::table::{Table, rules_in};
use super::value::Value;
use super::versions::Versions;
use super::wire_plain::WirePlain;
use super::wire_sample::WireSample;
use crate::wire::Malformed;
use crate::wire::bits::BitReader;
use crate::{Between, ClientId, EntityId, History, Moment, Tick};

/// No datagram is overtaken by this many ticks. A slot's last entry that seems newer by more is in
/// fact very old, and the tick counter has wrapped since.
const MAX_OVERTAKING_TICKS: i32 = 1 << 16;

/// What the game is told of, through the `tell` callback.
pub(crate) enum Update {
    Spawned(EntityId),
    Despawned(EntityId),
    Changed(Change),
}

struct Component {
    rule: usize,
    /// The client has been allowed it without a break since this snapshot.
    since: Tick,
    data: ComponentData,
}

struct Entity {
    id: EntityId,
    owner: Option<ClientId>,
    /// If set, the entity is no longer held, and is only drawn until the view time passes this.
    despawned_in: Option<Tick>,
    components: SmallVec<[Component; 2]>,
}

impl Entity {
    fn is_held(&self) -> bool {
        self.despawned_in.is_none()
    }

    fn component(&self, rule: usize) -> Option<&ComponentData> {
        Some(&self.components.iter().find(|component| component.rule == rule)?.data)
    }

    fn around<T>(&self, reader: Reader<T>, time: Moment) -> Option<Between<T>> {
        if self.despawned_in.is_some_and(|despawned_in| time.tick().is_after(despawned_in)) {
            return None;
        }
        let samples = self.component(reader.rule)?.history()?.around(time)?;
        samples.try_map(|value| reader.decode(self.id, value))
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

impl Slot {
    fn held(&self) -> Option<EntityId> {
        self.entity.as_ref().filter(|entity| entity.is_held()).map(|entity| entity.id)
    }

    /// For an entity whose end overtook its first entry. The server takes our ack of that entry to
    /// mean that calls may name the entity, so the game must have heard of it.
    fn announce_if_missed(&mut self, id: EntityId, tell: &mut impl FnMut(Update)) {
        if self.held().is_none() && self.announced.replace(id) != Some(id) {
            tell(Update::Spawned(id));
            tell(Update::Despawned(id));
        }
    }
}

pub(crate) struct Replica {
    pub table: Table,
    slots: Vec<Slot>,
    retention: Retention,
    stream: StreamIn,
}

impl Replica {
    pub fn new(table: Table, baseline_ticks: u32, slack_ticks: u32) -> Replica {
        let retention = Retention::new(baseline_ticks, slack_ticks);
        Replica { table, slots: Vec::new(), retention, stream: StreamIn::default() }
    }

    /// Drops every entity, because the server will begin again from nothing.
    pub fn clear(&mut self, tell: &mut impl FnMut(Update)) {
        self.ids().for_each(|id| tell(Update::Despawned(id)));
        self.slots = Vec::new();
        self.stream = StreamIn::default();
    }

    /// Takes in a streamed value, for [`apply_streamed`](Self::apply_streamed).
    pub fn handle_streamed(&mut self, message: &[u8]) -> Result<(), Malformed> {
        self.stream.handle_message(&self.table, message)
    }

    /// Gives streamed components their newest values. It is done once for all of a frame's datagrams,
    /// because a patch of a few bytes would otherwise cost a decoding and an event of 64 KiB each.
    pub fn apply_streamed(&mut self, tell: &mut impl FnMut(Update)) -> Result<(), Malformed> {
        while let Some(slot) = self.stream.poll_touched() {
            let entity = self.slots.get_mut(slot).and_then(|slot| slot.entity.as_mut());
            let Some(entity) = entity.filter(|entity| entity.is_held()) else { continue };
            for Component { rule, data, .. } in &mut entity.components {
                let row = &self.table.states[*rule];
                let ComponentData::Streamed { value, since } = data else { continue };
                let Some(new) = self.stream.get(entity.id, *rule, *since) else { continue };
                if value.as_ref().is_some_and(|old| keeps_first_value(row) || old == new) {
                    continue;
                }
                (row.decode)(new).ok_or(Malformed)?;
                let old = value.replace(new.clone());
                if row.on_change {
                    tell(Update::Changed(Change::new(entity.id, row, old.as_deref(), Some(new))));
                }
            }
        }
        Ok(())
    }

    /// Applies one datagram's entries, from the snapshot of `tick`.
    pub fn apply(
        &mut self,
        from: &mut BitReader,
        tick: Tick,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        let mut entries = EntryReader::new(&self.table);
        if self.retention.begin_datagram(tick) {
            self.forget_despawned(tick);
        }
        while let Some(header) = entries.next(from)? {
            if let Kind::Delta(age) = header.kind {
                self.retention.note_baseline(age);
            }
            let index = usize::from(header.slot);
            if self.slots.len() <= index {
                self.slots.resize_with(index + 1, Slot::default);
            }
            let slot = &mut self.slots[index];
            let is_newer = |newest: Tick| (0..MAX_OVERTAKING_TICKS).contains(&newest.since(tick));
            let is_overtaken = slot.newest.is_some_and(is_newer);
            if !is_overtaken {
                slot.newest = Some(tick);
            }
            let entry = IncomingEntry {
                table: &self.table,
                retention: self.retention,
                header,
                tick,
                is_overtaken,
            };
            entry.apply(from, slot, tell)?;
            if !self.stream.is_empty() {
                self.stream.touch(index);
            }
        }
        Ok(())
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.entities().filter(|entity| entity.is_held()).map(|entity| entity.id)
    }

    /// With those whose despawn is delayed.
    pub fn drawable_ids(&self) -> impl Iterator<Item = EntityId> {
        self.entities().map(|entity| entity.id)
    }

    pub fn contains(&self, id: EntityId) -> bool {
        self.held(id).is_some()
    }

    pub fn owner(&self, id: EntityId) -> Option<ClientId> {
        self.held(id)?.owner
    }

    pub fn get<T: 'static>(&self, id: EntityId) -> Option<T> {
        self.read(self.table.reader().ok()?, id)
    }

    pub fn read<T>(&self, reader: Reader<T>, id: EntityId) -> Option<T> {
        reader.decode(id, self.held(id)?.component(reader.rule)?.value()?)
    }

    pub fn around<T: 'static>(&self, id: EntityId, time: Moment) -> Option<Between<T>> {
        self.read_around(self.table.reader().ok()?, id, time)
    }

    pub fn read_around<T>(
        &self,
        reader: Reader<T>,
        id: EntityId,
        time: Moment,
    ) -> Option<Between<T>> {
        self.entity(id)?.around(reader, time)
    }

    /// Every `T` that there is to draw at `time`.
    pub fn all_around<T: 'static>(
        &self,
        time: Moment,
    ) -> impl Iterator<Item = (EntityId, Between<T>)> {
        self.table.readers(&[]).flat_map(move |reader| {
            self.entities().filter_map(move |it| Some((it.id, it.around(reader, time)?)))
        })
    }

    /// The newest value of every `T`, also of entities whose despawn is delayed.
    pub fn all_newest<T: 'static>(&self) -> impl Iterator<Item = (EntityId, T)> {
        self.newest_where(|_| true)
    }

    /// The newest value of every interpolated `T` that has no sample as early as `time`.
    pub fn all_after<T: 'static>(&self, time: Moment) -> impl Iterator<Item = (EntityId, T)> {
        self.newest_where(move |data| data.history().is_some_and(|it| it.begins_after(time)))
    }

    fn newest_where<T: 'static>(
        &self,
        counts: impl Fn(&ComponentData) -> bool + Copy,
    ) -> impl Iterator<Item = (EntityId, T)> {
        self.table.readers(&[]).flat_map(move |reader| {
            self.entities().filter_map(move |entity| {
                let data = entity.component(reader.rule).filter(|data| counts(data))?;
                Some((entity.id, reader.decode(entity.id, data.value()?)?))
            })
        })
    }

    fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.slots.iter().filter_map(|slot| slot.entity.as_ref())
    }

    fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.slots.get(id.slot())?.entity.as_ref().filter(|entity| entity.id == id)
    }

    fn held(&self, id: EntityId) -> Option<&Entity> {
        self.entity(id).filter(|entity| entity.is_held())
    }

    /// Frees the entities whose despawn lies further back than any view time can.
    fn forget_despawned(&mut self, now: Tick) {
        let is_old = |tick: Tick| now.since(tick) > self.retention.longest_ticks() as i32;
        for slot in &mut self.slots {
            slot.entity.take_if(|entity| entity.despawned_in.is_some_and(is_old));
        }
    }
}

/// One entry being read.
struct IncomingEntry<'a> {
    table: &'a Table,
    retention: Retention,
    header: Header,
    tick: Tick,
    /// A newer entry has been applied, so this one can only add samples to draw between.
    is_overtaken: bool,
}

impl IncomingEntry<'_> {
    fn apply(
        &self,
        from: &mut BitReader,
        slot: &mut Slot,
        tell: &mut impl FnMut(Update),
    ) -> Result<(), Malformed> {
        let identity = match self.header.kind {
            Kind::Whole | Kind::Despawn => Some(Identity::read(from, self.header, self.tick)?),
            Kind::Delta(_) | Kind::Gone => None,
        };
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

        for rule in rules_in(self.header.rules) {
            let row = &self.table.states[rule];
            let since = match identity {
                Some(identity) if row.interpolated => {
                    Some(identity.read_allowed_since(from, self.tick)?)
                }
                _ => identity.map(|identity| identity.in_scope_since),
            };
            let read = match row.keeps_samples() {
                true => WireValue::Sample(WireSample::read(from, row, self.tick)?),
                false => WireValue::Plain(WirePlain::read(from)?),
            };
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
        let mut components = same.map_or_else(SmallVec::new, |old| old.components);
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
        read: WireValue,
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
                WireValue::Plain(plain),
                Some(Component { data: ComponentData::Plain(versions), .. }),
            ) => {
                if let Some(value) = plain.resolve(self.plain_baseline(versions)) {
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
    fn update_component(
        &self,
        rule: usize,
        since: Option<Tick>,
        read: WireValue,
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
        let tells_changes =
            tells_changes && !matches!(read, WireValue::Plain(WirePlain::Streamed { .. }));
        let old = component.data.value().filter(|_| tells_changes).cloned();
        match (read, &mut component.data) {
            (WireValue::Plain(plain), data) => self.update_plain(row, plain, data)?,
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
        plain: WirePlain,
        data: &mut ComponentData,
    ) -> Result<(), Malformed> {
        match (plain, data) {
            // Until the streamed value has come, the game goes on seeing the last one.
            (WirePlain::Streamed { since: new }, ComponentData::Streamed { since, .. }) => {
                *since = new
            }
            (WirePlain::Streamed { since }, data) => {
                let value = data.value().cloned().map(Arc::new);
                *data = ComponentData::Streamed { value, since };
            }
            (plain, ComponentData::Plain(versions)) => {
                let value = plain.resolve(self.plain_baseline(versions)).ok_or(Malformed)?;
                let oldest_baseline = self.tick - self.retention.longest_ticks();
                versions.push(self.tick, checked(row, value)?, oldest_baseline);
            }
            (plain, data) => {
                let value = checked(row, plain.resolve(None).ok_or(Malformed)?)?;
                *data = ComponentData::Plain(Versions::new(self.tick, value));
            }
        }
        Ok(())
    }

    fn plain_baseline<'v>(&self, versions: &'v Versions) -> Option<&'v [u8]> {
        let Kind::Delta(age) = self.header.kind else { return None };
        versions.baseline(self.tick - age)
    }

    fn insert_sample(
        &self,
        row: &StateRow,
        sample: WireSample,
        history: &mut History<Value>,
    ) -> Result<(), Malformed> {
        let age = match self.header.kind {
            Kind::Delta(age) if sample.is_delta => Some(age),
            _ => None,
        };
        let baseline = age.and_then(|age| history.current_in(self.tick - age));
        let Some(mut sample) = sample.resolve(row, baseline) else {
            // Only a late entry can honestly build on a baseline that has been forgotten.
            return if self.is_overtaken { Ok(()) } else { Err(Malformed) };
        };
        sample.value = checked(row, sample.value)?;
        history.insert(sample);
        history.forget_before(self.tick - self.retention.needed(age));
        Ok(())
    }
}

/// An interpolated `initial_only` component needs no such care: the server repeats its first sample.
fn keeps_first_value(row: &StateRow) -> bool {
    row.is_initial_only() && !row.interpolated
}

enum WireValue {
    Plain(WirePlain),
    Sample(WireSample),
}

fn checked(row: &StateRow, value: Value) -> Result<Value, Malformed> {
    if value.fields().is_some() || (row.decode)(&value).is_some() {
        Ok(value)
    } else {
        Err(Malformed)
    }
}
