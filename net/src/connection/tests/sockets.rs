//! What only real sockets can show. Everything goes to sockets that the test opened on loopback.

use std::io;
use std::net::{IpAddr, SocketAddr, UdpSocket};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::harness::*;
use crate::connection::*;
use crate::transport::portable::PortableSocket;
use crate::transport::socket::{Received, Socket};
use crate::transport::*;

type Wrap = fn(UdpTransport) -> Boxed;
const UDP: Wrap = |udp| Box::new(udp);
const LAMINAR: Wrap = |udp| Box::new(LaminarTransport::over(udp));

fn loopback() -> UdpTransport {
    UdpTransport::bind(([127, 0, 0, 1], 0).into()).unwrap()
}

fn serve(transport: Boxed) -> Harness {
    Harness::over(MemoryNetwork::unencrypted(), transport, server_config(4, Access::open()))
}

fn join(harness: &mut Harness, transport: Boxed) -> Result<(), DisconnectReason> {
    harness.join(transport, client_config(Credential::none()))
}

/// The socket that systems other than Linux use.
fn portable(address: SocketAddr) -> PortableSocket {
    let domain = socket2::Domain::for_address(address);
    let socket = socket2::Socket::new(domain, socket2::Type::DGRAM, None).unwrap();
    if address.is_ipv6() {
        socket.set_only_v6(false).unwrap();
    }
    socket.set_nonblocking(true).unwrap();
    PortableSocket::bind(socket, address).unwrap()
}

/// Reports errors between good datagrams, as Windows does after sending to a closed port.
#[derive(Debug)]
struct Resetting(PortableSocket, usize);

impl Socket for Resetting {
    fn send(&mut self, to: SocketAddr, source: Option<IpAddr>, datagram: &[u8]) {
        self.0.send(to, source, datagram);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Received> {
        self.1 += 1;
        match self.1 % 3 {
            0 => Err(io::ErrorKind::ConnectionReset.into()),
            1 => Err(io::ErrorKind::ConnectionRefused.into()),
            _ => self.0.receive(buffer),
        }
    }
}

#[test]
fn connection_resets_cost_the_other_players_nothing() {
    for wrap in [UDP, LAMINAR] {
        let socket = portable(([127, 0, 0, 1], 0).into());
        let address = socket.local_addr().unwrap();
        let mut harness = serve(wrap(UdpTransport::over(Resetting(socket, 0), address)));
        for _ in 0..3 {
            join(&mut harness, wrap(loopback())).unwrap();
        }
        harness.run(ms(1000));
        for (client, log) in harness.clients.iter_mut().zip(harness.peers.values()) {
            assert!(log.datagrams.iter().copied().eq(1..client.connection().next_seq()));
        }
    }
}

#[test]
fn junk_from_two_thousand_ports_does_not_keep_a_client_out() {
    for wrap in [UDP, LAMINAR] {
        let mut harness = serve(wrap(loopback()));
        let server = harness.listener.local_addr();
        let random = &mut Pcg32::seed_from_u64(1);
        for sender in 0..2000 {
            // Half of the junk is in laminar's wrapping, to get past its gate.
            let mut junk = [UDP, LAMINAR][sender % 2](loopback());
            for _ in 0..10 {
                let length = random.random_range(0..1500);
                let bytes: Vec<u8> = (0..length).map(|_| random.random()).collect();
                junk.send(server, &bytes, harness.now);
            }
            junk.flush(harness.now);
            if sender == 1000 {
                harness.dial(wrap(loopback()), client_config(Credential::none()));
            }
            if sender % 4 == 3 {
                harness.step();
            }
        }
        assert_eq!(harness.listener.packets_rejected(), 20_000);
        assert_eq!(harness.listener.connections_remembered(), 1);
        assert!(harness.clients[0].log.datagrams.len() > 240);
    }
}

#[test]
fn different_transports_do_not_answer_each_other() {
    for (server, client) in [(UDP, LAMINAR), (LAMINAR, UDP)] {
        let mut harness = serve(server(loopback()));
        let reason = join(&mut harness, client(loopback())).unwrap_err();
        assert!(reason == DisconnectReason::NoAnswer && reason.to_string().contains("transport"));
    }
}

#[test]
fn a_listen_server_hears_its_socket_and_its_host() {
    let network = MemoryNetwork::unencrypted();
    let inside = network.bind();
    let config = server_config(2, Access::open());
    let inside_address = inside.local_addr();
    let both = Box::new(Either::new(LAMINAR(loopback()), inside));
    let mut harness = Harness::over(network.clone(), both, config);
    let guest = Conditioned::new(LAMINAR(loopback()), Link::new(LinkProfile::BAD, 1));
    join(&mut harness, Box::new(guest)).unwrap();
    let host = harness.dial(Box::new(network.bind()), client_config(Credential::none()));
    harness.clients[host].dialer =
        Dialer::new(Box::new(network.bind()), inside_address, client_config(Credential::none()));
    harness.run(ms(3000));
    assert!(harness.listener.connection(0).stats().rtt > ms(250));
    assert!(harness.listener.connection(1).stats().rtt < ms(35));
}

#[test]
fn an_address_in_use_is_an_error() {
    let taken = loopback();
    let error = LaminarTransport::bind(taken.local_addr()).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::AddrInUse);
}

