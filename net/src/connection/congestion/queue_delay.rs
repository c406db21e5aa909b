//! How long our datagrams wait in queues on their way to the peer.
//!
//! The arrival time on the peer's clock, minus the send time on ours, is the one-way delay plus an
//! unknown clock offset. Its lowest value is the *base*, and anything above that is queueing or
//! jitter. The two clocks drift apart, so the round trip is used to correct the base: one direction
//! cannot have gained more delay than both together.

use std::time::Duration;

/// The peer's clock is sent truncated, and wraps after this long.
pub(in crate::connection) const CLOCK_PERIOD: Duration = Duration::from_millis(1024);
/// If the round trip has grown by more than this, the peer's wrapped clock is ambiguous, unless the
/// delay grew in small steps that could be followed.
const MAX_UNAMBIGUOUS_S: f32 = 0.9;
/// Allows for rounding in the header, and for waits that a transport does not report.
const SLACK_S: f32 = 0.012;
/// The base round trip is the minimum over the current and the previous period of this length.
const BASE_MEMORY: Duration = Duration::from_secs(10);
/// An ambiguous round trip that stays within this much for [`STEADY_FOR`] is taken as a new path.
const STEADY_WITHIN_S: f32 = 0.25;
const STEADY_FOR: Duration = Duration::from_millis(1500);
const JITTER_SAMPLES: f32 = 48.0;

/// What the peer reported of one datagram.
pub(in crate::connection) struct Delivery {
    pub sent_at: Duration,
    /// On the peer's clock, within [`CLOCK_PERIOD`].
    pub arrived_at: Duration,
    /// Without the time that the peer held it.
    pub round_trip_s: f32,
    /// How long it may have waited in the peer's socket before `arrived_at`.
    pub unreported_wait: Duration,
    /// Its size, plus that of the earlier datagrams that were sent at the same instant.
    pub burst_bytes: u32,
    /// It was sent while the sender was blocked.
    pub is_heartbeat: bool,
    pub totals: Totals,
}

/// Counts since the connection began, up to one datagram.
#[derive(Clone, Copy, Default)]
pub(in crate::connection) struct Totals {
    pub sent: u64,
    pub acked: u64,
    pub acked_bytes: u64,
}

pub(super) struct Sample {
    /// In seconds on the peer's clock, from an arbitrary zero.
    pub arrived_s: f64,
    /// The queueing delay. It includes jitter, and rounding can make it slightly negative.
    pub queued_s: f32,
    pub bytes: f32,
    pub is_heartbeat: bool,
    pub totals: Totals,
}

#[derive(Clone, Copy)]
struct OneWay {
    delay_s: f64,
    bytes: f32,
    /// An upper bound on this datagram's transmission time, from the rate estimated when it was
    /// sent.
    longest_crossing_s: f32,
}

impl OneWay {
    /// The delay above `base`, less any extra transmission time. A longer datagram takes longer to
    /// cross a `bottleneck` even if nothing is ahead of it, and that is not queueing.
    fn queued_s(self, base: OneWay, bottleneck: Option<f32>) -> f32 {
        let longer_crossing_s = bottleneck
            .map_or(0.0, |rate| self.bytes / rate - base.longest_crossing_s.min(base.bytes / rate));
        (self.delay_s - base.delay_s) as f32 - longer_crossing_s.max(0.0)
    }
}

pub(super) struct QueueDelay {
    base: Option<OneWay>,
    /// The shortest round trips of the current period and of the previous one.
    shortest_s: [f32; 2],
    span_began: Duration,
    latest: Option<OneWay>,
    latest_round_trip_s: f32,
    latest_change_s: f32,
    jitter_s: f32,
    jitter_samples: f32,
    /// The first of a run of similar, ambiguous round trips, and when it was measured.
    ambiguous: Option<(f32, Duration)>,
}

impl QueueDelay {
    pub fn new(handshake_rtt: Duration) -> QueueDelay {
        QueueDelay {
            base: None,
            shortest_s: [f32::INFINITY; 2],
            span_began: Duration::ZERO,
            latest: None,
            latest_round_trip_s: 0.0,
            latest_change_s: 0.0,
            // Long paths tend to jitter more. The guess counts as a few samples.
            jitter_s: (handshake_rtt.as_secs_f32() / 8.0).min(0.05),
            jitter_samples: 6.0,
            ambiguous: None,
        }
    }

    /// The mean difference between the delays of two datagrams, leaving out any trend.
    pub fn jitter_s(&self) -> f32 {
        self.jitter_s
    }

    pub fn base_round_trip_s(&self) -> f32 {
        self.shortest_s[0].min(self.shortest_s[1])
    }

