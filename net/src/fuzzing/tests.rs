//! Seeded fuzzing with correctly encrypted but invalid data. `HINDSIGHT_FUZZ_CASES` sets the number
//! of cases.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::game::{self, Request};
use super::rogue::{Action, RogueClient, RogueServer};
use crate::connection::Window;
use crate::moves::{Arrival, MoveAck, MovePacket, ReadView, ServerState, WireMove};
use crate::protocol::{SnapshotHead, Throttle};
use crate::transport::MemoryNetwork;
use crate::wire::bits::BitWriter;
use crate::wire::codec::{self, Bytes};
use crate::world::End;
use crate::{ClientId, DisconnectReason, EntityId, Moment, Tick, View, ViewFault};

fn cases() -> usize {
    std::env::var("HINDSIGHT_FUZZ_CASES").map_or(10_000, |text| text.parse().expect("a count"))
}

/// Writes packets that are almost valid, with numbers that no honest peer would send.
struct Forger(Pcg32);

impl Forger {
    fn rarely(&mut self) -> bool {
        self.0.random_ratio(1, 12)
    }

    fn number(&mut self) -> i32 {
        let edges = [i32::MIN, i32::MIN + 1, i32::MAX, 1 << 30, -1 << 30, 1 << 15, 1 << 16];
        match self.0.random_range(0..10) {
            0 => edges[self.0.random_range(0..edges.len())].wrapping_sub(self.0.random_range(0..3)),
            1 => self.0.random::<i32>() >> self.0.random_range(0..28),
            _ => self.0.random_range(-3..6),
        }
    }

    fn noise(&mut self) -> Vec<u8> {
        let longest = if self.rarely() { 1100 } else { 20 };
        (0..self.0.random_range(0..=longest)).map(|_| self.0.random()).collect()
    }

    fn damage(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        let at = self.0.random_range(0..bytes.len());
        match self.0.random_range(0..50) {
            0 => bytes.truncate(at),
            1 => bytes.extend(self.noise()),
            2 => bytes = self.noise(),
            3 | 4 => bytes[at] ^= 1 << self.0.random_range(0..8),
            _ => {}
        }
        bytes
    }

    fn moves(&mut self, now: Tick, newest_datagram: u64) -> Action {
        let newest = now + self.number() as u32;
        let mut out = BitWriter::default();
        let count = if self.rarely() { self.0.random_range(0..135) } else { 3 };
        let moves: Vec<_> = (0..count).map(|_| self.one_move(newest, newest_datagram)).collect();
        let shots = if self.rarely() { self.0.random_range(0..10) } else { 0 };
        let shots: Vec<_> = (0..shots).map(|_| now - self.number() as u32).collect();
        MovePacket { newest, checksum: self.0.random(), view_delay: self.number() }.write(
            &mut out,
            moves.iter(),
            shots.into_iter(),
        );
        Action::Body(self.damage(out.bytes()))
    }

    fn one_move(&mut self, tick: Tick, newest_datagram: u64) -> WireMove {
        let own_time = Moment::from(tick).offset(self.number().into());
        let newest = newest_datagram.saturating_add_signed(self.number().into());
        let applied = Window { newest, mask: self.0.random() };
        let view = View { time: own_time.offset(self.number().into()), own_time, applied };
        let input = Bytes::from_slice(&self.0.random::<[u8; 5]>());
        let read_view = Some(ReadView { delay: self.number(), applied }).filter(|_| self.rarely());
        let steering = if self.rarely() { self.noise()[..].into() } else { Bytes::new() };
        WireMove { input, view: Some(view).filter(|_| self.0.random()), read_view, steering }
    }

    fn world(&mut self, now: Tick) -> Bytes {
        let mut tick = || now + self.number() as u32;
        let id = EntityId::provisional(tick(), 0);
        let ends = [None, Some(End::Released(tick())), Some(End::Despawned(tick()))];
        let events = vec![(tick(), 7u32, vec![1u8]), (tick(), 7, Vec::new())];
        let unlisted_until = Some(tick());
        let entry = (id, 5u8, self.0.random::<[u8; 4]>().to_vec(), ends[self.0.random_range(0..3)]);
        let report = (vec![entry], self.number() as u32, events, unlisted_until, false);
        self.damage(&codec::encode(&report).unwrap())[..].into()
    }

