//! A plain UDP socket.

use std::fmt::Debug;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use socket2::{Domain, Protocol, Type};

use super::address::memory_number;
use super::{MAX_DATAGRAM, Transport, deliver};

/// Asked of the system for each direction, to outlast a stall or a burst. It may grant less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;
/// Each dead peer can queue an error. A socket that gives nothing else is left until next time.
const ERRORS_IN_A_ROW: usize = 1024;

/// What the transport asks of a socket, so that a test can stand in for another system's.
pub(crate) trait Socket: Debug + Send + Sync {
    fn send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize>;
    fn recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)>;
}

impl Socket for UdpSocket {
    fn send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize> {
        UdpSocket::send_to(self, datagram, to)
    }

    fn recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        UdpSocket::recv_from(self, buffer)
    }
}

/// Datagrams on a UDP socket, with no header and no state for each peer: the lighter transport
/// for large servers.
#[derive(Debug)]
pub struct UdpTransport {
    socket: Box<dyn Socket>,
    address: SocketAddr,
    /// One byte longer than any of ours, so that a datagram that was cut short shows.
    arrived: Box<[u8; MAX_DATAGRAM + 1]>,
}

impl UdpTransport {
    /// Opens a non-blocking socket. Port 0 picks a free port, and `[::]` hears IPv4 as well where
    /// the system allows it.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let domain = Domain::for_address(address);
        let socket = socket2::Socket::new(domain, Type::DGRAM, Some(Protocol::UDP))?;
        // These three only improve a socket that works without them.
        let _ = socket.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
        let _ = socket.set_send_buffer_size(SOCKET_BUFFER_BYTES);
        if address.is_ipv6() {
            let _ = socket.set_only_v6(false);
        }
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        let socket = UdpSocket::from(socket);
        let address = socket.local_addr()?;
        Ok(Self::over(socket, address))
    }

    pub(crate) fn over(socket: impl Socket + 'static, address: SocketAddr) -> Self {
        Self { socket: Box::new(socket), address, arrived: Box::new([0; MAX_DATAGRAM + 1]) }
    }
}

impl Transport for UdpTransport {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _now: Duration) {
        let to = match to {
            _ if memory_number(to).is_some() => return,
            SocketAddr::V4(v4) if self.address.is_ipv6() => {
                SocketAddr::new(v4.ip().to_ipv6_mapped().into(), v4.port())
            }
            _ => to,
        };
        if let Err(error) = self.socket.send_to(datagram, to) {
            tracing::trace!(%to, %error, "a datagram was not sent");
        }
    }

    fn receive(&mut self, buffer: &mut [u8], _now: Duration) -> Option<(SocketAddr, usize)> {
        for _ in 0..ERRORS_IN_A_ROW {
            match self.socket.recv_from(&mut self.arrived[..]) {
                Ok((_, from)) if memory_number(from).is_some() => {}
                Ok((length, mut from)) => {
                    from.set_ip(from.ip().to_canonical());
                    let length = if length > MAX_DATAGRAM { 0 } else { length };
                    return Some((from, deliver(&self.arrived[..length], buffer)));
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // Windows reports a dead peer, or an oversized datagram, as an error on the shared
                // socket. Other players' datagrams wait behind it.
                Err(error) => tracing::trace!(%error, "the socket reported an error"),
            }
        }
        None
    }

    fn local_addr(&self) -> SocketAddr {
        self.address
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        let dual_stack = self.address.is_ipv6() && self.address.ip().is_unspecified();
        memory_number(address).is_none()
            && (dual_stack || address.is_ipv6() == self.address.is_ipv6())
    }

    fn name(&self) -> &'static str {
        "udp"
    }
}
