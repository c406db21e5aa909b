//! One offset between the local clock and the server's timeline, steered by measurements.
//!
//! Each measurement is a *need*: the offset, in ticks, that would have been just enough for one move
//! or snapshot, whatever the offset was then. So following them cannot oscillate. A larger offset is
//! safer and slower.

use std::collections::VecDeque;
use std::time::Duration;

use crate::TickRate;

/// How much of the past the needs cover.
const MEMORY: Duration = Duration::from_secs(4);
/// The needs of this long, and at least this many, say how the link is now.
const RECENT: Duration = Duration::from_millis(500);
const RECENT_NEEDS: usize = 5;
/// What follows a silence this long tells of the outage or the stall, not of the link.
const SILENCE: Duration = Duration::from_millis(200);
/// It is ignored for this long.
const AFTERMATH: Duration = Duration::from_millis(350);
/// While a backlog is still arriving, it is ignored for up to this long.
const LONGEST_AFTERMATH: Duration = Duration::from_millis(1500);
/// Larger errors are jumped rather than slewed. The server has to clamp shots for a moment after a
/// jump, so one downwards, which only makes the picture fresher, is worth less.
const JUMP_UP: Duration = Duration::from_millis(250);
const JUMP_DOWN: Duration = Duration::from_millis(500);
/// The least offset that is still usable covers this share of needs.
const LEAST_SHARE_COVERED: f64 = 0.25;

/// A sign that the link has recovered, after which older needs are forgotten: the offset is above
/// every need of the last `span` by `slack`, and by `share` of their spread on top.
#[derive(Clone, Copy)]
pub(super) struct Recovery {
    pub span: Duration,
    pub slack: Duration,
    pub share: f64,
}

/// How an offset follows its needs.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    /// The offset rises to cover the first share of needs, and falls only to cover the second.
    pub shares: [f64; 2],
    pub recoveries: &'static [Recovery],
    /// After a recovery, it should come down at double speed if it is further off than this.
    pub hurries_beyond: Duration,
}

pub(super) struct ClockOffset {
    pub ticks: f64,
    /// The most that is allowed.
    pub ceiling: f64,
    rate: TickRate,
    /// Oldest first, each with the time at which it was measured.
    needs: VecDeque<(Duration, f64)>,
    policy: Policy,
    margin: f64,
    /// The offsets that cover those shares, with the margin.
    range: [f64; 2],
    floor: f64,
    least_recent: f64,
    is_recovering: bool,
    silence: Duration,
    last_heard: Duration,
    silence_ended: Option<Duration>,
    is_in_aftermath: bool,
    sorted: Vec<f64>,
}

impl ClockOffset {
    /// `interval` is the usual time between two needs.
    pub fn new(
        ticks: f64,
        margin: f64,
        policy: Policy,
        rate: TickRate,
        interval: Duration,
        now: Duration,
    ) -> ClockOffset {
        ClockOffset {
            ticks,
            ceiling: f64::INFINITY,
            rate,
            needs: VecDeque::new(),
            policy,
            margin,
            range: [ticks; 2],
            floor: ticks,
            least_recent: ticks,
            is_recovering: false,
            silence: SILENCE + 2 * interval,
            last_heard: now,
            silence_ended: None,
            is_in_aftermath: false,
            sorted: Vec::new(),
        }
    }

    /// The least offset that is still usable.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    /// The link has recovered, and the offset is still on its way down.
    pub fn is_recovering(&self) -> bool {
        self.is_recovering
    }

    /// Forgets every need, and starts again from `ticks`.
    pub fn restart(&mut self, ticks: f64) {
        self.needs.clear();
        self.ticks = ticks;
        self.range = [ticks; 2];
        self.floor = ticks;
        self.least_recent = ticks;
    }

