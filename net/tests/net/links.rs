//! The simulated link, against arithmetic.

use std::time::Duration;

use hindsight_net::transport::Direction::{Incoming, Outgoing};
use hindsight_net::transport::{
    Conditioned, Lane, Link, LinkProfile, MAX_DATAGRAM, MemoryNetwork, MemoryTransport, Transport,
};

const ZERO: Duration = Duration::ZERO;
/// With its headers, 1,000 bytes. At 80 kbit/s that takes 100 ms.
const PAYLOAD: [u8; 972] = [0; 972];

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn with_down(change: impl FnOnce(&mut Lane)) -> LinkProfile {
    let mut profile = LinkProfile::PERFECT;
    change(&mut profile.down);
    profile
}

fn at_kbit(kbit: u32) -> LinkProfile {
    let mut profile = with_down(|down| down.kbit = Some(kbit));
    profile.up = profile.down;
    profile
}

/// When, in ms, each datagram that `end` can read at `now` arrived.
fn arrivals(end: &mut impl Transport, now: Duration) -> Vec<u128> {
    let next =
        || end.receive(&mut [0; MAX_DATAGRAM], now).map(|_| (now - end.waited()).as_millis());
    std::iter::from_fn(next).collect()
}

struct Pair {
    network: MemoryNetwork,
    server: MemoryTransport,
    client: MemoryTransport,
    link: Link,
}

impl Pair {
    fn new(profile: LinkProfile) -> Pair {
        let seed = 1;
        println!("seed {seed}");
        let network = MemoryNetwork::new();
        let link = Link::new(profile, seed);
        Pair { server: network.bind(), client: network.bind_through(link.clone()), network, link }
    }

    fn send_down(&mut self, count: usize, payload: &[u8]) {
        (0..count).for_each(|_| self.server.send(self.client.local_addr(), payload, ZERO));
    }

    fn send_up(&mut self, count: usize) {
        (0..count).for_each(|_| self.client.send(self.server.local_addr(), &PAYLOAD, ZERO));
    }

    fn down_by(&mut self, time_ms: u64) -> Vec<u128> {
        self.network.set_time(ms(time_ms));
        arrivals(&mut self.client, ms(time_ms))
    }

    fn up_by(&mut self, time_ms: u64) -> Vec<u128> {
        self.network.set_time(ms(time_ms));
        arrivals(&mut self.server, ms(time_ms))
    }
}

#[test]
fn a_bottleneck_spaces_datagrams_by_their_size_before_the_delay_and_in_one_direction() {
    let mut profile = with_down(|down| down.kbit = Some(80));
    profile.min_delay = ms(7);
    profile.max_delay = ms(7);
    let mut pair = Pair::new(profile);
    pair.send_down(3, &PAYLOAD);
    pair.send_up(2);
    assert_eq!(pair.down_by(1000), [107, 207, 307]);
    assert_eq!(pair.up_by(1000), [7, 7]);

    let stats = pair.link.stats(Incoming);
    assert_eq!((stats.datagrams, stats.bytes, stats.dropped), (3, 3000, 0));
    assert_eq!([0.3, 0.6, 1.0].map(|share| stats.wait_quantile(share).as_millis()), [0, 100, 200]);
    assert_eq!(pair.link.stats(Outgoing).bytes, 2000);

    // The idle time has earned no credit.
    pair.link.reset_stats();
    pair.send_down(1, &PAYLOAD);
    assert_eq!(pair.down_by(2000), [1107]);
    assert_eq!(pair.link.stats(Incoming).bytes, 1000);
    assert_eq!(pair.link.stats(Incoming).wait_quantile(1.0), ZERO);
}

#[test]
fn a_full_queue_drops_the_newest_until_it_has_room() {
    let mut profile = at_kbit(80);
    profile.down.queue_bytes = 3000;
    let mut pair = Pair::new(profile);
    (0..5).for_each(|number| pair.send_down(1, &[number; PAYLOAD.len()]));
    pair.network.set_time(ms(100));
    (5..7).for_each(|number| pair.send_down(1, &[number; PAYLOAD.len()]));
    pair.network.set_time(ms(1000));
    let mut buffer = PAYLOAD;
    let next = || pair.client.receive(&mut buffer, ZERO).map(|_| buffer[PAYLOAD.len() - 1]);
    assert_eq!(std::iter::from_fn(next).collect::<Vec<_>>(), [0, 1, 2, 5]);
    assert_eq!(pair.link.stats(Incoming).dropped, 3);
}

