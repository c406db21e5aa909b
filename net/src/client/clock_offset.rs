//! One offset between local time and the server's timeline, steered by measurements.
//!
//! Each measurement is a *need*: the offset, in ticks, that would have been just enough for one move
//! or one snapshot to be in time. A need does not depend on the offset that was in force, so there is
//! no feedback loop to oscillate. A larger offset is safer, and adds delay.
//!
//! [`ClockOffset::measure`] takes a percentile of the last four seconds' needs as the target, and
//! [`ClockOffset::slew`] moves towards it by running the clock a little fast or slow. Two rules keep
//! an outage from leaving extra delay behind:
//!
//! - After a *silence*, a long gap with no measurement, needs are ignored for a while. That is its
//!   *aftermath*.
//! - Once all recent needs lie well below the offset, the older ones are forgotten: a [`Recovery`].

use std::collections::VecDeque;
use std::time::Duration;

use crate::TickRate;

/// How much of the past the needs cover.
const MEMORY: Duration = Duration::from_secs(4);
/// The needs of this long, and at least this many, say how the link is now.
const RECENT: Duration = Duration::from_millis(500);
const RECENT_NEEDS: usize = 5;
/// A gap between needs that is this much longer than usual is an outage or a stall.
const SILENCE: Duration = Duration::from_millis(200);
/// After such a silence, needs are ignored for this long.
const AFTERMATH: Duration = Duration::from_millis(350);
/// Needs that stay above the offset mean that a backlog is still arriving. They extend the
/// aftermath, up to this long in all.
const LONGEST_AFTERMATH: Duration = Duration::from_millis(1500);
/// An offset that is too small by this much jumps instead of slewing.
const JUMP_UP: Duration = Duration::from_millis(250);
/// The same for one that is too large. This limit is higher, because too large an offset only adds
/// delay, while any jump gets shots clamped for a moment.
const JUMP_DOWN: Duration = Duration::from_millis(500);
/// The most that an error of one coarse tick changes the speed of time. Below 40 ticks a second, it
/// would otherwise show as judder.
const ROUNDING_SLEW: f64 = 0.025;
/// The least offset that is still usable covers this share of needs.
const LEAST_SHARE_COVERED: f64 = 0.25;

/// A test of whether the link has improved. It passes if the offset exceeds every need of the last
/// `span` by the margin, plus `slack`, plus `spread_factor` times the spread of those needs.
#[derive(Clone, Copy)]
pub(super) struct Recovery {
    pub span: Duration,
    pub slack: Duration,
    pub spread_factor: f64,
}

/// How an offset follows its needs.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    /// Two percentiles of the needs, from 0 to 1. The offset rises if it is below the first, falls if
    /// it is above the second, and otherwise stays.
    pub percentiles: [f64; 2],
    pub recoveries: &'static [Recovery],
    /// After a recovery, it should come down at double speed if it is further off than this.
    pub hurries_beyond: Duration,
    /// Its needs are whole ticks, so an error of one tick may be mere rounding.
    pub is_coarse: bool,
}

pub(super) struct ClockOffset {
    pub ticks: f64,
    /// The most that is allowed.
    pub ceiling: f64,
    rate: TickRate,
    /// Oldest first, each with the time at which it was measured.
    needs: VecDeque<(Duration, f64)>,
    policy: Policy,
    /// Added to the needs for safety, in ticks.
    margin: f64,
    /// The policy's two percentiles, each plus the margin.
    range: [f64; 2],
    least_usable: f64,
    /// The least of the recent needs.
    least_recent: f64,
    is_recovering: bool,
    silence: Duration,
    last_heard: Duration,
    silence_ended: Option<Duration>,
    is_in_aftermath: bool,
    /// The same needs, least first.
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
            least_usable: ticks,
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
    pub fn least_usable(&self) -> f64 {
        self.least_usable
    }

    /// The link has recovered, and the offset is still on its way down.
    pub fn is_recovering(&self) -> bool {
        self.is_recovering
    }

