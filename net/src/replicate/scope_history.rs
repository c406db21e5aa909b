//! What one client's scope used to be, for as long as a shot or a call can look back.

use std::collections::VecDeque;

use super::scope_entry::ScopeSpan;
use super::visibility::VisibilityLog;
use crate::{EntityId, Tick};

#[derive(Default)]
pub(super) struct ScopeHistory {
    /// Oldest first, each with the first tick in which no entry of it was sent any more.
    ended: VecDeque<(Tick, ScopeSpan)>,
    pub visibility: VisibilityLog,
}

impl ScopeHistory {
    pub fn push(&mut self, ended_in: Tick, span: ScopeSpan) {
        self.ended.push_back((ended_in, span));
    }

    /// The entity's spans that ended in or after `tick`, newest first.
    pub fn spans(&self, entity: EntityId, tick: Tick) -> impl Iterator<Item = ScopeSpan> {
        let recent = self.ended.iter().rev().take_while(move |(ended, _)| !tick.is_after(*ended));
        recent.map(|&(_, span)| span).filter(move |span| span.id == entity)
    }

    pub fn forget_before(&mut self, tick: Tick) {
        while self.ended.pop_front_if(|(ended, _)| tick.is_after(*ended)).is_some() {}
        self.visibility.forget_before(tick);
    }
}
