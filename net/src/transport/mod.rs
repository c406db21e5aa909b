//! Ways of carrying datagrams: real sockets, a network in memory, and bad links to test on.
//!
//! A [`Transport`] guarantees nothing. It may lose, duplicate, reorder or forge datagrams, because
//! encryption, acknowledgements and reliability are built above it. Each tick its owner calls
//! `receive` until that returns `None`, then `send` for each datagram, and then `flush`.
//!
//! | Type | Use |
//! |---|---|
//! | `UdpTransport`, `LaminarTransport` | Real sockets, behind the `udp` and `laminar` features |
//! | [`MemoryNetwork`] | Tests, bots and a listen server's host, with no sockets |
//! | [`PeerAdapter`] | A [`PeerTransport`] of your own, whose peers have a [`PeerId`] and no IP address |
//! | `WebServer`, `WebClient` | Browsers, in the crate `hindsight-net-web` |
//! | [`Either`] | Two transports at once |
//! | [`Link`] | Simulated delay, loss and bandwidth, set by a [`LinkProfile`] or a [`CapacityTrace`] |
//!
//! A link does nothing by itself. Attach it with [`MemoryNetwork::bind_through`], wrap any
//! transport in [`Conditioned`], or push datagrams through a [`LinkQueue`].

mod address;
#[cfg(all(feature = "udp", any(target_os = "linux", target_os = "android")))]
mod batched;
mod bottleneck;
mod conditioned;
mod delay;
mod either;
#[cfg(feature = "laminar")]
mod laminar;
mod lane_stats;
mod link;
mod link_queue;
mod loss;
mod memory;
mod path;
mod peer_id;
mod peer_paths;
mod peer_transport;
#[cfg(all(feature = "udp", any(test, not(any(target_os = "linux", target_os = "android")))))]
pub(crate) mod portable;
mod profile;
#[cfg(feature = "udp")]
mod route;
#[cfg(feature = "udp")]
pub(crate) mod socket;
#[cfg(feature = "udp")]
mod source_table;
#[cfg(all(feature = "udp", any(target_os = "linux", target_os = "android")))]
mod timestamp;
mod trace;
#[cfg(feature = "udp")]
mod udp;

use std::net::SocketAddr;
use std::time::Duration;

#[cfg(feature = "laminar")]
pub use self::laminar::LaminarTransport;
pub(crate) use address::is_in_memory;
pub use conditioned::Conditioned;
pub use either::Either;
pub use lane_stats::LaneStats;
pub use link::{Direction, Link};
pub use link_queue::LinkQueue;
pub use memory::{MemoryNetwork, MemoryTransport};
pub use peer_id::PeerId;
pub use peer_transport::{PeerAdapter, PeerTransport};
pub use profile::{InvalidLinkProfile, Lane, LinkProfile};
#[cfg(feature = "udp")]
pub use route::route;
pub use trace::{CapacityTrace, InvalidTrace};
#[cfg(feature = "udp")]
pub use udp::UdpTransport;

/// The most bytes of UDP payload in one datagram, a transport's own header included.
pub const MAX_DATAGRAM: usize = 1200;

/// Carries datagrams between addresses, without blocking.
///
/// `now` is the caller's clock, which never runs backwards.
pub trait Transport {
    /// Sends one datagram, at the latest on the next [`flush`](Self::flush). One that cannot be
    /// sent is lost, as it might have been on the way.
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration);

    /// Writes the next waiting datagram to `buffer`, and returns its sender and length.
    ///
    /// A datagram that is too long, or in another transport's format, is reported with length 0,
    /// so that the caller can count it and bound its work.
    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)>;

    /// How long the datagram that [`receive`](Self::receive) last returned had been at this end
    /// before that call. The ping leaves this wait out; a transport that cannot tell says zero.
    fn waited(&self) -> Duration {
        Duration::ZERO
    }

    /// The address at which this end is reached.
    fn local_addr(&self) -> SocketAddr;

    /// Sends whatever [`send`](Self::send) has queued.
    fn flush(&mut self, _now: Duration) {}

    /// Called when `peer` has verified its address, so it is safe to keep state for it.
    fn admit(&mut self, _peer: SocketAddr) {}

    /// Called when `peer` has disconnected. Datagrams may still be sent to it, as to any other
    /// address.
    fn release(&mut self, _peer: SocketAddr) {}

    /// The bytes that this transport adds to each datagram: at most 64.
    fn overhead(&self) -> usize {
        0
    }

    /// The same for one peer, on a transport that reaches its peers in more than one way.
    fn overhead_to(&self, _peer: SocketAddr) -> usize {
        self.overhead()
    }

    /// Whether strangers could read or forge datagrams. Say no only if they cannot: connections
    /// are then neither encrypted nor authenticated.
    fn needs_encryption(&self) -> bool {
        true
    }

    /// Whether `address` is of a kind that this transport can send to. [`Either`] routes by it.
    fn reaches(&self, address: SocketAddr) -> bool {
        address::is_ip_host(address)
    }

    /// A short name for logs and error messages.
    fn name(&self) -> &'static str {
        "custom"
    }
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        (**self).send(to, datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        (**self).receive(buffer, now)
    }

    fn waited(&self) -> Duration {
        (**self).waited()
    }

    fn local_addr(&self) -> SocketAddr {
        (**self).local_addr()
    }

    fn flush(&mut self, now: Duration) {
        (**self).flush(now);
    }

    fn admit(&mut self, peer: SocketAddr) {
        (**self).admit(peer);
    }

    fn release(&mut self, peer: SocketAddr) {
        (**self).release(peer);
    }

    fn overhead(&self) -> usize {
        (**self).overhead()
    }

    fn overhead_to(&self, peer: SocketAddr) -> usize {
        (**self).overhead_to(peer)
    }

    fn needs_encryption(&self) -> bool {
        (**self).needs_encryption()
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        (**self).reaches(address)
    }

    fn name(&self) -> &'static str {
        (**self).name()
    }
}

/// Copies `datagram` out as [`Transport::receive`] promises, and returns the length to report.
fn deliver(datagram: &[u8], buffer: &mut [u8]) -> usize {
    let Some(room) = buffer.get_mut(..datagram.len()) else { return 0 };
    room.copy_from_slice(datagram);
    datagram.len()
}
