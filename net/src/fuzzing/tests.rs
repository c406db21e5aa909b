//! Seeded fuzzing with correctly encrypted but invalid data. `HINDSIGHT_FUZZ_CASES` sets the number
//! of cases.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::forger::Forger;
use super::game::{self, Request};
use super::rogue::{Action, RogueClient, RogueServer};
use crate::connection::JoinOptions;
use crate::moves::{MovePacket, WireMove};
use crate::transport::MemoryNetwork;
use crate::wire::bits::BitWriter;
use crate::wire::codec::{self, Bytes};
use crate::wire::patch;
use crate::{DisconnectReason, EntityId, View, ViewFault};

fn cases() -> usize {
    std::env::var("HINDSIGHT_FUZZ_CASES").map_or(10_000, |text| text.parse().expect("a count"))
}

#[test]
fn a_rogue_client_neither_crashes_nor_grows_the_server_nor_troubles_an_honest_player() {
    let mut forger = Forger(Pcg32::seed_from_u64(1));
    let mut expelled = 0;
    let mut rogue = RogueClient::new(MemoryNetwork::new());
    let mut play = |cases| {
        for _ in 0..cases {
            let Some(connection) = rogue.dialer.connection() else {
                expelled += 1;
                rogue.join();
                continue;
            };
            let act = match forger.0.random_ratio(1, 4) {
                true => forger.call(0, &Request::default()),
                false => forger.moves(rogue.server.tick(), connection.received().newest),
            };
            rogue.act(act);
            assert!(rogue.server.clients().count() <= 2);
        }
    };
    // Long enough to fill whatever remembers the last half minute.
    play(5000);
    let growth = allocation_counter::measure(|| play(cases())).bytes_current;
    println!("{growth} bytes grown, {expelled} expelled, {} shots", rogue.shots_judged);
    assert!(growth < 100_000);
    assert!(expelled > 100 && rogue.shots_judged > 100);
    let honest = rogue.server.stats(rogue.honest.id().unwrap()).unwrap();
    assert_eq!((honest.moves_forced, honest.corrections), (0, 0));
}

#[test]
fn a_steady_claim_of_more_delay_than_the_link_has_is_clamped() {
    for (lag_ticks, fault) in [(6, None), (28, Some(ViewFault::BeyondDelay))] {
        let mut rogue = RogueClient::new(MemoryNetwork::new());
        rogue.join();
        for _ in 0..240 {
            let newest = rogue.server.tick() + 1;
            let mut out = BitWriter::default();
            let own_time = newest.into();
            let time = (newest - lag_ticks).into();
            let view =
                View { time, own_time, applied: rogue.dialer.connection().unwrap().received() };
            let shot = WireMove {
                input: Bytes::from_slice(&[0; 5]),
                view: Some(view),
                ..WireMove::default()
            };
            MovePacket { newest, checksum: 0, view_delay: lag_ticks as i32 * 4 }.write(
                &mut out,
                [shot].iter(),
                [].into_iter(),
            );
            rogue.act(Action::Body(out.bytes().to_vec()));
        }
        assert_eq!(rogue.last_shot.unwrap().clamped, fault);
    }
}

#[test]
fn a_rogue_server_neither_crashes_nor_hangs_a_client() {
    let mut forger = Forger(Pcg32::seed_from_u64(1));
    let mut left = cases();
    let mut entities = 0;
    while left > 0 {
        let mut rogue = RogueServer::new(MemoryNetwork::new(), game::welcome());
        rogue.join();
        let mut now = game::START;
        let memory = allocation_counter::measure(|| {
            while left > 0 && rogue.client.ended().is_none() {
                left -= 1;
                now += 1;
                rogue.act(match forger.rarely() {
                    true => forger.call(1, &vec![EntityId(u64::MAX)]),
                    false => forger.snapshot(now),
                });
            }
        });
        assert!(memory.bytes_max < 16 << 20, "{memory:?}");
        assert!(matches!(rogue.client.ended(), None | Some(DisconnectReason::ProtocolViolation)));
        entities += rogue.client.entities().count();
    }
    assert!(entities > cases() / 100, "the forgeries were refused too early to test much");
}

