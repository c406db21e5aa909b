//! A full match over recorded mobile networks, from the first line of each trace to its last.

use hindsight_tests::{duel_among_bots, sample, scenario, watch};
use hindsight_tools::lab::Step;

/// A direction that carries nothing for this long has a gap.
const GAP_S: f64 = 0.25;
/// A link is clear while neither direction rests for longer. At that pace it carries 120 kbit/s,
/// which is a little less than the match needs.
const CLEAR_WITHIN_S: f64 = 0.1;
const RECOVERY_S: f64 = 2.0;

struct Frame {
    time_s: f64,
    view_delay_ms: f64,
    moves: u64,
}

/// The start and end of each time in which a direction rests for longer than `least_s`.
fn rests(trace: &str, least_s: f64) -> Vec<[f64; 2]> {
    let ways = ["down", "up"].map(|way| sample(&format!("traces/{trace}.{way}")));
    let rests_of = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let times: Vec<f64> = text.lines().map(|ms| ms.parse::<f64>().unwrap() / 1000.0).collect();
        let pairs = times.windows(2).map(|pair| [pair[0], pair[1]]);
        pairs.filter(|[from, to]| to - from > least_s).collect::<Vec<_>>()
    };
    ways.map(rests_of).concat()
}

/// Prints a row of the table in docs/networks.md.
fn play_through(trace: &str, seconds: f64, clear_spells: u32) {
    let path = |way| sample(&format!("traces/{trace}.{way}"));
    let link = format!(
        "{{ delay_ms = [20, 25], down.trace = {:?}, up.trace = {:?} }}",
        path("down"),
        path("up")
    );
    let mut frames = Vec::new();
    let report = watch(&scenario(&duel_among_bots(seconds, 32, &link)), |lab, step, time_s| {
        if step == Step::Frame(0) {
            let client = &lab.actors[0].client;
            let view_delay_ms = lab.server_time().since(client.frame().view_time) * 1000.0 / 60.0;
            frames.push(Frame { time_s, view_delay_ms, moves: client.net().stats().moves_sent });
        }
    });
    let mut delays: Vec<f64> = frames.iter().map(|frame| frame.view_delay_ms).collect();
    delays.sort_by(f64::total_cmp);
    let usual_ms = delays[delays.len() / 2];

    let (gaps, rests) = (rests(trace, GAP_S), rests(trace, CLEAR_WITHIN_S));
    let (mut recoveries, mut worst_ms) = (0, f64::MIN);
    // A gap is over once the last of the rests that follow close on it has ended.
    for &[_, clear_s] in &rests {
        let checked = clear_s + RECOVERY_S..clear_s + RECOVERY_S + 0.5;
        let stays_clear = rests.iter().all(|&[from, to]| to <= clear_s || from >= checked.end);
        let follows_a_gap = gaps.iter().any(|[_, to]| (0.0..5.0).contains(&(clear_s - to)));
        if !stays_clear || !follows_a_gap || checked.end > seconds {
            continue;
        }
        let after: Vec<_> = frames.iter().filter(|frame| checked.contains(&frame.time_s)).collect();
        let moves = after[after.len() - 1].moves - after[0].moves;
        let extra_ms = after.iter().map(|it| it.view_delay_ms - usual_ms).fold(f64::MIN, f64::max);
        println!(
            "clear at {clear_s} s: {moves} moves in {} frames, {extra_ms:+.0} ms",
            after.len()
        );
        assert!(moves + 3 >= after.len() as u64);
        recoveries += 1;
        worst_ms = worst_ms.max(extra_ms);
    }

    let shooter = &report.players["shooter"];
    println!(
        "| {trace} | {seconds} | {} | {:.1} | {:.0} | {usual_ms:.0} | {worst_ms:+.0} over {recoveries} | {:.0} | {} | {} of {} | {:?} |",
        gaps.len(),
        gaps.iter().map(|[from, to]| to - from).fold(0.0, f64::max),
        shooter.longest_freeze_ms,
        shooter.queue_delay_ms.p95,
        shooter.mispredictions,
        shooter.hits,
        shooter.shots_fired,
        shooter.reasons,
    );
    assert_eq!(recoveries, clear_spells, "a property of the trace alone");
    assert!(worst_ms <= 50.0);
    assert!(shooter.connected && shooter.mispredictions == 0 && shooter.longest_freeze_ms < 100.0);
    assert_eq!(shooter.shots_fired, shooter.shots_accepted + shooter.shots_refused);
    assert!(report.rewind_error_cm.max <= 0.1 && !shooter.reasons.contains_key("invented_gap"));
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn a_drive_on_lte() {
    play_through("ATT-LTE-driving-2016", 120.0, 2);
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn a_drive_on_umts() {
    play_through("TMobile-UMTS-driving", 928.0, 32);
}
