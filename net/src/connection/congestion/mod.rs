//! Congestion control: how much one end of a connection may send, and when.
//!
//! Each end controls its own direction. Every datagram from the peer says when one of ours arrived,
//! and three parts turn that into a budget:
//!
//! 1. [`QueueDelay`] finds how long that datagram waited in a queue on the way there. It uses the
//!    one-way delay, so a queue in the other direction does not count.
//! 2. [`Bandwidth`] lowers the rate to what is being delivered while there is a queue, and raises it
//!    while there is none and the sender wants more. Random loss does not lower it.
//! 3. [`Pacer`] hands that rate out as room for datagrams.
//!
//! Separately, a sender whose acks are overdue is *blocked*. It sends only a few small heartbeats a
//! second, so an outage leaves almost nothing queued on the path. It resumes at its old rate once
//! they are acknowledged.
//!
//! Nothing is queued here. To send, the layer above calls [`Congestion::pace`], builds a datagram
//! that fits the [`Pace`], and reports it to [`Congestion::handle_sent`]. Each datagram from the
//! peer goes to [`Congestion::handle_received`], and its echo to [`Congestion::handle_delivery`].

mod bandwidth;
mod loss;
mod pacer;
mod queue_delay;

use std::time::Duration;

use bandwidth::{Bandwidth, PathChange};
use pacer::Pacer;
use queue_delay::QueueDelay;
pub(super) use queue_delay::{CLOCK_PERIOD, Delivery, Totals};

/// IPv4 and UDP headers, which a bottleneck carries too.
pub(super) const IP_AND_UDP_BYTES: usize = 28;

/// Acks and moves are sent at least this often, however low the rate is.
const HEARTBEAT: Duration = Duration::from_millis(125);
/// When a datagram arrives after a silence this long, an outage has probably just ended.
const LONG_SILENCE: Duration = Duration::from_millis(500);
/// For this long afterwards, a blocked sender uses [`QUICK_HEARTBEAT`] so that it recovers sooner.
const QUICK_HEARTBEATS_FOR: Duration = Duration::from_millis(800);
const QUICK_HEARTBEAT: Duration = Duration::from_millis(40);
/// Heartbeats that carry a large state or input are spaced out to keep to this many bytes a second.
const HEARTBEAT_BYTES_PER_SECOND: f32 = 2000.0;
const SLOWEST_LARGE_HEARTBEAT: Duration = Duration::from_millis(400);
/// A connection counts as congested for this long after the rate last limited the sender.
const CONGESTED_FOR: Duration = Duration::from_secs(1);

/// What a sender may do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    Wait,
    /// The sender is blocked, and one minimal datagram is due.
    Heartbeat,
    /// The sender may send about this many bytes of UDP payload. At zero, it sends a minimal
    /// datagram.
    Send(usize),
}

pub(super) struct Congestion {
    delay: QueueDelay,
    bandwidth: Bandwidth,
    pacer: Pacer,
    /// When the last datagram left, and its size.
    last_sent: Option<(Duration, usize)>,
    last_limited: Option<Duration>,
    is_blocked: bool,
    quick_heartbeats_until: Duration,
}

impl Congestion {
    pub fn new(handshake_rtt: Duration) -> Congestion {
        Congestion {
            delay: QueueDelay::new(handshake_rtt),
            bandwidth: Bandwidth::new(),
            pacer: Pacer::default(),
            last_sent: None,
            last_limited: None,
            is_blocked: false,
            quick_heartbeats_until: Duration::ZERO,
        }
    }

    /// `overdue_for` is `Some` if acks are overdue, and holds the age of the oldest datagram sent
    /// since the newest acknowledged one.
    pub fn pace(
        &mut self,
        overdue_for: Option<Duration>,
        free_burst: usize,
        now: Duration,
    ) -> Pace {
        self.is_blocked = overdue_for.is_some();
        let (sent_at, sent_bytes) = self.last_sent.unwrap_or_default();
        let quiet_for = now.saturating_sub(sent_at);
        if let Some(unacked_for) = overdue_for {
            let for_size = Duration::from_secs_f32(sent_bytes as f32 / HEARTBEAT_BYTES_PER_SECOND);
            let is_quick = now < self.quick_heartbeats_until;
            let usual = if is_quick { QUICK_HEARTBEAT } else { heartbeat_interval(unacked_for) };
            let interval = usual.max(for_size.min(SLOWEST_LARGE_HEARTBEAT));
            return if quiet_for >= interval { Pace::Heartbeat } else { Pace::Wait };
        }
        let rate = self.bandwidth.send_rate();
        if self.pacer.is_limiting(rate) && self.last_sent.is_some() {
            self.bandwidth.note_limited();
            self.last_limited = Some(now);
        }
        let is_untested = !self.bandwidth.has_found_bottleneck();
        self.pacer.refill(rate, if is_untested { free_burst } else { 0 }, now);
        if self.pacer.is_short(rate) && quiet_for < HEARTBEAT {
            return Pace::Wait;
        }
        Pace::Send(self.pacer.payload_room())
    }

    /// Call it for each datagram from the peer. `silence` is the time since the previous one.
    pub fn handle_received(&mut self, silence: Duration, now: Duration) {
        if silence > LONG_SILENCE {
            self.quick_heartbeats_until = now + QUICK_HEARTBEATS_FOR;
        }
    }

    /// `bytes` counts IP and UDP.
    pub fn handle_sent(&mut self, bytes: usize, now: Duration) {
        self.last_sent = Some((now, bytes));
        // Heartbeats are not charged, or a long outage would leave a debt.
        if !self.is_blocked {
            self.pacer.spend(bytes);
        }
    }

    /// Returns how long the datagram was queued on the path, if that can be measured.
    pub fn handle_delivery(&mut self, delivery: &Delivery, now: Duration) -> Option<Duration> {
        let rate = self.bandwidth.capacity();
        let is_bottleneck = self.bandwidth.has_found_bottleneck();
        let Some(sample) = self.delay.measure(delivery, rate, is_bottleneck, now) else {
            self.bandwidth.restart_measuring();
            return None;
        };
        if self.bandwidth.handle_sample(&sample, &self.delay) == PathChange::Longer {
            self.delay.rebase();
        }
        // Jitter alone spreads delays over about three times `jitter_s`, so that much is not
        // queueing.
        Some(Duration::from_secs_f32((sample.queued_s - 3.0 * self.delay.jitter_s()).max(0.0)))
    }

    /// Bytes a second, counting IP and UDP.
    pub fn bandwidth(&self) -> f32 {
        self.bandwidth.estimate()
    }

    pub fn queue_delay(&self) -> Duration {
        Duration::from_secs_f32(self.bandwidth.queue_s())
    }

    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// Whether a bottleneck has been found and has recently limited the sender.
    pub fn is_congested(&self) -> bool {
        let now = self.last_sent.unwrap_or_default().0;
        self.bandwidth.has_found_bottleneck()
            && self.last_limited.is_some_and(|at| now < at + CONGESTED_FOR)
    }
}

fn heartbeat_interval(unacked_for: Duration) -> Duration {
    match unacked_for.as_millis() {
        ..3000 => HEARTBEAT,
        // The peer is about to time us out, so send often, to use the first moment that the link
        // works again.
        9500..10_500 => QUICK_HEARTBEAT,
        3000..9500 => HEARTBEAT * 2,
        // We have not been timed out, so heartbeats do arrive, but more slowly than they are sent.
        10_500.. => HEARTBEAT * 8,
    }
}
