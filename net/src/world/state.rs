//! All that a client predicts besides its player's own state.

use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::predict::PredictedType;
use crate::wire::codec::Bytes;
use crate::{Difference, EntityId, Moment, Tick, TickRate};

/// How many entities one client can predict at once.
const MAX_PREDICTED: usize = 32;
/// With those that have ended. When the list is full, the first of those to have ended makes way.
pub(super) const MAX_ENTRIES: usize = 64;
/// The most that all of their states take together.
pub(super) const MAX_STATE_BYTES: usize = 2000;
/// How long an entry outlasts its prediction: longer than any view delay that can be rewound.
const KEPT_AFTER_END: Duration = Duration::from_secs(3);

/// The two ids of an entity that a step spawned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alias {
    pub provisional: EntityId,
    pub replicated: EntityId,
}

impl Alias {
    /// The replicated entity that a step knows as `id`; `None` if that is not known yet.
    pub fn resolve(aliases: &[Alias], id: EntityId) -> Option<EntityId> {
        let alias = aliases.iter().find(|alias| alias.provisional == id);
        if id.is_provisional() { Some(alias?.replicated) } else { Some(id) }
    }
}

/// How a prediction ended, and in which move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum End {
    Released(Tick),
    Despawned(Tick),
}

impl End {
    fn tick(self) -> Tick {
        let (End::Released(tick) | End::Despawned(tick)) = self;
        tick
    }
}

/// An entity that is predicted, or lately was.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub id: EntityId,
    pub of_type: &'static PredictedType,
    /// Encoded. A despawned entity's is dropped in the next move.
    pub state: Bytes,
    pub end: Option<End>,
}

impl Entry {
    pub fn is_predicted(&self) -> bool {
        self.end.is_none()
    }

    /// Whether it is released, and a picture at `time` shows it from before that. It is then drawn
    /// and read where it was released.
    pub fn is_waiting_at(&self, time: Moment) -> bool {
        matches!(self.end, Some(End::Released(tick)) if time.since(tick) < 0.0)
    }

    /// Whether the replicated copy, as of `time`, is out of date and is not to be shown.
    pub fn hides_copy_at(&self, time: Moment) -> bool {
        !matches!(self.end, Some(End::Released(_))) || self.is_waiting_at(time)
    }

    /// Whether it stands in for this replicated entity in a picture at `time`.
    pub fn hides(&self, replicated: EntityId, aliases: &[Alias], time: Moment) -> bool {
        Alias::resolve(aliases, self.id) == Some(replicated) && self.hides_copy_at(time)
    }

