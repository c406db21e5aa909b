//! A plain UDP socket.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use socket2::{Domain, Protocol, Type};

use super::address::is_ip_host;
#[cfg(any(target_os = "linux", target_os = "android"))]
use super::batched::BatchedSocket as SystemSocket;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
use super::portable::PortableSocket as SystemSocket;
use super::socket::{Received, Socket};
use super::source_table::SourceTable;
use super::{MAX_DATAGRAM, Transport, deliver};

/// The buffer size requested for each direction, to absorb a stall or a burst. The system may grant
/// less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;
/// Each dead peer can queue an error on the socket. After this many in a row, reading stops until
/// the next call.
const ERRORS_IN_A_ROW: usize = 1024;

/// Datagrams on a UDP socket, with no header: the lighter transport for large servers. On Linux
/// they go in batches, at the latest on [`flush`](Transport::flush), and the kernel's timestamps
/// tell how long each has [`waited`](Transport::waited).
#[derive(Debug)]
pub struct UdpTransport {
    socket: Box<dyn Socket>,
    address: SocketAddr,
    /// One byte longer than the longest valid datagram, so that an oversized one can be detected.
    arrived: Box<[u8; MAX_DATAGRAM + 1]>,
    /// Set only for a wildcard address. A socket bound to a specific address always sends from it.
    sources: Option<SourceTable>,
    waited: Duration,
}

impl UdpTransport {
    /// Opens a non-blocking socket. Port 0 picks a free port, and `[::]` hears IPv4 as well where
    /// the system allows it.
    ///
    /// On `0.0.0.0` or `[::]`, each peer is answered from the address that it sent to. IPv4 on
    /// macOS is the exception: if such a machine has several addresses, bind the one to be dialled.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let domain = Domain::for_address(address);
        let socket = socket2::Socket::new(domain, Type::DGRAM, Some(Protocol::UDP))?;
        // Errors from these three options are ignored, because the socket works without them.
        let _ = socket.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
        let _ = socket.set_send_buffer_size(SOCKET_BUFFER_BYTES);
        if address.is_ipv6() {
            let _ = socket.set_only_v6(false);
        }
        socket.set_nonblocking(true)?;
        let socket = SystemSocket::bind(socket, address)?;
        let address = socket.local_addr()?;
        Ok(Self::over(socket, address))
    }

    pub(crate) fn over(socket: impl Socket + 'static, address: SocketAddr) -> Self {
        Self {
            socket: Box::new(socket),
            address,
            arrived: Box::new([0; MAX_DATAGRAM + 1]),
            sources: address.ip().is_unspecified().then(SourceTable::default),
            waited: Duration::ZERO,
        }
    }

    /// The first half of [`Transport::receive`], for a caller that reads ahead.
    pub(super) fn read(&mut self, buffer: &mut [u8]) -> Option<Received> {
        for _ in 0..ERRORS_IN_A_ROW {
            match self.socket.receive(&mut self.arrived[..]) {
                Ok(received) if !is_ip_host(received.from) => {}
                Ok(received) => {
                    let datagram = match received.length {
                        ..=MAX_DATAGRAM => &self.arrived[..received.length],
                        _ => &[],
                    };
                    let length = deliver(datagram, buffer);
                    return Some(Received { from: canonical(received.from), length, ..received });
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // Windows reports a dead peer as an error on the shared socket. Other players'
                // datagrams wait behind it.
                Err(error) => tracing::trace!(%error, "the socket reported an error"),
            }
        }
        None
    }

    /// The second half of [`Transport::receive`]. Call it when the datagram is handed to the user,
    /// so that `waited`, a reply and `admit` refer to this datagram and not to one that was read
    /// ahead.
    pub(super) fn mark_delivered(&mut self, received: &Received, now: Duration) {
        self.waited = received.arrived_at.map_or(Duration::ZERO, |time| time.elapsed());
        if let (Some(sources), Some(local_ip)) = (&mut self.sources, received.local_ip) {
            sources.record(received.from, local_ip, now);
        }
    }
}

/// Unmaps an IPv4 address that a dual-stack socket has written as IPv6.
fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(address.ip().to_canonical());
    address
}

