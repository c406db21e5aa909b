//! Path MTU discovery: finds the longest datagram that the path carries.
//!
//! The limit starts at the longest datagram that we ever send. When long datagrams keep being lost
//! (a black hole), it drops, at worst to the size that every IPv4 path carries. One longer datagram
//! is then allowed now and then as a probe, and the limit rises if that arrives.

use std::time::Duration;

use smallvec::SmallVec;

use crate::transport::MAX_DATAGRAM;

/// The minimum IPv4 MTU of 576, less the IP and UDP headers.
pub(super) const MIN_DATAGRAM: usize = 548;
/// The limit is lowered after this many losses with no datagram as long delivered in between.
const BLACK_HOLE_LOSSES: usize = 5;
const FIRST_PROBE_INTERVAL: Duration = Duration::from_millis(500);
const MAX_PROBE_INTERVAL: Duration = Duration::from_secs(16);
/// The path is unusable if it loses datagrams within [`MIN_DATAGRAM`] while it delivers shorter
/// ones, and the two have alternated this many times, over at least [`UNUSABLE_AFTER`]. An outage
/// or a full queue causes only one alternation.
const UNUSABLE_ALTERNATIONS: usize = 12;
const UNUSABLE_AFTER: Duration = Duration::from_secs(5);

pub(super) struct MtuDiscovery {
    limit: usize,
    /// The lengths of lost datagrams, each longer than any that was delivered after it.
    lost: SmallVec<[u16; BLACK_HOLE_LOSSES]>,
    /// The longest datagram delivered since the first entry in `lost`.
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

    /// The current limit. Every length in this file is in bytes of UDP payload.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The limit for the next datagram, which is higher than usual when a probe is due.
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
