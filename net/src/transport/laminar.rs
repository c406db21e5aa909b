//! Datagrams as laminar's unreliable packets.
//!
//! laminar builds a 1.86 MB connection for every address that it hears from or sends to, and its
//! reliable and sequenced modes lose or corrupt messages. So it sits behind a [`FilteredSocket`] that lets
//! only admitted peers' unreliable packets and heartbeats through.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use laminar::{
    Config, Connection, ConnectionManager, ConnectionMessenger, DatagramSocket, DeliveryGuarantee,
    OrderingGuarantee, Packet, SocketEvent, VirtualConnection,
};

use super::socket::Received;
use super::udp::UdpTransport;
use super::{MAX_DATAGRAM, Transport, deliver};

/// laminar's header for an unreliable, unordered packet: the CRC-16 of its protocol's name, then
/// the packet type, delivery and ordering. A test compares it with what laminar writes.
const HEADER: [u8; 5] = [0x54, 0x9, 0, 0, 0];
const HEARTBEAT: [u8; 5] = [HEADER[0], HEADER[1], 2, 0, 0];
/// The most datagrams that are read from the socket before the caller has seen them.
const BATCH: usize = 256;
/// laminar consumes heartbeats without reporting them, so a batch of only heartbeats would look
/// like an empty socket and end the caller's round early. Any beyond this many are reported as
/// junk.
const MAX_HEARTBEATS_PER_BATCH: usize = 8;

/// Datagrams through [laminar](https://docs.rs/laminar), with its version check and heartbeats.
/// Both ends must use it. It costs 5 bytes a datagram and about 2 MB for each connected peer.
#[derive(Debug)]
pub struct LaminarTransport {
    manager: ConnectionManager<FilteredSocket, ReleasableConnection>,
    /// laminar counts in `Instant`s. This one stands for the caller's zero.
    epoch: Instant,
}

impl LaminarTransport {
    /// Opens a socket as [`UdpTransport::bind`] does.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        UdpTransport::bind(address).map(Self::over)
    }

    pub(crate) fn over(udp: UdpTransport) -> Self {
        let config = Config {
            heartbeat_interval: Some(Duration::from_secs(1)),
            max_unestablished_connections: u16::MAX,
            ..Config::default()
        };
        let socket = FilteredSocket {
            udp,
            admitted: BTreeSet::new(),
            bypassed: VecDeque::new(),
            passed: VecDeque::new(),
            reads_left: 0,
            heartbeats: 0,
        };
        Self { manager: ConnectionManager::new(socket, config), epoch: Instant::now() }
    }

    fn run(&mut self, reads_left: usize, now: Duration) {
        let socket = self.manager.socket_mut();
        socket.reads_left = reads_left;
        socket.heartbeats = 0;
        self.manager.manual_poll(self.epoch.checked_add(now).unwrap_or(self.epoch));
        self.manager.socket_mut().udp.flush(now);
    }

    fn take(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        // Bypassed datagrams come first, because a peer sent those before it was admitted.
        let (received, length) = match self.manager.socket_mut().bypassed.pop_front() {
            Some((received, datagram)) => (received, deliver(&datagram, buffer)),
            None => {
                let length = self.take_from_laminar(buffer)?;
                (self.manager.socket_mut().passed.pop_front()?, length)
            }
        };
        self.manager.socket_mut().udp.mark_delivered(&received, now);
        Some((received.from, length))
    }

    fn take_from_laminar(&mut self, buffer: &mut [u8]) -> Option<usize> {
        self.manager.event_receiver().try_iter().find_map(|event| match event {
            SocketEvent::Packet(packet) => Some(deliver(packet.payload(), buffer)),
            _ => None,
        })
    }

    fn submit(&self, packet: Packet) {
        self.manager.event_sender().send(packet).expect("the manager holds the receiving end");
    }
}

