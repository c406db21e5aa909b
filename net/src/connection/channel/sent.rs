//! Tracks sent datagrams until they are acknowledged or declared lost, and feeds the results to the
//! estimators and to congestion control.

use std::collections::VecDeque;
use std::time::Duration;

use smallvec::SmallVec;

use super::header::{Header, MAX_UNACKED};
use super::mtu::MtuDiscovery;
use super::stats::{LossEstimator, RttEstimator};
use super::window::Window;
use crate::connection::congestion::{Congestion, Delivery, Pace, Totals};

/// How many datagrams are remembered, and how many acknowledgements wait to be polled.
pub(super) const HISTORY: usize = 1024;
/// A datagram counts as lost once another that was sent this much later has been acknowledged.
const REORDER_THRESHOLD: Duration = Duration::from_millis(250);
/// We send at least this often, except during a long outage. A longer gap means that this process
/// stalled. Echoes that queued up meanwhile are ignored, because they would measure the stall and
/// not the path.
const STALL_THRESHOLD: Duration = Duration::from_millis(450);
/// Congestion control ignores a reordered header if it has already seen an ack for a datagram that
/// was sent this much later.
const OUTDATED_AFTER: Duration = Duration::from_millis(120);
/// A run of losses this long is an outage.
const OUTAGE_THRESHOLD: Duration = Duration::from_secs(1);
/// The sender is blocked once this many datagrams in a row are overdue, which random loss seldom
/// causes.
const OVERDUE_DATAGRAMS: u64 = 6;
/// Added to the usual wait for an ack, so that a short queue on the path does not block the sender.
const OVERDUE_MARGIN: Duration = Duration::from_millis(120);
/// The longest time between acknowledgements that a healthy peer leaves.
const LONGEST_ACK_SPACING: Duration = Duration::from_millis(250);

pub(super) struct SentLog {
    newest: u64,
    /// Every datagram not yet resolved as delivered or lost, and the resolved ones that an echo or
    /// a late ack could still refer to. The last entry is `newest`.
    records: VecDeque<SentPacket>,
    /// Every datagram up to this sequence number has been resolved as delivered or lost.
    resolved: u64,
    peer_acks: Window,
    /// Acks that wait to be polled, newest first.
    acked: SmallVec<[u64; 4]>,
    totals: Totals,
    last_echoed: u64,
    last_received: Duration,
    /// The usual time between two datagrams from the peer.
    ack_spacing: Duration,
    /// The round trip, without the time for which either end held a datagram.
    pub ping: RttEstimator,
    /// The time from sending a datagram to receiving its ack, less any queueing on the way out.
    pub ack_delay: RttEstimator,
    pub loss: LossEstimator,
    pub congestion: Congestion,
    pub mtu: MtuDiscovery,
}

#[derive(Clone, Copy)]
struct SentPacket {
    at_ns: u64,
    size: SentSize,
    /// Its size, plus that of the earlier datagrams that were sent at the same instant.
    burst_bytes: u16,
    is_acked: bool,
    is_heartbeat: bool,
}

/// The size of one numbered datagram, which may have gone as several fragments.
#[derive(Clone, Copy)]
pub(in crate::connection) struct SentSize {
    /// The total, including IP and UDP headers.
    pub bytes: u16,
    /// The length of its longest UDP payload.
    pub longest: u16,
}

impl SentPacket {
    fn at(self) -> Duration {
        Duration::from_nanos(self.at_ns)
    }
}

impl SentLog {
    pub fn new(handshake_rtt: Duration) -> Self {
        Self {
            newest: 0,
            records: VecDeque::with_capacity(4 * Window::WIDTH as usize),
            resolved: 0,
            peer_acks: Window::default(),
            acked: SmallVec::new(),
            totals: Totals::default(),
            last_echoed: 0,
            last_received: Duration::ZERO,
            ack_spacing: LONGEST_ACK_SPACING / 5,
            ping: RttEstimator::new(handshake_rtt),
            ack_delay: RttEstimator::new(handshake_rtt),
            loss: LossEstimator::default(),
            congestion: Congestion::new(handshake_rtt),
            mtu: MtuDiscovery::new(),
        }
    }

    pub fn newest(&self) -> u64 {
        self.newest
    }

    pub fn newest_acked(&self) -> u64 {
        self.peer_acks.newest
    }

    pub fn pace(&mut self, free_burst: usize, now: Duration) -> Pace {
        let usual = self.ack_delay.mean() + 3 * self.ack_delay.deviation() + 2 * self.ack_spacing;
        let age = |seq: u64| Some(now.saturating_sub(self.sent_at(seq.max(self.oldest()))?));
        let is_overdue = self.newest - self.peer_acks.newest > MAX_UNACKED
            || age(self.peer_acks.newest + OVERDUE_DATAGRAMS)
                .is_some_and(|age| age > usual + OVERDUE_MARGIN);
        let overdue_for = age(self.peer_acks.newest + 1).filter(|_| is_overdue);
        self.congestion.pace(overdue_for, free_burst, now)
    }

    pub fn record(&mut self, size: SentSize, now: Duration) {
        while self.records.len() == HISTORY || self.oldest() + 3 * Window::WIDTH < self.resolved {
            self.resolve(self.oldest());
            self.records.pop_front();
        }
        self.newest += 1;
        let is_heartbeat = self.congestion.is_blocked();
        let at_ns = now.as_nanos() as u64;
        let ahead = self.records.back().filter(|last| last.at_ns == at_ns);
        let burst_bytes = ahead.map_or(0, |last| last.burst_bytes).saturating_add(size.bytes);
        self.records.push_back(SentPacket {
            at_ns,
            size,
            burst_bytes,
            is_acked: false,
            is_heartbeat,
        });
        self.congestion.handle_sent(size.bytes.into(), now);
        self.mtu.handle_sent(size.longest.into(), now);
    }