/// macOS has no loopback address but 127.0.0.1 unless one is added.
#[cfg(not(target_vendor = "apple"))]
mod wildcard {
    use super::*;

    /// Hears only the address that it dialled, as a client behind a NAT or a firewall does.
    #[derive(Debug)]
    struct Connected(UdpSocket);

    impl Socket for Connected {
        fn send(&mut self, _: SocketAddr, _: Option<IpAddr>, datagram: &[u8]) {
            self.0.send(datagram).unwrap();
        }

        fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Received> {
            let (length, from) = self.0.recv_from(buffer)?;
            Ok(Received { from, length, local_ip: None, arrived_at: None })
        }
    }

    /// A server for each wildcard address, socket and transport.
    fn servers() -> Vec<(Harness, Wrap)> {
        let mut wildcards: Vec<SocketAddr> = vec!["0.0.0.0:0".parse().unwrap()];
        match UdpSocket::bind("[::1]:0") {
            Ok(_) => wildcards.push("[::]:0".parse().unwrap()),
            Err(_) => println!("skipped [::]: this system cannot bind ::1"),
        }
        let mut servers = Vec::new();
        for wildcard in wildcards {
            for wrap in [UDP, LAMINAR] {
                servers.push((serve(wrap(UdpTransport::bind(wildcard).unwrap())), wrap));
                let socket = portable(wildcard);
                let address = socket.local_addr().unwrap();
                servers.push((serve(wrap(UdpTransport::over(socket, address))), wrap));
            }
        }
        servers
    }

    /// 127.0.0.`host`. Wine 8 sends from 127.0.0.1 whatever source a program names, so under it these
    /// tests show only that a wildcard socket works.
    fn address_of(host: u8) -> IpAddr {
        let is_wine = cfg!(windows) && std::env::var_os("WINECONFIGDIR").is_some();
        [127, 0, 0, if is_wine { 1 } else { host }].into()
    }

    /// Adds a client that sends from `socket` to that host.
    fn dial(harness: &mut Harness, wrap: Wrap, socket: &UdpSocket, host: u8) {
        let server = (address_of(host), harness.listener.local_addr().port()).into();
        socket.connect(server).unwrap();
        socket.set_nonblocking(true).unwrap();
        let address = socket.local_addr().unwrap();
        let transport = wrap(UdpTransport::over(Connected(socket.try_clone().unwrap()), address));
        let index = harness.dial(wrap(loopback()), client_config(Credential::none()));
        harness.clients[index].dialer =
            Dialer::new(transport, server, client_config(Credential::none()));
    }

    fn client_socket() -> UdpSocket {
        UdpSocket::bind("127.0.0.1:0").unwrap()
    }

    #[test]
    fn each_client_is_answered_from_the_address_that_it_dialled() {
        for (mut harness, wrap) in servers() {
            for host in [2, 1, 3, 2] {
                dial(&mut harness, wrap, &client_socket(), host);
            }
            harness.run(ms(1000));
            dial(&mut harness, wrap, &client_socket(), 4);
            harness.run(ms(500));
            assert_eq!(harness.clients[4].ended, Some(DisconnectReason::Full));
            for peer in 0..4 {
                harness.kick(peer, DisconnectReason::Kicked);
            }
            harness.run(ms(50));
            for client in &harness.clients[..4] {
                assert!(client.log.datagrams.len() > 80);
                assert!(client.log.datagrams.is_sorted_by(|a, b| a + 1 == *b));
                assert_eq!(client.ended, Some(DisconnectReason::Kicked));
            }
        }
    }

