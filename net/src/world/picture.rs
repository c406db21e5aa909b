//! The replicated entities as one move's client drew them, on either end.

use std::any::TypeId;

use smallvec::SmallVec;

use super::{ReplicaSource, RewoundPicture, SavedPicture};
use crate::replicate::Table;
use crate::{EntityId, Interpolate, Located, Moment, ReplicationError};

/// A client sends its view if anything is within this many times the radius that a step asked about.
/// Without a view the server reads a slightly different picture, which must be empty too.
const VIEW_MARGIN: f32 = 1.25;

pub(super) type Found<T> = SmallVec<[(EntityId, T); 4]>;

pub(crate) enum Picture<'a> {
    /// On a client or, with no source, in a test.
    Saved(&'a mut SavedPicture, Option<ReplicaSource<'a>>),
    Rewound(RewoundPicture<'a>),
}

impl Picture<'_> {
    pub(super) fn reborrow(&mut self) -> Picture<'_> {
        match self {
            Picture::Saved(saved, source) => Picture::Saved(saved, *source),
            Picture::Rewound(RewoundPicture { seen, rate, nearby, is_read }) => {
                Picture::Rewound(RewoundPicture { seen: *seen, rate: *rate, nearby, is_read })
            }
        }
    }

    pub(super) fn time(&self) -> Moment {
        match self {
            Picture::Saved(saved, _) => saved.time,
            Picture::Rewound(rewound) => rewound.seen.view.time,
        }
    }

    /// Whether the step depended on the picture.
    pub fn is_read(&self) -> bool {
        match self {
            Picture::Saved(saved, _) => saved.is_read,
            Picture::Rewound(rewound) => *rewound.is_read,
        }
    }

    pub(super) fn mark_read(&mut self) {
        match self {
            Picture::Saved(saved, _) => saved.is_read = true,
            Picture::Rewound(rewound) => *rewound.is_read = true,
        }
    }

    pub(super) fn one<T: Interpolate + Send + Sync + 'static>(
        &mut self,
        id: EntityId,
    ) -> Option<T> {
        self.table().inspect(|table| _ = table.check_interpolated::<T>());
        match self {
            Picture::Saved(saved, source) => {
                let drawn = &saved.values::<T>(*source).drawn;
                Some(drawn[drawn.binary_search_by_key(&id, |(id, _)| *id).ok()?].1.clone())
            }
            Picture::Rewound(rewound) => rewound.one(id),
        }
    }

    /// Every `T` whose entity `is_shown`, in the order of their ids.
    pub(super) fn all<T: Interpolate + Send + Sync + 'static>(
        &mut self,
        is_shown: impl Fn(EntityId) -> bool,
    ) -> Found<T> {
        self.table().inspect(|table| _ = table.check_interpolated::<T>());
        let (found, is_any_upcoming): (Found<T>, _) = match self {
            Picture::Saved(saved, source) => {
                let values = saved.values::<T>(*source);
                let found = values.drawn.iter().filter(|(id, _)| is_shown(*id));
                (found.cloned().collect(), values.upcoming.iter().any(|(id, _)| is_shown(*id)))
            }
            Picture::Rewound(rewound) => {
                (rewound.all().filter(|(id, _)| is_shown(*id)).collect(), false)
            }
        };
        if is_any_upcoming || !found.is_empty() {
            self.mark_read();
        }
        found
    }

    /// Those of [`all`](Self::all) that are within `radius` of `centre`.
    pub(super) fn near<T: Interpolate + Located + Send + Sync + 'static>(
        &mut self,
        centre: [f32; 3],
        radius: f32,
        is_shown: impl Fn(EntityId) -> bool,
    ) -> Found<T> {
        self.table().inspect(|table| _ = table.check_interpolated::<T>());
        let counts =
            |(id, value): &(EntityId, T), radius| is_within(value, centre, radius) && is_shown(*id);
        let (found, is_any_close): (Found<T>, _) = match self {
            Picture::Saved(saved, source) => {
                let values = saved.values::<T>(*source);
                let mut held = values.drawn.iter().chain(&values.upcoming);
                let found = values.drawn.iter().filter(|it| counts(it, radius));
                (found.cloned().collect(), held.any(|it| counts(it, radius * VIEW_MARGIN)))
            }
            Picture::Rewound(rewound) => (
                rewound.candidates(centre, radius).filter(|it| counts(it, radius)).collect(),
                false,
            ),
        };
        if is_any_close || !found.is_empty() {
            self.mark_read();
        }
        found
    }

    /// Whether the rules let a type be predicted. A test has no rules, and may predict any.
    pub(super) fn can_predict(&self, of_type: TypeId) -> bool {
        self.table().is_none_or(|table| table.predicted_rule(of_type).is_some())
    }

    /// A step event's kind as the other end knows it.
    pub(super) fn wire_kind(&self, kind: u32) -> u32 {
        self.table().map_or(kind, |table| table.step_events.wire_kind(kind))
    }

    pub(super) fn note_mistake(&self, mistake: ReplicationError) {
        match self.table() {
            Some(table) => table.mistakes.note(mistake),
            None => tracing::error!("{mistake}"),
        }
    }

    /// `None` in a test.
    fn table(&self) -> Option<&Table> {
        match self {
            Picture::Saved(_, source) => source.map(|source| &source.replica.table),
            Picture::Rewound(rewound) => Some(&rewound.seen.store.table),
        }
    }

    /// The state in which a step that has read `drawn` takes the entity over; `None` if it may not.
    ///
    /// A client goes by the newest that it has heard. The server decides, and never moves an entity
    /// back to where somebody drew it.
    pub(super) fn take_over<T: 'static>(
        &self,
        replicated: Option<EntityId>,
        drawn: T,
    ) -> Option<T> {
        match self {
            Picture::Saved(_, source) => {
                let is_taken = source.zip(replicated).is_some_and(|(source, id)| {
                    source.replica.owner(id).is_some_and(|owner| owner != source.client)
                });
                (!is_taken).then_some(drawn)
            }
            Picture::Rewound(RewoundPicture { seen, .. }) => {
                let id = replicated?;
                if seen.store.owner(id).ok()?.is_some_and(|owner| owner != seen.view.client) {
                    return None;
                }
                // What the client has may be more exact than a quantised component.
                if seen.store.is_present(id, &drawn) { Some(drawn) } else { seen.store.get(id) }
            }
        }
    }
}

pub(super) fn is_within(value: &impl Located, centre: [f32; 3], radius: f32) -> bool {
    let position = value.position();
    let [x, y, z] = [0, 1, 2].map(|axis| position[axis] - centre[axis]);
    radius >= 0.0 && x * x + y * y + z * z <= radius * radius
}
