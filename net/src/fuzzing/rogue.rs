//! A dishonest client of a real server, and a dishonest server of a real client.

use std::net::SocketAddr;
use std::time::Duration;

use super::game::{self, Input, Seen};
use crate::connection::{
    Connection, Dialer, DialerConfig, JoinOptions, Listener, ListenerConfig, ListenerEvent,
    MAX_BODY,
};
use crate::transport::MemoryNetwork;
use crate::{Access, CheckedView, Client, ClientConfig, Credential, Server, TickRate};

const LONGEST_HANDSHAKE_TICKS: usize = 600;

/// What a rogue sends in one tick.
pub(super) enum Action {
    Body(Vec<u8>),
    Message {
        reliable: bool,
        bytes: Vec<u8>,
    },
    /// Reliable ones.
    #[cfg(test)]
    Messages(Vec<Vec<u8>>),
}

impl Action {
    /// Queues any message, and returns the body to send.
    fn prepare(self, connection: Option<&mut Connection>) -> Vec<u8> {
        match (self, connection) {
            (Action::Body(body), _) => return body[..body.len().min(MAX_BODY)].to_vec(),
            (Action::Message { reliable: true, bytes }, Some(to)) => _ = to.send_reliable(&bytes),
            (Action::Message { bytes, .. }, Some(to)) => _ = to.send_unreliable(&bytes),
            #[cfg(test)]
            (Action::Messages(all), Some(to)) => all.iter().for_each(|it| _ = to.send_reliable(it)),
            (_, None) => {}
        }
        Vec::new()
    }
}

fn drain(connection: &mut Connection) {
    while connection.poll_acked().is_some() || connection.poll_message().is_some() {}
}

pub(super) struct RogueClient {
    pub server: Server<i32, Input>,
    /// An honest client on the same server, which the rogue must not be able to disturb.
    pub honest: Client<i32, Input>,
    pub dialer: Dialer,
    /// For its next [`join`](Self::join).
    pub options: JoinOptions,
    pub shots_judged: usize,
    pub last_shot: Option<CheckedView>,
    network: MemoryNetwork,
    now: Duration,
}

impl RogueClient {
    pub fn new(network: MemoryNetwork) -> Self {
        let server = Server::new(network.bind(), game::server_config()).expect("the defaults");
        let address = server.local_addr();
        let honest = Client::new(network.bind(), address, ClientConfig::new(game::rules()));
        let dialer = Self::dial(&network, address, JoinOptions::default());
        RogueClient {
            server,
            honest,
            dialer,
            options: JoinOptions::default(),
            shots_judged: 0,
            last_shot: None,
            network,
            now: Duration::ZERO,
        }
    }

    /// Connects afresh, and waits for the first snapshot.
    pub fn join(&mut self) {
        self.dialer = Self::dial(&self.network, self.server.local_addr(), self.options);
        let has_joined = (0..LONGEST_HANDSHAKE_TICKS).any(|_| {
            self.act(Action::Body(Vec::new()));
            self.dialer.connection().is_some_and(|connection| connection.received().newest > 0)
        });
        assert!(has_joined);
    }

    pub fn act(&mut self, act: Action) {
        self.now += TickRate::default().interval();
        let body = act.prepare(self.dialer.connection_mut());
        self.dialer.send(&body, usize::MAX, self.now);
        game::client_frame(&mut self.honest, self.now, &mut Seen::default());
        let shots = game::server_tick(&mut self.server, self.now);
        self.shots_judged += shots.len();
        self.last_shot = shots.last().copied().or(self.last_shot);
        while self.dialer.poll(self.now, &mut Vec::new()).is_some() {}
        self.dialer.connection_mut().map(drain);
        assert_eq!((self.honest.ended(), self.honest.stats().mispredictions), (None, 0));
    }

    fn dial(network: &MemoryNetwork, server: SocketAddr, options: JoinOptions) -> Dialer {
        let identity = game::identity();
        let credential = Credential::none();
        let config =
            DialerConfig { identity, options, credential, greeting: b"\xff\x1b[2J".to_vec() };
        Dialer::new(Box::new(network.bind()), server, config)
    }
}

pub(super) struct RogueServer {
    pub client: Client<i32, Input>,
    pub seen: Seen,
    listener: Listener,
    peer: Option<usize>,
    now: Duration,
}

impl RogueServer {
    pub fn new(network: MemoryNetwork, mut welcome: Vec<u8>) -> Self {
        welcome.truncate(500);
        let identity = game::identity();
        let access = Access::open();
        let transport = Box::new(network.bind());
        let listener =
            Listener::new(transport, ListenerConfig { identity, access, max_peers: 1, welcome });
        let config = ClientConfig { explain_corrections: true, ..ClientConfig::new(game::rules()) };
        let client = Client::new(network.bind(), listener.local_addr(), config);
        RogueServer { client, seen: Seen::default(), listener, peer: None, now: Duration::ZERO }
    }

    /// Behaves honestly until the client has begun to play.
    pub fn join(&mut self) {
        let is_playing = (0..LONGEST_HANDSHAKE_TICKS).any(|_| {
            self.act(Action::Body(game::first_snapshot()));
            self.client.state().is_some()
        });
        assert!(is_playing);
    }

    pub fn act(&mut self, act: Action) {
        self.now += TickRate::default().interval();
        let body = act.prepare(self.peer.map(|peer| self.listener.connection_mut(peer)));
        if let Some(peer) = self.peer {
            self.listener.send(peer, &body, usize::MAX, self.now);
            drain(self.listener.connection_mut(peer));
        }
        game::client_frame(&mut self.client, self.now, &mut self.seen);
        while let Some(event) = self.listener.poll(self.now, &mut Vec::new()) {
            if let ListenerEvent::Connected { peer, .. } = event {
                self.peer = Some(peer);
            }
        }
    }
}
