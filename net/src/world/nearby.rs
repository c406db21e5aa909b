//! The server's indexes of what moves may read. Each is brought up to date when a step first needs it
//! in a tick, so a game that reads nothing pays nothing.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::time::Duration;

use smallvec::SmallVec;

use crate::replicate::Store;
use crate::rewind::MAX_EXTRAPOLATION_SECONDS;
use crate::{BroadPhase, EntityId, Interpolate, Located, Moment, Tick, TickRate};

/// How much older than its time a picture's samples are taken to be, at most. An entity that a client
/// draws from older ones may be overlooked, which costs that client a correction.
const OLDEST_SAMPLE: Duration = Duration::from_millis(500);

/// Each index comes with the tick in which it was last updated.
#[derive(Default)]
pub(crate) struct Nearby {
    places: BTreeMap<TypeId, (Tick, BroadPhase<EntityId>)>,
    lists: BTreeMap<TypeId, (Tick, Vec<EntityId>)>,
}

impl Nearby {
    /// In order, every entity that has a `T` or had one within history.
    pub(super) fn all<T: 'static>(&mut self, store: &Store) -> &[EntityId] {
        let unlisted = || (store.tick - 1, Vec::new());
        let (updated, list) = self.lists.entry(TypeId::of::<T>()).or_insert_with(unlisted);
        if std::mem::replace(updated, store.tick) != store.tick {
            list.clear();
            store.each_sample_since::<T>(store.tick, |entity, _, _| list.push(entity));
            list.sort_unstable();
            list.dedup();
        }
        list
    }

    /// In order, every entity whose `T` a picture at `time` may show within `radius` of `centre`.
    pub(super) fn near<T: Interpolate + Located + 'static>(
        &mut self,
        store: &Store,
        (time, rate): (Moment, TickRate),
        (centre, radius): ([f32; 3], f32),
    ) -> SmallVec<[EntityId; 16]> {
        let now = store.tick;
        let oldest = now - store.keep_ticks;
        let empty = || (oldest, BroadPhase::new(store.keep_ticks));
        let (updated, places) = self.places.entry(TypeId::of::<T>()).or_insert_with(empty);
        if *updated != now {
            let since = if updated.is_after(oldest) { *updated } else { oldest };
            store.each_sample_since::<T>(since, |entity, value, has_teleported| {
                if has_teleported {
                    places.teleport(entity);
                }
                let [here, ahead] =
                    [value.position(), value.extrapolate(MAX_EXTRAPOLATION_SECONDS).position()];
                let corner = |pick: fn(f32, f32) -> f32| [0, 1, 2].map(|i| pick(here[i], ahead[i]));
                places.record(now, entity, corner(f32::min), corner(f32::max));
            });
            places.expire(now);
            *updated = now;
        }
        places.within(centre, radius, time.tick() - rate.ticks_covering(OLDEST_SAMPLE))
    }
}
