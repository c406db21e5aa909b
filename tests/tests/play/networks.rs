//! A full match over narrow, paused and interrupted links.

use hindsight_net::transport::{Direction, LaneStats};
use hindsight_tests::{duel_among_bots, run, scenario, watch};
use hindsight_tools::lab::{PlayerReport, Report, Step};

const OUTAGE: &str = include_str!("../../scenarios/outage.toml");
const TIGHT_BUDGET: &str = include_str!("../../scenarios/tight-budget.toml");
const UPLINK_SPIKE: &str = include_str!("../../scenarios/uplink-spike.toml");

#[track_caller]
fn honest_shooter(report: &Report) -> &PlayerReport {
    let shooter = &report.players["shooter"];
    assert!(shooter.connected && shooter.longest_freeze_ms < 120.0);
    assert_eq!(shooter.mispredictions, 0);
    assert_eq!(shooter.shots_fired, shooter.shots_accepted + shooter.shots_refused);
    let blameless = ["move_voided", "outage", "starved", "too_old", "weapon_not_ready"];
    assert!(shooter.reasons.keys().all(|why| blameless.contains(&&**why)), "{:?}", shooter.reasons);
    assert!(report.rewind_error_cm.max <= 0.1 && report.rewind_error_cm.shots > 10);
    shooter
}

#[test]
fn an_outage_is_called_one_and_its_shots_are_refused() {
    let report = run(&scenario(OUTAGE));
    let reasons = &honest_shooter(&report).reasons;
    assert_eq!(reasons.keys().collect::<Vec<_>>(), ["move_voided", "outage"]);
}

#[test]
fn shots_fired_into_an_outage_that_outlasts_the_scenario_get_their_verdicts() {
    let text = OUTAGE.replace("seconds = 8", "seconds = 4").replace("seconds=1", "seconds=6");
    assert!(honest_shooter(&run(&scenario(&text))).shots_refused >= 3);

    let report = run(&scenario(&OUTAGE.replace("seconds=1", "seconds=60")));
    let shooter = &report.players["shooter"];
    assert!(!shooter.connected && shooter.reasons["disconnected"] > 15);
    assert_eq!(shooter.shots_fired, shooter.shots_accepted + shooter.shots_refused);
}

#[test]
fn a_rewind_that_a_tight_budget_makes_inexact_is_flagged() {
    // Whether the target itself is starved at a shot, or only a bot, depends on the seed.
    let flagged_error_cm = [1, 2, 3].map(|seed| {
        let report = run(&scenario(&format!("seed = {seed}\n{TIGHT_BUDGET}")));
        assert!(honest_shooter(&report).reasons.contains_key("starved"));
        report.clamped_error_cm.max
    });
    assert!(flagged_error_cm.iter().any(|&error| error > 100.0));
}

#[test]
fn a_spike_on_the_uplink_costs_at_most_three_corrections_and_none_if_the_server_waits() {
    let report = run(&scenario(UPLINK_SPIKE));
    assert!((1..=3).contains(&honest_shooter(&report).corrections));

    let text = UPLINK_SPIKE.replace("seconds=1", "seconds=0.8");
    let report = run(&scenario(&format!("move_timeout_ms = 1000\n{text}")));
    assert_eq!(honest_shooter(&report).corrections, 0);
}

#[test]
fn the_ping_is_the_networks_at_twenty_ticks_a_second() {
    let text = "seconds = 5\ntick_rate = 20\nlink = { delay_ms = [11, 11] }\nbots = 3";
    for player in run(&scenario(text)).players.values() {
        assert!((player.rtt_ms - 22.0).abs() < 2.0, "{}", player.rtt_ms);
    }
}

#[test]
fn a_busy_server_is_joined_and_played_on_through_a_small_mtu() {
    for mtu in [1000, 576] {
        let link = format!("{{ delay_ms = [20, 25], down.mtu = {mtu}, up.mtu = {mtu} }}");
        let report = run(&scenario(&duel_among_bots(5.0, 64, &link)));
        let shooter = honest_shooter(&report);
        assert_eq!((shooter.moves_forced, shooter.shots_clamped), (0, 0));
    }
}

/// Prints the table in docs/networks.md.
#[test]
fn thirty_two_bots_fill_a_narrow_link_and_leave_its_queue_short() {
    const PAUSE_ENDS_S: f64 = 22.0;
    for kbit in [256, 128, 64] {
        let link = format!("{{ delay_ms = [20, 25], down.kbit = {kbit} }}");
        let pause =
            "[[event]]\nat_s = 20\nkind = 'pause'\nplayer = 'shooter'\nseconds = 2\nway = 'down'";
        let text = duel_among_bots(45.0, 32, &link) + pause;
        let [mut before, mut after] = [(); 2].map(|()| LaneStats::default());
        let report = watch(&scenario(&text), |lab, step, time| {
            let link = &lab.actors[0].link;
            match time {
                _ if step != Step::Frame(0) => {}
                ..20.0 => before = link.stats(Direction::Incoming),
                _ if time < PAUSE_ENDS_S + 3.0 => link.reset_stats(),
                ..45.0 => after = link.stats(Direction::Incoming),
                _ => {}
            }
        });
        let shooter = honest_shooter(&report);
        let used =
            [&before, &after].map(|stats| stats.bytes as f64 / 20.0 / 125.0 / f64::from(kbit));
        let waits = [&before, &after].map(|stats| stats.wait_quantile(0.95).as_millis());
        println!(
            "| {kbit} | {:.0}% | {} | {:.0}% | {} | {:.0} | {} of {} | {:.3} |",
            used[0] * 100.0,
            waits[0],
            used[1] * 100.0,
            waits[1],
            shooter.view_delay_ms,
            shooter.hits,
            shooter.shots_fired,
            report.rewind_error_cm.max,
        );
        assert!(waits.iter().all(|&ms| ms <= 100));
        // The match needs less than 256 kbit/s, and must get all of that.
        assert!(used.iter().all(|&share| share >= if kbit == 256 { 0.45 } else { 0.7 }));
        assert!(shooter.hits * 10 >= shooter.shots_fired * 9 && shooter.moves_forced == 0);
    }
}
