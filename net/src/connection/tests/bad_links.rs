//! Acknowledgements, messages and estimates under delay, loss and reordering.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::harness::*;
use crate::connection::*;
use crate::transport::{Direction, Link, LinkProfile};

fn both_ends(harness: &mut Harness) -> [LinkStats; 2] {
    [harness.clients[0].connection().stats(), harness.listener.connection(0).stats()]
}

#[test]
fn seventy_thousand_messages_and_a_huge_one_arrive_once_and_in_order_on_awful() {
    let (mut harness, _) = Harness::pair(LinkProfile::AWFUL, 1);
    let mut messages: Vec<Vec<u8>> = (0..70_000u32).map(|n| n.to_le_bytes().to_vec()).collect();
    messages.insert(35_000, (0..200_000u32).map(|n| (n % 251) as u8).collect());
    for message in &messages {
        harness.clients[0].connection().send_reliable(message).unwrap();
        harness.listener.connection_mut(0).send_reliable(message).unwrap();
    }
    harness.body_bytes = 100;
    let took = harness.run_until(ms(30_000), |harness| {
        harness.peers[&0].messages.len().min(harness.clients[0].log.messages.len())
            == messages.len()
    });
    println!("took {took:?}");
    harness.run(ms(3000));
    assert!(harness.peers[&0].messages == messages && harness.clients[0].log.messages == messages);
    assert!(!harness.clients[0].connection().has_messages(Duration::MAX));
}

#[test]
fn messages_are_cut_to_fit_room_that_keeps_changing() {
    for seed in 0..8 {
        let (mut harness, _) = Harness::pair(LinkProfile::AWFUL, seed);
        let messages: Vec<_> = (0..200).map(|n| vec![n as u8; n * 37 % 400]).collect();
        for (n, message) in messages.iter().cycle().enumerate().take(3000) {
            if n < messages.len() {
                harness.clients[0].connection().send_reliable(message).unwrap();
            }
            harness.message_room = [0, 14, 900, 5, 40, 23, 200][n % 7];
            let before = harness.clients[0].connection().stats().bytes_sent;
            harness.step();
            let size = (harness.clients[0].connection().stats().bytes_sent - before) as usize;
            assert!(
                size <= harness.listener.connection(0).overhead()
                    + 2
                    + harness.body_bytes
                    + harness.message_room
            );
        }
        assert!(harness.peers[&0].messages == messages);
    }
}

#[test]
fn a_lone_lost_message_arrives_within_a_round_trip() {
    let (mut harness, link) =
        Harness::pair(LinkProfile::new(ms(150), ms(150), 0.0, 0.0).unwrap(), 1);
    harness.run(ms(1000));
    let mut armed = true;
    link.drop_if(move |way, _, _| way == Direction::Outgoing && std::mem::take(&mut armed));
    harness.clients[0].connection().send_reliable(b"reload").unwrap();
    let took = harness.run_until(ms(320), |harness| !harness.peers[&0].messages.is_empty());
    assert!(took > ms(200), "the first copy was not lost");
}

#[test]
fn a_full_queue_is_an_error_and_loses_nothing() {
    let (mut harness, _) = Harness::pair(LinkProfile::PERFECT, 1);
    let connection = harness.clients[0].connection();
    assert_eq!(connection.send_reliable(&vec![0; MAX_RELIABLE + 1]), Err(QueueFull));
    assert_eq!(connection.send_unreliable(&[0; MAX_UNRELIABLE + 1]), Err(QueueFull));
    let mut queued = Vec::new();
    while let room @ 1.. = connection.reliable_room() {
        assert_eq!(connection.send_reliable(&vec![0; room + 1]), Err(QueueFull));
        queued.push(vec![queued.len() as u8; room]);
        connection.send_reliable(queued.last().unwrap()).unwrap();
    }
    assert_eq!(connection.send_reliable(&[0]), Err(QueueFull));
    harness.run(ms(17_000));
    assert!(harness.peers[&0].messages == queued);
    assert_eq!(harness.clients[0].connection().reliable_room(), MAX_RELIABLE);
}

#[test]
fn unreliable_messages_come_at_most_once_expire_and_are_not_starved() {
    let (mut harness, _) = Harness::pair(LinkProfile::new(ms(20), ms(90), 0.0, 0.5).unwrap(), 1);
    harness.message_room = 0;
    harness.clients[0].connection().send_unreliable(b"stale").unwrap();
    harness.run(ms(600));
    harness.message_room = usize::MAX;
    harness.clients[0].connection().send_reliable(&vec![0; MAX_RELIABLE]).unwrap();
    for n in 0..20 {
        harness.clients[0].connection().send_unreliable(&[n; MAX_UNRELIABLE]).unwrap();
        harness.run(ms(50));
    }
    harness.run(ms(200));
    let mut firsts: Vec<u8> = harness.peers[&0].messages.iter().map(|message| message[0]).collect();
    firsts.sort_unstable();
    assert!(firsts.into_iter().eq(0..20));
}

