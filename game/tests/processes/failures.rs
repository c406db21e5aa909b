//! Whatever goes wrong is one line and a non-zero exit.

use std::net::{TcpListener, UdpSocket};

use crate::matches::with_no_display_a_bot_plays_for_ten_seconds;
use crate::process::{Process, command, join, run, serve, side_by_side, start};

#[test]
fn a_bad_flag_or_file_is_one_line() {
    for (arguments, cause) in [
        ("--bost 3", "--bots"),
        ("sevre", "serve"),
        ("join", "<HOST:PORT>"),
        ("--bots -1", "--bots"),
        ("--seconds nan", "--seconds"),
        ("--seconds 1e30", "--seconds"),
        ("--link dire", "perfect, average, bad and awful"),
        ("--transport tcp", "laminar, udp"),
        ("--tick-rate 5", "from 10 to 240"),
        ("--snapshot-rate 61", "snapshot rate"),
        ("--max-rewind-ms 9999", "2000 ms"),
        ("--interest -5", "interest"),
        ("--budget 5", "budget"),
        ("--max-players 0", "--max-players"),
        ("--bots 4 --max-players 4", "need 5 places"),
        ("--level-scale 0", "scale"),
        ("--password=", "empty"),
        ("--level missing.obj", "missing.obj"),
        ("--rotation flat,missing.obj", "missing.obj"),
        ("--reconnect-seconds 3601", "reconnect"),
        ("--max-spectators 4097", "spectators"),
        ("--rig missing.glb", "missing.glb"),
        ("--config missing.toml", "missing.toml"),
        ("--token-secret Cargo.toml", "64 hexadecimal digits"),
        ("serve --bind 127.0.0.1", "HOST:PORT"),
        ("join 127.0.0.1:99999 --headless", "HOST:PORT"),
        ("join 127.0.0.1:0 --headless", "port 0"),
        // No name server is asked about a name with an empty label.
        ("join no..name:7777 --headless", "cannot resolve"),
        ("join 127.0.0.1:0 --token 12", "token"),
    ] {
        let ended = run(arguments);
        ended.failed_with(cause);
        assert!(ended.out.is_empty(), "{ended:?}");
    }
    Process::of(command("--rig").arg("two\nlines.glb")).wait().failed_with("two\\nlines");
    assert!(run("--help").succeeded().out.iter().any(|line| line.contains("--bots")));
}

#[test]
fn an_address_in_use_is_one_line() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = socket.local_addr().unwrap();
    let tcp = listener.local_addr().unwrap();
    for (arguments, taken) in [
        (format!("serve --bind {udp}"), udp),
        (format!("host --headless --transport udp --bind {udp}"), udp),
        (format!("serve --bind 127.0.0.1:0 --metrics {tcp}"), tcp),
    ] {
        run(&arguments).failed_with(&format!("cannot listen on {taken}"));
    }
}

#[test]
fn a_closed_stream_is_no_panic() {
    let closed = || std::io::pipe().unwrap().1;
    let server = "serve --bind 127.0.0.1:0 --level flat --seconds 0.2";
    for arguments in [server, "--help"] {
        Process::of(command(arguments).stdout(closed())).wait().failed_with("standard output");
    }
    Process::of(command(server).args(["--bots", "1"]).stderr(closed())).wait().succeeded();
}

#[test]
fn each_refusal_gives_its_reason() {
    let mut host = start(
        "host --headless --bind 127.0.0.1:0 --level flat --password sesame --bots 1 --max-players 3",
    );
    let address = host.address();
    join(&address, "").wait().failed_with("wrong password");
    join(&address, "--password barley").wait().failed_with("wrong password");
    join(&address, "--password sesame --level arena").wait().failed_with("another level");
    let _last_place = join(&address, "--password sesame --name third");
    host.await_log("third");
    join(&address, "--password sesame").wait().failed_with("full");
}

#[test]
fn whatever_has_to_wait_for_a_timer_ends_as_it_should() {
    side_by_side(&[
        &silence_names_the_likely_causes,
        &|| the_other_transport_is_named("laminar", "udp"),
        &|| the_other_transport_is_named("udp", "laminar"),
        &a_killed_client_is_dropped_once,
        &the_clients_of_a_killed_server_say_so,
        &a_client_retries_for_as_long_as_its_place_would_be_kept,
        #[cfg(unix)]
        &a_client_that_timed_out_comes_back_and_says_so,
        &with_no_display_a_bot_plays_for_ten_seconds,
    ]);
}

fn silence_names_the_likely_causes() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    join(&silent.local_addr().unwrap().to_string(), "").wait().failed_with("no answer");
}

fn the_other_transport_is_named(servers: &str, clients: &str) {
    let (_server, address) = serve(&format!("--transport {servers}"));
    join(&address, &format!("--transport {clients}")).wait().failed_with("same transport");
}

fn a_killed_client_is_dropped_once() {
    let (mut server, address) = serve("--reconnect-seconds 2");
    let victim = join(&address, "--name victim");
    server.await_log("joined player=1");
    victim.kill();
    assert!(server.await_log("away").contains("victim"));
    assert!(server.await_log("left player=1").contains("timed out"));
    join(&address, "--seconds 1").wait().succeeded();
    assert_eq!(server.kill().logged("left player=1"), 1);
}

fn the_clients_of_a_killed_server_say_so() {
    let (mut server, address) = serve("--status-seconds 1 --reconnect-seconds 0");
    let clients = ["", "--link bad"].map(|flags| join(&address, flags));
    server.await_log("status players=2");
    server.kill();
    clients.into_iter().for_each(|client| client.wait().failed_with("timed out"));
}

fn a_client_retries_for_as_long_as_its_place_would_be_kept() {
    let (mut server, address) = serve("--status-seconds 1 --reconnect-seconds 2");
    let client = join(&address, "");
    server.await_log("status players=1");
    server.kill();
    let ended = client.wait();
    assert_eq!(ended.status.code(), Some(1));
    let [retrying, cause] = &ended.err[..] else { panic!("{ended:?}") };
    assert!(retrying.contains("reconnecting") && cause.contains("timed out"), "{ended:?}");
}

#[cfg(unix)]
fn a_client_that_timed_out_comes_back_and_says_so() {
    let (mut server, address) = serve("--status-seconds 1");
    let mut client = join(&address, "");
    server.await_log("status players=1");
    client.signal("STOP");
    server.await_log("away");
    client.signal("CONT");
    server.await_log("reconnected player=1");
    client.await_log("reconnected");
    client.signal("TERM");
    assert_eq!(client.wait().figure("reconnects"), 1.0);
    server.signal("TERM");
    assert_eq!(server.wait().figure("players_joined"), 1.0);
}
