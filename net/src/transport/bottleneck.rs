//! A first-in, first-out queue that sends at a fixed rate or by a capacity trace.
//!
//! Departure times are worked out only up to the present, never ahead. That is why a pause or a
//! new rate also applies to the datagrams that are already waiting.

use std::collections::VecDeque;
use std::time::Duration;

use super::trace::Playback;

/// The queue is full at this many datagrams, however small they are.
const MAX_QUEUED: usize = 32_768;
/// An empty queue keeps this much memory, and frees what a long backlog took beyond it.
const RETAINED_BYTES: usize = 256 << 10;
/// Progress is kept in millionths of a bit, because 1 kbit/s sends exactly one a nanosecond.
const MICROBITS_PER_BYTE: u64 = 8_000_000;

/// What a bottleneck may send, and when.
#[derive(Clone, Copy)]
pub(super) struct Capacity<'a> {
    pub kbit: Option<u32>,
    /// From its start on, it replaces `kbit`.
    pub trace: Option<&'a Playback>,
    pub paused_until: Duration,
}

impl Capacity<'_> {
    pub fn is_unlimited_at(&self, time: Duration) -> bool {
        self.kbit.is_none()
            && time >= self.paused_until
            && self.trace.is_none_or(|trace| time < trace.start)
    }
}

/// `A` is the address that travels with each datagram.
#[derive(Debug)]
pub(super) struct Bottleneck<A> {
    queue: VecDeque<Queued<A>>,
    /// The payloads of `queue`, end to end.
    payloads: VecDeque<u8>,
    queued_wire_bytes: usize,
    transmitter: Transmitter,
}

#[derive(Debug)]
struct Queued<A> {
    address: A,
    payload_bytes: usize,
    wire_bytes: usize,
    entered: Duration,
}

/// A datagram that has crossed.
pub(super) struct Departure<A> {
    pub address: A,
    pub wire_bytes: usize,
    pub time: Duration,
    pub wait: Duration,
}

/// How far the datagram at the head of the queue has got.
#[derive(Debug, Default)]
struct Transmitter {
    /// Everything before this time has been simulated.
    clock: Duration,
    started: Option<Duration>,
    sent_microbits: u64,
    /// The time of the last delivery opportunity that was used from the trace.
    opportunity: Duration,
    opportunity_used_microbits: u64,
}

impl<A> Bottleneck<A> {
    pub fn new() -> Self {
        Self {
            queue: VecDeque::new(),
            payloads: VecDeque::new(),
            queued_wire_bytes: 0,
            transmitter: Transmitter::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn payload_bytes(&self) -> usize {
        self.payloads.len()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Whether a datagram fits a queue of `limit` bytes. An idle bottleneck takes any datagram, or
    /// a queue smaller than one datagram would block the link for ever.
    pub fn has_room(&self, wire_bytes: usize, limit: usize) -> bool {
        self.is_empty() || (self.len() < MAX_QUEUED && self.queued_wire_bytes + wire_bytes <= limit)
    }

    /// Appends a datagram, whose transmission cannot start before `entered`.
    pub fn push(&mut self, address: A, payload: &[u8], wire_bytes: usize, entered: Duration) {
        self.queue.push_back(Queued { address, payload_bytes: payload.len(), wire_bytes, entered });
        self.payloads.extend(payload);
        self.queued_wire_bytes += wire_bytes;
    }

    /// Takes the next datagram that has crossed by `now`, and puts its bytes in `payload`.
    pub fn pop(
        &mut self,
        capacity: Capacity<'_>,
        now: Duration,
        payload: &mut Vec<u8>,
    ) -> Option<Departure<A>> {
        let head = self.queue.front()?;
        let wire_bytes = head.wire_bytes;
        let entered = head.entered;
        let (started, time) = self.transmitter.transmit(wire_bytes, entered, capacity, now)?;
        let address = self.take_head(payload)?;
        Some(Departure { address, wire_bytes, time, wait: started.saturating_sub(entered) })
    }

    /// Takes the next datagram whether it has crossed or not, and puts its bytes in `payload`.
    pub fn take_head(&mut self, payload: &mut Vec<u8>) -> Option<A> {
        let head = self.queue.pop_front()?;
        payload.clear();
        payload.extend(self.payloads.drain(..head.payload_bytes));
        self.queued_wire_bytes -= head.wire_bytes;
        self.transmitter.started = None;
        self.transmitter.sent_microbits = 0;
        if self.is_empty() {
            self.payloads.shrink_to(RETAINED_BYTES);
            self.queue.shrink_to(RETAINED_BYTES / size_of::<Queued<A>>());
        }
        Some(head.address)
    }
}

impl Transmitter {
    /// Transmits one datagram until `now`. If it finishes, returns when its wait in the queue ended
    /// and when it left.
    fn transmit(
        &mut self,
        wire_bytes: usize,
        entered: Duration,
        capacity: Capacity<'_>,
        now: Duration,
    ) -> Option<(Duration, Duration)> {
        let microbits = wire_bytes as u64 * MICROBITS_PER_BYTE;
        let from = self.clock.max(entered).max(capacity.paused_until);
        let trace = capacity.trace.filter(|trace| trace.start <= now);
        let mut crossed = None;
        if from <= now && trace.is_none_or(|trace| from < trace.start) {
            let until = trace.map_or(now, |trace| trace.start);
            let left = self.send_at_rate(microbits, capacity.kbit, from, until);
            crossed = left.map(|left| (self.started.unwrap_or(from), left));
        }
        if let Some(trace) = trace.filter(|_| crossed.is_none()) {
            crossed = self.send_by_trace(microbits, trace, from, now).map(|left| (left, left));
        }
        self.clock = self.clock.max(crossed.map_or(now, |(_, left)| left));
        crossed
    }

    /// Returns when the last bit was sent, if that was by `until`.
    fn send_at_rate(
        &mut self,
        microbits: u64,
        kbit: Option<u32>,
        from: Duration,
        until: Duration,
    ) -> Option<Duration> {
        let Some(kbit) = kbit else { return Some(from) };
        let remaining = microbits - self.sent_microbits;
        let possible = (until - from).as_nanos() * u128::from(kbit);
        if possible == 0 {
            return None;
        }
        self.started.get_or_insert(from);
        if possible < u128::from(remaining) {
            self.sent_microbits += possible as u64;
            return None;
        }
        Some(from + Duration::from_nanos(remaining.div_ceil(kbit.into())))
    }

    /// Returns the opportunity that carried the last byte, if that was by `until`.
    fn send_by_trace(
        &mut self,
        microbits: u64,
        trace: &Playback,
        mut from: Duration,
        until: Duration,
    ) -> Option<Duration> {
        loop {
            let (time, bytes) = trace.next_opportunity(from).filter(|&(time, _)| time <= until)?;
            if time != self.opportunity {
                self.opportunity = time;
                self.opportunity_used_microbits = 0;
            }
            let free = (bytes * MICROBITS_PER_BYTE).saturating_sub(self.opportunity_used_microbits);
            let sent = free.min(microbits - self.sent_microbits);
            self.opportunity_used_microbits += sent;
            self.sent_microbits += sent;
            if self.sent_microbits == microbits {
                return Some(time);
            }
            from = time.checked_add(Duration::from_nanos(1))?;
        }
    }
}
