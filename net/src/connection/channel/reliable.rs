//! Reliable messages: a stream of bytes, cut to fit whatever room each datagram has.
//!
//! In the stream each message is preceded by its length: one byte, or [`LONG_MARKER`] and three
//! more bytes.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use super::chunk::{ChunkWriter, OFFSET_BITS, STREAM_HEADER};
use super::sent::HISTORY;
use crate::connection::packet::expand;

pub(crate) const MAX_RELIABLE: usize = 256 << 10;

/// The most bytes that wait to be acknowledged, or to be polled.
const QUEUE_BYTES: usize = 1 << 20;
/// How far the sender may run ahead of the first byte that has not arrived.
const WINDOW_BYTES: u64 = 128 << 10;
const MAX_SEGMENTS: usize = 2048;
/// A smaller segment would spend more on its header than on its content.
const MIN_SEGMENT_BYTES: usize = 8;
/// With at most this many bytes in flight, a segment is resent every third of a round trip. The
/// extra copies cost less than waiting to learn of a loss.
const TWO_EARLY_RESENDS_BYTES: u64 = 384;
/// With at most this many bytes in flight, a segment is resent after two thirds of a round trip.
const ONE_EARLY_RESEND_BYTES: u64 = 2048;
const LONG_MARKER: u8 = u8::MAX;
const LONG_PREFIX: usize = 4;

/// What decides when bytes are sent again.
#[derive(Clone, Copy)]
pub(super) struct ResendTiming {
    /// The mean time from sending a datagram to receiving its ack.
    pub mean: Duration,
    pub deviation: Duration,
    /// On a congested path nothing is resent early, because the copies would displace other data.
    pub is_congested: bool,
}

#[derive(Default)]
pub(super) struct ReliableSender {
    /// From the first unacknowledged byte, whose offset is `base`, to the last one queued.
    stream: VecDeque<u8>,
    base: u64,
    /// Everything from `base` that has been sent, in order and without gaps.
    segments: VecDeque<Segment>,
    /// Which datagram held which bytes, by sequence number.
    carried: VecDeque<(u64, Range<u64>)>,
}

#[derive(Clone)]
struct Segment {
    range: Range<u64>,
    /// When it was last sent; `None` once it is acknowledged.
    sent_at: Option<Duration>,
}

impl Segment {
    fn is_due(&self, resend_timeout: Duration, now: Duration) -> bool {
        self.sent_at.is_some_and(|at| at + resend_timeout <= now)
    }
}

impl ReliableSender {
    /// The longest message that can be queued now, or `None` if even an empty one cannot.
    pub fn room(&self) -> Option<usize> {
        Some((QUEUE_BYTES - self.stream.len()).checked_sub(LONG_PREFIX)?.min(MAX_RELIABLE))
    }

    /// The caller has checked [`room`](Self::room).
    pub fn push(&mut self, message: &[u8]) {
        match u8::try_from(message.len()) {
            Ok(length) if length < LONG_MARKER => self.stream.push_back(length),
            _ => self
                .stream
                .extend(((message.len() as u32) << 8 | u32::from(LONG_MARKER)).to_le_bytes()),
        }
        self.stream.extend(message);
    }

    pub fn is_empty(&self) -> bool {
        self.stream.is_empty()
    }

    /// The stream offsets from the first unacknowledged byte to the end of the queue.
    pub fn unacked(&self) -> Range<u64> {
        self.base..self.base + self.stream.len() as u64
    }

    /// The bytes needed to send everything that is new or due to be resent, with headers.
    pub fn due_bytes(&self, timing: ResendTiming, now: Duration) -> usize {
        if self.is_empty() {
            return 0;
        }
        let resend_timeout = self.resend_timeout(timing);
        let overdue = self.segments.iter().filter(|part| part.is_due(resend_timeout, now));
        let ranges = overdue.map(|part| part.range.clone()).chain([self.unsent()]);
        let lengths = ranges.map(|range| (range.end - range.start) as usize);
        lengths.filter(|&length| length > 0).map(|length| STREAM_HEADER + length).sum()
    }

    /// Writes what is overdue, oldest first, and then what is new, into datagram `seq`.
    pub fn write(&mut self, out: &mut ChunkWriter, seq: u64, timing: ResendTiming, now: Duration) {
        while self.carried.front().is_some_and(|(old, _)| old + HISTORY as u64 <= seq) {
            self.carried.pop_front();
        }
        let resend_timeout = self.resend_timeout(timing);
        let mut index = 0;
        while let Some(segment) = self.segments.get(index).cloned() {
            if segment.is_due(resend_timeout, now) {
                let Some(range) = self.write_segment(out, seq, segment.range.clone()) else {
                    return;
                };
                if range.end < segment.range.end {
                    self.segments[index].range.start = range.end;
                    self.segments.insert(index, Segment { range, sent_at: None });
                }
                self.segments[index].sent_at = Some(now);
            }
            index += 1;
        }
        if let Some(range) = self.write_segment(out, seq, self.unsent()) {
            self.segments.push_back(Segment { range, sent_at: Some(now) });
        }
    }

