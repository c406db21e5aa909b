//! The encoder's shortcut for the usual delta: one sampled component has changed, and nothing else.
//!
//! A moving entity is encoded against many baselines in each snapshot. This looks up, once, all that
//! is the same for each of them. The bits are those that `encoder` would write without it.

use super::entity::Component;
use super::row::StateRow;
use super::store::Store;
use super::value::Value;
use super::wire_sample::write_sample;
use crate::wire::bits::BitWriter;
use crate::{History, Sample, Tick};

#[derive(Clone, Copy)]
pub(super) struct FastDelta<'a> {
    rule: usize,
    row: &'a StateRow,
    history: &'a History<Value>,
    newest: &'a Sample<Value>,
    /// How many ticks ago another public component last changed.
    others_age: u32,
}

impl<'a> FastDelta<'a> {
    /// `None` unless a public, sampled component has changed since the last snapshot was sent.
    #[inline]
    pub fn of(store: &'a Store, slot: usize) -> Option<FastDelta<'a>> {
        let public = || {
            store.components(slot).iter().filter(|component| store.table.is_public(component.rule))
        };
        let age = |component: &Component| store.tick.since(component.changed_in) as u32;
        let (component, history) = public()
            .filter(|component| component.changed_in.is_after(store.last_snapshot))
            .find_map(|component| Some((component, component.data.history()?)))?;
        let others = public().filter(|other| other.rule != component.rule);
        Some(FastDelta {
            rule: component.rule,
            row: &store.table.states[component.rule],
            history,
            newest: history.newest()?,
            others_age: others.map(age).min().unwrap_or(u32::MAX),
        })
    }

    /// Whether it is all that has changed since the snapshot `age` ticks ago.
    #[inline]
    pub fn is_alone_for(&self, age: u32) -> bool {
        age <= self.others_age
    }

    #[inline]
    pub fn rules(&self) -> u64 {
        1 << self.rule
    }

    #[inline(always)]
    pub fn write(&self, out: &mut BitWriter, tick: Tick, baseline: Tick) {
        write_sample(out, self.row, tick, self.newest, self.history.current_in(baseline));
    }
}