#[test]
fn a_pause_and_a_new_rate_apply_to_what_is_already_queued() {
    let mut pair = Pair::new(at_kbit(80));
    pair.send_up(5);
    assert_eq!(pair.up_by(150), [100]);
    pair.link.pause_until(Outgoing, ms(1000));
    assert_eq!(pair.up_by(1100), [1050]);
    pair.link.set_profile(at_kbit(160));
    assert_eq!(pair.up_by(1200), [1125, 1175]);
    pair.link.set_profile(LinkProfile::PERFECT);
    assert_eq!(pair.up_by(1300), [1200]);
}

#[test]
fn a_pause_on_an_unlimited_link_loses_nothing_and_ends_at_once() {
    let mut pair = Pair::new(LinkProfile::PERFECT);
    pair.link.pause_until(Incoming, ms(500));
    pair.send_down(2, &PAYLOAD);
    pair.send_up(1);
    assert_eq!(pair.up_by(0), [0]);
    assert_eq!(pair.down_by(499), []);
    pair.send_down(1, &PAYLOAD);
    assert_eq!(pair.down_by(600), [500; 3]);
    assert_eq!(pair.link.stats(Incoming).wait_quantile(0.5), ms(500));
}

#[test]
fn held_datagrams_reach_the_bottleneck_together() {
    let mut pair = Pair::new(at_kbit(80));
    pair.link.hold_outgoing_until(ms(500));
    pair.send_up(2);
    assert_eq!(pair.up_by(1000), [600, 700]);
}

#[test]
fn a_traces_opportunities_are_shared_spanned_wasted_and_repeated() {
    let mut pair = Pair::new(LinkProfile::PERFECT);
    pair.link.set_trace(Incoming, "10\n30\n100".parse().unwrap(), ZERO, ZERO);
    pair.send_down(4, &PAYLOAD);
    assert_eq!(pair.down_by(101), [10, 30, 30, 100]);
    assert_eq!(pair.link.stats(Incoming).wait_quantile(0.25).as_millis(), 10);
    // Had the 500 spare bytes at 100 ms been kept, both would leave at 110 ms.
    pair.send_down(2, &PAYLOAD);
    assert_eq!(pair.down_by(1000), [110, 130]);
}

#[test]
fn a_trace_starts_at_its_time_and_offset_and_a_pause_wastes_it() {
    let mut pair = Pair::new(LinkProfile::PERFECT);
    pair.link.set_trace(Incoming, "10\n30\n100".parse().unwrap(), ms(1000), ms(225));
    pair.send_down(1, &PAYLOAD);
    assert_eq!(pair.down_by(1000), [0]);
    pair.send_down(5, &PAYLOAD[..722]);
    assert_eq!(pair.down_by(1010), [1005, 1005]);
    pair.link.pause_until(Incoming, ms(1080));
    assert_eq!(pair.down_by(1090), [1085, 1085]);
    pair.link.clear_trace(Incoming);
    assert_eq!(pair.down_by(2000), [1090]);
}

#[test]
fn only_payloads_over_the_mtu_vanish() {
    let mut pair = Pair::new(with_down(|down| down.mtu = Some(576)));
    pair.send_down(1, &PAYLOAD[..576]);
    pair.send_down(2, &PAYLOAD[..577]);
    pair.send_up(1);
    assert_eq!((pair.down_by(0).len(), pair.up_by(0).len()), (1, 1));
    assert_eq!(pair.link.stats(Incoming).lost, 2);
}

#[test]
fn what_is_lost_has_taken_its_turn_at_the_bottleneck() {
    let mut profile = at_kbit(80);
    profile.loss = 0.5;
    let mut pair = Pair::new(profile);
    pair.send_down(1000, &PAYLOAD);
    let arrived = pair.down_by(50_000).len() as u64;
    assert!((210..290).contains(&arrived), "{arrived} arrived");
    assert_eq!(pair.link.stats(Incoming).lost, 500 - arrived);
}

#[test]
fn bursts_belong_to_their_lane() {
    let mut profile = with_down(|down| down.burst = ms(100));
    profile.loss = 0.5;
    let mut pair = Pair::new(profile);
    pair.send_down(100, &PAYLOAD);
    pair.send_up(100);
    assert!([0, 100].contains(&pair.down_by(0).len()));
    assert!((30..70).contains(&pair.up_by(0).len()));
}

#[test]
fn a_bottleneck_serves_two_senders_in_order_of_arrival() {
    let mut pair = Pair::new(at_kbit(80));
    let slow = Link::new(LinkProfile::new(ms(500), ms(500), 0.0, 0.0).unwrap(), 1);
    pair.network.bind_through(slow).send(pair.client.local_addr(), &PAYLOAD, ZERO);
    pair.send_down(1, &PAYLOAD);
    assert_eq!(pair.down_by(1000), [100, 600]);
}

