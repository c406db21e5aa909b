//! Distinguishes random loss from the overflow of a buffer that is too short to show as delay.
//!
//! A *trial* starts when a sender at its full rate sees more loss than the path's known random
//! loss, or when any sender sees very high loss. During the trial it sends only as much as was
//! being delivered. If the loss continues, it is random: the old rate is restored, and that much
//! loss starts no further trial.

/// Loss is measured over this many datagrams. Fewer could not tell two loss rates apart.
const WINDOW_DATAGRAMS: f32 = 96.0;
/// How long a sender must be limited by its rate before loss is blamed on it. Before that, it may
/// just be ramping up.
const LIMITED_SECONDS: f32 = 3.0;
/// A trial needs loss that exceeds the path's known random loss by this much.
const SUSPICIOUS_SHARE: f32 = 0.12;
/// Below this many bytes a second, even a buffer of one datagram shows as delay.
const SLOW_RATE: f32 = 24_000.0;
/// Loss above this is never assumed to be random without a trial. A path with no buffer can drop
/// this much even from a sender that is not limited by its rate.
const PLAUSIBLE_SHARE: f32 = 0.36;
/// A shorter window, used on a path that is already known to overflow.
const SHORT_WINDOW_DATAGRAMS: f32 = 16.0;
/// The most random loss that is added back when estimating what crossed the bottleneck.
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
    /// Possibly a buffer overflow. Start a trial at this many bytes a second.
    Overflow(f32),
    /// The trial did not reduce the loss, so restore the earlier rate.
    Random,
}

#[derive(Default)]
pub(super) struct LossClassifier {
    window: Traffic,
    random_share: f32,
    /// While a trial is running, the loss that started it.
    trial: Option<f32>,
    /// Rounds are ignored for this much longer, because their datagrams were sent before the trial.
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

    /// Discards the measurement. Called for a round with a queue, which already explains any loss.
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
