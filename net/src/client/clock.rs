//! The client's two places on the server's timeline: ahead of it for its own moves, so that they
//! arrive in time, and behind it for everyone else, so that there are samples to draw between.
//!
//! Each is the local clock plus an offset. Every measurement says what offset would have been just
//! enough, whatever the offset was then, so following them cannot oscillate.

use std::collections::VecDeque;
use std::time::Duration;

use crate::moves::Arrival;
use crate::protocol::Welcome;
use crate::{LinkStats, Moment, Tick, TickRate};

/// How much of the past the measurements cover.
const MEMORY_SECONDS: u32 = 4;
/// The offsets converge faster for this long, before anyone is watching closely.
const SETTLING: Duration = Duration::from_secs(3);
/// Kept in hand beyond what nearly all measurements needed.
const MARGIN: Duration = Duration::from_millis(10);
/// What follows a silence this long tells of the outage or the stall, not of the link...
const SILENCE: Duration = Duration::from_millis(200);
/// ...and is ignored for this long.
const AFTERMATH: Duration = Duration::from_millis(350);
/// A larger error is jumped rather than slewed.
const JUMP: Duration = Duration::from_millis(250);
/// To stay within the rewind cap, the view may draw ahead of all but this share of snapshots...
const LEAST_SHARE_COVERED: f64 = 0.25;
/// ...but not if even that leaves it this far beyond the cap, when it would be jerky for nothing.
const HOPELESS: Duration = Duration::from_millis(40);
/// The offsets in force when the last moves fell due, which is more than are ever in flight.
const REMEMBERED_MOVES: usize = 1024;

/// An offset, in ticks, that follows the needs measured for it. Larger is safer and slower.
struct Follower {
    offset: f64,
    needs: VecDeque<f64>,
    memory: usize,
    /// The offset rises to cover the first share of needs, and falls only to cover the second.
    shares: [f64; 2],
    margin: f64,
    range: [f64; 2],
    /// The least that is still usable, and the most that is allowed.
    floor: f64,
    ceiling: f64,
    silence: Duration,
    last_heard: Duration,
    deaf_until: Duration,
    sorted: Vec<f64>,
}

impl Follower {
    fn new(offset: f64, margin: f64, shares: [f64; 2], snapshot_rate: u32, now: Duration) -> Self {
        Follower {
            offset,
            needs: VecDeque::new(),
            memory: (snapshot_rate * MEMORY_SECONDS) as usize,
            shares,
            margin,
            range: [offset; 2],
            floor: offset,
            ceiling: f64::INFINITY,
            silence: SILENCE + Duration::from_secs(2) / snapshot_rate,
            last_heard: now,
            deaf_until: Duration::ZERO,
            sorted: Vec::new(),
        }
    }

    fn measure(&mut self, need: f64, now: Duration) {
        let silent_for = now.saturating_sub(std::mem::replace(&mut self.last_heard, now));
        // One silence after another is how this link is, and must be followed.
        if silent_for > self.silence
            && !self.needs.is_empty()
            && now > self.deaf_until + 2 * AFTERMATH
        {
            self.deaf_until = now + AFTERMATH;
        }
        if now < self.deaf_until {
            return;
        }
        if self.needs.len() == self.memory {
            self.needs.pop_front();
        }
        self.needs.push_back(need);
        self.sorted.clear();
        self.sorted.extend(&self.needs);
        let mut covering = |share: f64| {
            let rank = (self.sorted.len() as f64 * share).ceil() as usize - 1;
            *self.sorted.select_nth_unstable_by(rank, f64::total_cmp).1
        };
        self.floor = covering(LEAST_SHARE_COVERED);
        self.range = self.shares.map(|share| covering(share) + self.margin);
    }

    fn error(&self) -> f64 {
        self.offset.max(self.range[0]).min(self.range[1]).min(self.ceiling) - self.offset
    }

    /// Closes the error in proportion, so that small ones change the speed of time by very little.
    fn slew(&mut self, seconds: f64, ticks: f64, is_settled: bool) {
        let (time_constant, fastest) = if is_settled { (1.0, 0.2) } else { (0.25, 0.4) };
        let step = self.error() * (seconds / time_constant).min(1.0);
        self.offset += step.clamp(-fastest * ticks, fastest * ticks);
    }
}

