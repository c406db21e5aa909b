//! Transports whose peers have ids and no IP addresses.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hindsight_net::transport::{
    Conditioned, Either, Link, LinkProfile, MemoryNetwork, PeerAdapter, PeerId, PeerTransport,
    Transport,
};
use hindsight_net::{ClientConfig, Rules};

use crate::walk::{Body, Server, Stick, Walk, config};

type Client = hindsight_net::Client<Body, Stick>;

const HOST: PeerId = PeerId(7);

#[derive(Default)]
struct RelayState {
    inboxes: HashMap<PeerId, VecDeque<(PeerId, Vec<u8>)>>,
    admitted: BTreeSet<PeerId>,
}

#[derive(Clone, Default)]
struct Relay(Arc<Mutex<RelayState>>);

struct RelayTransport {
    relay: Relay,
    id: PeerId,
    reaches: RangeInclusive<u64>,
    /// Nothing leaves before a flush, so that a missed flush fails every test.
    queued: Vec<(PeerId, Vec<u8>)>,
}

impl Relay {
    fn bind(&self, id: PeerId) -> PeerAdapter<RelayTransport> {
        self.bind_reaching(id, 0..=u64::MAX)
    }

    fn bind_reaching(
        &self,
        id: PeerId,
        reaches: RangeInclusive<u64>,
    ) -> PeerAdapter<RelayTransport> {
        PeerAdapter::new(RelayTransport { relay: self.clone(), id, reaches, queued: Vec::new() })
    }

    fn admitted(&self) -> Vec<PeerId> {
        self.0.lock().unwrap().admitted.iter().copied().collect()
    }
}

impl PeerTransport for RelayTransport {
    fn send(&mut self, to: PeerId, datagram: &[u8], _: Duration) {
        self.queued.push((to, datagram.to_vec()));
    }

