//! One direction of a simulated link, for code that has no [`Transport`](super::Transport).

use std::time::Duration;

use super::delay::DelayQueue;
use super::link::{Direction, Link};
use super::path::LinkPath;

const MAX_DELAYED: usize = 65_536;
/// Few, because each may be 64 kB and a relay has two queues for every client.
const SPARE_BUFFERS: usize = 4;

/// Carries datagrams of any size across one direction of a [`Link`], as a relay needs.
///
/// Beyond the bottleneck's queue it holds at most 65,536 datagrams, and loses any more.
///
/// ```
/// # use std::time::Duration;
/// # use hindsight_net::transport::{Direction, Link, LinkProfile, LinkQueue};
/// let mut profile = LinkProfile::PERFECT;
/// profile.up.kbit = Some(80);
/// let mut uplink = LinkQueue::new(Link::new(profile, 1), Direction::Outgoing);
/// uplink.push(&[0; 9972], Duration::ZERO);
/// assert!(uplink.pop(Duration::from_millis(999)).is_none());
/// assert!(uplink.pop(Duration::from_millis(1000)).is_some());
/// ```
#[derive(Debug)]
pub struct LinkQueue {
    path: LinkPath<()>,
    delayed: DelayQueue<()>,
}

impl LinkQueue {
    /// An empty queue. Its times are on the clock of its caller.
    pub fn new(link: Link, direction: Direction) -> Self {
        Self {
            path: LinkPath::new(link, direction, 0),
            delayed: DelayQueue::new(MAX_DELAYED, SPARE_BUFFERS),
        }
    }

    /// Takes in a datagram that enters the link at `now`.
    pub fn push(&mut self, datagram: &[u8], now: Duration) {
        self.path.carry((), datagram, now, |due, (), bytes| self.delayed.push(due, (), bytes));
    }

    /// The next datagram that has come out of the link by `now`.
    pub fn pop(&mut self, now: Duration) -> Option<&[u8]> {
        self.path.advance(now, |due, (), bytes| self.delayed.push(due, (), bytes));
        self.delayed.pop(now).map(|(_, (), datagram)| datagram)
    }

    /// How many datagrams it holds.
    pub fn datagrams(&self) -> usize {
        self.path.bottleneck().len() + self.delayed.len()
    }

    /// Their length together, without headers.
    pub fn bytes(&self) -> usize {
        self.path.bottleneck().payload_bytes() + self.delayed.bytes()
    }
}
