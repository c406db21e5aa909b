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

#[derive(Debug)]
pub(crate) struct PortableSocket {
    socket: UdpSocket,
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
        Ok(Self { socket: socket.into(), state })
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
        let Some(state) = &self.state else {
            let (length, from) = self.socket.recv_from(buffer)?;
            return Ok(Received { from, length, local_ip: None, arrived_at: None });
        };
        let mut meta = [RecvMeta::default()];
        state.recv((&self.socket).into(), &mut [IoSliceMut::new(buffer)], &mut meta)?;
        let [RecvMeta { addr, len, dst_ip, .. }] = meta;
        // quinn-udp has timestamps only on Linux.
        Ok(Received { from: addr, length: len, local_ip: dst_ip, arrived_at: None })
    }
}
