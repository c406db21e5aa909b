//! The step events of one client that it may not know the server to have had.

use std::collections::VecDeque;

use crate::world::MAX_LISTED_EVENT_BYTES;
use crate::{StepEvent, Tick};

const REMEMBERED_LISTS: usize = 256;

#[derive(Default)]
pub(super) struct EventLog {
    /// Oldest first.
    pub events: Vec<StepEvent>,
    /// The move of the newest event that has been dropped.
    pub dropped_until: Option<Tick>,
    /// Datagrams that held the list, each with the move that it reached to.
    sent: VecDeque<(u64, Tick)>,
}

impl EventLog {
    /// Drops the events up to `tick`, which the client is known to have.
    pub fn forget_until(&mut self, tick: Tick) {
        let count = self.events.iter().take_while(|event| !event.tick.is_after(tick)).count();
        if let Some(last) = self.events.drain(..count).next_back() {
            self.dropped_until = Some(last.tick);
        }
    }

    /// Drops the oldest moves' events until the rest can be listed. The client takes those for right.
    pub fn keep_within_limit(&mut self) {
        while self.events.iter().map(StepEvent::wire_bytes).sum::<usize>() > MAX_LISTED_EVENT_BYTES
        {
            self.forget_until(self.events[0].tick);
        }
    }

    pub fn note_sent(&mut self, seq: u64, until: Tick) {
        if self.sent.len() == REMEMBERED_LISTS {
            self.sent.pop_front();
        }
        if !self.events.is_empty() {
            self.sent.push_back((seq, until));
        }
    }

    pub fn handle_ack(&mut self, seq: u64) {
        if let Ok(at) = self.sent.binary_search_by_key(&seq, |(seq, _)| *seq) {
            self.forget_until(self.sent[at].1);
            self.sent.drain(..=at);
        }
    }
}
