//! `serve --agones`, against a stand-in for the SDK.

use std::net::TcpListener;
use std::time::Duration;

use crate::process::{Process, command, eventually, join, side_by_side};
use crate::sdk::{StandIn, State};

fn start(port: impl ToString, flags: &str) -> Process {
    let mut command =
        command(&format!("serve --agones --bind 127.0.0.1:0 --level flat --json {flags}"));
    Process::of(command.env("AGONES_SDK_HTTP_PORT", port.to_string()))
}

#[track_caller]
fn await_calls(sdk: &StandIn, text: &str, count: usize) {
    let seen = eventually(|| (sdk.calls(text).len() >= count).then_some(()));
    assert!(seen.is_some(), "no {text} in {:#?}", sdk.calls(""));
}

fn play_until_empty(state: State) {
    let errors = state.errors;
    let sdk = StandIn::start(state);
    let mut server = start(sdk.port, "--bots 2 --max-players 10");
    let address = server.address();
    await_calls(&sdk, "POST /health {}", errors + 2);
    await_calls(
        &sdk,
        r#"PATCH /v1beta1/counters/players {"count":"0","capacity":"8"}"#,
        errors + 1,
    );
    // A match that empties before it is allocated goes on.
    join(&address, "--seconds 0.1").wait().succeeded();
    await_calls(&sdk, "GET /gameserver", sdk.calls("GET").len() + 4);
    sdk.state.lock().unwrap().is_allocated = true;

    let players = [join(&address, ""), join(&address, "")];
    await_calls(&sdk, r#""count":"2""#, 1);
    assert_eq!(sdk.calls("/shutdown").len(), 0);
    for player in players {
        player.signal("TERM");
        player.wait();
    }
    assert_eq!(server.wait().succeeded().logged("every player has left"), 1);

    let calls = sdk.calls("");
    let tries = errors + 1;
    assert_eq!(calls[..tries], vec!["POST /ready {}"; tries], "{calls:#?}");
    assert_eq!(calls[calls.len() - tries..], vec!["POST /shutdown {}"; tries], "{calls:#?}");
    assert_eq!((sdk.calls("/ready").len(), sdk.calls("/shutdown").len()), (tries, tries));
    assert!(sdk.calls("PATCH").last().unwrap().contains(r#""count":"0""#), "{calls:#?}");
}

fn end_with_the_round() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("short.toml");
    let rules =
        "warm_up_seconds = 1\ncountdown_seconds = 1\nround_seconds = 2\nresults_seconds = 1";
    std::fs::write(&config, format!("[match]\n{rules}")).unwrap();
    let sdk = StandIn::start(State { is_allocated: true, hangs_up: true, ..State::default() });
    let mut server = start(sdk.port, &format!("--bots 1 --config {}", config.display()));
    assert_eq!(join(&server.address(), "").wait().succeeded().logged("the server closed"), 1);
    assert_eq!(server.wait().succeeded().logged("its round has ended"), 1);
    // The `ready` that got no answer had worked, so it was not sent again.
    assert_eq!((sdk.calls("/ready").len(), sdk.calls("/shutdown").len()), (1, 1));
}

fn play_with_no_answers(port: u16) {
    let mut server = start(port, "");
    assert!(join(&server.address(), "--seconds 1").wait().figure("moves_sent") > 0.0);
    server.signal("TERM");
    assert_eq!(server.wait().figure("players_joined"), 1.0);
}

#[test]
fn the_sdk_hears_of_a_match_in_order_however_it_answers() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    side_by_side(&[
        &|| play_until_empty(State::default()),
        &|| play_until_empty(State { delay: Duration::from_millis(1500), ..State::default() }),
        &|| play_until_empty(State { errors: 2, ..State::default() }),
        &end_with_the_round,
        &|| play_with_no_answers(mute.local_addr().unwrap().port()),
        &|| play_with_no_answers(port_with_no_listener(&mute)),
    ]);
}

/// A connected socket's own port is reserved, and nothing listens on it.
fn port_with_no_listener(peer: &TcpListener) -> u16 {
    let stream = std::net::TcpStream::connect(peer.local_addr().unwrap()).unwrap();
    Box::leak(Box::new(stream)).local_addr().unwrap().port()
}

#[test]
fn a_port_that_is_no_port_is_an_error() {
    for port in ["", "0", "65536", "9358@example.org"] {
        start(port, "").wait().failed_with("AGONES_SDK_HTTP_PORT");
    }
}