    fn flush(&mut self, _: Duration) {
        let inboxes = &mut self.relay.0.lock().unwrap().inboxes;
        for (to, datagram) in self.queued.drain(..) {
            inboxes.entry(to).or_default().push_back((self.id, datagram));
        }
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> Option<(PeerId, usize)> {
        let (from, datagram) =
            self.relay.0.lock().unwrap().inboxes.get_mut(&self.id)?.pop_front()?;
        if let Some(room) = buffer.get_mut(..datagram.len()) {
            room.copy_from_slice(&datagram);
        }
        Some((from, datagram.len()))
    }

    fn local_id(&self) -> PeerId {
        self.id
    }

    fn admit(&mut self, peer: PeerId) {
        self.relay.0.lock().unwrap().admitted.insert(peer);
    }

    fn release(&mut self, peer: PeerId) {
        self.relay.0.lock().unwrap().admitted.remove(&peer);
    }

    fn needs_encryption(&self) -> bool {
        cfg!(feature = "encryption")
    }

    fn reaches(&self, peer: PeerId) -> bool {
        self.reaches.contains(&peer.0)
    }
}

fn server(transport: impl Transport + Send + Sync + 'static) -> Server {
    let mut config = config(Rules::new());
    config.max_clients_per_host = Some(1);
    Server::new(transport, config).unwrap()
}

fn client(
    transport: impl Transport + Send + Sync + 'static,
    server: impl Into<SocketAddr>,
) -> Client {
    Client::new(transport, server.into(), ClientConfig::new(Rules::new()))
}

fn play(server: &mut Server, clients: &mut [Client], seconds: std::ops::Range<u64>) {
    for now in (seconds.start * 1000..seconds.end * 1000).step_by(8).map(Duration::from_millis) {
        if server.receive(now) {
            server.simulate(&mut Walk);
            server.send();
        }
        for client in &mut *clients {
            client.update(now, &mut Walk, &Stick(1));
        }
    }
}

/// The id, if any, of each client whose moves the server has run.
fn walkers(server: &Server) -> Vec<Option<PeerId>> {
    let walking = server.clients().filter(|&client| server.state(client).unwrap().x > 0);
    let mut ids: Vec<_> = walking.map(|it| PeerId::of(server.address_of(it).unwrap())).collect();
    ids.sort();
    ids
}

#[test]
fn every_id_is_a_host_of_its_own_and_plays_over_a_bad_link() {
    let relay = Relay::default();
    let ids = [0, 1, 2, u64::MAX].map(PeerId);
    let mut server = server(relay.bind(HOST));
    let mut clients = ids.map(|id| {
        println!("seed {id}");
        client(Conditioned::new(relay.bind(id), Link::new(LinkProfile::BAD, id.0)), HOST)
    });
    play(&mut server, &mut clients, 0..8);
    assert_eq!(PeerId::of(server.local_addr()), Some(HOST));
    assert_eq!(walkers(&server), ids.map(Some));
}

#[test]
fn the_transport_hears_which_ids_join_and_leave() {
    let relay = Relay::default();
    let mut server = server(relay.bind(HOST));
    let mut clients = [1, 2].map(|id| client(relay.bind(PeerId(id)), HOST));
    let guests = || relay.admitted().into_iter().filter(|&id| id != HOST).collect::<Vec<_>>();
    play(&mut server, &mut clients, 0..2);
    assert_eq!(guests(), [PeerId(1), PeerId(2)]);
    clients[0].disconnect();
    play(&mut server, &mut clients[1..], 2..3);
    assert_eq!(guests(), [PeerId(2)]);
}

#[test]
fn a_datagram_that_is_too_long_is_counted_and_play_goes_on() {
    let relay = Relay::default();
    let mut server = server(relay.bind(HOST));
    let mut clients = [client(relay.bind(PeerId(1)), HOST)];
    let mut stranger = relay.bind(PeerId(2));
    stranger.send(HOST.into(), &[0; 5000], Duration::ZERO);
    stranger.flush(Duration::ZERO);
    play(&mut server, &mut clients, 0..2);
    assert_eq!(server.packets_rejected(), 1);
    assert_eq!(walkers(&server), [Some(PeerId(1))]);
}

/// A server on a relay and on another transport must hear a client of each, in either order.
fn assert_plays_beside<T: Transport + Send + Sync + 'static>(mut bind: impl FnMut() -> T) {
    for ids_first in [true, false] {
        let relay = Relay::default();
        let other = bind();
        let mut clients = [client(bind(), other.local_addr()), client(relay.bind(PeerId(1)), HOST)];
        let mut server = match ids_first {
            true => server(Either::new(relay.bind(HOST), other)),
            false => server(Either::new(other, relay.bind(HOST))),
        };
        play(&mut server, &mut clients, 0..4);
        assert_eq!(walkers(&server), [None, Some(PeerId(1))], "ids first: {ids_first}");
    }
}

#[test]
fn ids_play_beside_the_network_in_memory() {
    let network = MemoryNetwork::unencrypted();
    assert_plays_beside(|| network.bind());
}

#[cfg(feature = "udp")]
#[test]
fn ids_play_beside_udp() {
    use hindsight_net::transport::UdpTransport;
    assert_plays_beside(|| UdpTransport::bind(([127, 0, 0, 1], 0).into()).unwrap());
}

#[test]
fn two_platforms_share_a_server_by_the_ids_that_each_reaches() {
    let [first, second] = [Relay::default(), Relay::default()];
    let mut server = server(Either::new(first.bind_reaching(HOST, 0..=99), second.bind(HOST)));
    let mut clients = [client(first.bind(PeerId(1)), HOST), client(second.bind(PeerId(100)), HOST)];
    play(&mut server, &mut clients, 0..2);
    assert_eq!(walkers(&server), [Some(PeerId(1)), Some(PeerId(100))]);
}

#[test]
fn a_transport_of_ip_addresses_does_not_reach_ids_by_default() {
    struct Custom;

    impl Transport for Custom {
        fn send(&mut self, _: SocketAddr, _: &[u8], _: Duration) {}

        fn receive(&mut self, _: &mut [u8], _: Duration) -> Option<(SocketAddr, usize)> {
            None
        }

        fn local_addr(&self) -> SocketAddr {
            ([127, 0, 0, 1], 1).into()
        }
    }

    assert!(Custom.reaches(Custom.local_addr()));
    assert!(!Custom.reaches(HOST.into()));
    assert!(!Relay::default().bind(HOST).reaches(Custom.local_addr()));
}
