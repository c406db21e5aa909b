//! A simulated link in front of any transport.

use std::net::SocketAddr;
use std::time::Duration;

use super::delay::DelayQueue;
use super::link::{Direction, Link};
use super::{MAX_DATAGRAM, Transport, deliver};

/// The most datagrams that one call takes from the inner transport.
const BATCH: usize = 1024;

/// Applies a [`Link`] to another transport in both directions, to feel a bad network on a good one.
///
/// Delayed datagrams move only while the transport is being called. Those still on their way out
/// when it is dropped are sent at once, as a real network would still deliver them.
#[derive(Debug)]
pub struct Conditioned<T: Transport> {
    inner: T,
    link: Link,
    outgoing: DelayQueue,
    incoming: DelayQueue,
    now: Duration,
}

impl<T: Transport> Conditioned<T> {
    /// Puts `link` between `inner` and its user.
    pub fn new(inner: T, link: Link) -> Self {
        let (outgoing, incoming) = Default::default();
        Self { inner, link, outgoing, incoming, now: Duration::ZERO }
    }

    fn send_due(&mut self, by: Duration) {
        while let Some((to, datagram)) = self.outgoing.pop(by) {
            self.inner.send(to, datagram, self.now);
        }
        self.inner.flush(self.now);
    }
}

impl<T: Transport> Transport for Conditioned<T> {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.now = now;
        for due in self.link.carry(Direction::Outgoing, datagram, now).into_iter().flatten() {
            self.outgoing.push(due, to, datagram);
        }
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let mut arrived = [0; MAX_DATAGRAM];
        for _ in 0..BATCH {
            if let Some((from, datagram)) = self.incoming.pop(now) {
                return Some((from, deliver(datagram, buffer)));
            }
            let (from, length) = self.inner.receive(&mut arrived, now)?;
            let datagram = &arrived[..length];
            for due in self.link.carry(Direction::Incoming, datagram, now).into_iter().flatten() {
                self.incoming.push(due, from, datagram);
            }
        }
        None
    }

    fn local_addr(&self) -> SocketAddr {
        self.inner.local_addr()
    }

    fn flush(&mut self, now: Duration) {
        self.now = now;
        self.send_due(now);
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
        let (mut near, mut far) = (Conditioned::new(network.bind(), link), network.bind());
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
