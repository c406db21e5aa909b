//! What became of the datagrams that we sent.

use std::collections::VecDeque;
use std::time::Duration;

use smallvec::SmallVec;

use super::header::Echo;
use super::stats::{Loss, RoundTrip};
use super::window::Window;
use crate::prefetch::prefetch_ends;

/// How many datagrams are remembered, and how many acknowledgements wait to be polled.
pub(super) const HISTORY: usize = 1024;
/// A datagram counts as lost once one that left this much later has been acknowledged.
const REORDERING: Duration = Duration::from_millis(250);
/// We send ten times a second or more. After a longer silence it was this process that stalled,
/// and the echoes that piled up meanwhile would time the stall.
const STALL: Duration = Duration::from_millis(300);
/// A run of losses this long is an outage.
const OUTAGE: Duration = Duration::from_secs(1);

pub(super) struct SentLog {
    newest: u64,
    /// The datagrams whose loss is not yet judged, and any judged ones that an echo or a late
    /// acknowledgement could still name. The last is `newest`.
    records: VecDeque<Record>,
    judged: u64,
    known: Window,
    /// Newest first.
    acked: SmallVec<[u64; 4]>,
    pub round_trip: RoundTrip,
    pub loss: Loss,
}

/// When a datagram left, in nanoseconds, and below that a bit for whether it was acknowledged.
#[derive(Clone, Copy)]
struct Record(u64);

impl Record {
    fn new(at: Duration) -> Record {
        Record((at.as_nanos() as u64) << 1)
    }

    fn at(self) -> Duration {
        Duration::from_nanos(self.0 >> 1)
    }

    fn is_acked(self) -> bool {
        self.0 & 1 == 1
    }
}

impl SentLog {
    pub fn new(handshake_rtt: Duration) -> Self {
        Self {
            newest: 0,
            records: VecDeque::with_capacity(4 * Window::WIDTH as usize),
            judged: 0,
            known: Window::default(),
            acked: SmallVec::new(),
            round_trip: RoundTrip::new(handshake_rtt),
            loss: Loss::default(),
        }
    }

    pub fn newest(&self) -> u64 {
        self.newest
    }

    pub fn prefetch(&self) {
        prefetch_ends(&self.records, (self.newest - self.judged).min(Window::WIDTH) as usize);
    }

    pub fn record(&mut self, now: Duration) {
        while self.records.len() == HISTORY || self.oldest() + 3 * Window::WIDTH < self.judged {
            self.judge_through(self.oldest());
            self.records.pop_front();
        }
        self.newest += 1;
        self.records.push_back(Record::new(now));
    }

    /// Calls `fresh` with each number that `accepted` is the first to acknowledge.
    pub fn handle_acks(&mut self, accepted: Window, mut fresh: impl FnMut(u64)) {
        let mut news = accepted.mask & !self.known.mask_at(accepted.newest);
        self.pass_over_outage(accepted.newest);
        self.known.merge(accepted);
        while let Some(age) = news.checked_ilog2() {
            news ^= 1 << age;
            let seq = accepted.newest - u64::from(age);
            let Some(index) = self.index(seq) else { continue };
            if !self.records[index].is_acked() {
                self.records[index].0 |= 1;
                self.report(seq);
                fresh(seq);
            }
        }
        let Some(horizon) = self.sent_at(self.known.newest) else { return };
        while self.sent_at(self.judged + 1).is_some_and(|at| at + REORDERING <= horizon) {
            self.judge_through(self.judged + 1);
        }
    }

    pub fn handle_echo(&mut self, echo: Echo, now: Duration) {
        let running = self.records.back().is_some_and(|last| now <= last.at() + STALL);
        if let Some(at) = self.sent_at(echo.seq).filter(|_| running) {
            self.round_trip.sample(now.saturating_sub(at + echo.held), now);
        }
    }

    pub fn poll_acked(&mut self) -> Option<u64> {
        self.acked.pop()
    }

    fn report(&mut self, seq: u64) {
        if self.acked.len() == HISTORY {
            self.acked.pop();
        }
        let later = self.acked.iter().take_while(|&&other| other > seq).count();
        self.acked.insert(later, seq);
    }

    /// What was sent into an outage, or to a stalled peer, says nothing about the link as it is now.
    fn pass_over_outage(&mut self, newest_acked: u64) {
        if newest_acked <= self.known.newest + 1 {
            return;
        }
        let times = self.sent_at(self.known.newest + 1).zip(self.sent_at(newest_acked));
        let long_gap = times.is_some_and(|(from, to)| to >= from + OUTAGE);
        if long_gap || newest_acked > self.known.newest + Window::WIDTH {
            self.judged = self.judged.max(newest_acked);
        }
    }

    fn judge_through(&mut self, seq: u64) {
        if let Some(index) = self.index(seq).filter(|_| seq > self.judged) {
            self.loss.sample(!self.records[index].is_acked(), self.records[index].at());
            self.judged = seq;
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
