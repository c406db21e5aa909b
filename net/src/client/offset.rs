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
/// If the offset is this far above every recent need, on top of half their spread, the link has
/// recovered, and the older needs are forgotten.
const RECOVERED_BY: Duration = Duration::from_millis(20);
/// What follows a silence this long tells of the outage or the stall, not of the link.
const SILENCE: Duration = Duration::from_millis(200);
/// It is ignored for the first of these, and up to the second while a backlog is still arriving.
const AFTERMATH: [Duration; 2] = [Duration::from_millis(350), Duration::from_millis(1500)];
/// A larger error is jumped rather than slewed, once every recent need confirms it.
const JUMP: Duration = Duration::from_millis(250);
/// The least offset that is still usable covers this share of needs.
const LEAST_SHARE_COVERED: f64 = 0.25;

pub(super) struct ClockOffset {
    pub ticks: f64,
    /// The most that is allowed.
    pub ceiling: f64,
    rate: TickRate,
    /// Oldest first, each with the time at which it was measured.
    needs: VecDeque<(Duration, f64)>,
    /// The offset rises to cover the first share of needs, and falls only to cover the second.
    shares: [f64; 2],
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
        shares: [f64; 2],
        rate: TickRate,
        interval: Duration,
        now: Duration,
    ) -> ClockOffset {
        ClockOffset {
            ticks,
            ceiling: f64::INFINITY,
            rate,
            needs: VecDeque::new(),
            shares,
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
        self.forget_if_recovered(now);

        self.sorted.clear();
        self.sorted.extend(self.needs.iter().map(|&(_, need)| need));
        let mut covering = |share: f64| {
            let rank = (self.sorted.len() as f64 * share).ceil() as usize - 1;
            *self.sorted.select_nth_unstable_by(rank, f64::total_cmp).1
        };
        self.floor = covering(LEAST_SHARE_COVERED);
        self.range = self.shares.map(|share| covering(share) + self.margin);
    }

    /// Jumps to the target if the recent needs are all far above the offset.
    pub fn jump_up(&mut self) {
        if self.least_recent.min(self.ceiling) - self.ticks > self.rate.ticks_in(JUMP) {
            self.ticks += self.error();
        }
    }

    pub fn jump_down(&mut self) {
        if -self.error() > self.rate.ticks_in(JUMP) {
            self.ticks += self.error();
        }
    }

    /// Closes the error in proportion, so that small ones change the speed of time by very little.
    pub fn slew(&mut self, elapsed: Duration, is_settled: bool) {
        self.is_recovering &= self.error() < -self.margin;
        let is_hurried = !is_settled || self.is_recovering;
        let (time_constant_s, fastest) = if is_hurried { (0.25, 0.4) } else { (1.0, 0.2) };
        let step = self.error() * (elapsed.as_secs_f64() / time_constant_s).min(1.0);
        let most = fastest * self.rate.ticks_in(elapsed);
        self.ticks += step.clamp(-most, most);
    }

    fn error(&self) -> f64 {
        self.ticks.max(self.range[0]).min(self.range[1]).min(self.ceiling) - self.ticks
    }

    fn is_aftermath(&mut self, need: f64, now: Duration) -> bool {
        let silent_for = now.saturating_sub(std::mem::replace(&mut self.last_heard, now));
        // One silence after another is how this link is, and must be followed.
        let is_isolated = self.silence_ended.is_none_or(|last| now > last + 3 * AFTERMATH[0]);
        if silent_for > self.silence && is_isolated && !self.needs.is_empty() {
            self.silence_ended = Some(now);
            self.is_in_aftermath = true;
        }
        let since = now.saturating_sub(self.silence_ended.unwrap_or_default());
        self.is_in_aftermath &= since < AFTERMATH[0] || since < AFTERMATH[1] && need > self.ticks;
        self.is_in_aftermath
    }

    fn forget_if_recovered(&mut self, now: Duration) {
        let older = self.needs.partition_point(|&(at, _)| at + RECENT <= now);
        let older = older.min(self.needs.len().saturating_sub(RECENT_NEEDS));
        let recent = || self.needs.range(older..).map(|&(_, need)| need);
        let least = recent().fold(f64::INFINITY, f64::min);
        let most = recent().fold(f64::NEG_INFINITY, f64::max);
        // After a silence, a few needs in one burst are no evidence of a lasting change.
        let has_lasted = older == 0 || self.needs[older].0 + RECENT / 2 <= now;
        self.least_recent = if has_lasted { least } else { least.min(self.ticks) };
        let enough = most + (most - least) / 2.0 + self.rate.ticks_in(RECOVERED_BY) + self.margin;
        if has_lasted && older > 0 && self.ticks.max(self.range[0]) > enough {
            self.needs.drain(..older);
            self.is_recovering = true;
        }
    }
}
