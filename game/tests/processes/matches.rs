//! Matches that go well.

use std::net::UdpSocket;

use crate::process::{Ended, join, run, serve, side_by_side, start};

const CLIENT_KEYS: [&str; 6] =
    ["moves_sent", "corrections", "mispredictions", "shots_fired", "hits", "rtt_ms"];
const SERVER_KEYS: [&str; 5] =
    ["ticks", "players_joined", "packets_rejected", "tick_ms/p50", "tick_ms/p99"];

fn assert_has(ended: &Ended, keys: &[&str]) {
    assert!(keys.iter().all(|key| ended.figure(key) >= 0.0), "{ended:?}");
}

#[test]
fn both_transports_play_over_ipv4_ipv6_and_a_name() {
    let has_ipv6 = UdpSocket::bind("[::1]:0").is_ok();
    let play = |transport: &str| {
        for (bind, dial) in [("127.0.0.1", "localhost"), ("[::1]", "[::1]")] {
            if bind == "[::1]" && !has_ipv6 {
                println!("this machine has no IPv6 loopback");
                continue;
            }
            let mut server = start(&format!("serve --bind {bind}:0 --level flat {transport}"));
            let address = server.address().replace(bind, dial);
            let ended = join(&address, &format!("--seconds 1 --link awful {transport}")).wait();
            assert!(ended.figure("moves_sent") > 0.0, "{ended:?}");
            let goodbye = server.await_log("left player=1");
            assert!(goodbye.contains("left the game"), "{goodbye}");
            assert_eq!(server.kill().logged("joined"), 1);
        }
    };
    side_by_side(&[&|| play("--transport laminar"), &|| play("--transport udp")]);
}

#[test]
fn the_bare_command_plays_bots_on_no_socket_and_sums_up_both_ends() {
    let ended = run("--headless --seconds 2 --json --password sesame --tick-rate 30");
    assert_has(&ended, &CLIENT_KEYS);
    assert_has(&ended, &SERVER_KEYS);
    assert_eq!((ended.out.len(), ended.figure("players_joined")), (1, 6.0));
    assert!(ended.figure("distance_m") > 0.0, "{ended:?}");
}

#[test]
fn a_server_whose_time_is_up_tells_its_players_and_all_exit_0() {
    let (server, address) = serve("--seconds 5 --bots 1");
    let client = join(&address, "--link bad").wait();
    assert_eq!(client.succeeded().err, ["hindsight: the server closed"]);
    assert_has(&client, &CLIENT_KEYS);
    let server = server.wait();
    assert_has(&server, &SERVER_KEYS);
    assert_eq!(server.figure("players_joined"), 2.0);
}

#[test]
fn goodbyes_get_out_both_ways_through_links_with_queues() {
    let (mut server, address) = serve("--seconds 8 --link mobile");
    let stayer = join(&address, "--link wifi");
    let leaver = join(&address, "--link mobile --seconds 1").wait();
    assert!(leaver.figure("moves_sent") > 0.0, "{leaver:?}");
    let goodbye = server.await_log("left player=");
    assert!(goodbye.contains("left the game"), "{goodbye}");
    assert_eq!(stayer.wait().succeeded().err, ["hindsight: the server closed"]);
}

/// Elsewhere than on Linux, a display cannot be taken away.
pub fn with_no_display_a_bot_plays_for_ten_seconds() {
    if cfg!(target_os = "linux") {
        let ended = run("--json");
        assert_eq!(ended.logged("a bot plays headless"), 1, "{ended:?}");
        assert!(ended.figure("seconds") >= 10.0 && ended.figure("distance_m") > 0.0, "{ended:?}");
    }
}