#[test]
fn acks_name_exactly_what_was_handed_up_while_sequence_numbers_wrap() {
    let (mut harness, link) = Harness::pair(LinkProfile::AWFUL, 2);
    harness.run_until(ms(1_200_000), |harness| harness.listener.connection(0).next_seq() > 66_000);
    link.set_profile(LinkProfile::PERFECT);
    let last = harness.listener.connection(0).next_seq();
    harness.run(ms(2000));
    let once = |seqs: &[u64]| {
        let set: BTreeSet<u64> = seqs.iter().copied().collect();
        assert_eq!(set.len(), seqs.len());
        set.range(..last).copied().collect::<Vec<_>>()
    };
    let (server, client) = (&harness.peers[&0], &harness.clients[0].log);
    assert!(once(&server.acked) == once(&client.datagrams));
    assert!(once(&client.acked) == once(&server.datagrams));
    assert!(server.acked.len() > 52_000);
}

#[test]
fn round_trip_and_loss_are_unbiased_at_any_rate() {
    for (profile, rate) in [
        (LinkProfile::BAD, 20),
        (LinkProfile::BAD, 60),
        (LinkProfile::BAD, 128),
        (LinkProfile::AWFUL, 60),
        (LinkProfile::AVERAGE, 60),
    ] {
        let (mut harness, _) = Harness::pair(profile, 3);
        harness.tick = ms(1000) / rate;
        let truth = profile.min_delay + profile.max_delay;
        let mut rtt = Duration::ZERO;
        let mut loss = 0.0;
        for _ in 0..100 {
            harness.run(ms(1000));
            for stats in both_ends(&mut harness) {
                assert!(stats.rtt.abs_diff(truth) < ms(50), "{stats:?} at {rate} Hz");
                rtt += stats.rtt / 200;
                loss += f64::from(stats.loss) / 200.0;
            }
        }
        println!("{rate} Hz: {rtt:?} for {truth:?}, loss {loss:.3}");
        assert!(rtt.abs_diff(truth) < ms(10) && (loss - profile.loss).abs() < 0.012);
    }
}

#[test]
fn the_round_trip_is_known_straight_after_the_handshake() {
    for seed in 0..20 {
        let (mut harness, _) = Harness::pair(LinkProfile::BAD, seed);
        for stats in both_ends(&mut harness) {
            assert!((ms(200)..ms(440)).contains(&stats.rtt), "{stats:?}");
        }
    }
}

#[test]
fn estimates_ride_out_outages_holds_and_stalls() {
    let upsets: [fn(&mut Harness, &Link); 4] = [
        |harness, link| link.outage_until(harness.now + ms(8000)),
        |harness, link| link.hold_outgoing_until(harness.now + ms(8000)),
        |harness, _| harness.clients[0].stalled = true,
        |harness, _| harness.server_stalled = true,
    ];
    for (seed, upset) in (0..).zip(upsets) {
        let (mut harness, link) = Harness::pair(LinkProfile::BAD, seed);
        harness.run(ms(3000));
        harness.clients[0].connection().send_reliable(b"through it all").unwrap();
        upset(&mut harness, &link);
        harness.run(ms(8000));
        harness.server_stalled = false;
        harness.clients[0].stalled = false;
        harness.run(ms(1000));
        for stats in both_ends(&mut harness) {
            assert!(stats.rtt.abs_diff(ms(300)) < ms(40), "{stats:?}");
        }
        harness.run(ms(2000));
        for stats in both_ends(&mut harness) {
            assert!(stats.loss < 0.15, "{stats:?}");
        }
        assert_eq!(harness.peers[&0].messages, [b"through it all"]);
    }
}

#[test]
fn the_round_trip_follows_a_link_that_changes() {
    let (mut harness, link) = Harness::pair(LinkProfile::PERFECT, 1);
    for (profile, truth) in [(LinkProfile::AWFUL, 500), (LinkProfile::AVERAGE, 90)] {
        harness.run(ms(2000));
        link.set_profile(profile);
        harness.run(ms(2500));
        for stats in both_ends(&mut harness) {
            assert!(stats.rtt.abs_diff(ms(truth)) < ms(30), "{stats:?}");
        }
    }
}

#[cfg(feature = "encryption")]
#[test]
fn headers_are_small() {
    for (profile, most) in [(LinkProfile::PERFECT, 25.0), (LinkProfile::BAD, 29.0)] {
        let (mut harness, _) = Harness::pair(profile, 1);
        harness.run(ms(60_000));
        let connection = harness.clients[0].connection();
        let each = connection.stats().bytes_sent as f64 / (connection.next_seq() - 1) as f64 - 8.0;
        println!("{each} bytes");
        assert!(each <= most);
    }
}

#[test]
fn one_seed_gives_the_same_sizes_in_the_same_order() {
    let trace = |seed| {
        let mut harness = Harness::new(1, Access::open());
        let sizes = Arc::new(Mutex::new(Vec::new()));
        let tap = sizes.clone();
        harness.dial_through(LinkProfile::AWFUL, seed).drop_if(move |way, _, datagram| {
            tap.lock().unwrap().push((way, datagram.len()));
            false
        });
        harness.run(ms(5000));
        let stats = both_ends(&mut harness);
        (std::mem::take(&mut *sizes.lock().unwrap()), stats)
    };
    assert!(trace(1) == trace(1));
    assert!(trace(1) != trace(2));
}
