//! Which of our addresses to send from, for a socket that is bound to a wildcard address.
//!
//! Left alone, the system picks a source by its routes. On a machine with several addresses that
//! may not be the one that the client dialled, and the client's NAT or firewall then drops the
//! answer (RFC 1122, 3.3.4.2). So each peer is answered from the address that it sent to.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

/// At least this many recent unadmitted senders are remembered, and at most twice as many. A client
/// that is forgotten before its reply is sent will resend its request.
const STRANGERS_KEPT: usize = 4096;
/// How long an admitted peer must stop sending to one of our addresses before it is answered from
/// another. One datagram to another address is not enough, because its sender could be spoofed. The
/// wait must be short, though: a client may restart on the same port and dial another address, and
/// it gives up after 5 s.
const SWITCH_AFTER: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct SourceTable {
    /// Kept apart from `strangers`, so that a flood cannot evict an admitted peer.
    admitted: HashMap<SocketAddr, AdmittedPeer>,
    strangers: HashMap<SocketAddr, IpAddr>,
    /// The previous generation of `strangers`, forgotten when the present one is full.
    older_strangers: HashMap<SocketAddr, IpAddr>,
    /// The server, if this is a client's socket. A client must leave its source to the system, or
    /// it could not move from one network to another.
    dialled: Option<SocketAddr>,
    has_sent: bool,
    last_received: Duration,
}

#[derive(Debug)]
struct AdmittedPeer {
    /// The local address that the peer was sending to when it was admitted.
    proven: IpAddr,
    proven_last_used: Duration,
    /// The local address of its latest datagram.
    latest: IpAddr,
    source: IpAddr,
}

impl SourceTable {
    /// Notes that a datagram which claims to be from `peer` was sent to `local_ip`.
    pub fn record(&mut self, peer: SocketAddr, local_ip: IpAddr, now: Duration) {
        self.last_received = now;
        if let Some(entry) = self.admitted.get_mut(&peer) {
            entry.latest = local_ip;
            if local_ip == entry.proven {
                entry.proven_last_used = now;
            }
            let is_unused = now.saturating_sub(entry.proven_last_used) >= SWITCH_AFTER;
            entry.source = if is_unused { local_ip } else { entry.proven };
        } else if self.dialled != Some(peer) {
            self.record_stranger(peer, local_ip);
        }
    }

    /// The source for a datagram that is about to go to `peer`. `None` leaves it to the system.
    pub fn source_for(&mut self, peer: SocketAddr) -> Option<IpAddr> {
        let admitted = self.admitted.get(&peer).map(|entry| entry.source);
        let source = admitted.or_else(|| self.stranger(peer));
        // A server only ever sends in reply, so sending to an unknown address means that this is a
        // client.
        if !self.has_sent && source.is_none() {
            self.dialled = Some(peer);
        }
        self.has_sent = true;
        source
    }

    pub fn admit(&mut self, peer: SocketAddr) {
        if let Some(proven) = self.stranger(peer) {
            self.admitted.entry(peer).or_insert(AdmittedPeer {
                proven,
                proven_last_used: self.last_received,
                latest: proven,
                source: proven,
            });
        }
    }

    /// The peer is remembered as a stranger, so that its close packet, or a connection that
    /// replaces it, still uses the right source.
    pub fn release(&mut self, peer: SocketAddr) {
        if let Some(entry) = self.admitted.remove(&peer) {
            self.record_stranger(peer, entry.latest);
        }
    }

    fn stranger(&self, peer: SocketAddr) -> Option<IpAddr> {
        self.strangers.get(&peer).or_else(|| self.older_strangers.get(&peer)).copied()
    }

    fn record_stranger(&mut self, peer: SocketAddr, local_ip: IpAddr) {
        if self.strangers.len() == STRANGERS_KEPT {
            // Both maps keep their memory, so a flood stops allocating once they have been full.
            std::mem::swap(&mut self.strangers, &mut self.older_strangers);
            self.strangers.clear();
        }
        self.strangers.insert(peer, local_ip);
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    const FIRST: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 1));
    const SECOND: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 2));
    const PLAYER: SocketAddr = SocketAddr::new(FIRST, 1);

    fn ms(milliseconds: u64) -> Duration {
        Duration::from_millis(milliseconds)
    }

    fn with_a_player_at(local_ip: IpAddr) -> SourceTable {
        let mut table = SourceTable::default();
        table.record(PLAYER, local_ip, ms(5000));
        table.admit(PLAYER);
        table
    }

    #[test]
    fn a_flood_of_strangers_evicts_no_player_and_stops_allocating() {
        let mut table = with_a_player_at(SECOND);
        let stranger =
            |number: usize| SocketAddr::new(Ipv4Addr::from_bits(number as u32).into(), 2);
        let mut flood = |numbers: std::ops::Range<usize>| {
            numbers.for_each(|number| table.record(stranger(number), FIRST, ms(5000)));
        };
        let filling = allocation_counter::measure(|| flood(0..2 * STRANGERS_KEPT));
        let full = allocation_counter::measure(|| flood(2 * STRANGERS_KEPT..100_000));
        assert!(filling.bytes_current < 1 << 20, "{filling:?}");
        assert_eq!(full.count_total, 0);
        assert_eq!(table.source_for(PLAYER), Some(SECOND));
        assert_eq!(table.source_for(stranger(100_000 - STRANGERS_KEPT)), Some(FIRST));
        assert_eq!(table.source_for(stranger(0)), None);
    }

    #[test]
    fn forged_datagrams_redirect_a_player_only_while_it_is_silent() {
        let mut table = with_a_player_at(SECOND);
        for now in (5000..9000).step_by(100).map(ms) {
            table.record(PLAYER, FIRST, now);
            assert_eq!(table.source_for(PLAYER), Some(SECOND));
            table.record(PLAYER, SECOND, now);
        }
        table.record(PLAYER, FIRST, ms(11_000));
        assert_eq!(table.source_for(PLAYER), Some(FIRST));
        table.record(PLAYER, SECOND, ms(11_001));
        table.record(PLAYER, FIRST, ms(11_002));
        assert_eq!(table.source_for(PLAYER), Some(SECOND));
    }

    #[test]
    fn a_connection_that_replaces_another_keeps_its_own_address() {
        let mut table = with_a_player_at(SECOND);
        table.record(PLAYER, FIRST, ms(5001));
        table.release(PLAYER);
        assert!(table.admitted.is_empty());
        table.admit(PLAYER);
        assert_eq!(table.source_for(PLAYER), Some(FIRST));
    }

    #[test]
    fn a_client_leaves_its_source_to_the_system() {
        let server = SocketAddr::new(SECOND, 7);
        let mut table = SourceTable::default();
        assert_eq!(table.source_for(server), None);
        table.record(server, FIRST, ms(0));
        table.admit(server);
        table.record(server, FIRST, ms(1));
        assert_eq!(table.source_for(server), None);
    }
}
