//! A move's picture on its client, kept for replays.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use crate::replicate::Replica;
use crate::{ClientId, EntityId, Interpolate, Moment, TickRate};

/// Where a client's pictures come from.
#[derive(Clone, Copy)]
pub(crate) struct ReplicaSource<'a> {
    pub replica: &'a Replica,
    pub rate: TickRate,
    pub client: ClientId,
    /// The player's own, which is in no picture.
    pub entity: EntityId,
}

/// Every `T` in one picture, in the order of their ids.
#[derive(Clone)]
pub(super) struct Values<T> {
    pub drawn: Vec<(EntityId, T)>,
    /// Those that have arrived, but whose first sample is later than the picture.
    pub upcoming: Vec<(EntityId, T)>,
}

/// Once a step asks for a type, all of that type is saved, because a replay from a corrected state
/// may ask about other entities than the first run did.
pub(crate) struct SavedPicture {
    pub time: Moment,
    /// A step has found something in it, so the server must be told its view.
    pub is_read: bool,
    /// Each is a `Values`, with the function that saves its type in another picture.
    types: Vec<(Box<dyn Any + Send + Sync>, SaveType)>,
}

type SaveType = fn(&mut SavedPicture, ReplicaSource);

/// The types that a client's steps have ever asked for. A replay may ask for one that the first run of
/// its move did not, and the replica has changed by then.
#[derive(Default)]
pub(crate) struct ReadTypes(BTreeMap<TypeId, SaveType>);

impl ReadTypes {
    pub fn learn_from(&mut self, picture: &SavedPicture) {
        self.0.extend(picture.types.iter().map(|(values, save)| ((**values).type_id(), *save)));
    }

    pub fn save_all(&self, picture: &mut SavedPicture, source: ReplicaSource) {
        self.0.values().for_each(|save| save(picture, source));
    }
}

impl SavedPicture {
    pub fn at(time: Moment) -> SavedPicture {
        SavedPicture { time, is_read: false, types: Vec::new() }
    }

    /// With no `source`, a type that was not saved has no values.
    pub(super) fn values<T>(&mut self, source: Option<ReplicaSource>) -> &mut Values<T>
    where
        T: Interpolate + Send + Sync + 'static,
    {
        let saved = self.types.iter().position(|(values, _)| values.is::<Values<T>>());
        let at = saved.unwrap_or_else(|| {
            let none = Values::<T> { drawn: Vec::new(), upcoming: Vec::new() };
            let values = source.map_or(none, |source| source.values(self.time));
            self.types
                .push((Box::new(values), |other, source| _ = other.values::<T>(Some(source))));
            self.types.len() - 1
        });
        self.types[at].0.downcast_mut().expect("it was found by its type")
    }
}

impl<'a> ReplicaSource<'a> {
    pub fn new(
        replica: &'a Replica,
        rate: TickRate,
        (client, entity): (ClientId, EntityId),
    ) -> Self {
        ReplicaSource { replica, rate, client, entity }
    }

    fn values<T: Interpolate + 'static>(self, time: Moment) -> Values<T> {
        let others = self.replica.all_around::<T>(time).filter(|(id, _)| *id != self.entity);
        let mut drawn: Vec<_> =
            others.map(|(id, between)| (id, between.value(self.rate))).collect();
        drawn.sort_unstable_by_key(|(id, _)| *id);
        let upcoming = self.replica.all_after::<T>(time).filter(|(id, _)| *id != self.entity);
        Values { drawn, upcoming: upcoming.collect() }
    }
}