    /// Calls `on_acked` with each sequence number that `accepted` acknowledges for the first time.
    pub fn handle_acks(&mut self, accepted: Window, mut on_acked: impl FnMut(u64)) {
        let mut newly_acked = accepted.mask & !self.peer_acks.mask_at(accepted.newest);
        let follows_outage = self.follows_outage(accepted.newest);
        self.peer_acks.merge(accepted);
        while let Some(age) = newly_acked.checked_ilog2() {
            newly_acked ^= 1 << age;
            let seq = accepted.newest - u64::from(age);
            let Some(index) = self.index(seq) else { continue };
            if !std::mem::replace(&mut self.records[index].is_acked, true) {
                self.totals.acked += 1;
                self.totals.acked_bytes += u64::from(self.records[index].size.bytes);
                self.queue_ack(seq);
                on_acked(seq);
            }
        }
        // Datagrams sent during an outage, or to a stalled peer, do not count towards the loss
        // rate. MTU discovery still hears of them, because they may have been too long.
        while follows_outage && self.resolved < accepted.newest {
            self.resolved += 1;
            self.report_to_mtu(self.resolved);
        }
        let Some(horizon) = self.sent_at(self.peer_acks.newest) else { return };
        while self.sent_at(self.resolved + 1).is_some_and(|at| at + REORDER_THRESHOLD <= horizon) {
            self.resolve(self.resolved + 1);
        }
    }

    /// Call it for each datagram from the peer, after its acknowledgements.
    pub fn handle_echo(&mut self, header: &Header, arrived: Duration) {
        let spacing = arrived.saturating_sub(std::mem::replace(&mut self.last_received, arrived));
        self.ack_spacing = (self.ack_spacing * 7 + spacing.min(LONGEST_ACK_SPACING)) / 8;
        self.congestion.handle_received(spacing, arrived);

        let running =
            self.records.back().is_some_and(|last| arrived <= last.at() + STALL_THRESHOLD);
        let Some(echo) = header.echo.filter(|_| running) else { return };
        let Some(record) = self.index(echo.seq).map(|index| self.records[index]) else { return };
        let elapsed = arrived.saturating_sub(record.at());
        let round_trip_s = elapsed.as_secs_f32() - echo.held.as_secs_f32();
        self.ping.sample(round_trip_s, arrived);
        // If this header was reordered, our totals already include later acks and no longer match
        // its echo.
        let acked = self.sent_at(header.accepted.newest).zip(self.sent_at(self.peer_acks.newest));
        let is_outdated = acked.is_none_or(|(then, since)| then + OUTDATED_AFTER < since);
        if is_outdated || std::mem::replace(&mut self.last_echoed, echo.seq) == echo.seq {
            return;
        }
        let delivery = Delivery {
            sent_at: record.at(),
            arrived_at: echo.arrived_at,
            round_trip_s,
            // Without arrival times, a datagram may have waited for the peer's next read. A peer
            // reads about as often as it sends.
            unreported_wait: if header.has_arrival_times {
                Duration::ZERO
            } else {
                self.ack_spacing
            },
            burst_bytes: record.burst_bytes.into(),
            is_heartbeat: record.is_heartbeat,
            totals: Totals { sent: self.peer_acks.newest, ..self.totals },
        };
        if let Some(queued) = self.congestion.handle_delivery(&delivery, arrived) {
            self.ack_delay.sample(elapsed.saturating_sub(queued).as_secs_f32(), arrived);
        }
    }

    pub fn poll_acked(&mut self) -> Option<u64> {
        self.acked.pop()
    }

    fn queue_ack(&mut self, seq: u64) {
        if self.acked.len() == HISTORY {
            self.acked.pop();
        }
        let later = self.acked.iter().take_while(|&&other| other > seq).count();
        self.acked.insert(later, seq);
    }

    fn follows_outage(&self, newest_acked: u64) -> bool {
        if newest_acked <= self.peer_acks.newest + 1 {
            return false;
        }
        let times = self.sent_at(self.peer_acks.newest + 1).zip(self.sent_at(newest_acked));
        let long_gap = times.is_some_and(|(from, to)| to >= from + OUTAGE_THRESHOLD);
        long_gap || newest_acked > self.peer_acks.newest + Window::WIDTH
    }

    fn resolve(&mut self, seq: u64) {
        if let Some(index) = self.index(seq).filter(|_| seq > self.resolved) {
            self.loss.sample(!self.records[index].is_acked, self.records[index].at());
            self.report_to_mtu(seq);
            self.resolved = seq;
        }
    }

    fn report_to_mtu(&mut self, seq: u64) {
        let Some(record) = self.index(seq).map(|index| self.records[index]) else { return };
        match record.is_acked {
            true => self.mtu.handle_delivered(record.size.longest.into(), record.at()),
            false => self.mtu.handle_lost(record.size.longest.into(), record.at()),
        }
    }

    fn oldest(&self) -> u64 {
        self.newest + 1 - self.records.len() as u64
    }

    fn index(&self, seq: u64) -> Option<usize> {
        (self.oldest()..=self.newest).contains(&seq).then(|| (seq - self.oldest()) as usize)
    }

    fn sent_at(&self, seq: u64) -> Option<Duration> {
        self.index(seq).map(|index| self.records[index].at())
    }
}
