//! Junk, damage and replays, all inside this process. `HINDSIGHT_FUZZ_CASES` sets how much.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::harness::*;
use crate::connection::channel::SentSize;
use crate::connection::packet::{checksummed, kind};
use crate::connection::*;
use crate::transport::{MemoryNetwork, MemoryTransport, Transport};

fn cases() -> usize {
    std::env::var("HINDSIGHT_FUZZ_CASES").map_or(30_000, |text| text.parse().expect("a count"))
}

#[derive(Default)]
struct Traffic {
    /// Received ahead of anything real.
    forged: VecDeque<(SocketAddr, Vec<u8>)>,
    sent: Vec<(SocketAddr, Vec<u8>)>,
}

type Wiretap = Arc<Mutex<Traffic>>;

/// A transport that lets a test read what it sends and forge what it receives.
struct Tapped(MemoryTransport, Wiretap);

fn tapped(transport: MemoryTransport) -> (Boxed, Wiretap) {
    let tap = Wiretap::default();
    (Box::new(Tapped(transport, tap.clone())), tap)
}

impl Transport for Tapped {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], now: Duration) {
        self.1.lock().unwrap().sent.push((to, datagram.to_vec()));
        self.0.send(to, datagram, now);
    }

    fn receive(&mut self, buffer: &mut [u8], now: Duration) -> Option<(SocketAddr, usize)> {
        let forged = self.1.lock().unwrap().forged.pop_front();
        let Some((from, datagram)) = forged else { return self.0.receive(buffer, now) };
        buffer[..datagram.len()].copy_from_slice(&datagram);
        Some((from, datagram.len()))
    }

    fn local_addr(&self) -> SocketAddr {
        self.0.local_addr()
    }

    fn needs_encryption(&self) -> bool {
        self.0.needs_encryption()
    }
}

fn tapped_server(network: MemoryNetwork) -> (Harness, Wiretap) {
    let (transport, tap) = tapped(network.bind());
    (Harness::over(network, transport, server_config(2, Access::open())), tap)
}

fn noise(random: &mut Pcg32) -> Vec<u8> {
    let longest = if random.random() { 40 } else { 1200 };
    (0..random.random_range(0..=longest)).map(|_| random.random()).collect()
}

/// A replay of `original`, a damaged copy, or noise.
fn mangle(original: &[u8], random: &mut Pcg32) -> Vec<u8> {
    let mut bytes = original.to_vec();
    let at = random.random_range(0..bytes.len());
    match random.random_range(0..6) {
        0 => {}
        1 => bytes.truncate(at),
        2 => bytes[at] ^= 1 << random.random_range(0..8),
        3 => bytes = [&bytes[..at], &noise(random)].concat(),
        4 => bytes = checksummed(&[&[random.random_range(0..10)], &noise(random)]),
        _ => bytes = noise(random),
    }
    bytes.truncate(1200);
    bytes
}

fn stranger(random: &mut Pcg32) -> SocketAddr {
    SocketAddr::from(([127, 0, 0, 1], random.random()))
}

