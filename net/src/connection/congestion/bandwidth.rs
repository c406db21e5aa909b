//! The estimate of what a path carries.
//!
//! Samples are judged in *rounds* of a tenth of a second or more. If every datagram of a round was
//! queued, the bottleneck was busy throughout, so what was delivered is what it carries: the sender
//! goes below that until the queue has drained. Otherwise a sender that wants more speeds up, slowly
//! near the last bottleneck and ever faster beyond it.

use super::queue_delay::{QueueDelay, Sample, Totals};

// Rates are in bytes a second, counting IP and UDP.
const FIRST_RATE: f32 = 24_000.0;
const LEAST_RATE: f32 = 1000.0;
const MOST_RATE: f32 = 100e6;

const ROUND_SECONDS: f32 = 0.1;
const ROUND_SAMPLES: u32 = 3;
/// With no delivery for this long the path had stopped, which says nothing of its rate.
const GAP_SECONDS: f32 = 0.3;
/// A queue this long, on top of the jitter, is congestion.
const QUEUE_SECONDS: f32 = 0.025;
/// A short buffer never holds that much, so with this much loss any standing queue is congestion.
const OVERFLOW_LOSS: f32 = 0.08;
const STANDING_QUEUE_SECONDS: f32 = 0.004;
/// The share of the bottleneck's rate at which sending goes on once the queue has drained.
const CRUISE: f32 = 0.93;
/// Two measurements that differ by less than this share are of the same bottleneck.
const SAME_BOTTLENECK: f32 = 0.25;

/// What a sample has shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Nothing,
    /// The added delay does not answer to our rate, so it is no queue of ours.
    LongerPath,
}

pub(super) struct Bandwidth {
    rate: f32,
    bottleneck: Option<Bottleneck>,
    draining: Option<Draining>,
    round: Option<Round>,
    /// The sender wanted more than the rate in this round.
    was_limited: bool,
    queue_s: f32,
    loss: LossShare,
    /// Measured only while there is no queue to overflow.
    random_loss: LossShare,
}

#[derive(Clone, Copy)]
struct Bottleneck {
    rate: f32,
    /// It was met twice running, so it is probably still there.
    is_steady: bool,
}

/// From the round in which a queue is found until it has gone.
struct Draining {
    rate_before: f32,
    bottleneck_before: Option<Bottleneck>,
    /// Fading sums of what was delivered.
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

/// What one round came to.
struct Outcome {
    seconds: f32,
    /// With what random loss took added back, since that has crossed the bottleneck too.
    delivered_bytes: f32,
    /// From a change of rate until a round shows its effect.
    feedback_s: f32,
    jitter_s: f32,
}

#[derive(Default)]
struct LossShare {
    sent: f32,
    acked: f32,
}

impl LossShare {
    fn add(&mut self, from: Totals, to: Totals, keep: f32) {
        self.sent = self.sent * keep + to.sent.saturating_sub(from.sent) as f32;
        self.acked = self.acked * keep + (to.acked - from.acked) as f32;
    }

    fn share(&self) -> f32 {
        // The added datagrams keep one early loss from counting for much.
        ((self.sent - self.acked) / (self.sent + 8.0)).clamp(0.0, 0.5)
    }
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

    /// The queue that every datagram met. Under heavy jitter even the least sample lies well above
    /// the base, and the mean is the better guide.
    fn queue_s(&self, jitter_s: f32) -> f32 {
        let mean_s = self.queued_sum_s / self.samples as f32;
        self.least_queued_s.min(mean_s - 1.5 * jitter_s).max(0.0)
    }
}

impl Bandwidth {
    pub fn new() -> Bandwidth {
        Bandwidth {
            rate: FIRST_RATE,
            bottleneck: None,
            draining: None,
            round: None,
            was_limited: false,
            queue_s: 0.0,
            loss: LossShare::default(),
            random_loss: LossShare::default(),
        }
    }

    pub fn estimate(&self) -> f32 {
        self.rate
    }

    pub fn send_rate(&self) -> f32 {
        let share = self.draining.as_ref().map_or(1.0, |draining| draining.share);
        (self.rate * share).max(LEAST_RATE)
    }

    pub fn has_met_a_bottleneck(&self) -> bool {
        self.bottleneck.is_some()
    }