    /// Turns a delivery into a sample, or returns `None` if its delay is ambiguous. `rate` is the
    /// estimated bandwidth in bytes a second, which is only a lower bound unless `is_bottleneck`.
    pub fn measure(
        &mut self,
        delivery: &Delivery,
        rate: f32,
        is_bottleneck: bool,
        now: Duration,
    ) -> Option<Sample> {
        let &Delivery {
            sent_at,
            arrived_at,
            round_trip_s,
            unreported_wait,
            burst_bytes,
            is_heartbeat,
            totals,
        } = delivery;
        let both_ways_s = self.added_to_round_trip(round_trip_s, now)?;

        let wrapped_s = arrived_at.as_secs_f64() - sent_at.as_secs_f64();
        let bytes = burst_bytes as f32;
        let at = |delay_s| OneWay { delay_s, bytes, longest_crossing_s: bytes / rate };
        let base = self.base.get_or_insert(at(wrapped_s));
        // The wrapped clock gives the delay only modulo its period. Take the longest delay that the
        // round trip allows or, if that is ambiguous too, the one nearest to the previous delay.
        let longest_s = match self.latest.filter(|_| both_ways_s > MAX_UNAMBIGUOUS_S) {
            Some(last) => last.delay_s + CLOCK_PERIOD.as_secs_f64() / 2.0,
            None => base.delay_s + f64::from(both_ways_s + 4.0 * SLACK_S),
        };
        let delay_s = longest_s - (longest_s - wrapped_s).rem_euclid(CLOCK_PERIOD.as_secs_f64());
        let least_base_s = delay_s - f64::from(both_ways_s + SLACK_S);
        if delay_s < base.delay_s || least_base_s > base.delay_s {
            *base = at(base.delay_s.clamp(least_base_s, delay_s));
        } else if delay_s < base.delay_s + f64::from(SLACK_S) / 2.0 {
            base.longest_crossing_s = base.longest_crossing_s.min(bytes / rate);
        }

        let base = *base;
        let bottleneck = is_bottleneck.then_some(rate);
        let queued_s = at(delay_s).queued_s(base, bottleneck);
        if let Some(previous) = self.latest.replace(at(delay_s)) {
            self.measure_jitter(queued_s - previous.queued_s(base, bottleneck));
        }
        // Subtract the time that it may have waited in the peer's socket. A wait within the slack
        // is too short to be mistaken for a queue.
        let queued_s = queued_s - (unreported_wait.as_secs_f32() - SLACK_S).max(0.0);
        Some(Sample {
            arrived_s: sent_at.as_secs_f64() + delay_s,
            queued_s,
            bytes,
            is_heartbeat,
            totals,
        })
    }

    /// Makes the latest delay the new base, because the path has changed.
    pub fn rebase(&mut self) {
        self.base = self.latest;
        self.shortest_s = [self.latest_round_trip_s; 2];
    }

    fn added_to_round_trip(&mut self, round_trip_s: f32, now: Duration) -> Option<f32> {
        if now >= self.span_began + BASE_MEMORY {
            self.span_began = now;
            self.shortest_s = [f32::INFINITY, self.shortest_s[0]];
        }
        self.shortest_s[0] = self.shortest_s[0].min(round_trip_s);
        let change_s =
            round_trip_s - std::mem::replace(&mut self.latest_round_trip_s, round_trip_s);
        let added_s = round_trip_s - self.base_round_trip_s();
        let follows_on = self.latest.is_some() && change_s.abs() < MAX_UNAMBIGUOUS_S / 2.0;
        if added_s <= MAX_UNAMBIGUOUS_S || follows_on {
            self.ambiguous = None;
            return Some(added_s);
        }
        self.latest = None;
        self.ambiguous.take_if(|(first_s, _)| (*first_s - round_trip_s).abs() > STEADY_WITHIN_S);
        let &mut (_, since) = self.ambiguous.get_or_insert((round_trip_s, now));
        if now >= since + STEADY_FOR {
            self.rebase();
        }
        None
    }

    fn measure_jitter(&mut self, change_s: f32) {
        // A queue that grows or drains steadily changes every delay by the same amount, so the
        // second difference cancels it. For independent delays, the second difference is √3 times
        // the first.
        let second_difference_s = change_s - std::mem::replace(&mut self.latest_change_s, change_s);
        let jitter_s = (second_difference_s.abs() / 3f32.sqrt()).min(3.0 * self.jitter_s + SLACK_S);
        self.jitter_samples = (self.jitter_samples + 1.0).min(JITTER_SAMPLES);
        self.jitter_s += (jitter_s - self.jitter_s) / self.jitter_samples;
    }
}
