//! Tells random loss from the overflow of a buffer that is too short to show as delay.
//!
//! Only a sender that uses its whole rate can be the cause of loss. If such a sender meets more loss
//! than the path is known to have, it tries sending only what is being delivered. Loss that stays is
//! random, and is not tried again.

/// Fewer would not tell two shares of loss apart.
const WINDOW_DATAGRAMS: f32 = 96.0;
/// A sender that has been limited for less may just be speeding up to what it needs.
const LIMITED_SECONDS: f32 = 3.0;
/// This much above the path's random loss is worth a trial.
const SUSPICIOUS_SHARE: f32 = 0.12;
/// Below this many bytes a second even one datagram's buffer shows as delay, so loss up to the share
/// beside it is taken to be random with no trial.
const SLOW_PATH: (f32, f32) = (24_000.0, 0.25);
/// Beyond this, loss is not made up for in the estimate of what crossed the bottleneck.
const MOST_RANDOM_SHARE: f32 = 0.5;

/// What was sent and delivered in some span of time.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub seconds: f32,
    pub sent: f32,
    pub acked: f32,
    pub acked_bytes: f32,
}

pub(super) enum Finding {
    /// Try this many bytes a second.
    Overflow(f32),
    /// The trial changed nothing, so take it back.
    Random,
}

#[derive(Default)]
pub(super) struct LossClassifier {
    window: Traffic,
    random_share: f32,
    /// The loss that led to the trial which is running.
    trial: Option<f32>,
    /// What arrives in this long was sent before the trial began.
    skip_s: f32,
    /// Rises while the sender wants more than its rate, and falls while it does not.
    limited_s: f32,
}

impl LossClassifier {
    pub fn random_share(&self) -> f32 {
        self.random_share.min(MOST_RANDOM_SHARE)
    }

    pub fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// For a round with a queue, whose loss needs no other explanation.
    pub fn restart(&mut self) {
        self.window = Traffic::default();
        self.trial = None;
    }

    pub fn handle_round(
        &mut self,
        round: Traffic,
        was_limited: bool,
        feedback_s: f32,
    ) -> Option<Finding> {
        self.limited_s += if was_limited { round.seconds } else { -round.seconds };
        self.limited_s = self.limited_s.clamp(0.0, LIMITED_SECONDS + 1.0);
        if self.skip_s > 0.0 {
            self.skip_s -= round.seconds;
            return None;
        }
        self.window.seconds += round.seconds;
        self.window.sent += round.sent;
        self.window.acked += round.acked;
        self.window.acked_bytes += round.acked_bytes;
        if self.window.sent < WINDOW_DATAGRAMS {
            return None;
        }

        let window = std::mem::take(&mut self.window);
        let share = (1.0 - window.acked / window.sent).max(0.0);
        if let Some(before) = self.trial.take() {
            let is_random = share > before / 3.0;
            self.random_share = if is_random { share.midpoint(before) } else { share };
            return is_random.then_some(Finding::Random);
        }
        let delivered = window.acked_bytes / window.seconds;
        if self.limited_s == 0.0 || delivered < SLOW_PATH.0 && share < SLOW_PATH.1 {
            self.random_share += (share - self.random_share) / 2.0;
        } else if self.limited_s >= LIMITED_SECONDS && share > self.random_share + SUSPICIOUS_SHARE
        {
            self.trial = Some(share);
            self.skip_s = feedback_s;
            return Some(Finding::Overflow(delivered));
        }
        None
    }
}
