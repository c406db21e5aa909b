//! The handshake, in crowds and with chosen datagrams lost.

use super::harness::*;
use crate::connection::DisconnectReason::*;
use crate::connection::packet::kind;
use crate::connection::*;
use crate::transport::{Direction, Either, LinkProfile, MemoryNetwork, Transport};

fn join_with(harness: &mut Harness, credential: Credential) -> Result<(), DisconnectReason> {
    harness.join(Box::new(harness.network.bind()), client_config(credential))
}

#[test]
fn a_crowd_joins_at_once_on_awful_and_only_the_surplus_is_refused() {
    let mut harness = Harness::new(512, Access::open());
    for seed in 0..520 {
        harness.dial_through(LinkProfile::AWFUL, seed);
    }
    let ended = |harness: &Harness| {
        harness.clients.iter().filter_map(|client| client.ended).collect::<Vec<_>>()
    };
    let took = harness
        .run_until(ms(4000), |harness| harness.peers.len() == 512 && ended(harness).len() == 8);
    println!("took {took:?}");
    assert_eq!(ended(&harness), [Full; 8]);
}

#[test]
fn data_is_delivered_once_and_after_connected_whichever_datagrams_are_lost() {
    // Every pattern of loss among the first four datagrams each way, with all others doubled.
    for lost in 0..256u64 {
        let mut harness = Harness::new(1, Access::open());
        let link = harness.dial_through(LinkProfile::new(ms(0), ms(40), 0.0, 1.0).unwrap(), lost);
        link.drop_if(move |way, index, _| index < 4 && lost >> (index + 4 * way as u64) & 1 == 1);
        harness.run_until(ms(2000), |harness| harness.clients[0].dialer.connection().is_some());
        harness.clients[0].connection().send_reliable(b"up").unwrap();
        harness.run_until(ms(1000), |harness| harness.peers.len() == 1);
        harness.listener.connection_mut(0).send_reliable(b"down").unwrap();
        harness.run(ms(500));
        assert_eq!(harness.events.len(), 1, "pattern {lost}");
        assert_eq!(harness.peers[&0].messages, [b"up"]);
        assert_eq!(harness.clients[0].log.messages, [b"down"]);
    }
}

#[test]
fn a_place_promised_to_a_client_that_vanished_is_freed() {
    let mut harness = Harness::new(1, Access::open());
    harness.dial_through(LinkProfile::PERFECT, 1).drop_if(|_, _, bytes| bytes[0] == kind::ACCEPT);
    harness.run(ms(200));
    assert_eq!(join_with(&mut harness, Credential::none()), Err(Full));
    harness.run(ms(10_000));
    assert_eq!(join_with(&mut harness, Credential::none()), Ok(()));
}

#[test]
fn a_lost_farewell_is_repeated_while_the_other_end_talks() {
    let (mut harness, link) = Harness::pair(LinkProfile::PERFECT, 1);
    link.outage_until(harness.now + ms(3000));
    harness.kick(0, Kicked);
    harness.run_until(ms(3200), |harness| harness.clients[0].ended == Some(Kicked));

    let (mut harness, link) = Harness::pair(LinkProfile::PERFECT, 1);
    link.outage_until(harness.now + ms(3000));
    harness.clients[0].dialer.disconnect(harness.now);
    harness.run_until(ms(3200), |harness| harness.departures() == [Left]);
}

#[test]
fn the_old_connections_stragglers_do_not_reach_a_rejoined_client() {
    let network = MemoryNetwork::unencrypted();
    let config = server_config(1, Access::open());
    let mut harness = Harness::over(network.clone(), Box::new(network.bind()), config);
    let link = harness.dial_through(LinkProfile::BAD, 1);
    for round in 0..300 {
        harness.run_until(ms(3000), |harness| harness.clients[0].log.datagrams.len() > 5);
        assert_eq!(harness.departures(), vec![Replaced; round]);
        let address = harness.clients.pop().unwrap().address;
        let transport = network.rebind(address, Some(link.clone())).unwrap();
        harness.dial(Box::new(transport), client_config(Credential::none()));
    }
}

#[test]
fn a_client_moves_house_on_a_bad_link() {
    let (mut harness, _) = Harness::pair(LinkProfile::AWFUL, 4);
    let mut address = harness.clients[0].address;
    for _ in 0..10 {
        address = harness.network.change_address(address).unwrap();
        harness.run_until(ms(1200), |harness| harness.listener.peer_addr(0) == address);
    }
    harness.run(ms(11_000));
    assert_eq!((harness.clients[0].ended, harness.listener.peer_addr(0)), (None, address));
}

