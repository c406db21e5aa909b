//! What a transport asks of the system's socket.

use std::fmt::Debug;
use std::io;
use std::net::{SocketAddr, UdpSocket};

/// A trait, so that each system can use its own calls, and a test can stand in for another's.
pub(crate) trait Socket: Debug + Send + Sync {
    /// At the latest on the next `flush`. What cannot be sent is lost.
    fn send(&mut self, to: SocketAddr, datagram: &[u8]);

    fn flush(&mut self) {}

    /// Cuts a datagram short at the end of `buffer`.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)>;
}

impl Socket for UdpSocket {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        if let Err(error) = self.send_to(datagram, to) {
            tracing::trace!(%to, %error, "a datagram was not sent");
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.recv_from(buffer)
    }
}
