//! Whatever the network does short of a time-out, play is soon back to normal, and nobody is blamed.

use hindsight_net::transport::{Direction, LinkProfile};
use hindsight_net::{Moment, ViewFault};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::crowd::{Game, Verdict, joining, link, playing, verdicts};
use crate::walk::{config, ids, seconds, seeds};

/// How a stretch of play went.
#[derive(Debug)]
struct Stretch {
    mean_view_delay_ms: f64,
    /// The server's ticks, less the client's moves.
    moves_missing: i64,
    moves_forced: u64,
}

fn play(rig: &mut Game, span_s: u32) -> Stretch {
    let start = Moment::from(config(Default::default()).start_tick);
    let counts = |rig: &Game| {
        let forced = rig.server.stats(ids(rig, 0).0).expect("still connected").moves_forced;
        (rig.players[0].client.stats().moves_sent as i64, forced)
    };
    let (moves_before, forced_before) = counts(rig);
    let mut delay_ticks = 0.0;
    for _ in 0..span_s * 60 {
        rig.run(seconds(1.0 / 60.0));
        delay_ticks += start.offset(rig.now().as_secs_f64() * 60.0).since(rig.hooks.view_time);
    }
    let (moves, forced) = counts(rig);
    Stretch {
        mean_view_delay_ms: delay_ticks / f64::from(span_s * 60) * 1000.0 / 60.0,
        moves_missing: i64::from(span_s * 60) - (moves - moves_before),
        moves_forced: forced - forced_before,
    }
}

fn is_honest(verdict: &Verdict) -> bool {
    use ViewFault::{Outage, Starved, TooOld};
    matches!(
        verdict,
        Verdict::Exact | Verdict::Voided | Verdict::Flagged(Outage | Starved | TooOld)
    )
}

fn random_link(random: &mut Pcg32) -> LinkProfile {
    if random.random_ratio(1, 3) {
        return LinkProfile::NAMED[random.random_range(0..LinkProfile::NAMED.len())].1;
    }
    let delay = random.random_range(0..120);
    let delay_ms = [delay, delay + random.random_range(0..=delay / 2 + 5)];
    let rates = [None, Some(160), Some(256), Some(1000)];
    let mut link = link(delay_ms, random.random_range(0.0..0.05), rates[random.random_range(0..4)]);
    link.up.kbit = rates[random.random_range(0..4)];
    link
}

/// Plays through one fault, up to the moment at which it ends.
fn suffer(rig: &mut Game, usual: LinkProfile, random: &mut Pcg32) {
    let longest = [0.5, 2.0, 9.0][random.random_range(0..3)];
    let span = seconds(random.random_range(0.1..longest));
    let (link, until) = (rig.players[0].link.clone(), rig.now() + span);
    let (mut narrow, kbit) = (usual, Some(random.random_range(24..100)));
    let kind = random.random_range(0..10);
    println!("fault {kind} for {span:?} at {:?}, {kbit:?} kbit/s", rig.now());
    match kind {
        0 => link.outage_until(until),
        1 => link.pause_until(Direction::Incoming, until),
        2 => link.pause_until(Direction::Outgoing, until),
        3 => [Direction::Incoming, Direction::Outgoing]
            .into_iter()
            .for_each(|way| link.pause_until(way, until)),
        4 => link.hold_outgoing_until(until),
        5 => rig.players[0].stall(span),
        6 => rig.stall_server(span),
        7 => narrow.down.kbit = kbit,
        8 => narrow.up.kbit = kbit,
        _ => [&mut narrow.down, &mut narrow.up].into_iter().for_each(|lane| lane.kbit = kbit),
    }
    link.set_profile(narrow);
    rig.run(span);
    link.set_profile(usual);
}

