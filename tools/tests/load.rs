//! `hindsight-lab load`, as a process, against a server on loopback.

use std::net::Ipv4Addr;
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hindsight_game::character::Rig;
use hindsight_game::level::Level;
use hindsight_game::server::{GameServer, ServerSetup};
use hindsight_tools::sockets::TransportKind;
use serde_json::{Value, json};

/// Serves up to `seats` players until the command ends, which it does by itself within a minute.
fn load(seats: usize, clients: &str) -> (Output, Value) {
    let mut setup = ServerSetup::new(Arc::new(Level::arena()), Arc::new(Rig::humanoid()));
    setup.net.max_clients = seats;
    let socket = TransportKind::Udp.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let mut server = GameServer::new(socket, setup).unwrap();
    let mut bots = Command::new(env!("CARGO_BIN_EXE_hindsight-lab"))
        .args(["load", &server.net().local_addr().to_string(), "--clients", clients])
        .args(["--seconds", "2", "--transport", "udp", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while bots.try_wait().unwrap().is_none() {
        while server.poll_tick(start.elapsed()).is_some() {}
        thread::sleep(Duration::from_millis(2));
    }
    let output = bots.wait_with_output().unwrap();
    let summary = serde_json::from_slice(&output.stdout).unwrap();
    (output, summary)
}

#[test]
fn every_bot_joins_plays_and_is_counted() {
    let (output, summary) = load(4, "4");
    assert!(output.status.success(), "{output:?}");
    assert_eq!([&summary["clients"], &summary["joined"], &summary["connected"]], [4; 3]);
    for key in ["moves_sent", "up_bytes_per_s", "down_bytes_per_s", "frames_per_s"] {
        assert!(summary[key].as_f64().unwrap() > 0.0, "{key} in {summary}");
    }
    assert_eq!(summary["failures"], json!({}));
}

#[test]
fn a_bot_that_is_refused_fails_the_command_with_the_reason() {
    let (output, summary) = load(2, "3");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains("1 of 3 clients"), "{output:?}");
    assert!(complaint.contains("full"), "{complaint}");
    assert_eq!(summary["connected"], 2);
}
