//! Estimates the path's bandwidth from queueing delay and from what is delivered.
//!
//! Samples are grouped into *rounds* of at least a tenth of a second. If every datagram in a round
//! was queued, the bottleneck was busy throughout, so the delivery rate is its bandwidth. The
//! sender then stays below that rate until the queue has drained. With no queue, a sender that
//! wants more speeds up: slowly near the last known bottleneck, and faster the further it is from
//! it.

use super::loss::{LossCause, LossClassifier, Traffic};
use super::queue_delay::{QueueDelay, Sample, Totals};
use crate::transport::MAX_DATAGRAM;

// Rates are in bytes a second, counting IP and UDP.
const INITIAL_RATE: f32 = 12_000.0;
const MIN_RATE: f32 = 1000.0;
/// Below this rate, probing for bandwidth is more aggressive, even though it may cause a queue.
const UNPLAYABLE_RATE: f32 = 2800.0;
/// Until a bottleneck is found, a burst of at least this many bytes that arrives quickly raises the
/// rate at once, up to [`MAX_RATE_FROM_BURST`].
const MIN_MEASURABLE_BURST_BYTES: f32 = 4800.0;
const MAX_RATE_FROM_BURST: f32 = 150_000.0;
const MAX_RATE: f32 = 100e6;

const ROUND_SECONDS: f32 = 0.1;
const ROUND_SAMPLES: u32 = 3;
const JITTER_FOR_EACH_SAMPLE_SECONDS: f32 = 0.008;
/// A gap this long between deliveries is an outage. It says nothing about bandwidth, so the round
/// starts again.
const GAP_SECONDS: f32 = 0.3;
/// The allowed gap grows by the time that the datagram would take to send at this rate.
const SLOW_PATH_RATE: f32 = 2500.0;
/// A queue this long, on top of the jitter, is congestion.
const QUEUE_THRESHOLD_SECONDS: f32 = 0.018;
/// Delay that remains after a queue has drained is not counted as queueing, up to this much.
const MAX_RESIDUE_SECONDS: f32 = 0.03;
/// The share of the bottleneck's rate at which sending goes on once the queue has drained.
const CRUISE_GAIN: f32 = 0.9;
/// Two measurements that differ by less than this share are of the same bottleneck.
const SAME_BOTTLENECK: f32 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PathChange {
    None,
    /// The extra delay does not respond to our rate, so the path itself has become longer.
    Longer,
}

pub(super) struct Bandwidth {
    rate: f32,
    bottleneck: Option<Bottleneck>,
    draining: Option<Draining>,
    round: Option<Round>,
    /// The sender wanted more than the rate in this round.
    was_limited: bool,
    queue_s: f32,
    /// The lowest queueing delay since the last queue drained. Slowing down did not remove it, so
    /// it is an error in the base delay. It is subtracted, or the sender would keep slowing down.
    residue_s: f32,
    loss: LossClassifier,
    /// The rate and the bottleneck to restore if slowing down turns out to have been unnecessary.
    before_slowing: (f32, Option<Bottleneck>),
}

#[derive(Clone, Copy)]
struct Bottleneck {
    rate: f32,
    /// It was measured at about the same rate twice in a row, so it is probably still there.
    is_steady: bool,
}

/// The state from the round in which a queue is detected until the queue has drained.
struct Draining {
    rounds: u32,
    /// The bytes delivered and the time that they took. Both sums are halved every round.
    bytes: f32,
    seconds: f32,
    /// The share of the bottleneck's rate to send at.
    share: f32,
    plateau: Plateau,
}

/// A run of rounds in which the queue has neither grown nor shrunk.
#[derive(Clone, Copy)]
struct Plateau {
    queue_s: f32,
    first_rate: f32,
    seconds: f32,
}

struct Round {
    began_s: f64,
    latest_s: f64,
    totals_before: Totals,
    samples: u32,
    queued_sum_s: f32,
    least_queued_s: f32,
}

/// The measurements of one finished round.
struct RoundSummary {
    seconds: f32,
    /// Includes the bytes lost at random, because those also crossed the bottleneck.
    delivered_bytes: f32,
    /// The time from a change of rate until a round shows its effect.
    feedback_s: f32,
    jitter_s: f32,
}

impl Round {
    fn after(sample: &Sample) -> Round {
        Round {
            began_s: sample.arrived_s,
            latest_s: sample.arrived_s,
            totals_before: sample.totals,
            samples: 0,
            queued_sum_s: 0.0,
            least_queued_s: f32::INFINITY,
        }
    }