#[test]
fn two_seconds_after_any_faults_the_client_moves_and_sees_as_before() {
    let mut failures = Vec::new();
    for seed in seeds(150) {
        let mut random = Pcg32::seed_from_u64(seed);
        let usual = random_link(&mut random);
        let mut rig = playing([1, 32][random.random_range(0..2)], usual, seed);
        rig.players[0].fps = [60, 144, 40][random.random_range(0..3)];
        rig.run(seconds(3.0));
        let before = play(&mut rig, 4);
        for _ in 0..random.random_range(1..=3) {
            // Long enough to be heard, or two faults would be one that outlasts the time-out.
            rig.run(seconds(random.random_range(1.0..2.0)));
            suffer(&mut rig, usual, &mut random);
        }
        rig.run(seconds(2.0));
        let after = play(&mut rig, 1);
        let later = play(&mut rig, 3);
        println!("{before:?}\n{after:?}\n{later:?}");
        // A frame is up to two ticks long, and the clock keeps adjusting by a per cent or two.
        let is_normal = |stretch: &Stretch| {
            stretch.moves_missing.abs() <= 3
                // A long burst of loss voids a move on its own now and then.
                && (stretch.moves_forced == 0 || !usual.up.burst.is_zero())
                && stretch.mean_view_delay_ms <= before.mean_view_delay_ms + 50.0
        };
        let blamed: Vec<_> = verdicts(&mut rig).into_iter().filter(|it| !is_honest(it)).collect();
        let mispredictions = rig.players[0].mispredictions().count();
        if !is_normal(&after) || !is_normal(&later) || !blamed.is_empty() || mispredictions > 0 {
            println!("FAILED: seed {seed}, {blamed:?}, {mispredictions} mispredictions");
            failures.push(seed);
        }
    }
    assert_eq!(failures, [0; 0]);
}

#[test]
fn a_gap_of_just_under_ten_seconds_disconnects_nobody() {
    for (seed, usual) in (0..).zip([LinkProfile::PERFECT, LinkProfile::AVERAGE]) {
        for is_lossy in [true, false] {
            let mut rig = playing(32, usual, seed);
            let (link, until) = (rig.players[0].link.clone(), rig.now() + seconds(9.95));
            match is_lossy {
                true => link.outage_until(until),
                false => link.pause_until(Direction::Incoming, until),
            }
            rig.run(seconds(12.0));
            assert_eq!(play(&mut rig, 2).moves_forced, 0);
        }
    }
}

#[test]
fn one_spike_on_the_uplink_costs_at_most_three_corrections() {
    for seed in seeds(24) {
        let mut rig = playing(8, LinkProfile::NAMED[seed as usize % 3].1, seed);
        let span = seconds([0.3, 0.5, 1.0, 3.0, 8.0][seed as usize % 5]);
        let (before, until) = (rig.players[0].corrections().len(), rig.now() + span);
        match seed % 2 {
            0 => rig.players[0].link.hold_outgoing_until(until),
            _ => rig.players[0].link.outage_until(until),
        }
        rig.run(span + seconds(4.0));
        let corrections = &rig.players[0].corrections()[before..];
        assert!(corrections.len() <= 3, "{corrections:?}");
    }
}

#[test]
fn a_much_longer_path_voids_moves_only_until_the_server_can_say_so() {
    for (seed, delay_ms) in (0..).zip([300, 500, 800]) {
        let mut rig = playing(8, link([20, 25], 0.0, None), seed);
        rig.players[0].link.set_profile(link([delay_ms, delay_ms + 5], 0.0, None));
        // The report makes a round trip, must hold for a moment, and the next move goes one way.
        let most = (3 * delay_ms + 600) * 60 / 1000;
        let forced = play(&mut rig, 10).moves_forced;
        assert!(forced <= most, "{forced} forced at {delay_ms} ms");
    }
}

#[test]
fn a_lead_that_rose_for_a_slow_spell_is_soon_given_back() {
    for (seed, delay_ms) in (0..).zip([350, 400, 450]) {
        let usual = link([20, 25], 0.0, None);
        let mut rig = playing(8, usual, seed);
        rig.players[0].link.set_profile(link([delay_ms, delay_ms + 5], 0.0, None));
        rig.run(seconds(2.0));
        rig.players[0].link.set_profile(usual);
        let shedding = play(&mut rig, 2);
        assert!(shedding.moves_missing > 10, "the lead never rose: {shedding:?}");
        let after = play(&mut rig, 1);
        assert!(after.moves_missing <= 2 && after.moves_forced == 0, "{delay_ms} ms: {after:?}");
        assert_eq!(verdicts(&mut rig).into_iter().find(|it| !is_honest(it)), None);
    }
}