    fn call(&mut self, rule: u32, payload: &impl serde::Serialize) -> Action {
        let mut out = BitWriter::default();
        out.number(if self.rarely() { self.number() as u32 } else { rule }, 2);
        EntityId::new(self.0.random_range(0..3), self.number() as u32).write(&mut out);
        let bytes = self.damage(&[out.bytes(), &codec::encode(payload).unwrap()].concat());
        Action::Message { reliable: self.0.random(), bytes }
    }

    fn snapshot(&mut self, now: Tick) -> Action {
        let tick = now + self.number() as u32;
        let mut out = BitWriter::default();
        let state = ServerState {
            revision: self.number() as u16,
            is_forced: self.rarely(),
            player: codec::encode(&self.number()).unwrap(),
            world: if self.0.random() { self.world(tick) } else { Bytes::new() },
            world_parts: if self.rarely() { self.number() as u32 } else { 0 },
        };
        let arrival = Arrival { of: tick + self.number() as u32, ticks_late: self.number() };
        let move_ack = MoveAck {
            ack: Some(tick - self.number() as u32).filter(|_| self.0.random()),
            state: Some(state).filter(|_| self.0.random()),
            arrival: Some(arrival).filter(|_| self.0.random()),
        };
        let you =
            Some((ClientId::new(0, 0), Some(EntityId::new(9, 9)))).filter(|_| self.0.random());
        let throttles = [Throttle::Heartbeat, Throttle::Bandwidth(self.number() as u32)];
        let throttle =
            if self.rarely() { throttles[self.0.random_range(0..2)] } else { Throttle::None };
        SnapshotHead { tick, you, throttle, move_ack: Some(move_ack), world_part: None }
            .write(&mut out);
        for _ in 0..self.0.random_range(0..3) {
            self.entry(&mut out);
        }
        out.flag(false);
        out.number(0, 0);
        Action::Body(self.damage(out.bytes()))
    }

    fn entry(&mut self, out: &mut BitWriter) {
        out.flag(false);
        out.number(if self.rarely() { self.0.random_range(1..17_000) } else { 1 }, 0);
        let is_delta = out.flag(self.0.random_ratio(1, 4));
        let mut is_despawn = false;
        if is_delta {
            out.signed(self.number(), 2);
        } else if !out.flag(!self.rarely()) {
            is_despawn = out.flag(self.0.random());
            if !is_despawn {
                return;
            }
        }
        let mask = if self.rarely() { self.0.random_range(0..16) } else { 15 };
        out.flag(false);
        out.write(mask, 6);
        if !is_delta {
            out.number(self.rarely().into(), 1);
            out.number(self.number() as u32, 3);
            if is_despawn {
                out.number(self.number() as u32, 2);
            } else {
                out.flag(false);
            }
        }
        for rule in (0..4).filter(|rule| mask >> rule & 1 == 1) {
            if rule < 2 {
                if !is_delta && out.flag(self.rarely()) {
                    out.write(self.0.random_range(0..1024), 10);
                }
                out.flag(false);
                out.signed(self.number(), 1);
                out.flag(false);
                out.flag(is_delta);
                out.write(self.0.random_range(0..2) << 8 | u64::from(self.rarely()), 9);
                out.signed(self.number(), 4);
            }
            if rule >= 2 {
                let is_patch_or_streamed = self.rarely();
                out.write(u64::from(is_patch_or_streamed), 1);
            }
            match rule {
                0 => (0..2).for_each(|_| out.signed(self.number(), if is_delta { 0 } else { 8 })),
                1 => out.blob(&self.0.random::<[u8; 4]>()),
                2 => out.blob(&codec::encode(&self.number().to_string()).unwrap()),
                _ => out.blob(&[self.0.random()]),
            }
        }
    }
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
fn every_fuzz_target_takes_noise() {
    use super::{calls, moves, snapshots, welcome};
    let mut forger = Forger(Pcg32::seed_from_u64(1));
    for _ in 0..cases() / 300 {
        for target in [moves, snapshots, calls, welcome] {
            target(&forger.noise());
        }
    }
}
