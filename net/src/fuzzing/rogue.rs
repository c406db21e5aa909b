//! A dishonest client of a real server, and a dishonest server of a real client.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::game::{self, Input};
use crate::connection::{
    Connection, Dialer, DialerConfig, Listener, ListenerConfig, ListenerEvent, MAX_BODY,
    checksummed,
};
use crate::transport::{MemoryNetwork, MemoryTransport, Transport};
use crate::{Access, Client, ClientConfig, Credential, Server, TickRate};

const LONGEST_HANDSHAKE_TICKS: usize = 600;

/// What a rogue does in one tick.
pub(super) enum Act {
    Body(Vec<u8>),
    Message {
        reliable: bool,
        bytes: Vec<u8>,
    },
    /// Its next datagram keeps this many bytes, and goes on with `tail`.
    Tamper {
        keep: usize,
        tail: Vec<u8>,
        checksum: bool,
    },
}

#[derive(Clone, Default)]
struct NextTampering(Arc<Mutex<Option<Act>>>);

impl NextTampering {
    /// Queues what `act` needs, and returns the body to send.
    fn prepare(&self, act: Act, connection: Option<&mut Connection>) -> Vec<u8> {
        match (act, connection) {
            (Act::Body(body), _) => return body[..body.len().min(MAX_BODY)].to_vec(),
            (Act::Message { reliable: true, bytes }, Some(to)) => _ = to.send_reliable(&bytes),
            (Act::Message { bytes, .. }, Some(to)) => _ = to.send_unreliable(&bytes),
            (Act::Message { .. }, None) => {}
            (tamper @ Act::Tamper { .. }, _) => *self.0.lock().unwrap() = Some(tamper),
        }
        Vec::new()
    }
}

struct Tampered(MemoryTransport, NextTampering);

impl Transport for Tampered {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        let Some(Act::Tamper { keep, tail, checksum }) = self.1.0.lock().unwrap().take() else {
            return self.0.send(to, datagram, now);
        };
        let parts = [&datagram[..keep.min(datagram.len())], &tail];
        self.0.send(to, &if checksum { checksummed(&parts) } else { parts.concat() }, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        self.0.receive(buffer, now)
    }

    fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    fn needs_encryption(&self) -> bool {
        self.0.needs_encryption()
    }
}

fn drain(connection: &mut Connection) {
    while connection.poll_acked().is_some() || connection.poll_message().is_some() {}
}

pub(super) struct RogueClient {
    pub server: Server<i32, Input>,
    /// Plays beside it.
    pub honest: Client<i32, Input>,
    pub dialer: Dialer,
    pub shots_judged: usize,
    network: MemoryNetwork,
    next: NextTampering,
    now: Duration,
}

impl RogueClient {
    pub fn new(network: MemoryNetwork) -> Self {
        let server = Server::new(network.bind(), game::server_config()).expect("the defaults");
        let (address, next) = (server.local_addr(), NextTampering::default());
        let honest = Client::new(network.bind(), address, ClientConfig::new(game::rules()));
        let dialer = Self::dial(&network, address, &next);
        RogueClient { server, honest, dialer, shots_judged: 0, network, next, now: Duration::ZERO }
    }

    /// Connects afresh, and waits for the first snapshot.
    pub fn join(&mut self) {
        self.dialer = Self::dial(&self.network, self.server.local_addr(), &self.next);
        let has_joined = (0..LONGEST_HANDSHAKE_TICKS).any(|_| {
            self.act(Act::Body(Vec::new()));
            self.dialer.connection().is_some_and(|connection| connection.received().newest > 0)
        });
        assert!(has_joined);
    }

    pub fn act(&mut self, act: Act) {
        self.now += TickRate::default().interval();
        let body = self.next.prepare(act, self.dialer.connection_mut());
        self.dialer.send(&body, usize::MAX, self.now);
        game::client_frame(&mut self.honest, self.now);
        self.shots_judged += game::server_tick(&mut self.server, self.now);
        while self.dialer.poll(self.now, &mut Vec::new()).is_some() {}
        self.dialer.connection_mut().map(drain);
        assert_eq!((self.honest.ended(), self.honest.stats().mispredictions), (None, 0));
    }

    fn dial(network: &MemoryNetwork, server: SocketAddr, next: &NextTampering) -> Dialer {
        let (identity, credential) = (game::identity(), Credential::none());
        let config = DialerConfig { identity, credential, greeting: b"\xff\x1b[2J".to_vec() };
        Dialer::new(Box::new(Tampered(network.bind(), next.clone())), server, config)
    }
}

pub(super) struct RogueServer {
    pub client: Client<i32, Input>,
    listener: Listener,
    peer: Option<usize>,
    next: NextTampering,
    now: Duration,
}

impl RogueServer {
    pub fn new(network: MemoryNetwork, mut welcome: Vec<u8>) -> Self {
        welcome.truncate(500);
        let (identity, access, next) = (game::identity(), Access::open(), NextTampering::default());
        let transport = Box::new(Tampered(network.bind(), next.clone()));
        let listener =
            Listener::new(transport, ListenerConfig { identity, access, max_peers: 1, welcome });
        let config = ClientConfig { explain_corrections: true, ..ClientConfig::new(game::rules()) };
        let client = Client::new(network.bind(), listener.local_addr(), config);
        RogueServer { client, listener, peer: None, next, now: Duration::ZERO }
    }

    /// Is honest until the client has begun to play.
    pub fn join(&mut self) {
        let is_playing = (0..LONGEST_HANDSHAKE_TICKS).any(|_| {
            self.act(Act::Body(game::first_snapshot()));
            self.client.state().is_some()
        });
        assert!(is_playing);
    }

    pub fn act(&mut self, act: Act) {
        self.now += TickRate::default().interval();
        let body = self.next.prepare(act, self.peer.map(|peer| self.listener.connection_mut(peer)));
        if let Some(peer) = self.peer {
            self.listener.send(peer, &body, usize::MAX, self.now);
            drain(self.listener.connection_mut(peer));
        }
        game::client_frame(&mut self.client, self.now);
        while let Some(event) = self.listener.poll(self.now, &mut Vec::new()) {
            if let ListenerEvent::Connected { peer, .. } = event {
                self.peer = Some(peer);
            }
        }
    }
}
