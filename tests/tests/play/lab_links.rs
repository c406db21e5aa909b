//! A scenario's links: their tables, their events and what the report says about them.

use hindsight_net::transport::Direction;
use hindsight_tests::{run, scenario, watch};
use hindsight_tools::scenario::Scenario;

const PLAYER: &str = "seconds = 4\n[[player]]\nname = 'p'\n";

fn event(at_s: f64, keys: &str) -> String {
    format!("[[event]]\nat_s = {at_s}\nplayer = 'p'\n{keys}\n")
}

/// The datagrams that crossed `p`'s link between two times: down, then up.
fn crossed(scenario: &Scenario, from_s: f64, to_s: f64) -> [u64; 2] {
    let mut counts = [0; 2];
    watch(scenario, |lab, _, time| {
        let link = &lab.actors[0].link;
        if time < from_s {
            link.reset_stats();
        } else if time < to_s {
            counts =
                [Direction::Incoming, Direction::Outgoing].map(|way| link.stats(way).datagrams);
        }
    });
    counts
}

#[test]
fn each_key_reaches_its_lane_and_a_players_link_replaces_the_scenarios() {
    let table = "{ down = { kbit = 128, queue_bytes = 64000 }, up = { mtu = 576, burst_ms = 50 } }";
    let players = scenario(&format!("link = {table}\nbots = 1\n{PLAYER}link = 'wifi'")).players;
    assert_eq!(Ok(players[0].link), "wifi".parse());
    let (down, up) = (players[1].link.down, players[1].link.up);
    assert_eq!((down.kbit, down.queue_bytes, down.mtu), (Some(128), 64_000, None));
    assert_eq!((up.kbit, up.queue_bytes, up.mtu), (None, 4_000_000, Some(576)));
    assert_eq!((down.burst.as_millis(), up.burst.as_millis()), (0, 50));
}

#[test]
fn an_unlimited_link_has_no_queue_and_counts_the_headers() {
    let report = &run(&scenario(PLAYER)).players["p"];
    assert_eq!(report.queue_delay_ms.p95, 0.0);
    let headers = report.down_link_bytes_per_s - report.down_bytes_per_s;
    assert!((headers / 28.0 - 60.0).abs() < 2.0, "{headers} bytes of headers a second");
    assert!((16.0..35.0).contains(&report.longest_freeze_ms), "{}", report.longest_freeze_ms);
}

#[test]
fn a_pause_stops_its_ways_and_a_shorter_one_does_not_end_it() {
    for (way, is_stopped) in
        [("way = 'down'", [true, false]), ("way = 'up'", [false, true]), ("", [true, true])]
    {
        let long = event(1.0, &format!("kind = 'pause'\nseconds = 1\n{way}"));
        let short = event(1.1, &format!("kind = 'pause'\nseconds = 0.1\n{way}"));
        let scenario = scenario(&format!("{PLAYER}{long}{short}"));
        assert_eq!(crossed(&scenario, 1.05, 1.99).map(|count| count == 0), is_stopped);
        assert!(crossed(&scenario, 1.99, 2.1).iter().all(|&count| count > 0));
    }
}

#[test]
fn a_trace_is_at_its_offset_at_time_0_and_a_link_event_ends_it() {
    let folder = tempfile::tempdir().unwrap();
    // Nothing crosses for the first 100 s, longer than players may take to join.
    let times: Vec<_> = (100_000..101_000).map(|ms| ms.to_string()).collect();
    std::fs::write(folder.path().join("gap.down"), times.join("\n")).unwrap();
    let link = "link = { down = { trace = 'gap.down', trace_skip_s = 99.5 } }\n";
    let text = format!("{PLAYER}{link}{}", event(3.0, "kind = 'link'\nlink = 'perfect'"));
    let scenario = Scenario::parse(&text, &folder.path().join("mine.toml")).unwrap();
    for (from_s, to_s, is_open) in
        [(0.01, 0.49, false), (0.49, 0.52, true), (1.52, 2.99, false), (3.5, 4.0, true)]
    {
        assert_eq!(crossed(&scenario, from_s, to_s)[0] > 0, is_open, "from {from_s} s");
    }
}

#[test]
fn the_queue_delay_is_the_wait_for_a_traces_next_opportunity() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("slots.down"), "50\n".repeat(10)).unwrap();
    let text = format!("{PLAYER}link = {{ down = {{ trace = 'slots.down' }} }}");
    let scenario = Scenario::parse(&text, &folder.path().join("mine.toml")).unwrap();
    let delay = run(&scenario).players["p"].queue_delay_ms;
    // Three ticks fall between two opportunities.
    assert!((16.0..34.0).contains(&delay.p50) && (33.0..=50.5).contains(&delay.p95), "{delay:?}");
}

#[test]
fn a_freeze_is_the_time_between_moves_but_not_a_stall() {
    let freeze_ms =
        |more: &str| run(&scenario(&format!("{PLAYER}{more}"))).players["p"].longest_freeze_ms;
    assert!((99.0..101.0).contains(&freeze_ms("fps = 10")));
    assert!(freeze_ms(&event(1.0, "kind = 'stall'\nseconds = 1")) < 100.0);
}

#[test]
fn the_mobile_and_wifi_profiles_are_playable() {
    for link in ["mobile", "wifi"] {
        let text = format!("seconds = 10\nlevel = 'arena'\nbots = 4\nlink = '{link}'");
        for bot in run(&scenario(&text)).players.values() {
            assert!(bot.connected && bot.mispredictions == 0 && bot.moves_run > 570, "{bot:?}");
            assert!(bot.queue_delay_ms.p95 < 20.0, "{bot:?}");
        }
    }
}

#[test]
fn a_mistake_in_a_link_is_named_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bad.up"), "1\n2\nthree").unwrap();
    let cases: &[(&str, &[&str])] = &[
        ("link = { down = { kbits = 1 } }", &["line 4", "`kbits`", "`queue_bytes`"]),
        ("link = { down = 128 }", &["line 4", "kbit = 128"]),
        ("link = { down = { kbit = 0 } }", &["line 4", "from 1 to"]),
        ("link = { up = { mtu = 576.5 } }", &["line 4", "whole number"]),
        ("[player.link.up]\nmtu = 576\nburst_ms = -1", &["line 6", "burst_ms"]),
        ("link = { up = { kbit = 1, trace = 'bad.up' } }", &["line 4", "not both"]),
        ("link = { up = { trace_skip_s = 1 } }", &["line 4", "needs a `trace`"]),
        ("link.up.trace = 'none.up'", &["line 4", "none.up"]),
        ("link = { up = { trace = 'bad.up' } }", &["line 4", "bad.up: line 3", "three"]),
        (&event(1.0, "kind = 'pause'"), &["line 4", "needs `seconds`"]),
        (&event(1.0, "kind = 'pause'\nway = 'left'"), &["line 8", "left", "both"]),
        (&event(1.0, "kind = 'stall'\nseconds = 1\nway = 'up'"), &["line 4", "no `way`"]),
        (&event(1.0, "kind = 'link'"), &["line 4", "needs `link`"]),
        (&event(1.0, "kind = 'link'\nlink = 'dire'"), &["line 8", "dire", "mobile"]),
    ];
    for (text, words) in cases {
        let path = folder.path().join("mine.toml");
        let error = Scenario::parse(&format!("{PLAYER}{text}"), &path).err().expect(text);
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
    }
}