#[cfg(feature = "encryption")]
#[test]
fn junk_and_replays_before_and_after_the_handshake_disturb_nobody() {
    use crate::transport::{Link, LinkProfile};

    let (mut harness, server_tap) = tapped_server(MemoryNetwork::new());
    let server = harness.listener.local_addr();
    let mut recorded: Vec<Vec<u8>> = Vec::new();
    let rounds = cases().div_ceil(10_000) as u64;
    for seed in 0..rounds {
        println!("seed {seed}");
        let random = &mut Pcg32::seed_from_u64(seed);
        let link = Link::new(LinkProfile::AVERAGE, seed);
        let (transport, client_tap) = tapped(harness.network.bind_through(link));
        let client = transport.local_addr();
        harness.dial(transport, client_config(Credential::none()));
        // The last connection's handshake stays among the recordings.
        recorded.truncate(8);
        let mut sent = Vec::new();
        for tick in 0..100u8 {
            if let Some(connection) =
                harness.clients[0].dialer.connection_mut().filter(|_| tick < 70)
            {
                connection.send_reliable(&[tick]).unwrap();
                sent.push([tick]);
            }
            harness.step();
            for tap in [&client_tap, &server_tap] {
                let honest = |to: &SocketAddr| [client, server].contains(to);
                let traffic = std::mem::take(&mut tap.lock().unwrap().sent);
                recorded.extend(traffic.into_iter().filter(|(to, _)| honest(to)).map(|it| it.1));
            }
            for (tap, peer) in [(&client_tap, server), (&server_tap, client)] {
                for _ in 0..100 {
                    let original = &recorded[random.random_range(0..recorded.len())];
                    let from = if random.random() { peer } else { stranger(random) };
                    tap.lock().unwrap().forged.push_back((from, mangle(original, random)));
                }
            }
        }
        assert!(sent.len() > 30 && harness.peers[&0].messages == sent);
        assert_eq!(harness.listener.peer_addr(0), client);
        assert!(harness.listener.connections_remembered() <= 20);
        let mut leaving = harness.clients.pop().unwrap();
        assert!(leaving.ended.is_none() && leaving.log.datagrams.len() > 60);
        leaving.dialer.disconnect(harness.now);
        harness.run(ms(100));
        recorded.drain(..if seed == 0 { 0 } else { 8 });
        assert_eq!(harness.departures(), vec![DisconnectReason::Left; seed as usize + 1]);
        assert_eq!(harness.events.len(), 2 * (seed as usize + 1));
    }
    assert!(harness.listener.packets_rejected() > rounds * 9000);
}

#[test]
fn an_unproven_address_gets_no_state_and_no_more_bytes_than_it_sent() {
    let (mut harness, server_tap) = tapped_server(MemoryNetwork::new());
    let (transport, client_tap) = tapped(harness.network.bind());
    harness.join(transport, client_config(Credential::none())).unwrap();
    // The smallest data that a client can send, recorded and kept from the server.
    harness.server_stalled = true;
    harness.clients[0].dialer.send(&[], 0, harness.now);
    let mut recorded = std::mem::take(&mut client_tap.lock().unwrap().sent);
    let hello = &recorded[0].1;
    let other_version = checksummed(&[&hello[..9], &[200], &hello[10..hello.len() - 8]]);
    recorded.push((recorded[0].0, other_version));

    let mut answered = Vec::new();
    for (port, (_, request)) in (1..).zip(recorded) {
        let from = SocketAddr::from(([127, 0, 0, 1], port));
        server_tap.lock().unwrap().forged.push_back((from, request.clone()));
        if port == 1 {
            // Keeps the real copy of the smallest datagram from arriving first.
            harness.network.change_address(harness.listener.local_addr());
        }
        while harness.listener.poll(harness.now, &mut Vec::new()).is_some() {}
        let sent = std::mem::take(&mut server_tap.lock().unwrap().sent);
        let replies: Vec<_> = sent.into_iter().filter(|(to, _)| *to == from).collect();
        assert!(replies.iter().map(|(_, reply)| reply.len()).sum::<usize>() <= request.len());
        answered.extend(replies.iter().map(|(_, reply)| reply[0]));
    }
    assert_eq!(answered, [kind::CHALLENGE, kind::PROBE, kind::REFUSE]);
    assert_eq!(harness.listener.connections_remembered(), 1);
    assert_eq!(harness.listener.peer_addr(0), harness.clients[0].address);
}

#[test]
fn a_flood_cannot_keep_a_poll_from_returning() {
    let (mut harness, tap) = tapped_server(MemoryNetwork::new());
    let random = &mut Pcg32::seed_from_u64(1);
    tap.lock().unwrap().forged.extend((0..10_000).map(|_| (stranger(random), vec![0])));
    harness.step();
    assert_eq!(harness.listener.packets_rejected(), 2048);
    harness.join(Box::new(harness.network.bind()), client_config(Credential::none())).unwrap();
    assert_eq!(harness.listener.packets_rejected(), 10_000);
}

