//! The proxy, between plain sockets on loopback, on a virtual clock.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use hindsight_net::transport::LinkProfile;
use hindsight_tools::proxy::Relay;

const ANY_PORT: &str = "127.0.0.1:0";

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind(ANY_PORT).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
    socket
}

fn receive(socket: &UdpSocket) -> (Vec<u8>, SocketAddr) {
    let mut buffer = vec![0; 65_535];
    let (length, from) = socket.recv_from(&mut buffer).unwrap();
    (buffer[..length].to_vec(), from)
}

/// Pumps at `now` until something has come in.
fn take_in(relay: &mut Relay, now: Duration) {
    assert!((0..1_000_000).any(|_| relay.pump(now)));
}

#[test]
fn each_client_is_a_peer_of_its_own_and_any_datagram_is_delayed_both_ways() {
    let (server, link) = (socket(), LinkProfile::new(ms(50), ms(50), 0.0, 0.0).unwrap());
    let mut relay =
        Relay::bind(ANY_PORT.parse().unwrap(), server.local_addr().unwrap(), link, 1).unwrap();
    let mut peers = Vec::new();
    for (round, (client, sent)) in (0..).zip([(socket(), vec![7; 9000]), (socket(), Vec::new())]) {
        let start = 1000 * round;
        client.send_to(&sent, relay.local_addr()).unwrap();
        take_in(&mut relay, ms(start));
        relay.pump(ms(start + 49));
        assert_eq!(relay.counts().relayed, 2 * round);
        relay.pump(ms(start + 50));
        let (arrived, peer) = receive(&server);
        assert_eq!(arrived, sent);

        server.send_to(b"answer", peer).unwrap();
        take_in(&mut relay, ms(start + 50));
        assert_eq!(relay.counts().relayed, 2 * round + 1);
        relay.pump(ms(start + 100));
        assert_eq!(receive(&client), (b"answer".to_vec(), relay.local_addr()));
        peers.push((peer, client));
    }
    assert_ne!(peers[0].0, peers[1].0);
}

#[test]
fn a_proxy_will_not_send_to_itself() {
    let address = socket().local_addr().unwrap();
    let refusal = Relay::bind(address, address, LinkProfile::PERFECT, 1).err().unwrap();
    assert!(refusal.to_string().contains("a port of its own"), "{refusal}");
}