    #[test]
    fn datagrams_in_a_players_name_to_another_address_cost_it_nothing() {
        for (mut harness, wrap) in servers() {
            let socket = client_socket();
            dial(&mut harness, wrap, &socket, 2);
            harness.run(ms(500));
            let dialled = socket.peer_addr().unwrap();
            let other = SocketAddr::from(([127, 0, 0, 3], dialled.port()));
            let heard = harness.clients[0].log.datagrams.len();
            for _ in 0..60 {
                harness.step();
                // For one tick, the junk is all that the server has from this player.
                socket.connect(other).unwrap();
                socket.send(b"junk").unwrap();
                socket.connect(dialled).unwrap();
                harness.clients[0].stalled = true;
                harness.step();
                harness.clients[0].stalled = false;
            }
            harness.step();
            assert_eq!(harness.listener.packets_rejected(), 60);
            assert_eq!(harness.clients[0].log.datagrams.len(), heard + 121);
        }
    }

    #[test]
    fn a_client_that_starts_again_on_its_port_may_dial_another_address() {
        for (mut harness, wrap) in servers() {
            let socket = client_socket();
            dial(&mut harness, wrap, &socket, 2);
            harness.run(ms(500));
            harness.clients[0].stalled = true;
            dial(&mut harness, wrap, &socket, 3);
            harness.run(ms(2000));
            assert_eq!(harness.departures(), [DisconnectReason::Replaced]);
            assert!(harness.clients[1].log.datagrams.len() > 40);
        }
    }

    #[test]
    fn answering_from_several_addresses_does_not_allocate() {
        let mut server = UdpTransport::bind(([0, 0, 0, 0], 0).into()).unwrap();
        let clients: Vec<_> = (0..40).map(|_| client_socket()).collect();
        for (index, client) in clients.iter().enumerate() {
            let host = address_of(1 + index as u8 % 3);
            client.connect((host, server.local_addr().port())).unwrap();
            client.set_nonblocking(true).unwrap();
        }
        let buffer = &mut [0; MAX_DATAGRAM];
        let mut echo = || {
            clients.iter().for_each(|client| assert_eq!(client.send(b"hi").unwrap(), 2));
            while let Some((from, length)) = server.receive(buffer, ms(0)) {
                server.admit(from);
                server.send(from, &buffer[..length], ms(0));
            }
            server.flush(ms(0));
            clients.iter().for_each(|client| assert_eq!(client.recv(buffer).unwrap(), 2));
        };
        echo();
        assert_eq!(allocation_counter::measure(echo).count_total, 0);
    }
}

/// Each wait must lie between readings of the clock that were taken around the send and the
/// receive, so a slow machine only widens the bounds.
#[cfg(target_os = "linux")]
#[test]
fn each_datagram_says_how_long_it_waited() {
    use std::thread::sleep;
    use std::time::Instant;

    // For the gap between reading two clocks, and for the kernel's rounding.
    let slack = ms(1);
    for wrap in [UDP, LAMINAR] {
        let mut receiver = wrap(loopback());
        let mut senders = [wrap(loopback()), wrap(loopback())];
        // Through laminar, the stranger's datagrams overtake this peer's, which has heartbeats too.
        receiver.admit(senders[0].local_addr());
        senders[0].admit(receiver.local_addr());
        receiver.send(senders[0].local_addr(), b"hi", ms(0));
        receiver.flush(ms(0));
        let buffer = &mut [0; MAX_DATAGRAM];
        senders[0].receive(buffer, ms(0)).unwrap();

        // The kernel starts to take timestamps a moment after the first socket asks for them.
        let mut attempts = (0..50).map(|attempt| {
            let mut sent = Vec::new();
            for length in 0..6 {
                let now = ms(2000) * (6 * attempt + length as u32);
                let sender = &mut senders[length % 2];
                sender.flush(now);
                let before = Instant::now();
                sender.send(receiver.local_addr(), &[0; 6][..length], now);
                sender.flush(now);
                sent.push((before, Instant::now()));
                sleep(ms(4));
            }
            let mut right = 0;
            let asked = Instant::now();
            while let Some((_, length)) = receiver.receive(buffer, ms(0)) {
                let (before, after) = sent[length];
                let bounds = asked - after - slack..=before.elapsed() + slack;
                right += usize::from(bounds.contains(&receiver.waited()));
            }
            right
        });
        assert!(attempts.any(|right| right == 6));
    }
}
