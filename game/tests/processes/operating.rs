//! What an operator relies on: signals, logs, metrics and tokens.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::process::{Process, command, eventually, join, serve};

#[cfg(unix)]
#[test]
fn a_signal_stops_a_server_or_a_client_cleanly() {
    let stop_with = |signal: &str| {
        let (mut server, address) = serve("--status-seconds 1");
        let leaver = join(&address, "--name leaver");
        server.await_log("joined player=1");
        let stayer = join(&address, "--link average");
        server.await_log("status players=2");
        // Wait for play to begin. That is a round trip after the server logs the join, and no
        // client logs it.
        std::thread::sleep(std::time::Duration::from_secs(2));
        leaver.signal(signal);
        assert!(leaver.wait().figure("moves_sent") > 0.0);
        assert!(server.await_log("left player=1").contains("left the game"));
        server.signal(signal);
        assert_eq!(server.wait().figure("players_joined"), 2.0);
        assert_eq!(stayer.wait().succeeded().logged("the server closed"), 1);
    };
    crate::process::side_by_side(&[&|| stop_with("TERM"), &|| stop_with("INT")]);
}

#[test]
fn a_name_cannot_forge_a_line_of_the_log() {
    let (mut server, address) = serve("");
    let mut client = command(&format!("join {address} --headless --level flat --name"));
    let _client = Process::of(client.arg("a\" b\n\x1b[2J\u{202e}"));
    let line = server.await_log("joined");
    assert!(line.contains(r#"name="a\" b"#) && line.ends_with('"'), "{line}");
    assert!(line.chars().all(|letter| letter == ' ' || letter.is_ascii_graphic()), "{line}");
}

#[test]
fn the_status_line_names_the_player_on_the_worst_link() {
    let (mut server, address) = serve("--bots 2 --status-seconds 1");
    let _far = join(&address, "--name far --link bad");
    let line = server.await_log(r#"worst_off="far""#);
    assert!(line.contains("worst_off_kbit=") && line.contains("worst_off_rtt_ms="), "{line}");
}

#[test]
fn a_limit_for_each_host_counts_guests_and_not_bots() {
    let (mut server, address) = serve("--bots 3 --max-players-per-host 1");
    let _first = join(&address, "--name first");
    server.await_log("first");
    join(&address, "").wait().failed_with("from this address");
}

fn ask(address: &str, request: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    let mut response = String::new();
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn the_metrics_follow_the_match_whatever_else_is_asked() {
    let (mut server, _) = serve("--bots 2 --metrics 127.0.0.1:0");
    let line = server.await_log("metrics at");
    let address = line.split('/').nth(2).unwrap();
    let read = |name: &str| {
        let page = ask(address, "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n");
        let value = page.lines().find_map(|line| line.strip_prefix(&format!("hindsight_{name} ")));
        value.expect(&page).parse::<f64>().unwrap()
    };
    let _silent: Vec<_> = (0..4).map(|_| TcpStream::connect(address).unwrap()).collect();
    assert!(ask(address, "GET / HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 404"));
    assert!(ask(address, "PUT /metrics HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 405"));
    assert!(ask(address, "\0\0\r\n\r\n").starts_with("HTTP/1.1 400"));

    assert_eq!((read("players"), read("players_joined_total")), (2.0, 2.0));
    assert_eq!(read("loss_ratio"), 0.0);
    assert!(read("worst_bandwidth_bytes_per_second") >= 1000.0);
    for name in [
        "players_congested",
        "worst_queue_delay_seconds",
        "corrections_total",
        "shots_clamped_total",
        "tick_seconds_sum",
    ] {
        assert!(read(name) >= 0.0);
    }
    let ticks = read("tick_seconds_count");
    assert!(eventually(|| (read("tick_seconds_count") > ticks).then_some(())).is_some());
}

#[test]
fn a_token_lets_one_player_in_once_and_the_host_needs_none() {
    let folder = tempfile::tempdir().unwrap();
    let start = |arguments| Process::of(command(arguments).current_dir(&folder));
    start("secret key").wait().succeeded();
    start("secret key").wait().failed_with("key");
    let mut host =
        start("host --headless --bind 127.0.0.1:0 --level flat --bots 1 --token-secret key");
    let address = host.address();
    let with = |issue| format!("--seconds 0.2 --token {}", start(issue).wait().succeeded().out[0]);

    let good = with("token --token-secret key --user 7 --seconds 600");
    join(&address, &format!("{good} --level arena")).wait().failed_with("another level");
    join(&address, &good).wait().succeeded();
    for bad in [good, with("token --token-secret key --seconds 0"), String::new()] {
        join(&address, &bad).wait().failed_with("token");
    }
    assert_eq!(host.kill().logged("joined"), 3);
}

#[test]
fn a_token_for_one_server_of_a_fleet_opens_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let start = |arguments: &str| Process::of(command(arguments).current_dir(&folder));
    start("secret key").wait().succeeded();
    start("serve --token-audience a").wait().failed_with("--token-secret");
    let mut server =
        start("serve --bind 127.0.0.1:0 --level flat --token-secret key --token-audience a");
    let address = server.address();
    let join_with = |flags: &str| {
        let issued = start(&format!("token --token-secret key --seconds 600 {flags}")).wait();
        join(&address, &format!("--seconds 0.1 --token {}", issued.succeeded().out[0])).wait()
    };
    join_with("--token-audience a").succeeded();
    join_with("--token-audience b").failed_with("token");
    join_with("").failed_with("token");
}