/// Without encryption, any bytes after a datagram's clear header are accepted as authentic.
#[test]
fn a_peer_that_seals_nonsense_is_dropped_and_the_others_play_on() {
    let too_long = [0, 0, 0, 0x80, 4, 0xc0, 0, 0, 0, 0xff, 1, 0, 4];
    for (what, payload) in [
        ("no header", &[][..]),
        ("an ack of the future", &[0xff, 0x0f, 0, 0]),
        ("a missing mask", &[0, 0, 0, 0x40, 0xff]),
        ("missing messages", &[0, 0, 0, 0x80]),
        ("a chunk cut short", &[0, 0, 0, 0x80, 9, 0x40, 1]),
        ("bytes far ahead", &[0, 0, 0, 0x80, 1, 0xc0, 0, 0, 0x10, 7]),
        ("a message over the limit", &too_long),
        ("a body over the limit", &[0; 4 + MAX_BODY + 1]),
    ] {
        let (mut harness, server_tap) = tapped_server(MemoryNetwork::unencrypted());
        let (transport, client_tap) = tapped(harness.network.bind());
        harness.join(transport, client_config(Credential::none())).unwrap();
        harness.join(Box::new(harness.network.bind()), client_config(Credential::none())).unwrap();
        let seq = harness.clients[0].connection().next_seq();
        let last = client_tap.lock().unwrap().sent.pop().unwrap().1;
        let body = if payload == too_long { &seq.to_le_bytes()[..] } else { &[] };
        let forged = [&last[..3], &seq.to_le_bytes()[..2], payload, body].concat();
        server_tap.lock().unwrap().forged.push_back((harness.clients[0].address, forged));
        harness.run(ms(100));
        assert_eq!(harness.departures(), [DisconnectReason::ProtocolViolation], "{what}");
        assert_eq!(harness.clients[0].ended, Some(DisconnectReason::ProtocolViolation));
        assert_eq!(harness.clients[1].ended, None);
    }
}

fn write(from: &mut Connection, body: &[u8], room: usize, now: Duration, out: &mut Vec<u8>) {
    from.write(body, room, now, out);
    from.handle_sent(SentSize { bytes: out.len() as u16, longest: out.len() as u16 }, now);
}

#[test]
fn mangled_payloads_change_nothing_unless_they_are_accepted() {
    let mut accepted = 0;
    let payload = &mut Vec::new();
    for seed in 0..cases().div_ceil(100) as u64 {
        let random = &mut Pcg32::seed_from_u64(seed);
        let mut ends = [(); 2].map(|()| Connection::new(ms(50), 30));
        for tick in 0..100 {
            ends.swap(0, 1);
            let [sender, receiver] = &mut ends;
            let now = ms(10 * tick);
            sender.send_reliable(&noise(random)).unwrap();
            _ = sender.send_unreliable(&noise(random));
            let seq = sender.next_seq();
            write(sender, b"body", random.random_range(0..1200), now, payload);
            let before = (receiver.received(), receiver.stats());
            if receiver.read(seq, &mangle(payload, random), now).is_ok() {
                accepted += 1;
            } else {
                assert_eq!((receiver.received(), receiver.stats()), before, "seed {seed}");
            }
            while let Some(seq) = receiver.poll_acked() {
                assert!((1..receiver.next_seq()).contains(&seq), "seed {seed}");
            }
            while let Some(message) = receiver.poll_message() {
                assert!(message.len() <= MAX_RELIABLE, "seed {seed}");
            }
            assert!((0.0..=1.0).contains(&receiver.stats().loss), "seed {seed}");
        }
    }
    assert!(accepted > cases() / 5);
}

#[test]
fn a_receiver_that_does_not_poll_pushes_back_and_loses_nothing() {
    let [mut sender, mut receiver] = [(); 2].map(|()| Connection::new(ms(1), 30));
    let mut queued = 0;
    let mut polled = 0;
    let payload = &mut Vec::new();
    for tick in 0..8000 {
        while tick < 4000 && sender.send_reliable(&[7; 1000]).is_ok() {
            queued += 1;
        }
        let now = ms(tick);
        let seq = sender.next_seq();
        write(&mut sender, &[], usize::MAX, now, payload);
        _ = receiver.read(seq, payload, now);
        let seq = receiver.next_seq();
        write(&mut receiver, &[], 0, now, payload);
        sender.read(seq, payload, now).unwrap();
        if tick >= 4000 {
            polled += std::iter::from_fn(|| receiver.poll_message()).count();
        }
    }
    assert!((2000..2200).contains(&queued), "{queued} were queued");
    assert_eq!(polled, queued);
}