impl Transport for UdpTransport {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _now: Duration) {
        let to = match to {
            _ if !is_ip_host(to) => return,
            SocketAddr::V4(v4) if self.address.is_ipv6() => {
                SocketAddr::new(v4.ip().to_ipv6_mapped().into(), v4.port())
            }
            _ => to,
        };
        let source = self.sources.as_mut().and_then(|sources| sources.source_for(canonical(to)));
        self.socket.send(to, source, datagram);
    }

    fn flush(&mut self, _now: Duration) {
        self.socket.flush();
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let received = self.read(buffer)?;
        self.mark_delivered(&received, now);
        Some((received.from, received.length))
    }

    fn waited(&self) -> Duration {
        self.waited
    }

    fn local_addr(&self) -> SocketAddr {
        self.address
    }

    fn admit(&mut self, peer: SocketAddr) {
        if let Some(sources) = &mut self.sources {
            sources.admit(peer);
        }
    }

    fn release(&mut self, peer: SocketAddr) {
        if let Some(sources) = &mut self.sources {
            sources.release(peer);
        }
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        let dual_stack = self.address.is_ipv6() && self.address.ip().is_unspecified();
        is_ip_host(address) && (dual_stack || address.is_ipv6() == self.address.is_ipv6())
    }

    fn name(&self) -> &'static str {
        "udp"
    }
}

#[cfg(test)]
mod tests {
    use std::net::UdpSocket;

    use super::*;
    use crate::transport::PeerId;
    use crate::transport::address::memory_address;

    const ZERO: Duration = Duration::ZERO;

    fn bind(address: &str) -> UdpTransport {
        UdpTransport::bind(address.parse().unwrap()).unwrap()
    }

    fn drain(transport: &mut UdpTransport) -> Vec<(SocketAddr, Vec<u8>)> {
        let mut buffer = [0; MAX_DATAGRAM];
        let next = || {
            transport.receive(&mut buffer, ZERO).map(|(from, end)| (from, buffer[..end].to_vec()))
        };
        std::iter::from_fn(next).collect()
    }

    /// Hands back what was sent, as if from where it was sent to. Nothing reaches a real socket.
    #[derive(Debug)]
    struct Echo(Vec<SocketAddr>);

    impl Socket for Echo {
        fn send(&mut self, to: SocketAddr, _: Option<std::net::IpAddr>, _: &[u8]) {
            assert!(to.ip().is_loopback(), "a datagram for {to} reached the socket");
            self.0.push(to);
        }

        fn receive(&mut self, _: &mut [u8]) -> io::Result<Received> {
            let from = self.0.pop().ok_or(io::ErrorKind::WouldBlock)?;
            Ok(Received { from, length: 0, local_ip: None, arrived_at: None })
        }
    }

    #[test]
    fn the_addresses_of_peer_ids_and_of_memory_are_neither_sent_to_nor_heard() {
        let reserved = [PeerId(0).into(), PeerId(u64::MAX).into(), memory_address(1)];
        let real: SocketAddr = "[::1]:7777".parse().unwrap();
        let mut transport = UdpTransport::over(Echo(reserved.to_vec()), real);
        transport.send(real, b"hi", ZERO);
        for address in reserved {
            assert!(!transport.reaches(address));
            transport.send(address, b"hi", ZERO);
        }
        assert_eq!(drain(&mut transport), [(real, Vec::new())]);
    }

    #[test]
    fn a_burst_arrives_in_order_whatever_cannot_be_sent_in_it() {
        // IPv6 comes between, on the same thread, because its addresses are longer.
        for address in ["127.0.0.1:0", "[::1]:0", "127.0.0.1:0"] {
            if address.starts_with('[') && UdpSocket::bind(address).is_err() {
                println!("skipped: this system cannot bind ::1");
                continue;
            }
            let (mut sender, mut receivers) = (bind(address), [bind(address), bind(address)]);
            let from = sender.local_addr();
            let mut expected = [Vec::new(), Vec::new()];
            for number in 0..=70 {
                let to = receivers[number % 2].local_addr();
                if number % 7 < 2 {
                    sender.send(to, &[0; 70_000], ZERO);
                }
                let datagram = vec![number as u8; number * 18];
                sender.send(to, &datagram, ZERO);
                let is_too_long = datagram.len() > MAX_DATAGRAM;
                expected[number % 2].push((from, if is_too_long { Vec::new() } else { datagram }));
            }
            sender.flush(ZERO);
            assert_eq!(receivers.each_mut().map(drain), expected);
        }
    }

    #[test]
    fn what_was_not_flushed_goes_with_the_next_receive_or_the_drop() {
        let (mut sender, mut receiver) = (bind("127.0.0.1:0"), bind("127.0.0.1:0"));
        let from = sender.local_addr();
        sender.send(receiver.local_addr(), b"hi", ZERO);
        assert_eq!(drain(&mut sender), []);
        assert_eq!(drain(&mut receiver), [(from, b"hi".to_vec())]);
        sender.send(receiver.local_addr(), b"bye", ZERO);
        drop(sender);
        assert_eq!(drain(&mut receiver), [(from, b"bye".to_vec())]);
    }
}
