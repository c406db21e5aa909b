//! What a transport asks of the system's socket.

use std::fmt::Debug;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

/// What the system says about a datagram that was read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Received {
    pub from: SocketAddr,
    pub length: usize,
    /// The address of ours that it was sent to, in the form that [`Socket::send`] takes.
    pub local_ip: Option<IpAddr>,
    /// When it reached this machine, on systems that record that.
    pub arrived_at: Option<Instant>,
}

/// A trait, so that each system can use its own calls, and a test can stand in for another's.
pub(crate) trait Socket: Debug + Send + Sync {
    /// Sends a datagram, at the latest on the next `flush`. One that cannot be sent is dropped.
    /// With no `source`, the routing table picks the source address.
    fn send(&mut self, to: SocketAddr, source: Option<IpAddr>, datagram: &[u8]);

    fn flush(&mut self) {}

    /// Reads one datagram, truncating it if it does not fit `buffer`.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Received>;
}
