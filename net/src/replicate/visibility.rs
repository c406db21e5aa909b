//! When one client was allowed each interpolated component.
//!
//! By default a client has every public component of an entity in its scope, and no other. Only
//! the exceptions are logged, so most entities cost nothing here.

use std::collections::{BTreeMap, VecDeque};

use super::entity::Component;
use super::row::StateRow;
use super::store::Store;
use super::value::Value;
use crate::{EntityId, Sample, Tick};

/// A stretch of ticks in which one component was not treated in the default way: a public one was
/// hidden, another was shown, or an `initial_only` one was held at one sample.
struct Exception {
    rule: usize,
    since: Tick,
    /// The first tick to which it no longer applies.
    until: Option<Tick>,
    /// For `initial_only`. It is a copy, because the client keeps it for longer than history does.
    initial: Option<Box<Sample<Value>>>,
}

/// How a client had a component that it was allowed.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    /// The tick since which it has been allowed it without a break.
    pub since: Tick,
    /// The only sample that it is sent, under `initial_only`.
    pub initial: Option<&'a Sample<Value>>,
}

#[derive(Default)]
pub(super) struct VisibilityLog {
    /// Each entity's, oldest first.
    by_entity: BTreeMap<EntityId, Vec<Exception>>,
    /// When each exception ended, oldest first.
    ended: VecDeque<(Tick, EntityId)>,
}

impl VisibilityLog {
    /// Notes that from this snapshot on the entity has `components`, of which the client may hold
    /// those with a bit in `visible`.
    pub fn record<'a>(
        &mut self,
        store: &Store,
        entity: EntityId,
        components: impl Iterator<Item = &'a Component> + Clone,
        visible: u64,
    ) {
        let exceptional = components.filter(|component| {
            let row = &store.table.states[component.rule];
            let is_visible = visible >> component.rule & 1 == 1;
            row.interpolated && (is_visible != row.audience.is_public() || row.is_initial_only())
        });
        // A component that was removed and added again is another one, with its own exception.
        self.end_where(entity, store.tick, |open| {
            let is_same =
                |it: &Component| it.rule == open.rule && !it.added_in.is_after(open.since);
            !exceptional.clone().any(is_same)
        });
        for component in exceptional {
            let rule = component.rule;
            let exceptions = self.by_entity.entry(entity).or_default();
            if !exceptions.iter().any(|other| other.rule == rule && other.until.is_none()) {
                let history =
                    component.data.history().filter(|_| store.table.states[rule].is_initial_only());
                let initial = history.and_then(|history| history.newest()).cloned().map(Box::new);
                exceptions.push(Exception { rule, since: store.tick, until: None, initial });
            }
        }
    }

    /// The entity leaves the client's scope in `tick`. Its exceptions still cover that tick, since
    /// they say what a delayed despawn carries.
    pub fn close(&mut self, entity: EntityId, tick: Tick) {
        self.end_where(entity, tick + 1, |_| true);
    }

    /// `None` if the component was hidden from the client in `tick`, when its entity had been in
    /// scope since `in_scope_since`.
    pub fn access(
        &self,
        entity: EntityId,
        component: &Component,
        row: &StateRow,
        in_scope_since: Tick,
        tick: Tick,
    ) -> Option<Access<'_>> {
        let later = |a: Tick, b: Tick| if a.is_after(b) { a } else { b };
        let since = later(in_scope_since, component.added_in);
        if !row.interpolated {
            return Some(Access { since, initial: None });
        }
        let newest_first = self.by_entity.get(&entity).into_iter().flatten().rev();
        let mut begun =
            newest_first.filter(|it| it.rule == component.rule && !it.since.is_after(tick));
        let last = begun.next();
        let ended = last.and_then(|last| last.until).filter(|until| !until.is_after(tick));
        let is_shown_by_default = row.audience.is_public() && !row.is_initial_only();
        // For a component that is shown by default an exception hides it. For any other, it shows it.
        match (last, ended, is_shown_by_default) {
            (None, _, true) => Some(Access { since, initial: None }),
            (_, Some(hidden_until), true) => {
                Some(Access { since: later(since, hidden_until), initial: None })
            }
            (Some(shown), None, false) => {
                Some(Access { since: later(since, shown.since), initial: shown.initial.as_deref() })
            }
            _ => None,
        }
    }

    pub fn forget_before(&mut self, tick: Tick) {
        while let Some((_, entity)) = self.ended.pop_front_if(|(until, _)| tick.is_after(*until)) {
            let Some(exceptions) = self.by_entity.get_mut(&entity) else { continue };
            exceptions.retain(|it| it.until.is_none_or(|until| !tick.is_after(until)));
            if exceptions.is_empty() {
                self.by_entity.remove(&entity);
            }
        }
    }

    fn end_where(&mut self, entity: EntityId, until: Tick, has_ended: impl Fn(&Exception) -> bool) {
        for exception in self.by_entity.get_mut(&entity).into_iter().flatten() {
            if exception.until.is_none() && has_ended(exception) {
                exception.until = Some(until);
                self.ended.push_back((until, entity));
            }
        }
    }
}
