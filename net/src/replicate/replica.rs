//! A client's copy of the entities that it may hold.
//!
//! What it draws depends only on which datagrams have been applied, not on their order. That is
//! what lets the server work out the same picture, in `seen`. For each slot:
//!
//! 1. The newest entry decides which entity is there, and which components it has.
//! 2. An older entry, even one that was overtaken, adds its samples to those components, unless it
//!    is from before the component's last break (see `identity`).

use super::change::Change;
use super::component_data::ComponentData;
use super::entry::Kind;
use super::incoming_entry::{IncomingEntry, keeps_first_value};
use super::read_entries::ReadEntries;
use super::reader::Reader;
use super::replica_slot::{Component, Entity, Slot, Update};
use super::retention::Retention;
use super::stream_in::StreamIn;
use super::table::Table;
use super::value::Value;
use crate::wire::Malformed;
use crate::wire::bits::BitReader;
use crate::{Between, ClientId, EntityId, Moment, Sample, Tick};

/// No datagram is overtaken by this many ticks. A slot's last entry that seems newer by more is in
/// fact very old, and the tick counter has wrapped since.
const MAX_OVERTAKING_TICKS: i32 = 1 << 16;

pub(crate) struct Replica {
    pub table: Table,
    slots: Vec<Slot>,
    retention: Retention,
    stream: StreamIn,
    read: ReadEntries,
}

impl Replica {
    pub fn new(table: Table, baseline_ticks: u32, slack_ticks: u32) -> Replica {
        let retention = Retention::new(baseline_ticks, slack_ticks);
        Replica {
            table,
            slots: Vec::new(),
            retention,
            stream: StreamIn::default(),
            read: ReadEntries::default(),
        }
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
        self.read.read(from, &self.table, tick)?;
        self.warm_cache();
        if self.retention.begin_datagram(tick) {
            self.forget_despawned(tick);
        }
        let mut components = &self.read.components[..];
        let mut identities = self.read.identities.iter().copied();
        for &header in &self.read.headers {
            let identity = header.kind.has_identity().then(|| identities.next()).flatten();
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
                read: &self.read,
                retention: self.retention,
                header,
                tick,
                is_overtaken,
            };
            let own =
                components.split_off(..header.rules.count_ones() as usize).ok_or(Malformed)?;
            entry.apply(identity, own, slot, tell)?;
            if !self.stream.is_empty() {
                self.stream.touch(index);
            }
        }
        Ok(())
    }

    /// Reads the histories that the deltas will need. Drawing a frame pushes them out of the cache. In
    /// these short loops the misses overlap, whereas applying an entry would wait for each in turn.
    fn warm_cache(&self) {
        let histories = || {
            self.read.headers.iter().filter_map(|header| {
                let Kind::Delta(age) = header.kind else { return None };
                let entity = self.slots.get(usize::from(header.slot))?.entity.as_ref()?;
                Some((entity.component(header.rules.trailing_zeros() as usize)?.history()?, age))
            })
        };
        std::hint::black_box(histories().count());
        for (history, age) in histories() {
            // A sample's tick lies at one end of it, and its value's tag at the other.
            let ends =
                |sample: &Sample<Value>| (sample.tick, matches!(sample.value, Value::Fields(_)));
            std::hint::black_box(history.next_used(age).map(|sample| sample.map(ends)));
        }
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
