//! Estimates of a link's round trip and loss.

use std::time::Duration;

/// What one end knows about its link to the other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The ping: the mean time that a datagram and its reply spend on the network. The waits for
    /// each end's tick or frame are left out, as far as the transport
    /// [reports them](crate::transport::Transport::waited).
    pub rtt: Duration,
    /// How far single round trips stray from `rtt`, on average.
    pub rtt_deviation: Duration,
    /// The share of this end's datagrams that were lost in the last few seconds, from 0 to 1.
    /// Outages of a second or more are left out.
    pub loss: f32,
    /// UDP payload sent since the handshake, with every header.
    pub bytes_sent: u64,
    /// UDP payload accepted since the handshake, with every header.
    pub bytes_received: u64,
    /// The estimated bandwidth of the path from this end, in bytes a second, counting 28 bytes of
    /// IP and UDP headers for each datagram. It is only probed up to what is being sent, so unless
    /// the link [is congested](Self::is_congested) the path may carry far more.
    pub bandwidth: u32,
    /// The path is too narrow for all that this end has to send.
    pub is_congested: bool,
    /// How long this end's datagrams have lately waited in queues on their way.
    pub queue_delay: Duration,
    /// The current estimate of the longest UDP payload that the path from this end carries.
    pub max_datagram: usize,
}

/// The weight of each sample in an exponentially weighted moving average. It depends on elapsed
/// time, so the average settles equally fast at any sample rate. The first few samples are weighted
/// equally.
#[derive(Default)]
struct EwmaWeight {
    samples: u32,
    last: Duration,
}

impl EwmaWeight {
    const MAX_WEIGHT: f32 = 0.2;

    fn weight(&mut self, at: Duration, time_constant: Duration) -> f32 {
        let elapsed = at.saturating_sub(std::mem::replace(&mut self.last, at));
        self.samples = self.samples.saturating_add(1);
        elapsed.div_duration_f32(time_constant).min(Self::MAX_WEIGHT).max(1.0 / self.samples as f32)
    }
}

pub(super) struct RttEstimator {
    mean_s: f32,
    deviation_s: f32,
    ewma: EwmaWeight,
    /// Samples that arrive at the same instant are averaged and count as one. A stall or a paused
    /// link releases hundreds at once, and they would otherwise swamp the estimate.
    batch: Batch,
}

#[derive(Default)]
struct Batch {
    at: Duration,
    count: f32,
    error_s: f32,
    deviation_s: f32,
}

impl RttEstimator {
    const TIME_CONSTANT: Duration = Duration::from_millis(400);
    const MAX_INITIAL_RTT: Duration = Duration::from_secs(2);
    /// A sample is clamped to the mean plus four deviations plus this margin.
    const OUTLIER_MARGIN_S: f32 = 0.05;

    /// Starts from the handshake's round trip, which the first samples replace.
    pub fn new(handshake: Duration) -> Self {
        let mean_s = handshake.min(Self::MAX_INITIAL_RTT).as_secs_f32();
        let (ewma, batch) = Default::default();
        Self { mean_s, deviation_s: mean_s / 8.0, ewma, batch }
    }

    pub fn sample(&mut self, round_trip_s: f32, now: Duration) {
        if now != self.batch.at {
            self.apply_batch();
            self.batch.at = now;
        }
        let error_s = round_trip_s - self.mean_s;
        let error_s = error_s.min(Self::OUTLIER_MARGIN_S + 4.0 * self.deviation_s);
        self.batch.count += 1.0;
        self.batch.error_s += error_s;
        self.batch.deviation_s += error_s.abs();
    }

    fn apply_batch(&mut self) {
        let Batch { at, count, error_s, deviation_s } = std::mem::take(&mut self.batch);
        if count > 0.0 {
            let weight = self.ewma.weight(at, Self::TIME_CONSTANT);
            self.mean_s = (self.mean_s + weight * error_s / count).max(0.0);
            self.deviation_s +=
                weight.min(EwmaWeight::MAX_WEIGHT) * (deviation_s / count - self.deviation_s);
        }
    }

    pub fn mean(&self) -> Duration {
        Duration::from_micros((self.mean_s * 1e6) as u64)
    }

    pub fn deviation(&self) -> Duration {
        Duration::from_micros((self.deviation_s * 1e6) as u64)
    }
}

#[derive(Default)]
pub(super) struct LossEstimator {
    share: f32,
    ewma: EwmaWeight,
}

impl LossEstimator {
    const TIME_CONSTANT: Duration = Duration::from_secs(2);

    pub fn sample(&mut self, lost: bool, sent_at: Duration) {
        let weight = self.ewma.weight(sent_at, Self::TIME_CONSTANT);
        self.share += weight * (f32::from(u8::from(lost)) - self.share);
    }

    pub fn share(&self) -> f32 {
        self.share
    }
}
