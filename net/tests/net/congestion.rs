//! A narrow path is filled but not flooded, and a wide one is not throttled.

use std::time::Duration;

use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{LinkStats, TickRate};

use crate::crowd::{Game, Verdict, joining, link, playing, verdicts};
use crate::walk::{LINKS, ids, seconds, seeds};

const DOWN: Direction = Direction::Incoming;
const UP: Direction = Direction::Outgoing;
const LONGEST_WAIT: Duration = Duration::from_millis(100);

fn downlink(rig: &Game) -> LinkStats {
    rig.server.stats(ids(rig, 0).0).unwrap().link
}

/// The 95th percentile of the wait at the bottleneck, and the kbit/s that crossed it.
fn measure(rig: &mut Game, way: Direction, span_s: f64) -> (Duration, f64) {
    rig.players[0].link.reset_stats();
    rig.run(seconds(span_s));
    let stats = rig.players[0].link.stats(way);
    let figures = (stats.wait_quantile(0.95), stats.bytes as f64 / span_s / 125.0);
    println!("{figures:?}, {} dropped", stats.dropped);
    figures
}

#[track_caller]
fn assert_fills(rig: &mut Game, way: Direction, kbit: u32) {
    rig.run(seconds(3.0));
    for span_s in [5.0, 30.0] {
        let (wait, used) = measure(rig, way, span_s);
        assert!(wait <= LONGEST_WAIT && used >= 0.7 * f64::from(kbit), "at {kbit} kbit/s");
    }
}

#[test]
fn a_narrow_downlink_is_filled_with_a_short_queue_from_the_join_on_and_after_any_change() {
    let paths = [([20, 25], 0.0), ([30, 60], 0.01), ([0, 0], 0.0), ([50, 55], 0.05)];
    for seed in seeds(4) {
        let (delay_ms, loss) = paths[seed as usize % 4];
        let mut rig = joining(120, link(delay_ms, loss, Some(64)), seed, |_| {});
        assert_fills(&mut rig, DOWN, 64);
        for kbit in [256, 128, 48] {
            rig.players[0].link.set_profile(link(delay_ms, loss, Some(kbit)));
            assert_fills(&mut rig, DOWN, kbit);
            rig.players[0].link.pause_until(DOWN, rig.now() + seconds(2.0));
            rig.run(seconds(2.0));
            assert_fills(&mut rig, DOWN, kbit);
        }
        assert!(!verdicts(&mut rig).contains(&Verdict::Inexact));
    }
}

#[test]
fn both_ends_know_the_estimate_while_it_limits_them() {
    let mut rig = playing(120, link([20, 25], 0.0, Some(128)), 1);
    rig.run(seconds(5.0));
    let told = rig.players[0].client.stats().downlink_bandwidth.unwrap();
    assert!(downlink(&rig).is_congested && !rig.players[0].client.stats().link.is_congested);
    assert!([told, downlink(&rig).bandwidth].iter().all(|bytes| (13_000..19_000).contains(bytes)));

    rig.players[0].link.set_profile(link([20, 25], 0.0, None));
    rig.run(seconds(5.0));
    assert_eq!(rig.players[0].client.stats().downlink_bandwidth, None);
    assert!(!downlink(&rig).is_congested);
}

#[test]
fn a_narrow_uplink_loses_no_move_and_does_not_throttle_the_downlink() {
    let (_, wanted) = measure(&mut playing(120, link([20, 25], 0.0, None), 1), DOWN, 10.0);
    let mut narrow = link([20, 25], 0.0, None);
    narrow.up.kbit = Some(16);
    let mut rig = playing(120, narrow, 1);
    assert_fills(&mut rig, UP, 16);
    let forced = |rig: &Game| rig.server.stats(ids(rig, 0).0).unwrap().moves_forced;
    let before = forced(&rig);
    assert!(measure(&mut rig, DOWN, 10.0).1 > 0.98 * wanted);
    assert_eq!(forced(&rig), before);
}

#[test]
fn calls_and_their_resends_keep_to_the_path_in_both_directions() {
    let mut narrow = link([20, 25], 0.03, Some(128));
    narrow.up.kbit = Some(128);
    for way in [DOWN, UP] {
        let mut rig = playing(8, narrow, 1);
        let entity = ids(&rig, 0).1;
        for _ in 0..4 {
            match way {
                DOWN => rig.server.call(entity, &"x".repeat(200_000)).unwrap(),
                UP => rig.players[0].client.call(entity, &vec![7u16; 200_000]).unwrap(),
            }
        }
        assert_fills(&mut rig, way, 128);
        assert!(rig.server.stats(ids(&rig, 0).0).unwrap().moves_forced < 30);
    }
}