    /// The queueing delay that every datagram in the round had. Normally that is the lowest sample.
    /// Under heavy jitter even the lowest lies well above the base delay, so the mean less the
    /// jitter is used if it is lower.
    fn queue_s(&self, jitter_s: f32) -> f32 {
        self.least_queued_s.min(self.mean_queue_s(jitter_s)).max(0.0)
    }

    fn mean_queue_s(&self, jitter_s: f32) -> f32 {
        self.queued_sum_s / self.samples as f32 - 1.5 * jitter_s
    }
}

impl Bandwidth {
    pub fn new() -> Bandwidth {
        Bandwidth {
            rate: INITIAL_RATE,
            bottleneck: None,
            draining: None,
            round: None,
            was_limited: false,
            queue_s: 0.0,
            residue_s: 0.0,
            loss: LossClassifier::default(),
            before_slowing: (INITIAL_RATE, None),
        }
    }

    pub fn estimate(&self) -> f32 {
        self.rate
    }

    pub fn send_rate(&self) -> f32 {
        let share = self.draining.as_ref().map_or(1.0, |draining| draining.share);
        (self.rate * share).max(MIN_RATE)
    }

    pub fn has_found_bottleneck(&self) -> bool {
        self.bottleneck.is_some()
    }

    /// The estimate, or the last bottleneck's rate while the estimate is kept below that.
    pub fn capacity(&self) -> f32 {
        self.bottleneck.map_or(self.rate, |known| known.rate.max(self.rate))
    }

    pub fn queue_s(&self) -> f32 {
        self.queue_s
    }

    pub fn note_limited(&mut self) {
        self.was_limited = true;
    }

    pub fn restart_measuring(&mut self) {
        self.round = None;
    }

    pub fn handle_sample(&mut self, sample: &Sample, path: &QueueDelay) -> PathChange {
        let jitter_s = path.jitter_s();
        if self.bottleneck.is_none() && sample.bytes >= MIN_MEASURABLE_BURST_BYTES {
            let longest_crossing_s =
                sample.queued_s.max(0.0) + jitter_s + 2.0 * QUEUE_THRESHOLD_SECONDS;
            self.rate = self.rate.max(MAX_RATE_FROM_BURST.min(sample.bytes / longest_crossing_s));
        }
        let gap_s =
            GAP_SECONDS + 3.0 * jitter_s + sample.bytes.min(MAX_DATAGRAM as f32) / SLOW_PATH_RATE;
        let follows_on =
            |round: &&mut Round| ((sample.arrived_s - round.latest_s).abs() as f32) < gap_s;
        let Some(round) = self.round.as_mut().filter(follows_on) else {
            self.round = Some(Round::after(sample));
            return PathChange::None;
        };
        round.latest_s = sample.arrived_s;
        round.samples += 1;
        round.queued_sum_s += sample.queued_s;
        round.least_queued_s = round.least_queued_s.min(sample.queued_s);
        let seconds = (round.latest_s - round.began_s) as f32;
        // More jitter needs more samples, unless the queue is clearly longer than the jitter.
        let is_queue_obvious = round.least_queued_s > 4.0 * jitter_s + QUEUE_THRESHOLD_SECONDS;
        let uncertainty_s = if is_queue_obvious { 0.0 } else { jitter_s };
        let samples = ROUND_SAMPLES + (uncertainty_s / JITTER_FOR_EACH_SAMPLE_SECONDS) as u32;
        if round.samples < samples || seconds < ROUND_SECONDS + 2.0 * jitter_s + 3.0 * uncertainty_s
        {
            return PathChange::None;
        }

        self.queue_s = round.queue_s(jitter_s);
        self.residue_s = self.residue_s.min(self.queue_s);
        let is_queue_forming = round.mean_queue_s(jitter_s) - self.residue_s
            > (QUEUE_THRESHOLD_SECONDS + jitter_s) / 2.0;
        let before = std::mem::replace(round, Round::after(sample)).totals_before;
        let was_limited = std::mem::take(&mut self.was_limited);
        let traffic = Traffic {
            seconds,
            sent: (sample.totals.sent - before.sent) as f32,
            acked: (sample.totals.acked - before.acked) as f32,
            acked_bytes: (sample.totals.acked_bytes - before.acked_bytes) as f32,
        };
        let outcome = RoundSummary {
            seconds,
            delivered_bytes: traffic.acked_bytes / (1.0 - self.loss.random_share()),
            feedback_s: path.base_round_trip_s().max(0.0) + 3.0 * jitter_s + seconds,
            jitter_s,
        };
        if self.queue_s > self.residue_s + QUEUE_THRESHOLD_SECONDS + jitter_s {
            self.loss.restart();
            return self.slow_down(&outcome, sample.is_heartbeat);
        }
        if let Some(draining) = self.draining.take() {
            if draining.rounds == 1 && 1.5 * seconds < outcome.feedback_s {
                // The queue went before slowing down could have had any effect, so we did not cause
                // it.
                (self.rate, self.bottleneck) = self.before_slowing;
            } else if draining.seconds > 0.0 {
                self.residue_s = self.queue_s.min(MAX_RESIDUE_SECONDS);
                self.rate = (self.rate * CRUISE_GAIN).max(MIN_RATE);
            }
            return PathChange::None;
        }
        match self.loss.handle_round(traffic, was_limited, outcome.feedback_s) {
            Some(LossCause::Overflow(delivered)) => {
                self.before_slowing = (self.rate, self.bottleneck);
                self.record_bottleneck(delivered);
                self.rate = (self.rate * CRUISE_GAIN).max(MIN_RATE);
            }
            Some(LossCause::Random) => (self.rate, self.bottleneck) = self.before_slowing,
            None if was_limited && !is_queue_forming && !self.loss.is_on_trial() => {
                self.speed_up(&outcome);
            }
            None => {}
        }
        PathChange::None
    }