    pub fn bottleneck(&self) -> Option<f32> {
        self.bottleneck.map(|known| known.rate.max(self.rate))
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

    pub fn handle_sample(
        &mut self,
        sample: &Sample,
        path: &QueueDelay,
        is_blocked: bool,
    ) -> Verdict {
        let jitter_s = path.jitter_s();
        let follows_on = |round: &&mut Round| {
            ((sample.arrived_s - round.latest_s).abs() as f32) < GAP_SECONDS + 3.0 * jitter_s
        };
        let Some(round) = self.round.as_mut().filter(follows_on) else {
            self.round = Some(Round::after(sample));
            return Verdict::Nothing;
        };
        round.latest_s = sample.arrived_s;
        round.samples += 1;
        round.queued_sum_s += sample.queued_s;
        round.least_queued_s = round.least_queued_s.min(sample.queued_s);
        let seconds = (round.latest_s - round.began_s) as f32;
        if round.samples < ROUND_SAMPLES || seconds < ROUND_SECONDS + 5.0 * jitter_s {
            return Verdict::Nothing;
        }

        self.queue_s = round.queue_s(jitter_s);
        let before = std::mem::replace(round, Round::after(sample)).totals_before;
        self.loss.add(before, sample.totals, 0.75);
        let standing_s = STANDING_QUEUE_SECONDS + 3.0 * jitter_s;
        let mut tolerated_s = QUEUE_SECONDS + jitter_s;
        if self.queue_s < standing_s.min(tolerated_s) && self.draining.is_none() {
            self.random_loss.add(before, sample.totals, 0.95);
        }
        if self.loss.share() > self.random_loss.share() + OVERFLOW_LOSS {
            tolerated_s = tolerated_s.min(standing_s);
        }
        let acked_bytes = (sample.totals.acked_bytes - before.acked_bytes) as f32;
        let outcome = Outcome {
            seconds,
            delivered_bytes: acked_bytes / (1.0 - self.random_loss.share()),
            feedback_s: path.base_round_trip_s().max(0.0) + 3.0 * jitter_s + seconds,
            jitter_s,
        };
        let was_limited = std::mem::take(&mut self.was_limited);
        if self.queue_s > tolerated_s {
            return self.slow_down(&outcome, is_blocked);
        }
        if self.draining.take().is_some() {
            self.rate = (self.rate * CRUISE).max(LEAST_RATE);
        } else if was_limited {
            self.speed_up(&outcome);
        }
        Verdict::Nothing
    }

    fn slow_down(&mut self, round: &Outcome, is_blocked: bool) -> Verdict {
        let delivered = round.delivered_bytes / round.seconds;
        let plateau = Plateau { queue_s: self.queue_s, first_rate: delivered, seconds: 0.0 };
        let draining = self.draining.get_or_insert(Draining {
            rate_before: self.rate,
            bottleneck_before: self.bottleneck,
            bytes: 0.0,
            seconds: 0.0,
            share: 1.0,
            plateau,
        });

        if (self.queue_s - draining.plateau.queue_s).abs() > QUEUE_SECONDS + round.jitter_s {
            draining.plateau = plateau;
        }
        draining.plateau.seconds += round.seconds;
        let has_backed_off = is_blocked
            || delivered < 0.65 * draining.plateau.first_rate
            || self.rate * draining.share <= LEAST_RATE;
        if has_backed_off && draining.plateau.seconds > 0.3 + 2.0 * round.feedback_s {
            self.rate = draining.rate_before;
            self.bottleneck = draining.bottleneck_before;
            self.draining = None;
            self.queue_s = 0.0;
            return Verdict::LongerPath;
        }

        draining.bytes = draining.bytes * 0.5 + round.delivered_bytes;
        draining.seconds = draining.seconds * 0.5 + round.seconds;
        let measured = (draining.bytes / draining.seconds).clamp(LEAST_RATE, MOST_RATE);
        let is_same = |known: &Bottleneck| (measured / known.rate - 1.0).abs() < SAME_BOTTLENECK;
        let same = draining.bottleneck_before.filter(is_same);
        self.rate = same.map_or(measured, |known| measured.midpoint(known.rate));
        self.bottleneck = Some(Bottleneck { rate: self.rate, is_steady: same.is_some() });
        // Draining any faster would go on for too long after the queue had gone.
        draining.share = (1.0 - self.queue_s / (2.0 * round.feedback_s)).clamp(0.5, 0.85);
        Verdict::Nothing
    }

    fn speed_up(&mut self, round: &Outcome) {
        // A rate that is far from being delivered has not been put to the test.
        if self.rate * round.seconds > 3.0 * round.delivered_bytes {
            return;
        }
        let for_each_feedback = match self.bottleneck {
            None => 0.8 * self.rate,
            Some(Bottleneck { rate, is_steady }) => {
                let least_share = if is_steady { 0.035 } else { 0.12 };
                let distance = (self.rate - 1.05 * rate).max(0.9 * rate - self.rate);
                (least_share * self.rate).max(0.6 * distance)
            }
        };
        let growth = for_each_feedback * round.seconds / round.feedback_s;
        self.rate = (self.rate + growth).min(MOST_RATE);
    }
}