#[test]
fn a_password_is_not_silently_ignored() {
    let mut harness = Harness::new(1, Access::open());
    assert_eq!(join_with(&mut harness, Credential::password("sesame")), Err(UnexpectedPassword));
    let secrets = format!("{:?} {:?}", Credential::password("sesame"), Access::password("sesame"));
    assert!(!secrets.contains("sesame"));
}

/// Claims to cross a network where strangers listen.
struct Exposed<T>(T);

impl<T: Transport> Transport for Exposed<T> {
    fn send(&mut self, to: std::net::SocketAddr, datagram: &[u8], now: std::time::Duration) {
        self.0.send(to, datagram, now);
    }

    fn receive(
        &mut self,
        buffer: &mut [u8],
        now: std::time::Duration,
    ) -> Option<(std::net::SocketAddr, usize)> {
        self.0.receive(buffer, now)
    }

    fn local_addr(&self) -> std::net::SocketAddr {
        self.0.local_addr()
    }
}

#[test]
fn an_end_that_needs_encryption_never_goes_without() {
    let network = MemoryNetwork::unencrypted();
    let config = || server_config(1, Access::open());
    let mut harness = Harness::over(network.clone(), Box::new(network.bind()), config());
    let exposed = Box::new(Exposed(network.bind()));
    assert_eq!(harness.join(exposed, client_config(Credential::none())), Err(NoEncryption));

    let both = Either::new(network.bind(), Exposed(MemoryNetwork::new().bind()));
    let mut harness = Harness::over(network, Box::new(both), config());
    let link = harness.dial_through(LinkProfile::PERFECT, 1);
    link.drop_if(|way, _, bytes| {
        let words: &[u8] = if way == Direction::Outgoing { b"hello" } else { WELCOME };
        assert!(!bytes.windows(words.len()).any(|window| window == words));
        false
    });
    harness.run(ms(200));
    assert_eq!(harness.clients[0].ended, (!cfg!(feature = "encryption")).then_some(NoEncryption));
}

#[cfg(feature = "encryption")]
mod tokens {
    use std::time::Duration;

    use super::*;

    const SECRET: [u8; 32] = [9; 32];
    const START: Duration = Duration::from_secs(1_800_000_000);

    fn token(lasts_ms: u64) -> Token {
        Token::issue(&SECRET, 42, START + ms(lasts_ms))
    }

    #[test]
    fn a_token_admits_its_user_once_until_it_expires() {
        let mut harness = Harness::new(4, Access::tokens(SECRET, START));
        let good = Credential::token(token(60_000));
        assert_eq!(join_with(&mut harness, good.clone()), Ok(()));
        assert!(matches!(harness.events[0], ListenerEvent::Connected { user: Some(42), .. }));
        harness.kick(0, Kicked);
        harness.run(ms(2000));

        let altered = |index: usize| {
            let mut bytes = token(60_000).to_bytes();
            bytes[index] ^= 1;
            Credential::token(Token::from_bytes(&bytes).unwrap())
        };
        let foreign = Credential::token(Token::issue(&[1; 32], 42, START * 2));
        let expired = Credential::token(token(2000));
        for bad in
            [good, expired, foreign, altered(0), altered(15), altered(63), Credential::none()]
        {
            assert_eq!(join_with(&mut harness, bad), Err(BadToken));
        }
    }

    #[test]
    fn two_clients_racing_with_one_token_get_one_place() {
        let mut harness = Harness::new(4, Access::tokens(SECRET, START));
        let shared = Credential::token(token(60_000));
        for _ in 0..2 {
            harness.dial(Box::new(harness.network.bind()), client_config(shared.clone()));
        }
        harness.run(ms(200));
        assert_eq!([harness.clients[0].ended, harness.clients[1].ended], [None, Some(BadToken)]);
        assert_eq!(harness.events.len(), 1);
    }

    #[test]
    fn a_token_that_found_the_server_full_is_still_good() {
        let mut harness = Harness::new(1, Access::tokens(SECRET, START));
        join_with(&mut harness, Credential::token(token(60_000))).unwrap();
        let second = Credential::token(token(60_000));
        assert_eq!(join_with(&mut harness, second.clone()), Err(Full));
        harness.kick(0, Kicked);
        assert_eq!(join_with(&mut harness, second), Ok(()));
    }
}
