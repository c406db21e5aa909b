//! Datagrams as laminar's unreliable packets.
//!
//! laminar builds a 1.86 MB connection for every address that it hears from or sends to, and its
//! reliable and sequenced modes lose or corrupt messages. So it sits behind a [`Gate`] that lets
//! only admitted peers' unreliable packets and heartbeats through.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use laminar::{
    Config, Connection, ConnectionManager, ConnectionMessenger, DatagramSocket, DeliveryGuarantee,
    OrderingGuarantee, Packet, SocketEvent, VirtualConnection,
};

use super::udp::UdpTransport;
use super::{MAX_DATAGRAM, Transport, deliver};

/// laminar's header for an unreliable, unordered packet: the CRC-16 of its protocol's name, then
/// the packet type, delivery and ordering. A test compares it with what laminar writes.
const HEADER: [u8; 5] = [0x54, 0x9, 0, 0, 0];
const HEARTBEAT: [u8; 5] = [HEADER[0], HEADER[1], 2, 0, 0];
/// The most datagrams that are read from the socket before the caller has seen them.
const BATCH: usize = 256;

/// Datagrams through [laminar](https://docs.rs/laminar), with its version check and heartbeats.
/// Both ends must use it. It costs 5 bytes a datagram and about 2 MB for each connected peer.
#[derive(Debug)]
pub struct LaminarTransport {
    manager: ConnectionManager<Gate, Releasable>,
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
        let gate = Gate { udp, admitted: BTreeSet::new(), bypassed: VecDeque::new(), allowance: 0 };
        Self { manager: ConnectionManager::new(gate, config), epoch: Instant::now() }
    }

    fn run(&mut self, allowance: usize, now: Duration) {
        self.manager.socket_mut().allowance = allowance;
        self.manager.manual_poll(self.epoch.checked_add(now).unwrap_or(self.epoch));
    }

    fn take(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        // Strangers first: a peer's bypassed datagrams are older than those since its admission.
        if let Some((from, datagram)) = self.manager.socket_mut().bypassed.pop_front() {
            return Some((from, deliver(&datagram, buffer)));
        }
        self.manager.event_receiver().try_iter().find_map(|event| match event {
            SocketEvent::Packet(packet) => Some((packet.addr(), deliver(packet.payload(), buffer))),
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
        self.take(buffer).or_else(|| {
            self.run(BATCH, now);
            self.take(buffer)
        })
    }

    fn local_addr(&self) -> SocketAddr {
        self.manager.socket().udp.local_addr()
    }

    fn flush(&mut self, now: Duration) {
        self.run(0, now);
    }

    fn admit(&mut self, peer: SocketAddr) {
        self.manager.socket_mut().admitted.insert(peer);
    }

    fn release(&mut self, peer: SocketAddr) {
        if self.manager.socket_mut().admitted.remove(&peer) {
            self.submit(Releasable::signal(peer));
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
struct Gate {
    udp: UdpTransport,
    admitted: BTreeSet<SocketAddr>,
    /// Strangers' datagrams, unwrapped here, and junk, as empty ones.
    bypassed: VecDeque<(SocketAddr, Vec<u8>)>,
    /// How many more datagrams this run may read.
    allowance: usize,
}

impl DatagramSocket for Gate {
    fn send_packet(&mut self, to: &SocketAddr, payload: &[u8]) -> io::Result<usize> {
        self.udp.send(*to, payload, Duration::ZERO);
        Ok(payload.len())
    }

    fn receive_packet<'a>(&mut self, buffer: &'a mut [u8]) -> io::Result<(&'a [u8], SocketAddr)> {
        while self.allowance > 0 {
            self.allowance -= 1;
            let room = &mut buffer[..MAX_DATAGRAM];
            let Some((from, length)) = self.udp.receive(room, Duration::ZERO) else { break };
            let payload = buffer[..length].strip_prefix(&HEADER);
            let harmless = payload.is_some() || buffer[..length] == HEARTBEAT;
            if harmless && self.admitted.contains(&from) {
                return Ok((&buffer[..length], from));
            }
            self.bypassed.push_back((from, payload.unwrap_or_default().to_vec()));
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

/// laminar's connection, freed when we say so. Left to its idle timeout, it would drop peers that
/// we still wait for, and pile up behind a client that keeps rejoining from new ports.
#[derive(Debug)]
struct Releasable {
    address: SocketAddr,
    inner: Option<VirtualConnection>,
}

impl Releasable {
    /// The manager passes nothing but packets, so a kind that we never send means "release".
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

impl Connection for Releasable {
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
