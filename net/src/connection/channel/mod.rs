//! The decrypted payload of a datagram: a header with acks, then messages, then a body.
//!
//! [`Connection`] holds one end's state, and is built from these parts:
//!
//! | Module | Job |
//! |---|---|
//! | `header`, `chunk` | Encode the header and the messages |
//! | `window` | Records which of the last 64 sequence numbers were received |
//! | `sent` | Tracks sent datagrams, and feeds `stats`, `mtu` and congestion control |
//! | `reliable`, `unreliable` | Queue the two kinds of message |
//! | `stats`, `mtu` | Estimate the round trip, the loss and the path MTU |
//!
//! To send, the layer above queues messages and calls [`Connection::pace`] for its budget. The
//! session then calls [`Connection::write`] and [`Connection::handle_sent`].
//!
//! To receive, the session calls [`Connection::read`]. The layer above then drains
//! [`Connection::poll_acked`] and [`Connection::poll_message`].

mod chunk;
mod header;
mod mtu;
mod reliable;
mod sent;
mod stats;
mod unreliable;
mod window;

use std::ops::Range;
use std::time::Duration;

use chunk::{Chunk, ChunkWriter, read_chunks};
use header::{Echo, Header, MAX_HEADER_BYTES};
use mtu::MIN_DATAGRAM;
pub(crate) use reliable::MAX_RELIABLE;
use reliable::{ReliableReceiver, ReliableSender, ResendTiming};
use sent::SentLog;
pub(super) use sent::SentSize;
pub use stats::LinkStats;
pub(crate) use unreliable::MAX_UNRELIABLE;
use unreliable::UnreliableQueue;
pub(crate) use window::Window;

use super::congestion::Pace;
use crate::transport::MAX_DATAGRAM;

/// The longest body. It fits in one datagram together with every header and a full ack mask.
pub(crate) const MAX_BODY: usize = 1100;

/// The message was not queued, because the queue is full or the message is over the size limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QueueFull;

/// Why a payload was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PayloadError {
    /// No honest peer would send it.
    Malformed,
    /// It carries reliable data, but the receive queue is full because nobody is polling it. The
    /// datagram is not acknowledged, so the peer will resend the data.
    Backlogged,
}

/// One end's acknowledgements and messages. It knows nothing of keys or addresses.
pub(crate) struct Connection {
    sent: SentLog,
    received: Window,
    /// The sequence number that arrived last, and when.
    latest: Option<(u64, Duration)>,
    reliable_out: ReliableSender,
    reliable_in: ReliableReceiver,
    unreliable_out: UnreliableQueue,
    unreliable_in: UnreliableQueue,
    unreliable_first: bool,
    /// The bytes that the session and the transport add to each payload.
    envelope: usize,
    /// Whether our transport has ever reported how long a datagram waited before it was read.
    pub(super) has_arrival_times: bool,
    pub(super) bytes_sent: u64,
    pub(super) bytes_received: u64,
}

impl Connection {
    pub(super) fn new(handshake_rtt: Duration, envelope: usize) -> Self {
        Self {
            sent: SentLog::new(handshake_rtt),
            received: Window::default(),
            latest: None,
            reliable_out: ReliableSender::default(),
            reliable_in: ReliableReceiver::default(),
            unreliable_out: UnreliableQueue::default(),
            unreliable_in: UnreliableQueue::default(),
            unreliable_first: true,
            envelope,
            has_arrival_times: false,
            bytes_sent: 0,
            bytes_received: 0,
        }
    }

    /// Queues a message that will arrive exactly once, and in order.
    pub fn send_reliable(&mut self, message: &[u8]) -> Result<(), QueueFull> {
        self.reliable_out.room().filter(|&room| message.len() <= room).ok_or(QueueFull)?;
        self.reliable_out.push(message);
        Ok(())
    }

    /// The longest message that [`send_reliable`](Self::send_reliable) would take now.
    #[cfg(test)]
    pub fn reliable_room(&self) -> usize {
        self.reliable_out.room().unwrap_or(0)
    }

    /// Queues a message that will arrive at most once. It expires if no datagram has room soon.
    pub fn send_unreliable(&mut self, message: &[u8]) -> Result<(), QueueFull> {
        self.unreliable_out.push(message).then_some(()).ok_or(QueueFull)
    }

    /// Drops the unreliable messages that have not been sent yet.
    pub fn clear_unreliable(&mut self) {
        self.unreliable_out = UnreliableQueue::default();
    }

    /// The next message of either kind, reliable ones first.
    pub fn poll_message(&mut self) -> Option<Vec<u8>> {
        self.reliable_in.poll().or_else(|| self.unreliable_in.pop())
    }

