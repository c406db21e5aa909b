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
const BLACK_HOLE_LOSSES: usize = 5;
const FIRST_PROBE_INTERVAL: Duration = Duration::from_millis(500);
const MAX_PROBE_INTERVAL: Duration = Duration::from_secs(16);
/// The path is useless if datagrams within [`MIN_DATAGRAM`] vanish while shorter ones arrive, and
/// the two have taken turns this often, for this long. An outage or a full queue is a single turn.
const UNUSABLE_ALTERNATIONS: usize = 12;
const UNUSABLE_AFTER: Duration = Duration::from_secs(5);

pub(super) struct MtuDiscovery {
    limit: usize,
    /// The lengths of lost datagrams, each longer than any that was delivered after it.
    lost: SmallVec<[u16; BLACK_HOLE_LOSSES]>,
    /// Since the first of those.
    longest_delivered: usize,
    next_probe: Duration,
    probe_interval: Duration,
    below_minimum: Option<BelowMinimum>,
}

/// A run of lost datagrams that were short enough for any path.
struct BelowMinimum {
    shortest: usize,
    since: Duration,
    latest: Duration,
    alternations: usize,
    has_shorter_arrived: bool,
}

impl MtuDiscovery {
    pub fn new() -> MtuDiscovery {
        MtuDiscovery {
            limit: MAX_DATAGRAM,
            lost: SmallVec::new(),
            longest_delivered: 0,
            next_probe: Duration::ZERO,
            probe_interval: FIRST_PROBE_INTERVAL,
            below_minimum: None,
        }
    }

    /// In bytes of UDP payload, as are all lengths here.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The limit, or more if a trial is due.
    pub fn limit_for_next(&self, now: Duration) -> usize {
        if now >= self.next_probe { MAX_DATAGRAM } else { self.limit }
    }

    pub fn is_path_unusable(&self) -> bool {
        self.below_minimum.as_ref().is_some_and(|run| {
            run.alternations >= UNUSABLE_ALTERNATIONS && run.latest >= run.since + UNUSABLE_AFTER
        })
    }

    pub fn handle_sent(&mut self, length: usize, now: Duration) {
        if length > self.limit {
            self.next_probe = now + self.probe_interval;
            self.probe_interval = (2 * self.probe_interval).min(MAX_PROBE_INTERVAL);
        }
    }

    /// Call it and [`handle_lost`](Self::handle_lost) in the order in which datagrams were sent.
    pub fn handle_delivered(&mut self, length: usize, sent_at: Duration) {
        if length > self.limit {
            self.limit = length;
            self.next_probe = sent_at;
            self.probe_interval = FIRST_PROBE_INTERVAL;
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
                alternations: 0,
                has_shorter_arrived: false,
            });
            run.shortest = run.shortest.min(length);
            run.latest = sent_at;
            run.alternations += usize::from(std::mem::take(&mut run.has_shorter_arrived));
        } else if length <= self.limit {
            if self.lost.is_empty() {
                self.longest_delivered = 0;
            }
            self.lost.push(length as u16);
        }
        if self.lost.len() == BLACK_HOLE_LOSSES {
            let shortest_lost = self.lost.drain(..).min().map_or(0, usize::from);
            self.limit = self.longest_delivered.min(shortest_lost - 1).max(MIN_DATAGRAM);
            self.next_probe = sent_at + self.probe_interval;
        }
    }
}