#[test]
fn a_buffer_too_short_to_show_much_delay_is_not_overrun() {
    let mut shallow = link([20, 25], 0.0, Some(1000));
    shallow.down.queue_bytes = 3000;
    let mut rig = playing(1000, shallow, 1);
    assert_fills(&mut rig, DOWN, 1000);
    let stats = rig.players[0].link.stats(DOWN);
    assert!(stats.dropped * 8 < stats.datagrams, "{} of {}", stats.dropped, stats.datagrams);
}

#[test]
fn loss_jitter_and_drift_are_not_throttled() {
    let mut bursty = link([30, 60], 0.05, None);
    bursty.down.burst = seconds(0.06);
    for seed in seeds(10) {
        let mut rig = playing(60, [&LINKS[..], &[bursty]].concat()[seed as usize % 5], seed);
        rig.players[0].clock_ppm = [0, 500, -500, 20_000][seed as usize % 4];
        rig.run(seconds(2.0));
        let sent = rig.players[0].link.clone();
        sent.reset_stats();
        rig.run(seconds(120.0));
        let snapshots = sent.stats(DOWN).datagrams;
        // A burst of a quarter of a second looks like an outage, and blocks the sender for a moment.
        let least_percent = if seed % 5 == 4 { 98 } else { 99 };
        assert!(snapshots >= 120 * 60 * least_percent / 100, "{snapshots} snapshots");
    }
}

#[test]
fn a_longer_path_is_not_taken_for_a_queue() {
    for (seed, longer_ms) in (0..).zip([40, 100, 250, 600]) {
        let mut rig = playing(60, link([10, 15], 0.0, None), seed);
        let (_, wanted) = measure(&mut rig, DOWN, 5.0);
        rig.players[0].link.set_profile(link([10 + longer_ms, 15 + longer_ms], 0.0, None));
        rig.run(seconds(6.0));
        assert!(measure(&mut rig, DOWN, 5.0).1 > 0.98 * wanted, "{longer_ms} ms longer");
    }
}

#[test]
fn little_is_sent_while_no_acknowledgement_comes() {
    let mut rig = playing(120, LinkProfile::AVERAGE, 1);
    rig.players[0].link.outage_until(rig.now() + seconds(6.0));
    rig.run(seconds(0.6));
    let sent =
        |rig: &Game| [downlink(rig), rig.players[0].client.stats().link].map(|it| it.bytes_sent);
    let before = sent(&rig);
    rig.run(seconds(5.0));
    let [down, up] = [0, 1].map(|end| (sent(&rig)[end] - before[end]) / 5);
    assert!((50..300).contains(&down) && (50..1000).contains(&up), "{down} and {up} B/s");
}

#[test]
fn a_configured_budget_stays_the_upper_limit() {
    for (kbit, least, most) in [(1000, 7000, 8000), (32, 2500, 4000)] {
        let cap = |config: &mut hindsight_net::ServerConfig| config.bytes_per_second = Some(8000);
        let mut rig = joining(120, link([20, 25], 0.0, Some(kbit)), 1, cap);
        rig.run(seconds(5.0));
        let before = downlink(&rig).bytes_sent;
        assert!(measure(&mut rig, DOWN, 20.0).0 <= LONGEST_WAIT);
        let per_second = (downlink(&rig).bytes_sent - before) / 20;
        assert!((least..=most + 10).contains(&per_second), "{per_second} B/s");
    }
}

#[test]
fn the_ping_leaves_out_the_waits_for_ticks_and_frames() {
    for (seed, (hz, fps)) in (0..).zip([(20, 60), (20, 20), (10, 144), (60, 15), (128, 60)]) {
        let rate = |config: &mut hindsight_net::ServerConfig| {
            config.tick_rate = TickRate::new(hz).unwrap()
        };
        let mut rig = joining(1, link([11, 11], 0.0, None), seed, rate);
        rig.players[0].fps = fps;
        rig.run(seconds(10.0));
        for ping in [downlink(&rig).rtt, rig.players[0].client.stats().link.rtt] {
            assert!(
                ping.abs_diff(seconds(0.022)) < seconds(0.003),
                "{ping:?} at {hz} Hz, {fps} fps"
            );
        }
    }
}
