//! Junk from many ports keeps nobody out.

use std::collections::BTreeSet;
use std::net::UdpSocket;
use std::thread;
use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::process::{join, serve, side_by_side};

const PORTS: usize = 2000;
const DATAGRAMS_A_PORT: usize = 10;
const SPAN: Duration = Duration::from_secs(10);
const SEED: u64 = 6;

fn flood(address: &str) {
    let began = Instant::now();
    let mut rng = Pcg32::seed_from_u64(SEED);
    let mut ports = BTreeSet::new();
    while ports.len() < PORTS {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        if !ports.insert(socket.local_addr().unwrap().port()) {
            continue;
        }
        for _ in 0..DATAGRAMS_A_PORT {
            let mut junk = vec![0_u8; rng.random_range(0..1400)];
            rng.fill(&mut junk[..]);
            socket.send_to(&junk, address).unwrap();
        }
        thread::sleep((SPAN * ports.len() as u32 / PORTS as u32).saturating_sub(began.elapsed()));
    }
}

fn join_through_a_flood(transport: &str) {
    let flag = format!("--transport {transport}");
    let (server, address) = serve(&format!("{flag} --seconds 12"));
    thread::scope(|scope| {
        let flooding = scope.spawn(|| flood(&address));
        thread::sleep(SPAN / 10);
        let client = join(&address, &format!("{flag} --seconds 2")).wait();
        assert!(client.figure("moves_sent") > 0.0 && !flooding.is_finished(), "{client:?}");
    });
    let server = server.wait();
    let rejected = server.figure("packets_rejected");
    let p99 = server.figure("tick_ms/p99");
    println!("{transport}, seed {SEED}: {rejected} datagrams rejected, p99 tick {p99} ms");
    assert_eq!(server.figure("players_joined"), 1.0);
    // A busy machine may drop some before the server reads them.
    assert!(rejected > (PORTS * DATAGRAMS_A_PORT / 2) as f64);
}

#[test]
fn a_player_joins_through_20_000_junk_datagrams_on_either_transport() {
    side_by_side(&[&|| join_through_a_flood("laminar"), &|| join_through_a_flood("udp")]);
}
