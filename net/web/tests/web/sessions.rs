//! What is particular to this transport.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hindsight_net::transport::{Either, MAX_DATAGRAM, Transport, UdpTransport};
use hindsight_net_web::{Certificate, SessionState, WebClient, WebServer};

use crate::{connect, eventually, outcome, serve};

const NOW: Duration = Duration::ZERO;

fn receive(transport: &mut impl Transport) -> (SocketAddr, Vec<u8>) {
    let mut buffer = [0; MAX_DATAGRAM];
    let (from, length) = eventually(|| transport.receive(&mut buffer, NOW));
    (from, buffer[..length].to_vec())
}

#[test]
fn a_server_with_another_certificate_is_refused() {
    let (server, _) = serve();
    let address = server.local_addr().to_string();
    for hashes in [Certificate::self_signed().unwrap().hashes(), Vec::new()] {
        let client = WebClient::connect(&address, &hashes).unwrap();
        assert!(matches!(outcome(&client), SessionState::Closed(_)));
    }
}

#[test]
fn one_server_answers_each_kind_of_player_on_its_own_transport_with_the_longest_datagram() {
    let (web, certificate) = serve();
    let browser = connect(&web, &certificate);
    let socket = UdpTransport::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let native = UdpTransport::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let players: [(Box<dyn Transport>, _); 2] =
        [(Box::new(browser), web.local_addr()), (Box::new(native), socket.local_addr())];
    let mut server = Either::new(web, socket);
    for (mut player, address) in players {
        let longest = vec![7; MAX_DATAGRAM - player.overhead()];
        player.send(address, &longest, NOW);
        player.flush(NOW);
        assert_eq!(receive(&mut server), (player.local_addr(), longest.clone()));
        assert_eq!(server.overhead_to(player.local_addr()), player.overhead());
        server.send(player.local_addr(), &longest, NOW);
        server.flush(NOW);
        assert_eq!(receive(&mut player), (address, longest));
    }
}

#[test]
fn sending_opens_a_new_session_when_the_old_one_has_ended() {
    let (server, certificate) = serve();
    let address = server.local_addr();
    let mut client = connect(&server, &certificate);
    drop(server);
    eventually(|| (client.watch().state() != SessionState::Open).then_some(()));
    let mut server = WebServer::bind(address, &certificate).unwrap();
    eventually(|| {
        client.send(address, b"again", NOW);
        server.receive(&mut [0; 8], NOW)
    });
}

/// QUIC's own congestion control would send ten of these, wait for acks, and send the rest late.
#[test]
fn quic_holds_nothing_back_while_its_acks_are_lost() {
    let (mut server, certificate) = serve();
    let relay = UdpSocket::bind("127.0.0.1:0").unwrap();
    relay.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    let through = relay.local_addr().unwrap();
    let mut client = WebClient::connect(&through.to_string(), &certificate.hashes()).unwrap();
    let ends = [server.local_addr(), client.local_addr()];
    let is_uplink_cut = Arc::new(AtomicBool::new(false));
    let is_cut = is_uplink_cut.clone();
    std::thread::spawn(move || {
        let mut buffer = [0; 2048];
        while Arc::strong_count(&is_cut) > 1 {
            let Ok((length, from)) = relay.recv_from(&mut buffer) else { continue };
            let is_down = from == ends[0];
            if is_down || !is_cut.load(Ordering::SeqCst) {
                _ = relay.send_to(&buffer[..length], ends[usize::from(is_down)]);
            }
        }
    });
    assert_eq!(outcome(&client), SessionState::Open);
    client.send(through, b"hello", NOW);
    let (peer, _) = receive(&mut server);

    is_uplink_cut.store(true, Ordering::SeqCst);
    for number in 0..200 {
        server.send(peer, &[number; 1000], NOW);
        assert_eq!(receive(&mut client).1, [number; 1000]);
    }
}
