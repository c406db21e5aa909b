//! A move's picture on the server, rewound as it is asked for.

use super::Nearby;
use crate::replicate::Seen;
use crate::{EntityId, Interpolate, Located, TickRate};

pub(crate) struct RewoundPicture<'a> {
    pub seen: Seen<'a>,
    pub rate: TickRate,
    pub nearby: &'a mut Nearby,
    /// A step has found something in it.
    pub is_read: &'a mut bool,
}

impl RewoundPicture<'_> {
    pub(super) fn one<T: Interpolate + 'static>(&self, id: EntityId) -> Option<T> {
        rewind(self.seen, self.rate, id).map(|(_, value)| value)
    }

    pub(super) fn all<T: Interpolate + 'static>(&mut self) -> impl Iterator<Item = (EntityId, T)> {
        let RewoundPicture { seen, rate, .. } = *self;
        self.nearby.all::<T>(seen.store).iter().filter_map(move |&id| rewind(seen, rate, id))
    }

    /// Those within `radius` of `centre`, and perhaps some more.
    pub(super) fn candidates<T: Interpolate + Located + 'static>(
        &mut self,
        centre: [f32; 3],
        radius: f32,
    ) -> impl Iterator<Item = (EntityId, T)> {
        let RewoundPicture { seen, rate, .. } = *self;
        let near = self.nearby.near::<T>(seen.store, (seen.view.time, rate), (centre, radius));
        near.into_iter().filter_map(move |id| rewind(seen, rate, id))
    }
}

fn rewind<T: Interpolate + 'static>(
    seen: Seen,
    rate: TickRate,
    id: EntityId,
) -> Option<(EntityId, T)> {
    let other = Some(id).filter(|&id| Some(id) != seen.replication.entity)?;
    Some((id, seen.between(seen.store.table.reader::<T>().ok()?, other)?.value(rate)))
}