    pub fn measure(&mut self, need: f64, now: Duration) {
        if self.is_aftermath(need, now) {
            return;
        }
        // However many come at once, a peer cannot make them pile up.
        let most = 2 * self.rate.ticks_covering(MEMORY) as usize;
        while self.needs.len() >= most
            || self.needs.len() >= RECENT_NEEDS && self.needs[0].0 + MEMORY <= now
        {
            self.needs.pop_front();
        }
        self.needs.push_back((now, need));
        self.least_recent = self.recent(RECENT, now).map_or(self.ticks, |(_, least, _)| least);
        self.policy.recoveries.iter().for_each(|recovery| self.forget_if_recovered(recovery, now));

        self.sorted.clear();
        self.sorted.extend(self.needs.iter().map(|&(_, need)| need));
        let mut covering = |share: f64| {
            let rank = (self.sorted.len() as f64 * share).ceil() as usize - 1;
            *self.sorted.select_nth_unstable_by(rank, f64::total_cmp).1
        };
        self.floor = covering(LEAST_SHARE_COVERED);
        self.range = self.policy.shares.map(|share| covering(share) + self.margin);
    }

    /// It jumps up only if every recent need is far above it.
    pub fn jump_if_far_off(&mut self) {
        let shortfall = self.least_recent.min(self.ceiling) - self.ticks;
        if shortfall > self.rate.ticks_in(JUMP_UP) || -self.error() > self.rate.ticks_in(JUMP_DOWN)
        {
            self.ticks += self.error();
        }
    }

    /// Closes the error in proportion, so that small ones change the speed of time by very little.
    pub fn slew(&mut self, elapsed: Duration, is_hurried: bool) {
        let (time_constant_s, fastest) = if is_hurried { (0.25, 0.4) } else { (1.0, 0.2) };
        let step = self.error() * (elapsed.as_secs_f64() / time_constant_s).min(1.0);
        let most = fastest * self.rate.ticks_in(elapsed);
        self.ticks += step.clamp(-most, most);
        self.is_recovering &= self.error() < -self.margin;
    }

    fn error(&self) -> f64 {
        self.ticks.max(self.range[0]).min(self.range[1]).min(self.ceiling) - self.ticks
    }

    fn is_aftermath(&mut self, need: f64, now: Duration) -> bool {
        let silent_for = now.saturating_sub(std::mem::replace(&mut self.last_heard, now));
        // One silence after another is how this link is, and must be followed.
        let is_isolated = self.silence_ended.is_none_or(|last| now > last + 3 * AFTERMATH);
        if silent_for > self.silence && is_isolated && !self.needs.is_empty() {
            self.silence_ended = Some(now);
            self.is_in_aftermath = true;
        }
        let since = now.saturating_sub(self.silence_ended.unwrap_or_default());
        self.is_in_aftermath &= since < AFTERMATH || since < LONGEST_AFTERMATH && need > self.ticks;
        self.is_in_aftermath
    }

    fn forget_if_recovered(&mut self, recovery: &Recovery, now: Duration) {
        let Some((older @ 1.., least, most)) = self.recent(recovery.span, now) else { return };
        let slack = (most - least) * recovery.share + self.rate.ticks_in(recovery.slack);
        if self.ticks.max(self.range[0]) > most + self.margin + slack {
            self.needs.drain(..older);
            let far = self.rate.ticks_in(self.policy.hurries_beyond);
            self.is_recovering |= self.ticks - most - self.margin > far;
        }
    }

    /// How many needs are older than `span`, and the least and the most of the others. `None` if
    /// those came in one burst after a silence, which is no evidence of a lasting change.
    fn recent(&self, span: Duration, now: Duration) -> Option<(usize, f64, f64)> {
        let older = self.needs.partition_point(|&(at, _)| at + span <= now);
        let older = older.min(self.needs.len().saturating_sub(RECENT_NEEDS));
        let needs = || self.needs.range(older..).map(|&(_, need)| need);
        let has_lasted = older == 0 || self.needs[older].0 + span / 2 <= now;
        Some((older, needs().reduce(f64::min)?, needs().reduce(f64::max)?)).filter(|_| has_lasted)
    }
}