#[test]
fn a_rogue_that_loads_or_spectates_neither_crashes_nor_grows_the_server() {
    let mut forger = Forger(Pcg32::seed_from_u64(1));
    let mut rogue = RogueClient::new(MemoryNetwork::new());
    let (mut most_received, mut points) = (0, 0);
    let mut play = |cases| {
        for _ in 0..cases {
            let Some(connection) = rogue.dialer.connection() else {
                rogue.options =
                    JoinOptions { takes_any_level: true, is_spectator: forger.0.random() };
                rogue.join();
                continue;
            };
            most_received = most_received.max(connection.stats().bytes_received);
            let act = match (forger.0.random(), rogue.options.is_spectator) {
                (true, _) => forger.loading_to_server(),
                (false, true) => forger.point_of_interest(),
                (false, false) => forger.moves(rogue.server.tick(), connection.received().newest),
            };
            rogue.act(act);
            let server = &mut rogue.server;
            for point in server.spectators().filter_map(|it| server.point_of_interest(it)) {
                assert!(point.iter().all(|axis| axis.is_finite()));
                points += 1;
            }
            if forger.0.random_ratio(1, 100) {
                server.change_level(game::level()).unwrap();
            }
        }
    };
    play(5000);
    let growth = allocation_counter::measure(|| play(cases())).bytes_current;
    println!("{growth} bytes grown, {most_received} received at most, {points} points");
    // A download may be queued at either end of the measurement.
    assert!(growth < 400_000);
    assert!(most_received > 10_000 && points > 100);
}

#[test]
fn a_rogue_servers_levels_and_streams_neither_crash_nor_grow_a_client() {
    let mut forger = Forger(Pcg32::seed_from_u64(1));
    let mut left = cases();
    let mut seen = game::Seen::default();
    while left > 0 {
        let mut rogue = RogueServer::new(MemoryNetwork::new(), game::welcome());
        rogue.join();
        rogue.act(Action::Body(game::streaming_snapshot()));
        let mut now = game::START + 1;
        let memory = allocation_counter::measure(|| {
            while left > 0 && rogue.client.ended().is_none() {
                left -= 1;
                now += 1;
                let has_baseline = rogue.client.get::<String>(EntityId::new(0, 0)).is_some();
                rogue.act(match forger.0.random_range(0..30) {
                    0 => forger.loading_to_client(true),
                    1 => forger.snapshot(now),
                    _ if rogue.client.is_loading() => forger.loading_to_client(false),
                    _ => forger.streamed(has_baseline),
                });
            }
        });
        assert!(memory.bytes_max < 16 << 20, "{memory:?}");
        assert!(matches!(rogue.client.ended(), None | Some(DisconnectReason::ProtocolViolation)));
        seen.texts += rogue.seen.texts;
        seen.downloads += rogue.seen.downloads;
    }
    println!("{seen:?}");
    assert!(seen.texts > cases() / 10 && seen.downloads > cases() / 200, "refused too early");
}

#[test]
fn a_flood_of_small_patches_on_a_large_value_makes_one_event_a_frame() {
    let texts = ["a", "b"].map(|last| codec::encode(&("a".repeat(65_000) + last)).unwrap());
    let message =
        |form, tail: &[u8]| game::streamed(EntityId::new(0, 0), 2, game::START, form, tail);
    let mut rogue = RogueServer::new(MemoryNetwork::new(), game::welcome());
    rogue.join();
    rogue.act(Action::Body(game::streaming_snapshot()));
    rogue.act(Action::Message { reliable: true, bytes: message(0, &texts[0]) });
    (0..100).for_each(|_| rogue.act(Action::Body(Vec::new())));
    assert_eq!(rogue.seen.texts, 1);

    let patches =
        [(0, 1), (1, 0)].map(|(a, b)| message(1, &patch::diff(&texts[a], &texts[b]).unwrap()));
    let flood: Vec<_> = patches.iter().cycle().take(51).cloned().collect();
    let memory = allocation_counter::measure(|| rogue.act(Action::Messages(flood)));
    assert_eq!((rogue.seen.texts, rogue.client.ended()), (2, None));
    assert!(memory.bytes_max < 1 << 20, "{memory:?}");
}

#[test]
fn every_fuzz_target_takes_noise() {
    use super::{calls, loading, moves, snapshots, streams, welcome};
    let mut forger = Forger(Pcg32::seed_from_u64(1));
    for _ in 0..cases() / 300 {
        for target in [moves, snapshots, calls, welcome, loading, streams] {
            target(&forger.noise());
        }
    }
}
