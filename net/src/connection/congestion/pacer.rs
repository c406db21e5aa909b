//! A token bucket that spreads a rate over datagrams of a useful size.

use std::time::Duration;

use super::IP_AND_UDP_BYTES;
use crate::transport::MAX_DATAGRAM;

/// On a narrow path, datagrams of this many seconds' worth keep headers to a small share.
const BATCH_SECONDS: f32 = 0.035;
const SMALLEST_BATCH: f32 = 160.0;
const LARGEST_BATCH: f32 = 400.0;
/// What may be saved up for a burst, in seconds' worth.
const BURST_SECONDS: f32 = 0.05;
/// The longest time between two snapshots. A stall earns no more than this.
const LONGEST_REFILL: Duration = Duration::from_millis(200);
/// Small, so that the first datagram measures the path and not its own length.
const INITIAL_BYTES: f32 = 150.0;

#[derive(Default)]
pub(super) struct Pacer {
    /// Below zero after a datagram that could not be cut to fit.
    bytes: f32,
    /// What there was after the last refill.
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

    /// Whether the sender could have used more. It fills its room by guesses that err on the safe
    /// side, so some may be left even then.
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
