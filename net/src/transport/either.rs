//! Two transports as one.

use std::net::SocketAddr;
use std::time::Duration;

use super::Transport;

/// Listens on two transports at once: a socket for guests, say, and memory for the host and bots.
///
/// A datagram leaves by the first if that [`reaches`](Transport::reaches) its address, and
/// otherwise by the second. If either needs encryption, all connections are encrypted.
#[derive(Debug)]
pub struct Either<A, B> {
    first: A,
    second: B,
    /// They take turns, so that a flood on one cannot starve the other.
    firsts_turn: bool,
    waited: Duration,
}

impl<A: Transport, B: Transport> Either<A, B> {
    /// The combined transport reports the address and name of `first`.
    pub fn new(first: A, second: B) -> Self {
        Self { first, second, firsts_turn: false, waited: Duration::ZERO }
    }

    fn route(&mut self, address: SocketAddr) -> &mut dyn Transport {
        if self.first.reaches(address) { &mut self.first } else { &mut self.second }
    }
}

impl<A: Transport, B: Transport> Transport for Either<A, B> {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.route(to).send(to, datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        self.firsts_turn = !self.firsts_turn;
        let mut in_turn: [&mut dyn Transport; 2] = [&mut self.first, &mut self.second];
        if !self.firsts_turn {
            in_turn.reverse();
        }
        in_turn.into_iter().find_map(|transport| {
            let received = transport.receive(buffer, now)?;
            self.waited = transport.waited();
            Some(received)
        })
    }

    fn waited(&self) -> Duration {
        self.waited
    }

    fn local_addr(&self) -> SocketAddr {
        self.first.local_addr()
    }

    fn flush(&mut self, now: Duration) {
        self.first.flush(now);
        self.second.flush(now);
    }

    fn admit(&mut self, peer: SocketAddr) {
        self.route(peer).admit(peer);
    }

    fn release(&mut self, peer: SocketAddr) {
        self.route(peer).release(peer);
    }

    fn overhead(&self) -> usize {
        self.first.overhead().max(self.second.overhead())
    }

    fn overhead_to(&self, peer: SocketAddr) -> usize {
        match self.first.reaches(peer) {
            true => self.first.overhead_to(peer),
            false => self.second.overhead_to(peer),
        }
    }

    fn needs_encryption(&self) -> bool {
        self.first.needs_encryption() || self.second.needs_encryption()
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        self.first.reaches(address) || self.second.reaches(address)
    }

    fn name(&self) -> &'static str {
        self.first.name()
    }
}