    pub fn handle_ack(&mut self, seq: u64) {
        if self.is_empty() {
            return;
        }
        let first = self.carried.partition_point(|(other, _)| *other < seq);
        for (_, range) in self.carried.range(first..).take_while(|(other, _)| *other == seq) {
            // Segments are split but never merged, so a range that was sent covers whole segments.
            let start = self.segments.partition_point(|part| part.range.start < range.start);
            let covered = self.segments.range_mut(start..);
            covered.take_while(|part| part.range.end <= range.end).for_each(|part| {
                part.sent_at = None;
            });
        }
        while let Some(done) = self.segments.pop_front_if(|part| part.sent_at.is_none()) {
            self.stream.drain(..(done.range.end - self.base) as usize);
            self.base = done.range.end;
        }
        while self.carried.pop_front_if(|(_, range)| range.end <= self.base).is_some() {}
    }

    /// Writes as much of `wanted` as fits, and returns the range that was written.
    fn write_segment(
        &mut self,
        out: &mut ChunkWriter,
        seq: u64,
        wanted: Range<u64>,
    ) -> Option<Range<u64>> {
        let whole = (wanted.end - wanted.start) as usize;
        let length = whole.min(out.stream_room(wanted.start));
        if length == 0 || length < whole.min(MIN_SEGMENT_BYTES) {
            return None;
        }
        let from = (wanted.start - self.base) as usize;
        out.stream(wanted.start, self.stream.range(from..from + length));
        let range = wanted.start..wanted.start + length as u64;
        match self.carried.back_mut() {
            Some((last, held)) if *last == seq && held.end == range.start => held.end = range.end,
            _ => self.carried.push_back((seq, range.clone())),
        }
        Some(range)
    }

    fn sent_end(&self) -> u64 {
        self.segments.back().map_or(self.base, |last| last.range.end)
    }

    /// The bytes that have never been sent and that the send window allows now.
    fn unsent(&self) -> Range<u64> {
        let start = self.sent_end();
        if self.segments.len() >= MAX_SEGMENTS {
            return start..start;
        }
        start..self.base + WINDOW_BYTES.min(self.stream.len() as u64)
    }

    /// How long a segment goes unacknowledged before it is sent again.
    fn resend_timeout(&self, timing: ResendTiming) -> Duration {
        let soonest = Duration::from_millis(30);
        let in_flight = self.sent_end() - self.base;
        if in_flight > ONE_EARLY_RESEND_BYTES || timing.is_congested {
            return timing.mean + 2 * timing.deviation + 2 * soonest;
        }
        (timing.mean / 3 * if in_flight > TWO_EARLY_RESENDS_BYTES { 2 } else { 1 }).max(soonest)
    }
}

#[derive(Default)]
pub(super) struct ReliableReceiver {
    /// Bytes that have arrived in order and are not yet polled. They end at offset `next`.
    ready: VecDeque<u8>,
    next: u64,
    /// The bytes from `next` on, with gaps. Unlike a list of pieces, its size does not depend on
    /// how a peer chooses to cut or overlap them.
    ahead: VecDeque<Option<u8>>,
    /// The stream announced a message over the limit.
    pub broken: bool,
}

impl ReliableReceiver {
    /// The full offset of a chunk, if an honest sender could have sent it.
    pub fn locate(&self, short_offset: u64, length: usize) -> Option<u64> {
        let offset = expand(short_offset, OFFSET_BITS, self.next)?;
        (offset + length as u64 <= self.next + WINDOW_BYTES).then_some(offset)
    }

    /// Whether the receive queue is full because nobody polls it. No more data should be
    /// acknowledged then.
    pub fn is_full(&self) -> bool {
        self.ready.len() >= QUEUE_BYTES
    }

    pub fn insert(&mut self, offset: u64, bytes: &[u8]) {
        let Some(bytes) = bytes.get(self.next.saturating_sub(offset) as usize..) else { return };
        let gap = offset.saturating_sub(self.next) as usize;
        if self.ahead.len() < gap + bytes.len() {
            self.ahead.resize(gap + bytes.len(), None);
        }
        self.ahead.range_mut(gap..).zip(bytes).for_each(|(slot, &byte)| *slot = Some(byte));
        while let Some(&Some(byte)) = self.ahead.front() {
            self.ahead.pop_front();
            self.ready.push_back(byte);
            self.next += 1;
        }
    }

    pub fn poll(&mut self) -> Option<Vec<u8>> {
        let byte = |index| self.ready.get(index).map(|&byte| usize::from(byte));
        let (prefix, length) = match *self.ready.front()? {
            LONG_MARKER => (LONG_PREFIX, byte(1)? | byte(2)? << 8 | byte(3)? << 16),
            short => (1, usize::from(short)),
        };
        self.broken |= length > MAX_RELIABLE;
        (!self.broken && self.ready.len() >= prefix + length)
            .then(|| self.ready.drain(..prefix + length).skip(prefix).collect())
    }
}
