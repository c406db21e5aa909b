//! The socket on systems other than Linux: one datagram to a call, through quinn-udp where a
//! wildcard address needs it.
//!
//! It is not used on Linux, because quinn-udp cannot send to many addresses in one call, and
//! because on Linux it turns on receive offload, which needs 64 KiB of buffer for each datagram of
//! a batch.
//!
//! On macOS, quinn-udp 0.6 sets an IPv4 source address with a control message that the kernel
//! ignores, so there the routing table still picks the source.

use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

use super::socket::{Received, Socket};

const LONGEST_UDP_PAYLOAD: usize = u16::MAX as usize;

#[derive(Debug)]
pub(crate) struct PortableSocket {
    socket: UdpSocket,
    /// Room for any datagram. Windows does not cut one that is too long, but reports an error with no
    /// sender, so it could not be counted as junk.
    arrived: Box<[u8]>,
    /// Set only for a wildcard address. Other sockets have no source address to choose, and avoid
    /// quinn-udp because it also forbids IP fragmentation.
    state: Option<UdpSocketState>,
}

impl PortableSocket {
    /// Takes a socket that is not bound yet, so that no datagram comes without its destination.
    pub fn bind(socket: socket2::Socket, address: SocketAddr) -> io::Result<Self> {
        let is_wildcard = address.ip().is_unspecified();
        // Wine 8 refuses this setup for IPv4. The socket works without it, and the routes then pick
        // the source.
        let state = is_wildcard.then(|| UdpSocketState::new((&socket).into())).and_then(Result::ok);
        socket.bind(&address.into())?;
        Ok(Self { socket: socket.into(), arrived: vec![0; LONGEST_UDP_PAYLOAD].into(), state })
    }

    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

impl Socket for PortableSocket {
    fn send(&mut self, to: SocketAddr, source: Option<IpAddr>, datagram: &[u8]) {
        let transmit = Transmit {
            destination: to,
            ecn: None,
            contents: datagram,
            segment_size: None,
            src_ip: source,
        };
        let sent = match &self.state {
            Some(state) => state.try_send((&self.socket).into(), &transmit),
            None => self.socket.send_to(datagram, to).map(drop),
        };
        if let Err(error) = sent {
            tracing::trace!(%to, %error, "a datagram was not sent");
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Received> {
        let (length, from, local_ip) = match &self.state {
            Some(state) => {
                let mut meta = [RecvMeta::default()];
                let room = &mut [IoSliceMut::new(&mut self.arrived)];
                state.recv((&self.socket).into(), room, &mut meta)?;
                (meta[0].len, meta[0].addr, meta[0].dst_ip)
            }
            None => self
                .socket
                .recv_from(&mut self.arrived)
                .map(|(length, from)| (length, from, None))?,
        };
        let length = length.min(buffer.len());
        buffer[..length].copy_from_slice(&self.arrived[..length]);
        // quinn-udp has timestamps only on Linux.
        Ok(Received { from, length, local_ip, arrived_at: None })
    }
}
