//! The socket on systems other than Linux: quinn-udp, one datagram to a call.
//!
//! Linux does without it, because it has no call that sends to many addresses at once, and because
//! there it turns on receive offload, which needs 64 KiB of buffer for each datagram of a batch.
//!
//! On macOS quinn-udp 0.6 names an IPv4 source with a control message that the kernel skips, so
//! there the routes still pick it.

use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

use super::socket::{Received, Socket};

#[derive(Debug)]
pub(crate) struct PortableSocket {
    socket: UdpSocket,
    state: UdpSocketState,
}

impl PortableSocket {
    /// Takes a socket that is not bound yet, so that no datagram comes without its destination.
    /// Besides asking for that, quinn-udp forbids fragmentation.
    pub fn bind(socket: socket2::Socket, address: SocketAddr) -> io::Result<Self> {
        let state = UdpSocketState::new((&socket).into())?;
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
        if let Err(error) = self.state.try_send((&self.socket).into(), &transmit) {
            tracing::trace!(%to, %error, "a datagram was not sent");
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Received> {
        let mut meta = [RecvMeta::default()];
        self.state.recv((&self.socket).into(), &mut [IoSliceMut::new(buffer)], &mut meta)?;
        let [RecvMeta { addr, len, dst_ip, .. }] = meta;
        // quinn-udp has timestamps only on Linux.
        Ok(Received { from: addr, length: len, local_ip: dst_ip, arrived_at: None })
    }
}