impl Transport for LaminarTransport {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        if self.manager.socket().admitted.contains(&to) {
            self.submit(Packet::unreliable(to, datagram.to_vec()));
        } else {
            self.manager.socket_mut().udp.send(to, &[&HEADER, datagram].concat(), now);
        }
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        self.take(buffer, now).or_else(|| {
            self.run(BATCH, now);
            self.take(buffer, now)
        })
    }

    fn waited(&self) -> Duration {
        self.manager.socket().udp.waited()
    }

    fn local_addr(&self) -> SocketAddr {
        self.manager.socket().udp.local_addr()
    }

    fn flush(&mut self, now: Duration) {
        self.run(0, now);
    }

    fn admit(&mut self, peer: SocketAddr) {
        self.manager.socket_mut().admitted.insert(peer);
        self.manager.socket_mut().udp.admit(peer);
    }

    fn release(&mut self, peer: SocketAddr) {
        self.manager.socket_mut().udp.release(peer);
        if self.manager.socket_mut().admitted.remove(&peer) {
            self.submit(ReleasableConnection::signal(peer));
        }
    }

    fn overhead(&self) -> usize {
        HEADER.len()
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        self.manager.socket().udp.reaches(address)
    }

    fn name(&self) -> &'static str {
        "laminar"
    }
}

/// The socket as laminar sees it.
#[derive(Debug)]
struct FilteredSocket {
    udp: UdpTransport,
    admitted: BTreeSet<SocketAddr>,
    /// Datagrams that laminar never sees: those from unadmitted addresses, with the header removed,
    /// and junk, stored as empty datagrams.
    bypassed: VecDeque<(Received, Vec<u8>)>,
    /// The metadata of each packet that laminar has been given but has not returned yet. laminar
    /// returns only the bytes, but it returns every unreliable packet in order, so the two line up.
    passed: VecDeque<Received>,
    /// How many more datagrams this run may read.
    reads_left: usize,
    /// How many heartbeats this run has read.
    heartbeats: usize,
}

impl DatagramSocket for FilteredSocket {
    fn send_packet(&mut self, to: &SocketAddr, payload: &[u8]) -> io::Result<usize> {
        self.udp.send(*to, payload, Duration::ZERO);
        Ok(payload.len())
    }

    fn receive_packet<'a>(&mut self, buffer: &'a mut [u8]) -> io::Result<(&'a [u8], SocketAddr)> {
        while self.reads_left > 0 {
            self.reads_left -= 1;
            let room = &mut buffer[..MAX_DATAGRAM];
            let Some(received) = self.udp.read(room) else { break };
            let Received { from, length, .. } = received;
            let payload = buffer[..length].strip_prefix(&HEADER);
            let heartbeat = buffer[..length] == HEARTBEAT;
            self.heartbeats += usize::from(heartbeat);
            let harmless =
                payload.is_some() || (heartbeat && self.heartbeats <= MAX_HEARTBEATS_PER_BATCH);
            if harmless && self.admitted.contains(&from) {
                if !heartbeat {
                    self.passed.push_back(received);
                }
                return Ok((&buffer[..length], from));
            }
            self.bypassed.push_back((received, payload.unwrap_or_default().to_vec()));
        }
        Err(io::ErrorKind::WouldBlock.into())
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.udp.local_addr())
    }

    fn is_blocking_mode(&self) -> bool {
        false
    }
}

/// A laminar connection that is freed only on request. laminar's own idle timeout would drop peers
/// that we are still waiting for, and would let connections pile up when a client keeps rejoining
/// from new ports.
#[derive(Debug)]
struct ReleasableConnection {
    address: SocketAddr,
    inner: Option<VirtualConnection>,
}

impl ReleasableConnection {
    /// The packet that tells a connection to free itself. laminar's manager can pass only packets
    /// to a connection, so a kind of packet that we never send is used as the signal.
    fn signal(peer: SocketAddr) -> Packet {
        Packet::reliable_unordered(peer, Vec::new())
    }

    fn is_signal(packet: &Packet) -> bool {
        (packet.delivery_guarantee(), packet.order_guarantee())
            == (DeliveryGuarantee::Reliable, OrderingGuarantee::None)
    }

    fn open(&mut self, config: &Config, time: Instant) -> &mut VirtualConnection {
        self.inner.get_or_insert_with(|| VirtualConnection::new(self.address, config, time))
    }
}

impl Connection for ReleasableConnection {
    type SendEvent = Packet;
    type ReceiveEvent = SocketEvent;

