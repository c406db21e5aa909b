//! An honest client and server, whose datagrams the fuzzer rewrites on arrival.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::connection::{
    Access, Connection, Credential, Dialer, DialerConfig, Identity, Listener, ListenerConfig,
    ListenerEvent, MAX_BODY, MAX_RELIABLE,
};
use crate::packet::{checksummed, verified};
use crate::transport::{MAX_DATAGRAM, MemoryNetwork, MemoryTransport, Transport};

const TICKS: u32 = 24;
const TICK: Duration = Duration::from_millis(60);

type Script = Arc<Mutex<VecDeque<u8>>>;

struct MutatingTransport(MemoryTransport, Script);

impl Transport for MutatingTransport {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        assert!(datagram.len() <= MAX_DATAGRAM);
        self.0.send(to, datagram, now);
    }

    /// Mutates each datagram by the next bytes of the script: an action, a position, a count, and
    /// that many bytes to patch in.
    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let (mut from, length) = self.0.receive(buffer, now)?;
        let mut script = self.1.lock().unwrap();
        let mut next = || script.pop_front().unwrap_or(0);
        let action = next();
        let position = usize::from(next());
        let count = next();
        let patch: Vec<u8> = (0..count).map(|_| next()).collect();

        let handshake = verified(&buffer[..length]);
        let mut bytes = handshake.unwrap_or(&buffer[..length]).to_vec();
        let start = position.min(bytes.len());
        let end = match action % 4 {
            0 => start,
            1 => (start + patch.len()).min(bytes.len()),
            _ => bytes.len(),
        };
        bytes.splice(start..end, patch);
        if action % 4 == 3 {
            from.set_port(2);
        }
        if handshake.is_some() {
            bytes = checksummed(&[&bytes]);
        }
        bytes.truncate(buffer.len());
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Some((from, bytes.len()))
    }

    fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    fn needs_encryption(&self) -> bool {
        false
    }
}

fn exchange_messages(connection: &mut Connection, tick: u32) {
    while let Some(message) = connection.poll_message() {
        assert!(message.len() <= MAX_RELIABLE);
    }
    while let Some(seq) = connection.poll_acked() {
        assert!((1..connection.next_seq()).contains(&seq));
    }
    assert!((0.0..=1.0).contains(&connection.stats().loss));
    connection.send_reliable(&[7; 300][..tick as usize * 97 % 300]).unwrap();
    connection.send_unreliable(b"cue").unwrap();
}

/// Plays a short match, and applies `input` to the datagrams from `first_tick` on.
pub fn mutate_datagrams(input: &[u8], first_tick: u32) {
    let network = MemoryNetwork::unencrypted();
    let script = Script::default();
    let bind = || Box::new(MutatingTransport(network.bind(), script.clone()));
    let identity = Identity::default();
    let access = Access::open();
    let credential = Credential::none();
    let config = ListenerConfig { identity, access, max_peers: 1, welcome: vec![1] };
    let mut listener = Listener::new(bind(), config);
    let options = Default::default();
    let config = DialerConfig { identity, options, credential, greeting: vec![2] };
    let mut dialer = Dialer::new(bind(), listener.local_addr(), config);

    let mut connected = false;
    let body = &mut Vec::new();
    for tick in 0..TICKS {
        let now = TICK * tick;
        let room = tick as usize * 131 % 500;
        if tick == first_tick {
            script.lock().unwrap().extend(input);
        }
        while dialer.poll(now, body).is_some() {
            assert!(body.len() <= MAX_BODY);
        }
        if let Some(connection) = dialer.connection_mut() {
            exchange_messages(connection, tick);
            dialer.send(b"moves", room, now);
        }
        while let Some(event) = listener.poll(now, body) {
            assert_eq!(connected, !matches!(event, ListenerEvent::Connected { .. }));
            connected = !matches!(event, ListenerEvent::Disconnected { .. });
        }
        if connected {
            exchange_messages(listener.connection_mut(0), tick);
            listener.send(0, b"snapshot", room, now);
        }
    }
}