#[test]
fn a_fault_in_the_middle_of_the_join_blames_nobody() {
    for seed in seeds(60) {
        let mut random = Pcg32::seed_from_u64(seed);
        let usual = link([20, 25], 0.0, None);
        let mut rig = joining(2, usual, seed, |_| {});
        rig.run(seconds(random.random_range(0.11..0.3)));
        let span = seconds(random.random_range(0.2..0.6));
        match seed % 3 {
            0 => rig.players[0].link.pause_until(Direction::Incoming, rig.now() + span),
            1 => rig.players[0].stall(span),
            _ => rig.stall_server(span),
        }
        rig.run(seconds(5.0));
        assert_eq!(verdicts(&mut rig).into_iter().find(|it| !is_honest(it)), None);
    }
}

#[test]
fn a_push_still_reaches_a_player_whose_moves_are_not_arriving() {
    let mut rig = playing(1, LinkProfile::AVERAGE, 1);
    rig.players[0].link.hold_outgoing_until(rig.now() + seconds(3.0));
    rig.run(seconds(1.0));
    let before = rig.players[0].corrections().len();
    rig.server.alter(ids(&rig, 0).0, |body| body.x = 10_000_000);
    rig.run(seconds(1.5));
    assert!(rig.players[0].client.state().unwrap().x > 10_000_000);
    assert_eq!(rig.players[0].corrections().len(), before + 1);
}

#[test]
fn the_wait_for_a_late_move_is_the_servers_to_set() {
    for (timeout_s, is_forced) in [(0.0, true), (0.25, true), (0.8, false)] {
        let set =
            |config: &mut hindsight_net::ServerConfig| config.move_timeout = seconds(timeout_s);
        let mut rig = joining(1, LinkProfile::AVERAGE, 1, set);
        rig.settle();
        rig.players[0].link.outage_until(rig.now() + seconds(0.55));
        assert_eq!(play(&mut rig, 3).moves_forced > 0, is_forced, "waiting {timeout_s} s");
        assert_eq!(verdicts(&mut rig).contains(&Verdict::Voided), is_forced);
    }
}

#[test]
fn a_clock_that_leaps_or_stops_is_set_right() {
    // For a second, the clock runs at 0, 5 or 2,000 times its speed.
    for (seed, ppm) in (0..).zip([-1_000_000, 4_000_000, 2_000_000_000]) {
        let mut rig = playing(8, LinkProfile::AVERAGE, seed);
        rig.hooks.holds_fire = true;
        let before = play(&mut rig, 2);
        rig.players[0].clock_ppm = ppm;
        rig.run(seconds(if ppm > 1 << 30 { 0.02 } else { 1.0 }));
        rig.players[0].clock_ppm = 0;
        rig.run(seconds(4.0));
        if rig.players[0].client.ended().is_some() {
            assert!(ppm > 1 << 30, "only a leap beyond the time-out may end the connection");
            continue;
        }
        let after = play(&mut rig, 2);
        assert!(after.moves_missing.abs() <= 3 && after.moves_forced == 0, "{after:?}");
        assert!((after.mean_view_delay_ms - before.mean_view_delay_ms).abs() < 50.0, "{after:?}");
        assert_eq!(rig.players[0].mispredictions().next(), None);
    }
}

#[test]
fn a_rewind_is_exact_or_flagged_however_tight_the_budget() {
    for (seed, (targets, budget)) in (0..).zip([(32, 1000), (80, 1000), (400, 1000), (600, 3000)]) {
        let mut rig = joining(targets, LinkProfile::AVERAGE, seed, |config| {
            config.bytes_per_second = Some(budget);
            config.max_rewind = seconds(0.5);
        });
        rig.run(seconds(40.0));
        let verdicts = verdicts(&mut rig);
        assert!(!verdicts.contains(&Verdict::Inexact));
        assert_eq!(verdicts.contains(&Verdict::Flagged(ViewFault::Starved)), targets >= 400);
    }
}