    /// Forgets every need, and starts again from `ticks`.
    pub fn restart(&mut self, ticks: f64) {
        self.needs.clear();
        self.sorted.clear();
        self.ticks = ticks;
        self.range = [ticks; 2];
        self.least_usable = ticks;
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
            self.forget_oldest();
        }
        self.needs.push_back((now, need));
        self.sorted.insert(self.rank(need), need);
        self.least_recent = self.recent(RECENT, now).map_or(self.ticks, |(_, least, _)| least);
        self.policy.recoveries.iter().for_each(|recovery| self.forget_if_recovered(recovery, now));

        let covering =
            |share: f64| self.sorted[(self.sorted.len() as f64 * share).ceil() as usize - 1];
        self.least_usable = covering(LEAST_SHARE_COVERED);
        self.range = self.policy.percentiles.map(|share| covering(share) + self.margin);
    }

    /// Jumps to the target if it is far off. Upwards, every recent need must be far above the offset,
    /// so that one late snapshot causes no jump.
    pub fn jump_if_far_off(&mut self) {
        let shortfall = self.least_recent.min(self.ceiling) - self.ticks;
        if shortfall > self.rate.ticks_in(JUMP_UP) || -self.error() > self.rate.ticks_in(JUMP_DOWN)
        {
            self.ticks += self.error();
        }
    }

    /// Moves towards the target at a speed in proportion to the error, so that a small error barely
    /// changes the speed of time. That changes by at most 20%, or by 40% in a hurry.
    pub fn slew(&mut self, elapsed: Duration, is_hurried: bool) {
        let (time_constant_s, fastest) = if is_hurried { (0.25, 0.4) } else { (1.0, 0.2) };
        let mut error = self.error();
        if self.policy.is_coarse && !is_hurried {
            let damped = 1.0 - (ROUNDING_SLEW * f64::from(self.rate.hz())).min(1.0);
            error -= damped * error.clamp(-1.0, 1.0);
        }
        let step = error * (elapsed.as_secs_f64() / time_constant_s).min(1.0);
        let most = fastest * self.rate.ticks_in(elapsed);
        self.ticks += step.clamp(-most, most);
        self.is_recovering &= self.error() < -self.margin;
    }

    /// How many of the needs are less than this one. They have left the cache since the last frame, and a scan
    /// fetches them together, whereas a binary search would wait for each step.
    fn rank(&self, need: f64) -> usize {
        self.sorted.iter().filter(|&&other| other < need).count()
    }

    fn forget_oldest(&mut self) {
        if let Some((_, need)) = self.needs.pop_front() {
            self.sorted.remove(self.rank(need));
        }
    }

    /// How far the offset has to move: into its range, and no higher than its ceiling.
    fn error(&self) -> f64 {
        self.ticks.max(self.range[0]).min(self.range[1]).min(self.ceiling) - self.ticks
    }

    fn is_aftermath(&mut self, need: f64, now: Duration) -> bool {
        let silent_for = now.saturating_sub(std::mem::replace(&mut self.last_heard, now));
        // If silences keep coming they are normal for this link, and their needs must count.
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
        let slack = (most - least) * recovery.spread_factor + self.rate.ticks_in(recovery.slack);
        if self.ticks.max(self.range[0]) > most + self.margin + slack {
            (0..older).for_each(|_| self.forget_oldest());
            let far = self.rate.ticks_in(self.policy.hurries_beyond);
            self.is_recovering |= self.ticks - most - self.margin > far;
        }
    }

    /// How many needs are older than `span`, and the least and the most of the others. `None` if
    /// those came in one burst after a silence, which is no evidence of a lasting change.
    fn recent(&self, span: Duration, now: Duration) -> Option<(usize, f64, f64)> {
        let since = now.checked_sub(span);
        let within = self.needs.iter().rev().take_while(|&&(at, _)| Some(at) > since).count();
        let older = self.needs.len().saturating_sub(within.max(RECENT_NEEDS));
        let needs = || self.needs.range(older..).map(|&(_, need)| need);
        let has_lasted = older == 0 || self.needs[older].0 + span / 2 <= now;
        Some((older, needs().reduce(f64::min)?, needs().reduce(f64::max)?)).filter(|_| has_lasted)
    }
}
