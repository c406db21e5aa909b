//! A server and its clients, each sending one numbered datagram a tick.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use crate::connection::*;
use crate::transport::{Link, LinkProfile, MemoryNetwork, Transport};

pub const IDENTITY: Identity = Identity { version: 1, rules: 2, level: 3 };
pub const WELCOME: &[u8] = b"welcome";

pub type Boxed = Box<dyn Transport + Send>;

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn server_config(max_peers: usize, access: Access) -> ListenerConfig {
    ListenerConfig { identity: IDENTITY, access, max_peers, welcome: WELCOME.to_vec() }
}

pub fn client_config(credential: Credential) -> DialerConfig {
    DialerConfig {
        identity: IDENTITY,
        options: Default::default(),
        credential,
        greeting: b"hello".to_vec(),
    }
}

/// What one end has been handed by the other.
#[derive(Default)]
pub struct Log {
    pub datagrams: Vec<u64>,
    pub acked: Vec<u64>,
    pub messages: Vec<Vec<u8>>,
}

impl Log {
    fn record(&mut self, seq: u64, body: &[u8], connection: &mut Connection) {
        assert!(body.starts_with(&seq.to_le_bytes()), "datagram {seq} has another's body");
        assert!(connection.received().contains(seq));
        self.datagrams.push(seq);
        self.acked.extend(std::iter::from_fn(|| connection.poll_acked()));
        self.messages.extend(std::iter::from_fn(|| connection.poll_message()));
    }
}

pub struct Client {
    pub dialer: Dialer,
    pub address: SocketAddr,
    pub log: Log,
    pub ended: Option<DisconnectReason>,
    pub stalled: bool,
}

impl Client {
    pub fn connection(&mut self) -> &mut Connection {
        self.dialer.connection_mut().expect("the client is connected")
    }
}

pub struct Harness {
    pub network: MemoryNetwork,
    pub listener: Listener,
    pub clients: Vec<Client>,
    pub peers: BTreeMap<Peer, Log>,
    /// Every event of the server but its datagrams.
    pub events: Vec<ListenerEvent>,
    pub now: Duration,
    pub tick: Duration,
    pub body_bytes: usize,
    pub message_room: usize,
    pub server_stalled: bool,
}

impl Harness {
    pub fn over(network: MemoryNetwork, transport: Boxed, config: ListenerConfig) -> Self {
        Self {
            network,
            listener: Listener::new(transport, config),
            clients: Vec::new(),
            peers: BTreeMap::new(),
            events: Vec::new(),
            now: Duration::ZERO,
            tick: Duration::from_secs(1) / 60,
            body_bytes: 8,
            message_room: usize::MAX,
            server_stalled: false,
        }
    }

    pub fn new(max_peers: usize, access: Access) -> Self {
        let network = MemoryNetwork::new();
        Self::over(network.clone(), Box::new(network.bind()), server_config(max_peers, access))
    }

    /// A server with one client, joined through the link that is returned.
    pub fn pair(profile: LinkProfile, seed: u64) -> (Self, Link) {
        println!("seed {seed}, {profile:?}");
        let mut harness = Self::new(4, Access::open());
        let link = harness.dial_through(profile, seed);
        harness.run_until(ms(5000), |harness| harness.peers.len() == 1);
        (harness, link)
    }

    pub fn dial(&mut self, transport: Boxed, config: DialerConfig) -> usize {
        let address = transport.local_addr();
        let dialer = Dialer::new(transport, self.listener.local_addr(), config);
        self.clients.push(Client {
            dialer,
            address,
            log: Log::default(),
            ended: None,
            stalled: false,
        });
        self.clients.len() - 1
    }

    pub fn dial_through(&mut self, profile: LinkProfile, seed: u64) -> Link {
        let link = Link::new(profile, seed);
        let transport = Box::new(self.network.bind_through(link.clone()));
        self.dial(transport, client_config(Credential::none()));
        link
    }

    /// Dials, and returns how that ended.
    pub fn join(&mut self, transport: Boxed, config: DialerConfig) -> Result<(), DisconnectReason> {
        let index = self.dial(transport, config);
        self.run_until(ms(6000), |harness| {
            let client = &harness.clients[index];
            client.ended.is_some() || !client.log.datagrams.is_empty()
        });
        self.clients[index].ended.map_or(Ok(()), Err)
    }

    pub fn step(&mut self) {
        self.now += self.tick;
        self.network.set_time(self.now);
        let now = self.now;
        let body = &mut Vec::new();
        let numbered = |seq: u64| [&seq.to_le_bytes(), &vec![0; self.body_bytes - 8][..]].concat();
        for client in self.clients.iter_mut().filter(|client| !client.stalled) {
            while let Some(event) = client.dialer.poll(now, body) {
                assert_eq!(client.ended, None, "{event:?} came after the end");
                match event {
                    DialerEvent::Connected { welcome } => assert_eq!(welcome, WELCOME),
                    DialerEvent::Datagram { seq } => {
                        client.log.record(seq, body, client.dialer.connection_mut().unwrap());
                    }
                    DialerEvent::Reconnecting => panic!("this server keeps no places"),
                    DialerEvent::Disconnected(reason) => client.ended = Some(reason),
                }
            }
            if let Some(seq) = client.dialer.connection().map(Connection::next_seq) {
                assert!(client.dialer.send(&numbered(seq), self.message_room, now) <= 1200);
            }
        }
        if self.server_stalled {
            return;
        }
        while let Some(event) = self.listener.poll(now, body) {
            match event {
                ListenerEvent::Datagram { peer, seq } => {
                    let log = self.peers.get_mut(&peer).expect("data follows Connected");
                    log.record(seq, body, self.listener.connection_mut(peer));
                    continue;
                }
                ListenerEvent::Connected { peer, .. } => {
                    assert!(self.peers.insert(peer, Log::default()).is_none());
                }
                ListenerEvent::Away { .. } | ListenerEvent::Reconnected { .. } => {
                    panic!("this server keeps no places")
                }
                ListenerEvent::Disconnected { peer, .. } => {
                    assert!(self.peers.remove(&peer).is_some());
                }
            }
            self.events.push(event);
        }
        for &peer in self.peers.keys() {
            let body = numbered(self.listener.connection(peer).next_seq());
            assert!(self.listener.send(peer, &body, self.message_room, now) <= 1200);
        }
        self.listener.flush(now);
    }

    pub fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            self.step();
        }
    }

    /// Returns how long it took.
    #[track_caller]
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> Duration {
        let start = self.now;
        while !done(self) {
            assert!(self.now < start + limit, "not done after {limit:?}");
            self.step();
        }
        self.now - start
    }

    pub fn kick(&mut self, peer: Peer, reason: DisconnectReason) {
        self.listener.disconnect(peer, reason, self.now);
        self.peers.remove(&peer);
    }

    pub fn departures(&self) -> Vec<DisconnectReason> {
        let reason = |event: &ListenerEvent| match event {
            ListenerEvent::Disconnected { reason, .. } => Some(*reason),
            _ => None,
        };
        self.events.iter().filter_map(reason).collect()
    }
}
