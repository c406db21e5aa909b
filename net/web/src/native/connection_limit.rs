//! Counts connections, in all and for each host.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use crate::lock;

pub struct ConnectionLimit {
    max: usize,
    max_for_host: usize,
    counts: Arc<Mutex<Counts>>,
}

#[derive(Default)]
struct Counts {
    total: usize,
    by_host: HashMap<IpAddr, usize>,
}

/// A connection is counted until this is dropped.
pub struct Permit {
    host: IpAddr,
    counts: Arc<Mutex<Counts>>,
}

impl ConnectionLimit {
    pub fn new(max: usize, max_for_host: usize) -> ConnectionLimit {
        ConnectionLimit { max, max_for_host, counts: Arc::default() }
    }

    /// A host is an IPv4 address or an IPv6 /64. Loopback has only the overall limit, because a proxy on
    /// this machine speaks for everyone.
    pub fn acquire(&self, ip: IpAddr) -> Option<Permit> {
        let ip = ip.to_canonical();
        let host = match ip {
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
            ip => ip,
        };
        let mut counts = lock(&self.counts);
        let on_host = counts.by_host.get(&host).copied().unwrap_or(0);
        if counts.total >= self.max || on_host >= self.max_for_host && !ip.is_loopback() {
            return None;
        }
        counts.total += 1;
        counts.by_host.insert(host, on_host + 1);
        Some(Permit { host, counts: self.counts.clone() })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut counts = lock(&self.counts);
        counts.total -= 1;
        match counts.by_host.get_mut(&self.host) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(counts.by_host.remove(&self.host)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_host_cannot_take_every_place_and_a_closed_connection_frees_its_own() {
        let limit = ConnectionLimit::new(4, 1);
        let acquire = |ip: &str| limit.acquire(ip.parse().unwrap());
        let first = acquire("192.0.2.1").unwrap();
        assert!(acquire("::ffff:192.0.2.1").is_none());
        let second = acquire("2001:db8::1").unwrap();
        assert!(acquire("2001:db8::2").is_none());
        let local = [acquire("127.0.0.1").unwrap(), acquire("127.0.0.1").unwrap()];
        assert!(acquire("192.0.2.2").is_none() && acquire("127.0.0.1").is_none());
        drop(first);
        assert!(acquire("192.0.2.1").is_some());
        drop((second, local));
        assert!(lock(&limit.counts).by_host.is_empty());
    }
}