pub(super) struct Clocks {
    rate: TickRate,
    /// The first snapshot and when it came: the zero of both scales.
    origin: (Tick, Duration),
    now: Duration,
    lead: Follower,
    lag: Follower,
    lead_at_move: Vec<f64>,
    /// The newest snapshot, as ticks since the first.
    newest: f64,
    rewind_cap: f64,
    /// The usual length of a frame, in ticks.
    frame: f64,
    pub follows_pacing: bool,
}

impl Clocks {
    pub fn new(first: Tick, now: Duration, link: LinkStats, welcome: &Welcome) -> Clocks {
        let (rate, snapshot_rate) = (welcome.tick_rate, welcome.snapshot_rate);
        let (margin, jitter) = (rate.ticks_in(MARGIN), rate.ticks_in(2 * link.rtt_deviation));
        let lead = rate.ticks_in(link.rtt) + jitter + 1.0;
        Clocks {
            rate,
            origin: (first, now),
            now,
            // Arrivals come in whole ticks. The wide range keeps the pace of moves very steady.
            lead: Follower::new(lead, margin.ceil(), [0.95, 0.995], snapshot_rate, now),
            lag: Follower::new(jitter + 1.0, margin, [0.97, 0.97], snapshot_rate, now),
            lead_at_move: vec![lead; REMEMBERED_MOVES],
            newest: 0.0,
            rewind_cap: welcome.rewind_cap_ticks().into(),
            frame: 1.0,
            follows_pacing: true,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.now >= self.origin.1 + SETTLING
    }

    pub fn own_time(&self) -> Moment {
        self.moment(self.local() + self.lead.offset)
    }

    pub fn view_time(&self) -> Moment {
        self.moment(self.local() - self.lag.offset)
    }

    /// Call it before [`Self::advance`]: the need is that of the last frame, which lacked `tick`.
    pub fn handle_newer_snapshot(&mut self, tick: Tick, now: Duration) {
        self.lag.measure(self.local() - self.newest, now);
        self.newest += f64::from(tick.since(self.moment(self.newest).tick()));
    }

    pub fn handle_arrival(&mut self, arrival: Arrival, now: Duration) {
        if self.follows_pacing || !self.is_settled() {
            let lead_then = self.lead_at_move[arrival.of.0 as usize % REMEMBERED_MOVES];
            self.lead.measure(lead_then + f64::from(arrival.ticks_late), now);
        }
    }

    pub fn handle_move_made(&mut self, tick: Tick) {
        self.lead_at_move[tick.0 as usize % REMEMBERED_MOVES] = self.lead.offset;
    }

    pub fn advance(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(self.now);
        let (ticks, jump) = (self.rate.ticks_in(elapsed), self.rate.ticks_in(JUMP));
        self.now += elapsed;
        let is_settled = self.is_settled();
        self.keep_within_the_rewind_cap(ticks);
        // Moves already made cannot be unmade, so the lead never jumps back.
        if self.lead.error() > jump {
            self.lead.offset += self.lead.error();
        }
        if self.lag.error().abs() > jump {
            self.lag.offset += self.lag.error();
        }
        self.lead.slew(elapsed.as_secs_f64(), ticks, is_settled);
        self.lag.slew(elapsed.as_secs_f64(), ticks, is_settled);
    }

    /// Forgets the lead, and guesses it afresh from the newest snapshot.
    pub fn restart_lead(&mut self, link: LinkStats) {
        self.lead.offset = self.newest - self.local() + self.rate.ticks_in(link.rtt) + 2.0;
        self.lead.range = [self.lead.offset; 2];
        self.lead.needs.clear();
        self.lead_at_move.fill(self.lead.offset);
    }

    /// A clamped shot misses what was aimed at, while an extrapolated target is still hit where it
    /// was drawn. So near the cap, the view gives up some smoothness.
    fn keep_within_the_rewind_cap(&mut self, frame: f64) {
        self.frame += (frame.min(2.0 * self.frame + 1.0) - self.frame) / 16.0;
        // A shot goes in a move up to a frame and a tick after its own, and the view clock trails.
        let room = self.rewind_cap - self.lead.offset - self.frame.max(1.0) - 1.5;
        let is_hopeless = self.lag.floor - room > self.rate.ticks_in(HOPELESS);
        self.lag.ceiling = if is_hopeless { f64::INFINITY } else { room.max(self.lag.floor) };
    }

    fn local(&self) -> f64 {
        self.rate.ticks_in(self.now - self.origin.1)
    }

    fn moment(&self, ticks: f64) -> Moment {
        Moment::from(self.origin.0 + ticks.floor() as i64 as u32).offset(ticks - ticks.floor())
    }
}