    /// Returns each of our sequence numbers once, after the peer has acknowledged it. Queued acks
    /// come oldest first, but a reordered datagram can still be acknowledged after later ones.
    pub fn poll_acked(&mut self) -> Option<u64> {
        self.sent.poll_acked()
    }

    /// The peer's datagrams that we have accepted.
    pub fn received(&self) -> Window {
        self.received
    }

    /// The number of the next datagram that we send.
    pub fn next_seq(&self) -> u64 {
        self.sent.newest() + 1
    }

    /// What congestion control allows now. Call it before each send, and stay within the result.
    /// Until a bottleneck has been found, a burst may use `free_burst` bytes regardless of the
    /// rate.
    pub fn pace(&mut self, free_burst: usize, now: Duration) -> Pace {
        self.sent.pace(free_burst, now)
    }

    /// Whether acknowledgements were overdue at the last [`pace`](Self::pace).
    pub fn is_blocked(&self) -> bool {
        self.sent.congestion.is_blocked()
    }

    /// The most bytes that a datagram adds to its body, not counting messages.
    pub fn overhead(&self) -> usize {
        self.envelope + MAX_HEADER_BYTES
    }

    /// The longest body that the next datagram can carry in one piece. A longer one, up to
    /// [`MAX_BODY`], goes in fragments.
    pub fn max_body(&self, now: Duration) -> usize {
        MAX_BODY.min(self.max_datagram(now) - self.overhead())
    }

    /// Whether a message is due to be sent, or sent again.
    pub fn has_messages(&self, now: Duration) -> bool {
        self.unreliable_bytes(now) + self.reliable_bytes(now) > 0
    }

    /// The bytes needed to send the queued unreliable messages.
    pub fn unreliable_bytes(&self, now: Duration) -> usize {
        self.unreliable_out.due_bytes(now)
    }

    /// The bytes needed to send the reliable data that is new or due to be resent.
    pub fn reliable_bytes(&self, now: Duration) -> usize {
        if self.reliable_out.is_empty() {
            return 0;
        }
        self.reliable_out.due_bytes(self.resend_timing(), now)
    }

    /// The offsets of the reliable stream from the first unacknowledged byte to the end of the
    /// queue. To learn when a message is delivered, note `end` just after queueing it, and wait for
    /// `start` to reach that.
    pub fn reliable_unacked(&self) -> Range<u64> {
        self.reliable_out.unacked()
    }

    /// The mean time from sending a datagram to receiving its ack, and its deviation. Unlike the
    /// ping, it includes the time that the peer waits before it replies.
    pub fn round_trip(&self) -> (Duration, Duration) {
        let timing = self.resend_timing();
        (timing.mean, timing.deviation)
    }

    /// The estimated bandwidth in bytes a second, if it is currently limiting this end.
    pub fn congested_bandwidth(&self) -> Option<u32> {
        let congestion = &self.sent.congestion;
        congestion.is_congested().then(|| congestion.bandwidth() as u32)
    }

    pub fn queue_delay(&self) -> Duration {
        self.sent.congestion.queue_delay()
    }

    pub fn stats(&self) -> LinkStats {
        let congestion = &self.sent.congestion;
        LinkStats {
            rtt: self.sent.ping.mean(),
            rtt_deviation: self.sent.ping.deviation(),
            loss: self.sent.loss.share(),
            bytes_sent: self.bytes_sent,
            bytes_received: self.bytes_received,
            bandwidth: congestion.bandwidth() as u32,
            is_congested: congestion.is_congested(),
            queue_delay: congestion.queue_delay(),
            max_datagram: self.sent.mtu.limit(),
        }
    }

    pub(super) fn max_datagram(&self, now: Duration) -> usize {
        // Acks may be overdue only because the path drops long datagrams, so try short ones.
        if self.is_blocked() { MIN_DATAGRAM } else { self.sent.mtu.limit_for_next(now) }
    }

    /// Whether the path delivers short datagrams but drops those of the minimum IPv4 MTU.
    pub(super) fn is_mtu_too_small(&self) -> bool {
        self.sent.mtu.is_path_unusable()
    }

    /// Whether polling has found the peer's reliable stream to be malformed.
    pub(super) fn is_broken(&self) -> bool {
        self.reliable_in.broken
    }

    /// Frees the send queues of a connection that has ended. Received messages can still be polled.
    pub(super) fn stop_sending(&mut self) {
        self.reliable_out = ReliableSender::default();
        self.unreliable_out = UnreliableQueue::default();
    }

