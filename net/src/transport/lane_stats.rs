//! What one direction of a simulated link has carried.

use std::fmt;
use std::time::Duration;

/// Each doubling of the wait is split into 2^7 buckets, so a bucket is under 1% wide.
const PRECISION_BITS: u32 = 7;
/// Enough for any wait in microseconds that fits 32 bits, which is 71 minutes.
const BUCKETS: usize = ((u32::BITS - PRECISION_BITS + 1) << PRECISION_BITS) as usize;

/// The statistics of one direction of a [`Link`](super::Link), from [`stats`](super::Link::stats).
///
/// A datagram is counted when it leaves the bottleneck. Where there is none, it leaves at once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LaneStats {
    /// Datagrams that crossed the bottleneck, also those that were lost after it.
    pub datagrams: u64,
    /// Their bytes, with 28 each for the IP and UDP headers.
    pub bytes: u64,
    /// Datagrams that found the queue full.
    pub dropped: u64,
    /// Datagrams that vanished in any other way: by chance, an outage, a filter or the MTU.
    pub lost: u64,
    waits: Histogram,
}

/// Counts the waits of a microsecond or more. It allocates its 13 kB when the first is recorded.
#[derive(Clone, Default)]
struct Histogram {
    counts: Vec<u32>,
    total: u64,
    longest: Duration,
}

impl LaneStats {
    /// The wait that a `share` of the datagrams, from 0 to 1, did not exceed; zero if none crossed.
    /// It is right to within 1%, for waits of up to an hour.
    ///
    /// A datagram waits until its own transmission starts or, under a trace, until it leaves.
    pub fn wait_quantile(&self, share: f64) -> Duration {
        let rank = ((self.datagrams as f64 * share).ceil() as u64).max(1);
        let mut seen = self.datagrams.saturating_sub(self.waits.total);
        if seen >= rank {
            return Duration::ZERO;
        }
        let bucket = self.waits.counts.iter().position(|&count| {
            seen += u64::from(count);
            seen >= rank
        });
        bucket.map_or(Duration::MAX, upper_bound).min(self.waits.longest)
    }

    pub(super) fn count_crossing(&mut self, bytes: usize, wait: Duration) {
        self.datagrams += 1;
        self.bytes += bytes as u64;
        if wait >= Duration::from_micros(1) {
            self.waits.record(wait);
        }
    }
}

impl Histogram {
    fn record(&mut self, wait: Duration) {
        self.counts.resize(BUCKETS, 0);
        let count = &mut self.counts[bucket_of(wait)];
        *count = count.saturating_add(1);
        self.total += 1;
        self.longest = self.longest.max(wait);
    }
}

impl fmt::Debug for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of up to {:?}", self.total, self.longest)
    }
}

fn bucket_of(wait: Duration) -> usize {
    let micros = u32::try_from(wait.as_micros()).unwrap_or(u32::MAX);
    let shift = micros.max(1).ilog2().saturating_sub(PRECISION_BITS);
    ((shift << PRECISION_BITS) + (micros >> shift)) as usize
}

fn upper_bound(bucket: usize) -> Duration {
    let bucket = bucket as u64;
    let shift = (bucket >> PRECISION_BITS).saturating_sub(1);
    let leading_bits = bucket - (shift << PRECISION_BITS);
    Duration::from_micros(((leading_bits + 1) << shift) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_within_one_percent_at_every_scale() {
        for step_us in [1, 37, 1000, 3_000_000] {
            let mut stats = LaneStats::default();
            for index in 0..1000 {
                stats.count_crossing(100, Duration::from_micros(index * step_us));
            }
            for (share, index) in [(0.0, 0), (0.5, 499), (0.95, 949), (1.0, 999)] {
                let exact = Duration::from_micros(index * step_us);
                let found = stats.wait_quantile(share);
                assert!((exact..=exact.mul_f64(1.01)).contains(&found), "{found:?} for {exact:?}");
            }
        }
    }

    #[test]
    fn absurd_waits_and_shares_have_an_answer() {
        let mut stats = LaneStats::default();
        assert_eq!(stats.wait_quantile(0.5), Duration::ZERO);
        stats.count_crossing(100, Duration::MAX);
        for share in [-1.0, 2.0, f64::NAN] {
            assert!(stats.wait_quantile(share) > Duration::from_secs(3600));
        }
    }
}
