//! Works out, on the server, which samples a client drew in one frame.
//!
//! The client's replica depends only on which datagrams it has applied, not on their order. A shot's
//! view names those datagrams, and the sent log says which entities each one held. For one entity:
//!
//! 1. The newest entry that the client had says whether it held the entity, and which components.
//! 2. Each entry since it was last allowed a component gave it the sample of that entry's tick.
//!
//! `replica` keeps to the same two rules from the other side. Change them together.
//!
//! So a component that has since been removed still rewinds if that newest entry had it, because the
//! client had not yet heard of the removal. Its samples then come from `removed`.
//!
//! Two kinds of view count more datagrams than they name:
//!
//! - If `Server::check_view` found the list invented or stale, it dropped it, and every tick counts.
//! - A [later view](CheckedView::later), which catches a projectile up, also counts every datagram
//!   that is newer than its list, and the present tick.

use super::client_replication::ClientReplication;
use super::entity::Component;
use super::reader::Reader;
use super::removed::Removed;
use super::row::Viewer;
use super::scope_entry::ScopeSpan;
use super::store::Store;
use super::visibility::Access;
use crate::{Between, CheckedView, EntityId, Tick};

/// One client's frame, as the server can reconstruct it.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub replication: &'a ClientReplication,
    pub store: &'a Store,
    pub view: CheckedView,
    /// The server's present tick.
    pub now: Tick,
}

/// An entity that the client could draw.
#[derive(Clone, Copy)]
struct Drawable {
    span: ScopeSpan,
    /// The snapshot that decides which components the client had.
    as_of: Tick,
    /// The client had heard of its despawn, and was drawing only the components that delay it.
    is_despawned: bool,
}

impl<'a> Seen<'a> {
    /// The ticks of the entity's entries that the client had, newest first. `None` if it could not
    /// draw the entity.
    pub fn ticks(self, entity: EntityId) -> Option<impl Iterator<Item = Tick>> {
        Some(self.find(entity)?.1)
    }

    /// The two samples between which the client drew a component of the entity.
    pub fn between<T>(self, reader: Reader<T>, entity: EntityId) -> Option<Between<T>> {
        let rule = reader.rule;
        let (drawable, ticks) = self.find(entity)?;
        let component = match drawable.is_despawned {
            true => self.delayed(drawable).find(|component| component.rule == rule)?,
            false => self.store.component_in(entity, rule, drawable.as_of)?,
        };
        let access = self.access(drawable, component)?;
        let between = match access.initial {
            Some(sample) => Between::find(self.view.time, std::iter::once(sample)),
            None => {
                let allowed = ticks.take_while(|&tick| !access.since.is_after(tick));
                component.data.history()?.among(allowed, self.view.time)
            }
        };
        between?.try_map(|value| reader.decode(entity, value))
    }

    fn find(self, entity: EntityId) -> Option<(Drawable, impl Iterator<Item = Tick>)> {
        let oldest_logged = self.replication.log.oldest_tick()?;
        // This comes first because a ray can pass near what the shooter never held, and the whole
        // log would be searched for it.
        let last_span = self.replication.spans(entity, oldest_logged).next()?;
        // An entity that has not changed for longer than the log reaches was sent before it.
        let before_log = oldest_logged - 1;
        let mut ticks = self.entry_ticks(last_span, oldest_logged).chain([before_log]).peekable();

        let newest = *ticks.peek()?;
        // An entry from the tick in which a span ended belongs to the slot's next span.
        let mut spans = self.replication.spans(entity, newest + 1);
        let span = spans.find(|span| !span.since.is_after(newest))?;
        let gone_since = span.gone_since.filter(|gone| !gone.is_after(newest));
        let drawable = Drawable {
            span,
            as_of: gone_since.unwrap_or(newest),
            is_despawned: gone_since.is_some(),
        };
        let is_allowed = |component| self.access(drawable, component).is_some();
        if drawable.is_despawned && !self.delayed(drawable).any(is_allowed) {
            return None;
        }
        // Coming into scope before the log is not enough: an entry must have arrived by then.
        let was_known = span.known_since.is_some_and(|known| !known.is_after(before_log));
        let counts =
            move |tick: &Tick| !span.since.is_after(*tick) && (was_known || *tick != before_log);
        counts(&newest).then(|| (drawable, ticks.take_while(counts)))
    }

    /// The ticks in which the client is taken to have had an entry for the slot, newest first.
    fn entry_ticks(self, last_span: ScopeSpan, oldest_logged: Tick) -> impl Iterator<Item = Tick> {
        let Seen { replication, store, view, now } = self;
        let entity = last_span.id;
        let is_in_scope = || last_span.gone_since.is_none() && store.entity(entity).is_some();
        // Some ticks count without a look at the log: all of them if the view has no list of
        // datagrams, and the present one for a later view.
        let newest = last_span.gone_since.unwrap_or(now);
        let assumed = match view.applied {
            None => newest.since(oldest_logged) + 1,
            Some(_) => i32::from(view.counts_later && is_in_scope()),
        };
        let assumed_ticks = (0..assumed).map(move |back| newest - back as u32);

        let log = &replication.log;
        let sent = log.newest_first().map_while(move |sent| Some((sent, view.applied?)));
        let had = sent.filter(move |(sent, applied)| {
            (sent.was_applied(*applied) || view.assumes(sent.seq)) && log.holds(sent, entity.slot())
        });
        let logged_ticks = had.map(|(sent, _)| sent.tick);
        assumed_ticks.chain(logged_ticks.filter(move |&tick| assumed == 0 || tick != newest))
    }

    /// The components whose despawn the view time has not yet passed.
    fn delayed(self, drawable: Drawable) -> impl Iterator<Item = &'a Component> {
        let is_due = move |removed: &&Removed| !self.view.time.tick().is_after(removed.removed_in);
        let delayed = self.store.removed.delayed(drawable.span.id, drawable.as_of);
        delayed.filter(is_due).map(|removed| &removed.component)
    }

    fn access(self, drawable: Drawable, component: &Component) -> Option<Access<'a>> {
        let Seen { replication, store, .. } = self;
        let Drawable { span, as_of, .. } = drawable;
        let row = &store.table.states[component.rule];
        // The log ends at the last snapshot, so for a tick after it the rule itself is asked too.
        if as_of.is_after(store.last_snapshot) {
            let is_owner = store.owner(span.id) == Ok(Some(replication.client));
            let viewer = Viewer { entity: span.id, is_owner, ..replication.viewer() };
            if !row.allows(component, viewer) {
                return None;
            }
        }
        replication.history.visibility.access(span.id, component, row, span.since, as_of)
    }
}