    pub fn value<T: 'static>(&self) -> Option<T> {
        self.of_type.decode(&self.state)
    }

    fn status(entry: Option<&Entry>) -> String {
        match entry.map(|entry| entry.end) {
            None => "absent".into(),
            Some(None) => "possessed".into(),
            Some(Some(End::Released(tick))) => format!("released in move {tick}"),
            Some(Some(End::Despawned(tick))) => format!("despawned in move {tick}"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct WorldState {
    /// In the order in which their prediction began.
    pub entries: Vec<Entry>,
    /// Of the tick and the kind of every event so far.
    pub events_hash: u32,
}

impl WorldState {
    pub fn entry(&self, id: EntityId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    pub fn predicts(&self, id: EntityId) -> bool {
        self.entry(id).is_some_and(Entry::is_predicted)
    }

    /// The predicted `T`s.
    pub fn predicted<T: 'static>(&self) -> impl Iterator<Item = (EntityId, T)> {
        let entries = self.entries.iter().filter(|entry| entry.is_predicted());
        entries.filter_map(|entry| Some((entry.id, entry.value()?)))
    }

    /// Whether one of the entries stands in for this replicated entity in a picture at `time`.
    pub fn hides(&self, replicated: EntityId, aliases: &[Alias], time: Moment) -> bool {
        self.entries.iter().any(|entry| entry.hides(replicated, aliases, time))
    }

    /// Begins to predict an entity, or changes the state of one, in the move for `tick`. False if a
    /// limit forbids it.
    pub fn put(
        &mut self,
        id: EntityId,
        of_type: &'static PredictedType,
        state: Bytes,
        tick: Tick,
    ) -> bool {
        // An entry that ended in this move cannot make way, because the server has yet to act on it.
        let is_needed = |other: &&Entry| other.end.is_none_or(|end| end.tick() == tick);
        let others = self.entries.iter().filter(|other| other.id != id).filter(is_needed);
        let bytes: usize = others.clone().map(|other| other.state.len()).sum();
        if others.clone().filter(|other| other.is_predicted()).count() >= MAX_PREDICTED
            || others.count() >= MAX_ENTRIES
            || bytes + state.len() > MAX_STATE_BYTES
        {
            return false;
        }
        let entry = Entry { id, of_type, state, end: None };
        match self.entries.iter_mut().find(|old| old.id == id) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        self.make_room();
        true
    }

    /// False if the entity was not being predicted.
    pub fn end(&mut self, id: EntityId, end: End) -> bool {
        let entry = self.entries.iter_mut().find(|entry| entry.id == id && entry.is_predicted());
        entry.map(|entry| entry.end = Some(end)).is_some()
    }

    /// Call it before the step for `tick`.
    pub fn begin_move(&mut self, tick: Tick, rate: TickRate) {
        self.entries.retain_mut(|entry| {
            if let Some(End::Despawned(_)) = entry.end {
                entry.state.clear();
            }
            entry
                .end
                .is_none_or(|end| end.tick().is_after(tick - rate.ticks_covering(KEPT_AFTER_END)))
        });
    }

    pub fn note_event(&mut self, tick: Tick, wire_kind: u32) {
        let both = u64::from(tick.0) << 32 | u64::from(wire_kind);
        self.events_hash = xxh3_64_with_seed(&both.to_le_bytes(), self.events_hash.into()) as u32;
    }

    /// Whether this prediction needs no correction.
    pub fn is_close(&self, server: &WorldState) -> bool {
        let is_close = |(ours, theirs): (&Entry, &Entry)| {
            (ours.id, ours.of_type, ours.end) == (theirs.id, theirs.of_type, theirs.end)
                && (ours.state == theirs.state
                    || (ours.of_type.is_close)(&ours.state, &theirs.state))
        };
        self.events_hash == server.events_hash
            && self.entries.len() == server.entries.len()
            && self.entries.iter().zip(&server.entries).all(is_close)
    }

    pub fn differences(&self, actual: &WorldState) -> Vec<Difference> {
        let only_actual = actual.entries.iter().filter(|entry| self.entry(entry.id).is_none());
        let mut found = Vec::new();
        for id in self.entries.iter().chain(only_actual).map(|entry| entry.id) {
            let differences = match (self.entry(id), actual.entry(id)) {
                (Some(ours), Some(theirs)) if ours.end == theirs.end => {
                    (ours.of_type.differences)(&ours.state, &theirs.state)
                }
                (ours, theirs) => {
                    vec![Difference::new("state", Entry::status(ours), Entry::status(theirs))]
                }
            };
            found.extend(differences.into_iter().map(|it| Difference { entity: Some(id), ..it }));
        }
        if self.events_hash != actual.events_hash {
            let [ours, theirs] = [self, actual].map(|it| format!("{:08x}", it.events_hash));
            found.push(Difference::new("hash of the events", ours, theirs));
        }
        found
    }

    fn make_room(&mut self) {
        let bytes =
            |entries: &[Entry]| entries.iter().map(|entry| entry.state.len()).sum::<usize>();
        while self.entries.len() > MAX_ENTRIES || bytes(&self.entries) > MAX_STATE_BYTES {
            let ends = self.entries.iter().enumerate().filter_map(|(at, it)| Some((at, it.end?)));
            let first = ends.min_by(|a, b| a.1.tick().since(b.1.tick()).cmp(&0));
            let Some((at, _)) = first else { return };
            self.entries.remove(at);
        }
    }
}

/// For the checksum.
impl Serialize for WorldState {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let entries = self.entries.iter().map(|entry| (entry.id, &entry.state[..], entry.end));
        (self.events_hash, entries.collect::<Vec<_>>()).serialize(to)
    }
}
