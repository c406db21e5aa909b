//! The queue of connect requests that wait for the expensive key exchange.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::ops::Bound;

use crate::transport::PeerId;

/// Once this many wait, only hosts with none waiting may add one.
const SOFT_CAPACITY: usize = 1024;
const CAPACITY: usize = 2048;

/// Serves hosts round robin, so a host that connects from a thousand ports delays only itself.
pub(super) struct Backlog<T> {
    hosts: BTreeMap<IpAddr, VecDeque<(SocketAddr, T)>>,
    length: usize,
    last_served: Bound<IpAddr>,
}

/// The host that an address belongs to. For IPv6 that is its /64, which one host commonly owns.
/// Peer ids all share one /64, and each is a host of its own.
pub(in crate::connection) fn host(address: SocketAddr) -> IpAddr {
    match address.ip() {
        IpAddr::V6(ip) if PeerId::of(address).is_none() => {
            Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into()
        }
        ip => ip,
    }
}

impl<T> Backlog<T> {
    pub fn new() -> Self {
        Self { hosts: BTreeMap::new(), length: 0, last_served: Bound::Unbounded }
    }

    /// Queues at most one request for each address. If there is no room, the request is dropped and
    /// the client will resend it.
    pub fn push(&mut self, from: SocketAddr, request: T) {
        let has_place = match self.hosts.get(&host(from)) {
            Some(queue) => {
                self.length < SOFT_CAPACITY && queue.iter().all(|(other, _)| *other != from)
            }
            None => self.length < CAPACITY,
        };
        if has_place {
            self.hosts.entry(host(from)).or_default().push_back((from, request));
            self.length += 1;
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        let later = self.hosts.range((self.last_served, Bound::Unbounded)).next();
        let host = *later.or_else(|| self.hosts.first_key_value())?.0;
        let queue = self.hosts.get_mut(&host)?;
        let (_, request) = queue.pop_front()?;
        if queue.is_empty() {
            self.hosts.remove(&host);
        }
        self.length -= 1;
        self.last_served = Bound::Excluded(host);
        Some(request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_with_many_ports_neither_shuts_out_nor_delays_another() {
        let mut backlog = Backlog::new();
        for port in (0..5000).flat_map(|port| [port, port]) {
            backlog.push(SocketAddr::from(([127, 0, 0, 1], port)), port);
        }
        backlog.push(SocketAddr::from(([127, 0, 0, 2], 1)), 9999);
        let served: Vec<u16> = std::iter::from_fn(|| backlog.pop()).collect();
        assert_eq!(served[..4], [0, 9999, 1, 2]);
        assert_eq!(served.len(), SOFT_CAPACITY + 1);
    }

    #[test]
    fn each_peer_id_is_a_host_and_so_has_a_place_beyond_the_soft_capacity() {
        let mut backlog = Backlog::new();
        for id in (0..5000).flat_map(|id| [id, id]) {
            backlog.push(PeerId(id).into(), id);
        }
        assert!(std::iter::from_fn(|| backlog.pop()).eq(0..CAPACITY as u64));
    }
}