    /// Writes the payload of datagram [`next_seq`](Self::next_seq) to `out`. Messages take up to
    /// `message_room` bytes, with their headers. Follow it with [`handle_sent`](Self::handle_sent).
    pub(super) fn write(
        &mut self,
        body: &[u8],
        message_room: usize,
        now: Duration,
        out: &mut Vec<u8>,
    ) {
        assert!(body.len() <= MAX_BODY, "a body of {} bytes cannot fit", body.len());
        let seq = self.next_seq();
        let echo = self.latest.map(|(echoed, at)| Echo::new(echoed, at, seq, now));
        out.clear();
        Header {
            accepted: self.received,
            echo,
            has_arrival_times: self.has_arrival_times,
            has_messages: false,
        }
        .write(out);
        if !self.reliable_out.is_empty() || !self.unreliable_out.is_empty() {
            let mut limit = self.max_datagram(now) - self.envelope;
            // An unreliable message cannot be split across datagrams. If one is too long for the
            // path, build a full-size payload, which the session will fragment.
            if self.unreliable_out.holds_one_longer_than(limit - MAX_HEADER_BYTES) {
                limit = MAX_DATAGRAM - self.envelope;
            }
            let timing = self.resend_timing();
            let room = message_room.min(limit.saturating_sub(out.len() + body.len()));
            let mut chunks = ChunkWriter::new(out, room);
            // The two kinds take turns to go first, so that neither can starve the other.
            let unreliable_first = self.unreliable_first;
            if unreliable_first {
                self.unreliable_out.write(&mut chunks, now);
            }
            self.reliable_out.write(&mut chunks, seq, timing, now);
            if !unreliable_first {
                self.unreliable_out.write(&mut chunks, now);
            }
            if chunks.finish() {
                Header::set_has_messages(out);
                self.unreliable_first = !unreliable_first;
            }
        }
        out.extend_from_slice(body);
    }

    pub(super) fn handle_sent(&mut self, size: SentSize, now: Duration) {
        self.sent.record(size, now);
    }

    /// Processes the payload of datagram `seq` and returns its body. The caller has checked `seq`
    /// with [`Window::admits`]. On an error, no state is changed.
    pub(super) fn read<'a>(
        &mut self,
        seq: u64,
        mut payload: &'a [u8],
        arrived: Duration,
    ) -> Result<&'a [u8], PayloadError> {
        let header =
            Header::read(&mut payload, self.sent.newest()).ok_or(PayloadError::Malformed)?;
        let body = self.check_messages(header.has_messages, payload)?;
        if header.has_messages {
            read_chunks(payload, |chunk| self.take_chunk(chunk));
        }
        self.received.merge(Window { newest: seq, mask: 1 });
        // Datagrams are read in order of arrival, so keep their arrival times in order too, even if
        // the transport's reported waits disagree.
        let arrived = self.latest.map_or(arrived, |(_, before)| before.max(arrived));
        self.latest = Some((seq, arrived));
        if !header.may_repeat(self.sent.newest_acked()) {
            self.sent.handle_acks(header.accepted, |seq| self.reliable_out.handle_ack(seq));
            self.sent.handle_echo(&header, arrived);
        }
        Ok(body)
    }

    fn resend_timing(&self) -> ResendTiming {
        let SentLog { ack_delay, congestion, .. } = &self.sent;
        ResendTiming {
            mean: ack_delay.mean() + congestion.queue_delay(),
            deviation: ack_delay.deviation(),
            is_congested: congestion.is_congested(),
        }
    }

    /// Validates the messages without applying them, and returns the body that follows them.
    fn check_messages<'a>(&self, any: bool, rest: &'a [u8]) -> Result<&'a [u8], PayloadError> {
        let mut backlogged = false;
        let check = |chunk| match chunk {
            Chunk::Unreliable(message) => (message.len() <= MAX_UNRELIABLE).then_some(()),
            Chunk::Stream { short_offset, bytes } => {
                backlogged = self.reliable_in.is_full();
                self.reliable_in.locate(short_offset, bytes.len()).map(drop)
            }
        };
        let body = if any { read_chunks(rest, check) } else { Some(rest) };
        let body = body.filter(|body| body.len() <= MAX_BODY).ok_or(PayloadError::Malformed)?;
        if backlogged { Err(PayloadError::Backlogged) } else { Ok(body) }
    }

    fn take_chunk(&mut self, chunk: Chunk<'_>) -> Option<()> {
        match chunk {
            // If the queue is full the message is dropped, which is allowed for an unreliable one.
            Chunk::Unreliable(message) => _ = self.unreliable_in.push(message),
            Chunk::Stream { short_offset, bytes } => {
                let offset = self.reliable_in.locate(short_offset, bytes.len())?;
                self.reliable_in.insert(offset, bytes);
            }
        }
        Some(())
    }
}
