//! A token bucket that spreads a rate over datagrams of a useful size.

use std::time::Duration;

use super::IP_AND_UDP_BYTES;
use crate::transport::MAX_DATAGRAM;

/// The sender waits until it has tokens for this many seconds of sending. On a narrow path that
/// gives fewer, larger datagrams, so less is spent on headers.
const BATCH_SECONDS: f32 = 0.035;
const SMALLEST_BATCH: f32 = 160.0;
const LARGEST_BATCH: f32 = 400.0;
/// The bucket's size, in seconds of sending.
const BURST_SECONDS: f32 = 0.05;
/// The longest time between two snapshots. A longer stall adds no more tokens than this.
const LONGEST_REFILL: Duration = Duration::from_millis(200);
/// Small, so that the first datagram's delay is that of the path and not of its own transmission.
const INITIAL_BYTES: f32 = 150.0;

#[derive(Default)]
pub(super) struct Pacer {
    /// The tokens in the bucket. Negative after a datagram that was larger than its budget.
    bytes: f32,
    /// The tokens that were in the bucket just after the last refill.
    offered: f32,
    refilled: Option<Duration>,
}

impl Pacer {
    /// `rate` is in bytes a second, here and below. Up to `free_burst` bytes may be saved up
    /// whatever the rate.
    pub fn refill(&mut self, rate: f32, free_burst: usize, now: Duration) {
        let Some(last) = self.refilled.replace(now) else {
            self.bytes = INITIAL_BYTES;
            return;
        };
        let least_burst = batch(rate).max(free_burst as f32);
        let saved = self.bytes.min(least_burst.max(rate * BURST_SECONDS));
        self.bytes = saved + rate * now.saturating_sub(last).min(LONGEST_REFILL).as_secs_f32();
        self.offered = self.bytes;
    }

    pub fn spend(&mut self, bytes: usize) {
        self.bytes -= bytes as f32;
    }

    /// Whether too little is left to be worth a datagram's headers.
    pub fn is_short(&self, rate: f32) -> bool {
        self.bytes < batch(rate)
    }

    /// Whether the sender could have used more. It fills its budget using cautious size estimates,
    /// so it counts as limited once it has used over half.
    pub fn is_limiting(&self, rate: f32) -> bool {
        self.is_short(rate) || self.bytes < self.offered / 2.0
    }

    pub fn payload_room(&self) -> usize {
        let bytes = self.bytes as usize;
        bytes.saturating_sub(bytes.div_ceil(MAX_DATAGRAM) * IP_AND_UDP_BYTES)
    }
}

fn batch(rate: f32) -> f32 {
    (rate * BATCH_SECONDS).clamp(SMALLEST_BATCH, LARGEST_BATCH)
}
