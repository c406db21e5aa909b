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
    /// At the latest on the next `flush`. What cannot be sent is lost. With no `source`, the
    /// system picks one of our addresses by its routes.
    fn send(&mut self, to: SocketAddr, source: Option<IpAddr>, datagram: &[u8]);

    fn flush(&mut self) {}

    /// Cuts a datagram short at the end of `buffer`.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Received>;
}
