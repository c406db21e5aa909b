//! The longest datagram that the path carries.
//!
//! It starts at the most that we ever send. When long datagrams keep vanishing, it falls to what
//! every IPv4 path carries, and then lets one longer datagram through now and then as a trial.

use std::time::Duration;

use smallvec::SmallVec;

use crate::transport::MAX_DATAGRAM;

/// IPv4's least MTU of 576, without its headers.
pub(super) const MIN_DATAGRAM: usize = 548;
/// This many lost, with none as long delivered among them, is more than chance.
const LOSSES: usize = 5;
const FIRST_TRIAL_WAIT: Duration = Duration::from_millis(500);
const LONGEST_TRIAL_WAIT: Duration = Duration::from_secs(16);
/// The path is useless if datagrams within [`MIN_DATAGRAM`] vanish while shorter ones arrive, and
/// the two have taken turns this often, for this long. An outage or a full queue is a single turn.
const HOPELESS_TURNS: usize = 12;
const HOPELESS_AFTER: Duration = Duration::from_secs(5);

pub(super) struct MtuDiscovery {
    limit: usize,
    /// The lengths of lost datagrams, each longer than any that was delivered after it.
    lost: SmallVec<[u16; LOSSES]>,
    /// Since the first of those.
    longest_delivered: usize,
    next_trial: Duration,
    trial_wait: Duration,
    below_minimum: Option<BelowMinimum>,
}

/// A run of lost datagrams that were short enough for any path.
struct BelowMinimum {
    shortest: usize,
    since: Duration,
    latest: Duration,
    turns: usize,
    has_shorter_arrived: bool,
}

impl MtuDiscovery {
    pub fn new() -> MtuDiscovery {
        MtuDiscovery {
            limit: MAX_DATAGRAM,
            lost: SmallVec::new(),
            longest_delivered: 0,
            next_trial: Duration::ZERO,
            trial_wait: FIRST_TRIAL_WAIT,
            below_minimum: None,
        }
    }

    /// In bytes of UDP payload, as are all lengths here.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The limit, or more if a trial is due.
    pub fn limit_for_next(&self, now: Duration) -> usize {
        if now >= self.next_trial { MAX_DATAGRAM } else { self.limit }
    }

    pub fn is_hopeless(&self) -> bool {
        self.below_minimum.as_ref().is_some_and(|run| {
            run.turns >= HOPELESS_TURNS && run.latest >= run.since + HOPELESS_AFTER
        })
    }

    pub fn handle_sent(&mut self, length: usize, now: Duration) {
        if length > self.limit {
            self.next_trial = now + self.trial_wait;
            self.trial_wait = (2 * self.trial_wait).min(LONGEST_TRIAL_WAIT);
        }
    }

    /// Call it and [`handle_lost`](Self::handle_lost) in the order in which datagrams were sent.
    pub fn handle_delivered(&mut self, length: usize, sent_at: Duration) {
        if length > self.limit {
            self.limit = length;
            self.next_trial = sent_at;
            self.trial_wait = FIRST_TRIAL_WAIT;
        }
        self.lost.retain(|lost| usize::from(*lost) > length);
        self.longest_delivered = self.longest_delivered.max(length);
        self.below_minimum.take_if(|run| length >= run.shortest);
        self.below_minimum.iter_mut().for_each(|run| run.has_shorter_arrived = true);
    }

    pub fn handle_lost(&mut self, length: usize, sent_at: Duration) {
        if length <= MIN_DATAGRAM {
            let run = self.below_minimum.get_or_insert(BelowMinimum {
                shortest: length,
                since: sent_at,
                latest: sent_at,
                turns: 0,
                has_shorter_arrived: false,
            });
            run.shortest = run.shortest.min(length);
            run.latest = sent_at;
            run.turns += usize::from(std::mem::take(&mut run.has_shorter_arrived));
        } else if length <= self.limit {
            if self.lost.is_empty() {
                self.longest_delivered = 0;
            }
            self.lost.push(length as u16);
        }
        if self.lost.len() == LOSSES {
            let shortest_lost = self.lost.drain(..).min().map_or(0, usize::from);
            self.limit = self.longest_delivered.min(shortest_lost - 1).max(MIN_DATAGRAM);
            self.next_trial = sent_at + self.trial_wait;
        }
    }
}
