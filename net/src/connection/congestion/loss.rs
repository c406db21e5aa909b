//! Tells random loss from the overflow of a buffer that is too short to show as delay.
//!
//! Only a sender that uses its whole rate can be the cause of loss. If such a sender meets more loss
//! than the path is known to have, it tries sending only what is being delivered. Loss that stays is
//! random, and is not tried again.

/// Fewer would not tell two shares of loss apart.
const WINDOW_DATAGRAMS: f32 = 48.0;
/// This much above the path's random loss is worth a trial.
const SUSPICIOUS_SHARE: f32 = 0.12;
/// Beyond this, loss is not made up for in the estimate of what crossed the bottleneck.
const MOST_RANDOM_SHARE: f32 = 0.5;

/// What was sent and delivered in some span of time.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub seconds: f32,
    /// The part of that in which the sender wanted more than its rate.
    pub limited_seconds: f32,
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

    pub fn handle_round(&mut self, round: Traffic, feedback_s: f32) -> Option<Finding> {
        if self.skip_s > 0.0 {
            self.skip_s -= round.seconds;
            return None;
        }
        self.window.seconds += round.seconds;
        self.window.limited_seconds += round.limited_seconds;
        self.window.sent += round.sent;
        self.window.acked += round.acked;
        self.window.acked_bytes += round.acked_bytes;
        if self.window.sent < WINDOW_DATAGRAMS {
            return None;
        }

        let window = std::mem::take(&mut self.window);
        let share = (1.0 - window.acked / window.sent).max(0.0);
        if let Some(before) = self.trial.take() {
            let is_random = share > before / 2.0;
            self.random_share = if is_random { share.midpoint(before) } else { share };
            return is_random.then_some(Finding::Random);
        }
        if window.limited_seconds < window.seconds / 2.0 {
            self.random_share += (share - self.random_share) / 4.0;
        } else if share > self.random_share + SUSPICIOUS_SHARE {
            self.trial = Some(share);
            self.skip_s = feedback_s;
            return Some(Finding::Overflow(window.acked_bytes / window.seconds));
        }
        None
    }
}
