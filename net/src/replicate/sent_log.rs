//! Which entities each datagram to one client held. An ack names only datagrams, and so does a
//! shot's view. Both are looked up here.

use std::collections::VecDeque;

use super::block::locate;
use crate::Tick;
use crate::connection::Window;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Snapshot,
    /// A snapshot with no entries, because congestion control held them back, or because it only
    /// carries the rest of a large state.
    Heartbeat,
    /// Only RPCs, which did not fit beside the snapshot.
    Messages,
}

pub(crate) struct SentDatagram {
    pub seq: u64,
    pub tick: Tick,
    pub content: Content,
    pub acked: bool,
    /// The newest move that the client had made when it first acknowledged this. A later shot
    /// cannot honestly claim to have lacked the datagram.
    pub acked_with_move: Option<Tick>,
    /// The number of its first part, among all that were ever logged. It wraps.
    first_part: u32,
    parts: u16,
}

impl SentDatagram {
    /// Whether the client had applied it in a frame with this `window`, which tells of the newest 64
    /// datagrams. A client refuses any that is older, so for those the acks are the whole truth.
    pub fn was_applied(&self, window: Window) -> bool {
        if self.seq + u64::from(u64::BITS) <= window.newest {
            self.acked
        } else {
            window.contains(self.seq)
        }
    }
}

/// The entities of one block in one datagram. In a large match these are most of the log.
#[derive(Clone, Copy)]
#[repr(Rust, packed)]
struct Part {
    block: u8,
    slots: u64,
}

/// Every datagram within history, in order and with no gap.
#[derive(Default)]
pub(crate) struct SentLog {
    sent: VecDeque<SentDatagram>,
    parts: VecDeque<Part>,
    /// The numbers that the oldest datagram and the oldest part have, or will have.
    first_seq: u64,
    first_part: u32,
}

impl SentLog {
    /// With room for a datagram in each of `ticks`. Allocating both queues at once puts them side
    /// by side in memory.
    pub(super) fn with_room_for(ticks: u32) -> SentLog {
        let datagrams = ticks as usize + 8;
        let sent = VecDeque::with_capacity(datagrams);
        let parts = VecDeque::with_capacity(2 * datagrams);
        SentLog { sent, parts, ..SentLog::default() }
    }

    pub fn push(&mut self, seq: u64, tick: Tick, content: Content) {
        self.first_seq = seq - self.sent.len() as u64;
        let first_part = self.first_part.wrapping_add(self.parts.len() as u32);

        let sent = SentDatagram {
            seq,
            tick,
            content,
            acked: false,
            acked_with_move: None,
            first_part,
            parts: 0,
        };
        push_tightly(&mut self.sent, sent);
    }

    /// Adds one block's entities to the newest datagram.
    #[inline]
    pub(super) fn add(&mut self, block: usize, slots: u64) {
        if let Some(sent) = self.sent.back_mut() {
            sent.parts += 1;
            push_tightly(&mut self.parts, Part { block: block as u8, slots });
        }
    }

    pub fn forget_before(&mut self, tick: Tick) {
        while let Some(old) = self.sent.pop_front_if(|oldest| tick.is_after(oldest.tick)) {
            self.parts.drain(..usize::from(old.parts));
            self.first_part = self.first_part.wrapping_add(old.parts.into());
            self.first_seq += 1;
        }
    }

    /// Marks a datagram as acknowledged, and returns it with its entities, by block.
    pub(super) fn acknowledge(
        &mut self,
        seq: u64,
        newest_move: Option<Tick>,
    ) -> Option<(&SentDatagram, impl Iterator<Item = (usize, u64)>)> {
        let index = usize::try_from(seq.checked_sub(self.first_seq)?).ok()?;
        let sent = self.sent.get_mut(index)?;
        sent.acked = true;
        sent.acked_with_move = newest_move;
        Some((&self.sent[index], self.parts_of(&self.sent[index])))
    }

    pub(super) fn get(&self, seq: u64) -> Option<&SentDatagram> {
        self.sent.get(usize::try_from(seq.checked_sub(self.first_seq)?).ok()?)
    }

    pub(super) fn holds(&self, sent: &SentDatagram, slot: usize) -> bool {
        let (block, bit) = locate(slot);
        self.parts_of(sent).any(|(other, slots)| other == block && slots & bit != 0)
    }

    pub(super) fn oldest_tick(&self) -> Option<Tick> {
        Some(self.sent.front()?.tick)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &SentDatagram> {
        self.sent.iter().rev()
    }

    #[inline]
    fn parts_of(&self, sent: &SentDatagram) -> impl Iterator<Item = (usize, u64)> {
        let first = sent.first_part.wrapping_sub(self.first_part) as usize;
        let parts = self.parts.range(first..first + usize::from(sent.parts));
        parts.map(|&Part { block, slots }| (block.into(), slots))
    }
}

/// A ring buffer passes through all of its capacity, so what doubling leaves spare would be paid
/// for in the cache as well as in memory.
#[inline]
fn push_tightly<T>(ring: &mut VecDeque<T>, item: T) {
    if ring.len() == ring.capacity() {
        ring.reserve_exact(8 + ring.len() / 8);
    }
    ring.push_back(item);
}
