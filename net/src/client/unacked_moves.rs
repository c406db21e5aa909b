//! The moves that the server may still lack, which every packet repeats.

use std::collections::VecDeque;

use crate::Tick;
use crate::connection::MAX_BODY;
use crate::moves::{MAX_EXPIRED_SHOTS, MAX_OPEN_SHOTS, MovePacket, WireMove};
use crate::wire::bits::BitWriter;

const REMEMBERED_PACKETS: usize = 512;
/// The most that a packet takes without its moves and shots.
const HEAD_BYTES: usize = 19;
/// The most that an expired shot takes.
const SHOT_BYTES: usize = 8;

pub(super) struct UnackedMoves {
    /// Of consecutive ticks.
    moves: VecDeque<(Tick, WireMove)>,
    capacity: usize,
    /// Moves with a view that are no longer repeated. The server owes each a verdict all the same.
    expired_shots: VecDeque<Tick>,
    packets: VecDeque<SentPacket>,
}

struct SentPacket {
    seq: u64,
    oldest_move: Tick,
    newest_move: Tick,
    last_expired_shot: Option<Tick>,
}

impl UnackedMoves {
    pub fn new(capacity: usize) -> UnackedMoves {
        UnackedMoves {
            moves: VecDeque::new(),
            capacity,
            expired_shots: VecDeque::new(),
            packets: VecDeque::new(),
        }
    }

    pub fn push(&mut self, tick: Tick, next: WireMove) {
        self.keep_newest(self.capacity - 1);
        self.moves.push_back((tick, next));
    }

    /// For when the next move will not follow the last.
    pub fn restart(&mut self) {
        self.keep_newest(0);
        self.packets.clear();
    }

    pub fn handle_ack(&mut self, seq: u64) {
        let Ok(at) = self.packets.binary_search_by_key(&seq, |packet| packet.seq) else { return };
        let SentPacket { oldest_move, newest_move, last_expired_shot, .. } = self.packets[at];
        while self.moves.pop_front_if(|(tick, _)| !tick.is_after(newest_move)).is_some() {}
        self.expired_shots.retain(|&shot| {
            let was_a_move = !oldest_move.is_after(shot) && !shot.is_after(newest_move);
            !was_a_move && last_expired_shot.is_none_or(|last| shot.is_after(last))
        });
        self.packets.drain(..=at);
    }

    /// Writes packet `seq`, with as many of the newest moves as surely fit a body. On a path
    /// with a small MTU that may take fragments, which is better than leaving out a move.
    pub fn write(&mut self, out: &mut BitWriter, packet: MovePacket, seq: u64) {
        let mut bytes = HEAD_BYTES + MAX_EXPIRED_SHOTS * SHOT_BYTES;
        let none = WireMove::default();
        let mut newer = &none;
        let fitting = self.moves.iter().rev().take_while(|(_, one)| {
            bytes += one.worst_bytes(std::mem::replace(&mut newer, one));
            bytes + one.worst_bytes(&none) <= MAX_BODY
        });
        self.keep_newest(fitting.count().max(1));

        let named = self.expired_shots.len().min(MAX_EXPIRED_SHOTS);
        let shots = self.expired_shots.range(..named).copied();
        packet.write(out, self.moves.iter().map(|(_, one)| one), shots.clone());
        if self.packets.len() == REMEMBERED_PACKETS {
            self.packets.pop_front();
        }
        let oldest_move = packet.newest + 1 - self.moves.len() as u32;
        self.packets.push_back(SentPacket {
            seq,
            oldest_move,
            newest_move: packet.newest,
            last_expired_shot: shots.last(),
        });
    }

    fn keep_newest(&mut self, count: usize) {
        for (tick, old) in self.moves.drain(..self.moves.len().saturating_sub(count)) {
            if old.view.is_some() && self.expired_shots.len() < MAX_OPEN_SHOTS {
                self.expired_shots.push_back(tick);
            }
        }
    }
}
