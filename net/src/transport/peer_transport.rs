//! Transports that address their peers by id.

use std::net::SocketAddr;
use std::time::Duration;

use super::{PeerId, Transport};

/// A [`Transport`] whose peers have ids and no IP addresses, as on a platform's relay. Wrap it in a
/// [`PeerAdapter`] to give it to a client or a server.
///
/// It must not block, and may lose, duplicate or reorder datagrams. Use the platform's unreliable
/// mode, because reliability is built above this.
pub trait PeerTransport {
    /// Sends one datagram, at the latest on the next [`flush`](Self::flush). One that cannot be
    /// sent is lost.
    fn send(&mut self, to: PeerId, datagram: &[u8], now: Duration);

    /// Writes the next waiting datagram to `buffer`, and returns its sender and length.
    ///
    /// For one that does not fit, write nothing and return its length, or 0. It is then counted as
    /// rejected.
    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(PeerId, usize)>;

    /// The id by which this end is reached.
    fn local_id(&self) -> PeerId;

    /// As [`Transport::waited`].
    fn waited(&self) -> Duration {
        Duration::ZERO
    }

    /// Sends whatever [`send`](Self::send) has queued.
    fn flush(&mut self, _now: Duration) {}

    /// As [`Transport::admit`].
    fn admit(&mut self, _peer: PeerId) {}

    /// As [`Transport::release`].
    fn release(&mut self, _peer: PeerId) {}

    /// The bytes that this transport adds to each datagram: at most 64.
    fn overhead(&self) -> usize {
        0
    }

    /// Say no only if the platform both encrypts datagrams and proves who sent them. A client that
    /// says yes refuses a server that says no. Encryption needs the `encryption` feature.
    fn needs_encryption(&self) -> bool {
        true
    }

    /// Whether `peer` is one of this transport's. Only an [`Either`](super::Either) of two
    /// transports with ids needs it.
    fn reaches(&self, _peer: PeerId) -> bool {
        true
    }

    /// A short name for logs and error messages.
    fn name(&self) -> &'static str {
        "peer"
    }
}

/// Makes a [`Transport`] of a [`PeerTransport`]. It reaches only the addresses of ids, so it can
/// stand on either side of a socket in an [`Either`](super::Either).
#[derive(Debug)]
pub struct PeerAdapter<T> {
    inner: T,
}

impl<T: PeerTransport> PeerAdapter<T> {
    /// A client dials the server's id with `id.into()`.
    pub fn new(inner: T) -> Self {
        Self { inner }
    }
}

impl<T: PeerTransport> Transport for PeerAdapter<T> {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        if let Some(to) = PeerId::of(to) {
            self.inner.send(to, datagram, now);
        }
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let (from, length) = self.inner.receive(buffer, now)?;
        // A peer chooses the length, and the caller slices the buffer by it.
        Some((from.into(), if length <= buffer.len() { length } else { 0 }))
    }

    fn waited(&self) -> Duration {
        self.inner.waited()
    }

    fn local_addr(&self) -> SocketAddr {
        self.inner.local_id().into()
    }

    fn flush(&mut self, now: Duration) {
        self.inner.flush(now);
    }

    fn admit(&mut self, peer: SocketAddr) {
        if let Some(peer) = PeerId::of(peer) {
            self.inner.admit(peer);
        }
    }

    fn release(&mut self, peer: SocketAddr) {
        if let Some(peer) = PeerId::of(peer) {
            self.inner.release(peer);
        }
    }

    fn overhead(&self) -> usize {
        self.inner.overhead()
    }

    fn needs_encryption(&self) -> bool {
        self.inner.needs_encryption()
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        PeerId::of(address).is_some_and(|peer| self.inner.reaches(peer))
    }

    fn name(&self) -> &'static str {
        self.inner.name()
    }
}