    fn create_connection(
        _: &mut impl ConnectionMessenger<SocketEvent>,
        address: SocketAddr,
        _: Instant,
    ) -> Self {
        Self { address, inner: None }
    }

    fn is_established(&self) -> bool {
        true
    }

    fn should_drop(&mut self, _: &mut impl ConnectionMessenger<SocketEvent>, _: Instant) -> bool {
        self.inner.is_none()
    }

    fn process_packet(
        &mut self,
        messenger: &mut impl ConnectionMessenger<SocketEvent>,
        payload: &[u8],
        time: Instant,
    ) {
        self.open(messenger.config(), time).process_packet(messenger, payload, time);
    }

    fn process_event(
        &mut self,
        messenger: &mut impl ConnectionMessenger<SocketEvent>,
        packet: Packet,
        time: Instant,
    ) {
        if Self::is_signal(&packet) {
            self.inner = None;
        } else {
            self.open(messenger.config(), time).process_event(messenger, packet, time);
        }
    }

    fn update(&mut self, messenger: &mut impl ConnectionMessenger<SocketEvent>, time: Instant) {
        if let Some(inner) = &mut self.inner {
            inner.update(messenger, time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ZERO: Duration = Duration::ZERO;

    fn pair() -> (LaminarTransport, UdpTransport) {
        let any = ([127, 0, 0, 1], 0).into();
        (LaminarTransport::bind(any).unwrap(), UdpTransport::bind(any).unwrap())
    }

    fn drain(transport: &mut impl Transport, now: Duration) -> Vec<Vec<u8>> {
        let mut buffer = [0; MAX_DATAGRAM];
        let next = || transport.receive(&mut buffer, now).map(|(_, end)| buffer[..end].to_vec());
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn the_gate_wraps_datagrams_as_laminar_does_and_heartbeats_end_on_release() {
        let (mut ours, mut raw) = pair();
        let wrapped = [&HEADER[..], b"hi"].concat();
        let s = Duration::from_secs;
        ours.send(raw.local_addr(), b"hi", ZERO);
        ours.admit(raw.local_addr());
        ours.send(raw.local_addr(), b"hi", ZERO);
        raw.send(ours.local_addr(), &wrapped, ZERO);
        raw.flush(ZERO);
        assert_eq!(drain(&mut ours, ZERO), [b"hi"]);
        assert_eq!(drain(&mut raw, ZERO), [wrapped.clone(), wrapped]);

        ours.flush(s(9));
        assert_eq!(drain(&mut raw, ZERO), [HEARTBEAT]);
        ours.release(raw.local_addr());
        ours.flush(s(11));
        assert!(drain(&mut raw, ZERO).is_empty());
    }

    #[test]
    fn a_run_of_heartbeats_does_not_hide_what_waits_behind_it() {
        let (mut ours, mut raw) = pair();
        ours.admit(raw.local_addr());
        for _ in 0..BATCH {
            raw.send(ours.local_addr(), &HEARTBEAT, ZERO);
        }
        raw.send(ours.local_addr(), &[&HEADER[..], b"hi"].concat(), ZERO);
        raw.flush(ZERO);
        assert_eq!(drain(&mut ours, ZERO).last().unwrap(), b"hi");
    }

    #[test]
    fn only_an_admitted_peers_unreliable_packets_reach_laminar() {
        let (mut ours, mut raw) = pair();
        let unreliable = [&HEADER[..], b"hi"].concat();
        raw.send(ours.local_addr(), &unreliable, ZERO);
        raw.flush(ZERO);
        ours.run(BATCH, ZERO);
        assert!(ours.manager.event_receiver().is_empty());
        assert_eq!(drain(&mut ours, ZERO), [b"hi"]);

        ours.admit(raw.local_addr());
        for index in 0..HEADER.len() {
            let mut other = [&unreliable[..], &[0; 20]].concat();
            other[index] ^= 1;
            raw.send(ours.local_addr(), &other, ZERO);
        }
        raw.flush(ZERO);
        ours.run(BATCH, ZERO);
        assert!(ours.manager.event_receiver().is_empty());
        assert_eq!(drain(&mut ours, ZERO), [[0; 0]; HEADER.len()]);
    }
}
