//! Makes sure that each step event is played once, and is then confirmed or cancelled once.
//!
//! Each event that has been played is either *expected* in a move, or is an *orphan*: a correction has
//! run its move again, and it has not come up since. A new event, from any run of a move or from the
//! server's list, first tries to stand for an orphan of its kind. Only if it cannot is it played.

use std::time::Duration;

use crate::{EventStage, StepEvent, Tick, TickRate};

/// How much earlier or later a correction can make an event, and it still be the same one.
const LONGEST_SHIFT: Duration = Duration::from_millis(250);
/// With more than this unanswered, as in an outage, the oldest is cancelled.
const MAX_UNSETTLED: usize = 1024;

struct Played {
    event: StepEvent,
    /// The move in which it came up last.
    at: Tick,
    is_orphan: bool,
}

pub(super) struct EventLedger {
    unsettled: Vec<Played>,
    /// The server has told what happened up to this move.
    settled_until: Option<Tick>,
    played: u64,
    shift_ticks: u32,
    /// For the game, in order.
    pub news: Vec<StepEvent>,
}

impl EventLedger {
    pub fn new(rate: TickRate) -> EventLedger {
        EventLedger {
            unsettled: Vec::new(),
            settled_until: None,
            played: 0,
            shift_ticks: rate.ticks_covering(LONGEST_SHIFT),
            news: Vec::new(),
        }
    }

    /// Makes orphans of the events of the moves for which `is_void` holds.
    pub fn void(&mut self, is_void: impl Fn(Tick) -> bool) {
        self.unsettled.iter_mut().for_each(|played| played.is_orphan |= is_void(played.at));
    }

    /// Takes events that the server listed or that moves emitted, oldest first.
    ///
    /// The moves after `replay_from` are due to be replayed, so their events may turn out to be these.
    pub fn handle_events(&mut self, mut events: Vec<StepEvent>, replay_from: Option<Tick>) {
        events.retain(|event| self.settled_until.is_none_or(|until| event.tick.is_after(until)));
        // Events that have not moved go first, or one of a quick series could take its neighbour's place.
        for most_ticks in [0, self.shift_ticks] {
            events.retain(|event| !self.adopt(event, most_ticks, |played| played.is_orphan));
        }
        if let Some(from) = replay_from {
            events.retain(|event| !self.adopt(event, self.shift_ticks, |it| it.at.is_after(from)));
        }
        for event in events {
            self.played += 1;
            let event = StepEvent { stage: EventStage::Play, number: self.played, ..event };
            self.news.push(event.clone());
            self.unsettled.push(Played { at: event.tick, event, is_orphan: false });
        }
    }

    /// Confirms the events that are expected up to `tick`: the server had them too.
    pub fn settle_until(&mut self, tick: Tick) {
        if self.settled_until.is_none_or(|until| tick.is_after(until)) {
            self.settled_until = Some(tick);
            self.finish(EventStage::Confirmed, |it| !it.is_orphan && !it.at.is_after(tick));
        }
    }

    /// Cancels the orphans that the server did not have in their move, and that no move after
    /// `newest` can stand for.
    pub fn cancel_expired(&mut self, newest: Tick) {
        let (settled_until, last_chance) = (self.settled_until, newest - self.shift_ticks);
        let mut excess = self.unsettled.len().saturating_sub(MAX_UNSETTLED);
        self.finish(EventStage::Cancelled, |played| {
            let is_excess = excess > 0;
            excess -= usize::from(is_excess);
            let is_settled = settled_until.is_some_and(|until| !played.at.is_after(until));
            is_excess || played.is_orphan && is_settled && !played.at.is_after(last_chance)
        });
    }

    /// For when the connection is over.
    pub fn cancel_all(&mut self) {
        self.finish(EventStage::Cancelled, |_| true);
    }

    fn adopt(
        &mut self,
        event: &StepEvent,
        most_ticks: u32,
        is_free: impl Fn(&Played) -> bool,
    ) -> bool {
        let most_ticks = if event.is_for_input() { 0 } else { most_ticks };
        let orphan = self.unsettled.iter_mut().find(|played| {
            is_free(played)
                && played.event.kind == event.kind
                && played.at.since(event.tick).unsigned_abs() <= most_ticks
        });
        let Some(orphan) = orphan else { return false };
        orphan.at = event.tick;
        orphan.is_orphan = false;
        true
    }

    fn finish(&mut self, stage: EventStage, mut is_over: impl FnMut(&Played) -> bool) {
        let over = self.unsettled.extract_if(.., |played| is_over(played));
        self.news.extend(over.map(|played| StepEvent { stage, ..played.event }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_that_the_server_had_earlier_is_not_played_again_while_the_replay_waits() {
        let event = |tick| vec![StepEvent::new(Tick(tick), &()).unwrap()];
        let mut ledger = EventLedger::new(TickRate::default());
        ledger.handle_events(event(103), None);
        ledger.handle_events(event(100), Some(Tick(100)));
        ledger.settle_until(Tick(100));
        let stages: Vec<_> = ledger.news.iter().map(|event| event.stage).collect();
        assert_eq!(stages, [EventStage::Play, EventStage::Confirmed]);
    }
}
