//! The proxy, between plain sockets on loopback, on a virtual clock.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use hindsight_net::transport::LinkProfile;
use hindsight_tools::proxy::Relay;
use hindsight_tools::scenario::LinkPlan;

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

fn relay_to(server: &UdpSocket, link: &str) -> Relay {
    let LinkPlan { profile, traces } = link.parse().unwrap();
    let mut relay =
        Relay::bind(ANY_PORT.parse().unwrap(), server.local_addr().unwrap(), profile, 1).unwrap();
    relay.set_traces(traces);
    relay
}

fn relayed_by(relay: &mut Relay, time_ms: u64) -> u64 {
    relay.pump(ms(time_ms));
    relay.counts().relayed
}

#[test]
fn each_client_has_a_bottleneck_of_its_own() {
    let server = socket();
    let mut relay = relay_to(&server, "{ up = { kbit = 80, mtu = 1000 } }");
    let clients = [socket(), socket()];
    for (client, length) in [(0, 972), (0, 972), (1, 1001), (1, 972)] {
        clients[client].send_to(&vec![0; length], relay.local_addr()).unwrap();
        take_in(&mut relay, ms(0));
    }
    assert_eq!([99, 100, 199, 200].map(|time| relayed_by(&mut relay, time)), [0, 2, 2, 3]);
    assert_eq!(relay.counts().lost, 1);
}

#[test]
fn a_trace_and_a_pause_hold_up_only_their_own_way() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("slow.up");
    std::fs::write(&trace, "500\n").unwrap();
    let server = socket();
    let link = format!("{{ up = {{ trace = '{}', trace_skip_s = 0.2 }} }}", trace.display());
    let mut relay = relay_to(&server, &link);
    relay.add_pause("0:2:down".parse().unwrap());

    let client = socket();
    client.send_to(b"question", relay.local_addr()).unwrap();
    take_in(&mut relay, ms(0));
    assert_eq!([299, 300].map(|time| relayed_by(&mut relay, time)), [0, 1]);
    server.send_to(b"answer", receive(&server).1).unwrap();
    take_in(&mut relay, ms(300));
    assert_eq!([1999, 2000].map(|time| relayed_by(&mut relay, time)), [1, 2]);
    assert_eq!(receive(&client).0, b"answer");
}

#[test]
fn a_bad_link_on_the_command_line_says_what_is_wrong() {
    for (text, advice) in [
        ("dire", "mobile"),
        ("loss = 0.1", "in braces"),
        ("{ dwon = {} }", "`down`"),
        ("{ up = { kbit = 0 }, loss = 0 }", "kbit = 0`"),
        ("{ up = { trace = 'none.up' } }", "none.up"),
        ("{ loss = 0", "`}`"),
    ] {
        let error = text.parse::<LinkPlan>().unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn a_proxy_will_not_send_to_itself() {
    let address = socket().local_addr().unwrap();
    let refusal = Relay::bind(address, address, LinkProfile::PERFECT, 1).err().unwrap();
    assert!(refusal.to_string().contains("a port of its own"), "{refusal}");
}
