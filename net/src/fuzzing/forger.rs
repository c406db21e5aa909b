//! Seeded packets and messages for the rogues to send.

use rand::Rng;
use rand_pcg::Pcg32;

use super::game;
use super::rogue::Action;
use crate::connection::Window;
use crate::level::{Notice, ToClient, ToServer, write_message};
use crate::moves::{Arrival, MoveAck, MovePacket, ReadView, ServerState, WireMove};
use crate::protocol::{SnapshotHead, Throttle};
use crate::wire::bits::BitWriter;
use crate::wire::codec::{self, Bytes};
use crate::wire::patch;
use crate::world::End;
use crate::{ClientId, EntityId, LevelFile, Moment, Tick, View};

/// Writes packets that are almost valid, with numbers that no honest peer would send.
pub(super) struct Forger(pub Pcg32);

impl Forger {
    pub fn rarely(&mut self) -> bool {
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

    pub fn noise(&mut self) -> Vec<u8> {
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

    pub fn moves(&mut self, now: Tick, newest_datagram: u64) -> Action {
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

    pub fn call(&mut self, rule: u32, payload: &impl serde::Serialize) -> Action {
        let mut out = BitWriter::default();
        out.number(if self.rarely() { self.number() as u32 } else { rule }, 2);
        EntityId::new(self.0.random_range(0..3), self.number() as u32).write(&mut out);
        let bytes = self.damage(&[out.bytes(), &codec::encode(payload).unwrap()].concat());
        Action::Message { reliable: self.0.random(), bytes }
    }

    pub fn snapshot(&mut self, now: Tick) -> Action {
        let tick = now + self.number() as u32;
        let mut out = BitWriter::default();
        let state = ServerState {
            revision: self.number() as u16,
            cause: self.rarely().then(|| crate::CorrectionCause::act("push")),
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
            match rule {
                0 => (0..2).for_each(|_| out.signed(self.number(), if is_delta { 0 } else { 8 })),
                1 if is_delta && out.flag(self.0.random()) => self.delta(out, 1),
                1 => out.blob(&self.0.random::<[u8; 4]>()),
                2 => self.plain_text(out, is_delta),
                _ => {
                    out.flag(self.rarely());
                    out.blob(&[self.0.random()]);
                }
            }
        }
    }

    /// The rule's value: as a note that it is streamed, as a patch or a delta, or whole.
    fn plain_text(&mut self, out: &mut BitWriter, is_delta: bool) {
        if self.rarely() {
            out.write(0b01, 2);
            out.write(self.since().0.into(), 32);
        } else if is_delta && self.0.random() {
            out.write(0b011, 3);
            out.blob(&self.patch());
        } else if is_delta && self.0.random() {
            out.write(0b111, 3);
            // A text is its length and then each byte.
            let numbers = self.text().len() as u32;
            self.delta(out, numbers);
        } else {
            out.flag(false);
            out.blob(&self.text());
        }
    }

    /// For a value of this many numbers. Few of them change, so that it often fits its baseline.
    fn delta(&mut self, out: &mut BitWriter, numbers: u32) {
        let count = if self.rarely() { self.number() as u32 } else { numbers };
        out.number(count, 3);
        for _ in 0..count.min(2 * numbers) {
            let width = match (self.0.random_ratio(1, numbers), self.rarely()) {
                (false, _) => 0,
                (true, false) => self.0.random_range(1..5),
                (true, true) => [9, 33, 64, 65][self.0.random_range(0..4)],
            };
            out.number(width, 3);
            (1..width).for_each(|_| _ = out.flag(self.0.random()));
        }
    }

    /// Any two are alike enough that a patch between them fits a third.
    fn text(&mut self) -> Bytes {
        codec::encode(&format!("{:>60}", self.number())).unwrap()
    }

    fn patch(&mut self) -> Vec<u8> {
        if !self.rarely() {
            let patch = patch::diff(&self.text(), &self.text()).unwrap();
            return self.damage(&patch);
        }
        let mut out = BitWriter::default();
        out.number(self.number() as u32, 7);
        out.blob(&[]);
        out.signed(self.number(), 2);
        out.number(self.number() as u32, 5);
        out.bytes().to_vec()
    }

    fn since(&mut self) -> Tick {
        game::START + u32::from(self.rarely())
    }

    pub fn streamed(&mut self, has_baseline: bool) -> Action {
        let slot = if self.rarely() { self.number() as u16 } else { 0 };
        let rule = if self.rarely() { self.0.random_range(0..8) } else { 2 };
        let (form, tail) = match self.0.random_range(0..20) {
            0 => (self.0.random_range(0..4), self.noise()),
            1..14 if has_baseline => (1, self.patch()),
            _ => (0, self.text().to_vec()),
        };
        let entity = EntityId::new(slot.into(), 0);
        let message = game::streamed(entity, rule, self.since(), form, &tail);
        Action::Message { reliable: !self.rarely(), bytes: self.damage(&message) }
    }

    /// The number of a notice or of a file.
    fn small(&mut self) -> u32 {
        if self.rarely() { self.number() as u32 } else { self.0.random_range(0..2) }
    }

    fn seq(&mut self) -> u64 {
        if self.rarely() { self.number() as u64 } else { 0 }
    }

    pub fn loading_to_server(&mut self) -> Action {
        let notice = self.small();
        let head = match self.rarely() {
            true => ToServer::Loaded { notice, first_seq: self.seq() },
            false => ToServer::Download { notice, file: self.small() as u8 },
        };
        let bytes = self.damage(&write_message(&head, &[]));
        Action::Message { reliable: !self.rarely(), bytes }
    }

    /// Each file that a notice offers has a hash and a size of any kind, or is one that parts add up to.
    pub fn loading_to_client(&mut self, is_notice: bool) -> Action {
        let file = |forger: &mut Forger| match forger.rarely() {
            true => codec::decode(&codec::encode(&([7u8; 32], forger.seq())).unwrap()).unwrap(),
            false => LevelFile::of(&[0; 30]),
        };
        let message = if is_notice {
            let files = if self.rarely() { self.0.random_range(0..20) } else { 2 };
            let notice = Notice {
                number: self.rarely().into(),
                first_seq: self.seq(),
                you: (ClientId::new(0, 0), None),
                level: self.seq(),
                welcome: self.noise(),
                files: (0..files).map(|_| file(self)).collect(),
            };
            write_message(&ToClient::Notice(notice), &[])
        } else {
            let file = if self.rarely() { self.number() as u8 } else { 0 };
            let part = if self.rarely() { self.noise() } else { vec![0; 10] };
            write_message(&ToClient::Part { notice: self.rarely().into(), file }, &part)
        };
        Action::Message { reliable: !self.rarely(), bytes: self.damage(&message) }
    }

    pub fn point_of_interest(&mut self) -> Action {
        let edges = [f32::MAX, f32::MIN, f32::NAN, f32::INFINITY, 1e30];
        let mut bytes = vec![1];
        for _ in 0..3 {
            let edge = edges[self.0.random_range(0..edges.len())];
            bytes.extend(if self.rarely() { edge } else { self.number() as f32 }.to_le_bytes());
        }
        Action::Body(self.damage(&bytes))
    }
}
