//! What only real sockets can show. Everything goes to sockets that the test opened on loopback.

use std::io;
use std::net::{SocketAddr, UdpSocket};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::rig::*;
use crate::connection::*;
use crate::transport::socket::Socket;
use crate::transport::*;

type Wrap = fn(UdpTransport) -> Boxed;
const UDP: Wrap = |udp| Box::new(udp);
const LAMINAR: Wrap = |udp| Box::new(LaminarTransport::over(udp));

fn loopback() -> UdpTransport {
    UdpTransport::bind(([127, 0, 0, 1], 0).into()).unwrap()
}

fn serve(transport: Boxed) -> Rig {
    Rig::over(MemoryNetwork::unencrypted(), transport, server_config(4, Access::open()))
}

fn join(rig: &mut Rig, transport: Boxed) -> Result<(), DisconnectReason> {
    rig.join(transport, client_config(Credential::none()))
}

/// Reports errors between good datagrams, as Windows does after sending to a closed port.
#[derive(Debug)]
struct Resetting(UdpSocket, usize);

impl Socket for Resetting {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        Socket::send(&mut self.0, to, datagram);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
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
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let address = socket.local_addr().unwrap();
        let mut rig = serve(wrap(UdpTransport::over(Resetting(socket, 0), address)));
        for _ in 0..3 {
            join(&mut rig, wrap(loopback())).unwrap();
        }
        rig.run(ms(1000));
        for (client, log) in rig.clients.iter_mut().zip(rig.peers.values()) {
            assert!(log.datagrams.iter().copied().eq(1..client.connection().next_seq()));
        }
    }
}

#[test]
fn junk_from_two_thousand_ports_does_not_keep_a_client_out() {
    for wrap in [UDP, LAMINAR] {
        let mut rig = serve(wrap(loopback()));
        let server = rig.listener.local_addr();
        let random = &mut Pcg32::seed_from_u64(1);
        for sender in 0..2000 {
            // Half of the junk is in laminar's wrapping, to get past its gate.
            let mut junk = [UDP, LAMINAR][sender % 2](loopback());
            for _ in 0..10 {
                let length = random.random_range(0..1500);
                let bytes: Vec<u8> = (0..length).map(|_| random.random()).collect();
                junk.send(server, &bytes, rig.now);
            }
            junk.flush(rig.now);
            if sender == 1000 {
                rig.dial(wrap(loopback()), client_config(Credential::none()));
            }
            if sender % 4 == 3 {
                rig.step();
            }
        }
        assert_eq!(rig.listener.packets_rejected(), 20_000);
        assert_eq!(rig.listener.connections_remembered(), 1);
        assert!(rig.clients[0].log.datagrams.len() > 240);
    }
}

#[test]
fn different_transports_do_not_answer_each_other() {
    for (server, client) in [(UDP, LAMINAR), (LAMINAR, UDP)] {
        let mut rig = serve(server(loopback()));
        let reason = join(&mut rig, client(loopback())).unwrap_err();
        assert!(reason == DisconnectReason::NoAnswer && reason.to_string().contains("transport"));
    }
}

#[test]
fn a_listen_server_hears_its_socket_and_its_host() {
    let network = MemoryNetwork::unencrypted();
    let (inside, config) = (network.bind(), server_config(2, Access::open()));
    let inside_address = inside.local_addr();
    let both = Box::new(Either::new(LAMINAR(loopback()), inside));
    let mut rig = Rig::over(network.clone(), both, config);
    let guest = Conditioned::new(LAMINAR(loopback()), Link::new(LinkProfile::BAD, 1));
    join(&mut rig, Box::new(guest)).unwrap();
    let host = rig.dial(Box::new(network.bind()), client_config(Credential::none()));
    rig.clients[host].dialer =
        Dialer::new(Box::new(network.bind()), inside_address, client_config(Credential::none()));
    rig.run(ms(3000));
    assert!(rig.listener.connection(0).stats().rtt > ms(250));
    assert!(rig.listener.connection(1).stats().rtt < ms(35));
}

#[test]
fn an_address_in_use_is_an_error() {
    let taken = loopback();
    let error = LaminarTransport::bind(taken.local_addr()).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::AddrInUse);
}