    fn record_bottleneck(&mut self, measured: f32) {
        let measured = measured.clamp(MIN_RATE, MAX_RATE);
        let is_same = |known: &Bottleneck| (measured / known.rate - 1.0).abs() < SAME_BOTTLENECK;
        let same = self.before_slowing.1.filter(is_same);
        self.rate = same.map_or(measured, |known| measured.midpoint(known.rate));
        self.bottleneck = Some(Bottleneck { rate: self.rate, is_steady: same.is_some() });
    }

    fn slow_down(&mut self, round: &RoundSummary, is_of_heartbeats: bool) -> PathChange {
        let delivered = round.delivered_bytes / round.seconds;
        let plateau = Plateau { queue_s: self.queue_s, first_rate: delivered, seconds: 0.0 };
        if self.draining.is_none() {
            self.before_slowing = (self.rate, self.bottleneck);
        }
        let draining = self.draining.get_or_insert(Draining {
            rounds: 0,
            bytes: 0.0,
            seconds: 0.0,
            share: 1.0,
            plateau,
        });

        if (self.queue_s - draining.plateau.queue_s).abs()
            > QUEUE_THRESHOLD_SECONDS + round.jitter_s
        {
            draining.plateau = plateau;
        }
        draining.rounds += 1;
        draining.plateau.seconds += round.seconds;
        let has_backed_off = is_of_heartbeats
            || delivered < 0.65 * draining.plateau.first_rate
            || self.rate * draining.share <= MIN_RATE;
        // We have sent much less for a while and the delay has not moved, so it is not our queue.
        if has_backed_off && draining.plateau.seconds > 0.3 + 2.0 * round.feedback_s {
            (self.rate, self.bottleneck) = self.before_slowing;
            self.draining = None;
            self.queue_s = 0.0;
            return PathChange::Longer;
        }

        // Heartbeats are too few to keep a bottleneck busy, so their rate is not the path's.
        if is_of_heartbeats {
            return PathChange::None;
        }
        draining.bytes = draining.bytes * 0.5 + round.delivered_bytes;
        draining.seconds = draining.seconds * 0.5 + round.seconds;
        // Draining any faster would go on for too long after the queue had gone.
        draining.share = (1.0 - self.queue_s / (2.0 * round.feedback_s)).clamp(0.5, 0.85);
        let measured = draining.bytes / draining.seconds;
        self.record_bottleneck(measured);
        PathChange::None
    }

    fn speed_up(&mut self, round: &RoundSummary) {
        // The rate is capped at a multiple of what is being delivered, which bounds the queue that
        // builds up when it passes the bottleneck.
        let furthest = if self.bottleneck.is_some() { 1.4 } else { 2.5 };
        let most = furthest * round.delivered_bytes / round.seconds;
        // The increase over one feedback time.
        let step = match self.bottleneck {
            None => 0.8 * self.rate,
            Some(Bottleneck { rate, is_steady }) => {
                let least_share = match is_steady {
                    true => 0.025,
                    false if self.rate < UNPLAYABLE_RATE => 0.25,
                    false => 0.05,
                };
                let distance = (self.rate - 1.05 * rate).max(0.9 * rate - self.rate);
                (least_share * self.rate).max(0.8 * distance)
            }
        };
        let growth = step * round.seconds / round.feedback_s;
        self.rate = (self.rate + growth).min(most.min(MAX_RATE)).max(self.rate);
    }
}