#[test]
fn a_queue_outlives_its_sender() {
    let mut pair = Pair::new(at_kbit(80));
    pair.send_up(2);
    let address = pair.client.local_addr();
    drop(pair.client);
    let _successor = pair.network.rebind(address, None).unwrap();
    pair.network.set_time(ms(1000));
    assert_eq!(arrivals(&mut pair.server, ms(1000)), [100, 200]);
}

#[test]
fn absurd_settings_do_not_panic() {
    for kbit in [None, Some(0), Some(1), Some(u32::MAX)] {
        for (size, span) in [(0, Duration::from_nanos(1)), (usize::MAX, Duration::MAX)] {
            for loss in [f64::NAN, -1.0, 0.5, 2.0] {
                let mut profile = with_down(|down| {
                    down.kbit = kbit;
                    down.queue_bytes = size;
                    down.burst = span;
                });
                profile.up.mtu = Some(size);
                profile.loss = loss;
                let mut pair = Pair::new(profile);
                pair.link.set_trace(Outgoing, "1".parse().unwrap(), span, span);
                for time in [ZERO, ms(5), ms(1), Duration::MAX, Duration::MAX] {
                    pair.network.set_time(time);
                    pair.send_down(2, &PAYLOAD);
                    pair.send_up(2);
                }
                assert_eq!(pair.link.stats(Incoming).datagrams == 0, kbit == Some(0));
            }
        }
    }
}

#[test]
fn a_steady_bottleneck_allocates_nothing() {
    let mut profile = at_kbit(80);
    profile.down.queue_bytes = 10_000;
    let mut pair = Pair::new(profile);
    let mut run = |steps: std::ops::Range<u64>| {
        for step in steps {
            pair.network.set_time(ms(step * 100));
            pair.send_down(2, &PAYLOAD);
            pair.send_up(1);
            while pair.client.receive(&mut [0; MAX_DATAGRAM], ZERO).is_some() {}
            while pair.server.receive(&mut [0; MAX_DATAGRAM], ZERO).is_some() {}
        }
    };
    run(0..100);
    assert_eq!(allocation_counter::measure(|| run(100..1000)).count_total, 0);
}

#[test]
fn a_conditioned_datagram_enters_the_link_when_it_reached_the_inner_transport() {
    let network = MemoryNetwork::new();
    let mut far = network.bind();
    let mut near = Conditioned::new(network.bind(), Link::new(at_kbit(80), 1));
    for time_ms in [10, 20, 500] {
        network.set_time(ms(time_ms));
        far.send(near.local_addr(), &PAYLOAD, ZERO);
    }
    network.set_time(ms(900));
    assert_eq!(arrivals(&mut near, ms(900)), [110, 210, 600]);
}

#[test]
fn a_conditioned_queue_leaves_on_any_call_and_empties_when_dropped() {
    let network = MemoryNetwork::new();
    let mut far = network.bind();
    let link = Link::new(at_kbit(80), 1);
    let mut near = Conditioned::new(network.bind(), link.clone());
    (0..5).for_each(|_| near.send(far.local_addr(), &PAYLOAD, ZERO));
    near.flush(ms(199));
    assert_eq!(arrivals(&mut far, ZERO).len(), 1);
    near.receive(&mut [], ms(200));
    assert_eq!(arrivals(&mut far, ZERO).len(), 1);
    link.pause_until(Outgoing, Duration::MAX);
    drop(near);
    assert_eq!(arrivals(&mut far, ZERO).len(), 3);
}

#[test]
fn on_a_servers_transport_down_is_towards_the_peers_and_each_has_its_own_queue() {
    let network = MemoryNetwork::new();
    let link = Link::new(with_down(|down| down.kbit = Some(80)), 1);
    let mut server = Conditioned::per_peer(network.bind(), link.clone());
    let mut peers = [network.bind(), network.bind()];
    for peer in &mut peers {
        (0..3).for_each(|_| server.send(peer.local_addr(), &PAYLOAD, ZERO));
        peer.send(server.local_addr(), &PAYLOAD, ZERO);
    }
    assert_eq!(arrivals(&mut server, ZERO), [0, 0]);
    server.flush(ms(100));
    assert_eq!(peers.each_mut().map(|peer| arrivals(peer, ZERO).len()), [1, 1]);

    // This is how a server that is closing gets its goodbyes past the queues.
    link.set_profile(LinkProfile::PERFECT);
    server.send(peers[0].local_addr(), b"goodbye", ms(100));
    server.flush(ms(100));
    assert_eq!(peers.each_mut().map(|peer| arrivals(peer, ZERO).len()), [3, 2]);
}
