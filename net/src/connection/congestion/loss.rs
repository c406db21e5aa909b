//! Tells random loss from the overflow of a buffer that is too short to show as delay.
//!
//! If a sender that uses its whole rate meets more loss than the path is known to have, or any sender
//! meets a great deal, it tries sending only what is being delivered. Loss that stays is random, and
//! is not tried again.

/// Fewer would not tell two shares of loss apart.
const WINDOW_DATAGRAMS: f32 = 96.0;
/// A sender that has been limited for less may just be speeding up to what it needs.
const LIMITED_SECONDS: f32 = 3.0;
/// This much above the path's random loss is worth a trial.
const SUSPICIOUS_SHARE: f32 = 0.12;
/// Below this many bytes a second, even a buffer of one datagram shows as delay.
const SLOW_RATE: f32 = 24_000.0;
/// More loss than this is never taken to be random without a trial. A path that has no buffer at all
/// can drop this much of a sender that has long since reached the rate that it wants.
const PLAUSIBLE_SHARE: f32 = 0.36;
/// On a path that is known to overflow, a trial begins on this little evidence.
const SHORT_WINDOW_DATAGRAMS: f32 = 16.0;
/// Beyond this, loss is not made up for in the estimate of what crossed the bottleneck.
const MAX_RANDOM_SHARE: f32 = 0.5;

/// What was sent and delivered in some span of time.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub seconds: f32,
    pub sent: f32,
    pub acked: f32,
    pub acked_bytes: f32,
}

pub(super) enum LossCause {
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
    /// The last trial ended the loss.
    overflows: bool,
    /// Rises while the sender wants more than its rate, and falls while it does not.
    limited_s: f32,
}

impl LossClassifier {
    pub fn random_share(&self) -> f32 {
        self.random_share.min(MAX_RANDOM_SHARE)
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
    ) -> Option<LossCause> {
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
        let uses_short_window = self.overflows && self.trial.is_none();
        if self.window.sent
            < if uses_short_window { SHORT_WINDOW_DATAGRAMS } else { WINDOW_DATAGRAMS }
        {
            return None;
        }

        let window = std::mem::take(&mut self.window);
        let share = (1.0 - window.acked / window.sent).max(0.0);
        if let Some(before) = self.trial.take() {
            let is_random = share > before / 3.0;
            self.random_share = if is_random { share.midpoint(before) } else { share };
            self.overflows = !is_random;
            return is_random.then_some(LossCause::Random);
        }
        let delivered = window.acked_bytes / window.seconds;
        let is_plausible = share < PLAUSIBLE_SHARE;
        let cannot_be_ours = !self.overflows && (self.limited_s == 0.0 || delivered < SLOW_RATE);
        let may_be_ours = self.limited_s >= LIMITED_SECONDS || !is_plausible || uses_short_window;
        if is_plausible && cannot_be_ours {
            self.random_share += (share - self.random_share) / 2.0;
        } else if may_be_ours && share > self.random_share + SUSPICIOUS_SHARE {
            self.trial = Some(share);
            self.skip_s = feedback_s;
            return Some(LossCause::Overflow(delivered));
        }
        None
    }
}
