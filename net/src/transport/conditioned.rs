//! A simulated link in front of any transport.

use std::net::SocketAddr;
use std::time::Duration;

use super::delay::DelayQueue;
use super::link::{Direction, Link};
use super::path::LinkPath;
use super::peer_paths::{MAX_PEERS, PeerPaths};
use super::{MAX_DATAGRAM, Transport, deliver};

/// The most datagrams that one call takes from the inner transport.
const BATCH: usize = 1024;

/// Applies a [`Link`] to another transport in both directions, to feel a bad network on a good one.
///
/// Delayed datagrams move only while the transport is being called. That does not distort an
/// incoming one's timing, because [`waited`](Transport::waited) says when it was due. An outgoing
/// one leaves on the first `receive` or `flush` after it is due, so its peer sees up to one frame
/// more delay. When the transport is dropped, outgoing datagrams that are still delayed are sent at
/// once, as a real network would still deliver them.
#[derive(Debug)]
pub struct Conditioned<T: Transport> {
    inner: T,
    sending: PeerPaths,
    receiving: PeerPaths,
    outgoing: DelayQueue,
    incoming: DelayQueue,
    now: Duration,
    waited: Duration,
    /// When the inner transport was last found empty.
    drained: Duration,
}

impl<T: Transport> Conditioned<T> {
    /// Puts `link` between `inner` and its user.
    pub fn new(inner: T, link: Link) -> Self {
        Self::with_directions(inner, &link, Direction::Outgoing, Direction::Incoming, 0)
    }

    /// For a server's transport: every peer plays as if `link` were its own.
    ///
    /// Directions are as a peer sees them, so what the server sends is [`Direction::Incoming`] and
    /// takes the profile's [`down`](super::LinkProfile::down) lane. Each address has its own queues
    /// and bursts, up to 4,096 addresses; any more share one.
    pub fn per_peer(inner: T, link: Link) -> Self {
        Self::with_directions(inner, &link, Direction::Incoming, Direction::Outgoing, MAX_PEERS)
    }

    fn with_directions(
        inner: T,
        link: &Link,
        sending: Direction,
        receiving: Direction,
        max_peers: usize,
    ) -> Self {
        let paths = |direction| {
            PeerPaths::new(LinkPath::new(link.clone(), direction, inner.overhead()), max_peers)
        };
        Self {
            sending: paths(sending),
            receiving: paths(receiving),
            inner,
            outgoing: DelayQueue::default(),
            incoming: DelayQueue::default(),
            now: Duration::ZERO,
            waited: Duration::ZERO,
            drained: Duration::ZERO,
        }
    }

    /// Sends the outgoing datagrams that are due at or before `by`, and returns whether there were
    /// any.
    fn send_due(&mut self, by: Duration) -> bool {
        self.sending.advance(self.now, |due, to, datagram| self.outgoing.push(due, to, datagram));
        let mut has_sent = false;
        while let Some((_, to, datagram)) = self.outgoing.pop(by) {
            self.inner.send(to, datagram, self.now);
            has_sent = true;
        }
        has_sent
    }

    fn pop_incoming(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let (due, from, datagram) = self.incoming.pop(self.now)?;
        self.waited = self.now - due;
        Some((from, deliver(datagram, buffer)))
    }
}

impl<T: Transport> Transport for Conditioned<T> {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.now = now;
        self.sending.carry(to, datagram, now, |due, to, bytes| self.outgoing.push(due, to, bytes));
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let is_new_time = std::mem::replace(&mut self.now, now) != now;
        if is_new_time && self.send_due(now) {
            self.inner.flush(now);
        }
        let mut arrived = [0; MAX_DATAGRAM];
        for _ in 0..BATCH {
            if let Some(received) = self.pop_incoming(buffer) {
                return Some(received);
            }
            let arrive = |due, from, datagram: &[u8]| self.incoming.push(due, from, datagram);
            let Some((from, length)) = self.inner.receive(&mut arrived, now) else {
                // The bottleneck may advance only after it has been given every datagram that
                // arrived before `now`.
                self.drained = now;
                self.receiving.advance(now, arrive);
                return self.pop_incoming(buffer);
            };
            // A real socket's reported wait can exceed all the time that has passed on a virtual
            // clock.
            let entered = now.saturating_sub(self.inner.waited()).max(self.drained);
            self.receiving.carry(from, &arrived[..length], entered, arrive);
        }
        None
    }

    fn waited(&self) -> Duration {
        self.waited
    }

    fn local_addr(&self) -> SocketAddr {
        self.inner.local_addr()
    }

    fn flush(&mut self, now: Duration) {
        self.now = now;
        self.send_due(now);
        self.inner.flush(now);
    }

    fn admit(&mut self, peer: SocketAddr) {
        self.inner.admit(peer);
    }

    fn release(&mut self, peer: SocketAddr) {
        self.inner.release(peer);
    }

    fn overhead(&self) -> usize {
        self.inner.overhead()
    }

    fn overhead_to(&self, peer: SocketAddr) -> usize {
        self.inner.overhead_to(peer)
    }

    fn needs_encryption(&self) -> bool {
        self.inner.needs_encryption()
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        self.inner.reaches(address)
    }

    fn name(&self) -> &'static str {
        self.inner.name()
    }
}

impl<T: Transport> Drop for Conditioned<T> {
    fn drop(&mut self) {
        self.send_due(Duration::MAX);
        self.sending.drain(|to, datagram| self.inner.send(to, datagram, self.now));
        self.inner.flush(self.now);
    }
}

#[cfg(test)]
mod tests {
    use super::super::{LinkProfile, MemoryNetwork};
    use super::*;

    #[test]
    fn both_directions_are_delayed_and_a_last_word_still_leaves() {
        let ms = Duration::from_millis;
        let network = MemoryNetwork::new();
        let link = Link::new(LinkProfile::new(ms(50), ms(50), 0.0, 0.0).unwrap(), 1);
        let mut near = Conditioned::new(network.bind(), link);
        let mut far = network.bind();
        let buffer = &mut [0; 8];

        near.send(far.local_addr(), b"out", ms(0));
        far.send(near.local_addr(), b"in", ms(0));
        assert_eq!(near.receive(buffer, ms(0)), None);
        near.flush(ms(49));
        assert_eq!((near.receive(buffer, ms(49)), far.receive(buffer, ms(49))), (None, None));
        near.flush(ms(50));
        assert_eq!(near.receive(buffer, ms(50)), Some((far.local_addr(), 2)));
        assert_eq!(far.receive(buffer, ms(50)), Some((near.local_addr(), 3)));

        near.send(far.local_addr(), b"last", ms(50));
        drop(near);
        assert_eq!(far.receive(buffer, ms(50)).map(|(_, length)| length), Some(4));
    }
}
