//! One direction of a link, with a separate queue for each peer where a server wants that.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use super::path::LinkPath;

/// Peers beyond this many share one queue, so that forged addresses cannot use up memory.
pub(super) const MAX_PEERS: usize = 4096;
/// An empty queue is kept this long, so that an active peer's queue is not reallocated over and
/// over.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct PeerPaths {
    shared: LinkPath<SocketAddr>,
    peers: BTreeMap<SocketAddr, Peer>,
    max_peers: usize,
}

#[derive(Debug)]
struct Peer {
    path: LinkPath<SocketAddr>,
    last_used: Duration,
}

impl PeerPaths {
    /// Up to `max_peers` get a path like `shared` to themselves.
    pub fn new(shared: LinkPath<SocketAddr>, max_peers: usize) -> Self {
        Self { shared, peers: BTreeMap::new(), max_peers }
    }

    /// As [`LinkPath::carry`], on the path of the peer at `address`.
    pub fn carry(
        &mut self,
        address: SocketAddr,
        datagram: &[u8],
        now: Duration,
        arrive: impl FnMut(Duration, SocketAddr, &[u8]),
    ) {
        let is_new = self.peers.len() < self.max_peers && !self.peers.contains_key(&address);
        if is_new && self.shared.keeps_state_at(now) {
            self.peers.insert(address, Peer { path: self.shared.empty_copy(), last_used: now });
        }
        match self.peers.get_mut(&address) {
            Some(peer) => {
                peer.last_used = now;
                peer.path.carry(address, datagram, now, arrive);
            }
            None => self.shared.carry(address, datagram, now, arrive),
        }
    }

    /// Runs every bottleneck up to `now`, and forgets idle peers.
    pub fn advance(&mut self, now: Duration, mut arrive: impl FnMut(Duration, SocketAddr, &[u8])) {
        self.shared.advance(now, &mut arrive);
        self.peers.retain(|_, peer| {
            peer.path.advance(now, &mut arrive);
            peer.path.has_backlog() || now.saturating_sub(peer.last_used) < IDLE_TIMEOUT
        });
    }

    /// Empties every queue, with no loss or delay.
    pub fn drain(&mut self, mut take: impl FnMut(SocketAddr, &[u8])) {
        self.shared.drain(&mut take);
        self.peers.values_mut().for_each(|peer| peer.path.drain(&mut take));
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Direction, Link, LinkProfile};
    use super::*;

    #[test]
    fn peers_are_limited_forgotten_when_idle_and_not_kept_without_need() {
        for (profile, kept) in [(LinkProfile::MOBILE, 3), (LinkProfile::BAD, 0)] {
            let shared = LinkPath::new(Link::new(profile, 1), Direction::Incoming, 0);
            let mut paths = PeerPaths::new(shared, 3);
            for port in 0..10 {
                paths.carry(([127, 0, 0, 1], port).into(), b"hi", Duration::ZERO, |_, _, _| {});
            }
            paths.advance(IDLE_TIMEOUT / 2, |_, _, _| {});
            assert_eq!(paths.peers.len(), kept);
            paths.advance(IDLE_TIMEOUT, |_, _, _| {});
            assert_eq!(paths.peers.len(), 0);
        }
    }
}
