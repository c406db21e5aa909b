//! The client's two places on the server's timeline: ahead of it for its own moves, so that they
//! arrive in time, and behind it for everyone else, so that there are samples to draw between.
//!
//! Each is the local clock plus a [`ClockOffset`]: the *lead* follows how late the server says that
//! moves came, and the *lag* how old the newest snapshot had become when a newer one came. Neither
//! learns from a time when congestion control was blocked, since an outage says nothing of the link
//! after it. If the lead is plainly impossible, it is guessed afresh.

use std::time::Duration;

use super::offset::{ClockOffset, Policy, Recovery};
use crate::moves::{Arrival, EARLIEST};
use crate::protocol::Welcome;
use crate::{Moment, Tick, TickRate};

/// The offsets converge faster for this long, before anyone is watching closely.
const SETTLING: Duration = Duration::from_secs(3);
/// Added to the offset that covers nearly all measurements.
const MARGIN: Duration = Duration::from_millis(10);
/// The view gives up smoothness to stay within the rewind cap, but not if even its least usable lag
/// is this far beyond the cap, when it would be jerky for nothing.
const HOPELESS: Duration = Duration::from_millis(40);
/// The offsets in force when the last moves fell due, which is more than are ever in flight.
const REMEMBERED_MOVES: usize = 1024;
/// A snapshot may merely be stale, so the lead must look too long for this long.
const TOO_FAR_AHEAD_FOR: Duration = Duration::from_millis(500);

const CLEAR_RECOVERY: Recovery =
    Recovery { span: Duration::from_millis(500), slack: Duration::from_millis(20), share: 0.5 };
const LASTING_RECOVERY: Recovery =
    Recovery { span: Duration::from_millis(1000), slack: Duration::from_millis(8), share: 0.25 };
/// The wide range of shares keeps the pace of moves very steady.
const LEAD: Policy =
    Policy { shares: [0.95, 0.995], recoveries: &[CLEAR_RECOVERY], hurries_beyond: None };
const LAG: Policy = Policy {
    shares: [0.97, 0.97],
    recoveries: &[CLEAR_RECOVERY, LASTING_RECOVERY],
    hurries_beyond: Some(Duration::from_millis(30)),
};

/// What the connection knows that the clocks need.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    /// From sending a datagram to its acknowledgement, with both ends' waits.
    pub round_trip: Duration,
    pub deviation: Duration,
    /// Acknowledgements are overdue.
    pub is_blocked: bool,
}

pub(super) struct Clocks {
    rate: TickRate,
    /// The first snapshot and when it came: the zero of both scales.
    origin: (Tick, Duration),
    now: Duration,
    lead: ClockOffset,
    lag: ClockOffset,
    /// By tick. `None` for a move whose lateness would not be the link's usual.
    lead_at_move: Vec<Option<(Tick, f64)>>,
    /// The newest snapshot, as ticks since the first.
    newest: f64,
    was_heartbeat: bool,
    too_far_ahead_since: Option<Duration>,
    rewind_cap: f64,
    /// The usual length of a frame, in ticks.
    frame: f64,
    pub follows_pacing: bool,
}

impl Clocks {
    pub fn new(first: Tick, now: Duration, link: Timing, welcome: &Welcome) -> Clocks {
        let rate = welcome.tick_rate;
        let interval = Duration::from_secs(1) / welcome.snapshot_rate;
        let margin = rate.ticks_in(MARGIN);
        let jitter = rate.ticks_in(2 * link.deviation);
        let lead = rate.ticks_in(link.round_trip) + jitter + 1.0;
        Clocks {
            rate,
            origin: (first, now),
            now,
            // Arrivals come in whole ticks.
            lead: ClockOffset::new(lead, margin.ceil(), LEAD, rate, interval, now),
            lag: ClockOffset::new(jitter + 1.0, margin, LAG, rate, interval, now),
            lead_at_move: vec![None; REMEMBERED_MOVES],
            newest: 0.0,
            was_heartbeat: false,
            too_far_ahead_since: None,
            rewind_cap: welcome.rewind_cap_ticks().into(),
            frame: 1.0,
            follows_pacing: true,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.now >= self.origin.1 + SETTLING
    }

    pub fn own_time(&self) -> Moment {
        self.moment(self.local() + self.lead.ticks)
    }

    pub fn view_time(&self) -> Moment {
        self.moment(self.local() - self.lag.ticks)
    }

    /// Call it before [`Self::advance`]: the need is that of the last frame, which lacked `tick`.
    pub fn handle_newer_snapshot(&mut self, tick: Tick, is_heartbeat: bool, now: Duration) {
        if !std::mem::replace(&mut self.was_heartbeat, is_heartbeat) && !is_heartbeat {
            self.lag.measure(self.local() - self.newest, now);
        }
        self.newest += f64::from(tick.since(self.moment(self.newest).tick()));
    }

    pub fn handle_arrival(&mut self, arrival: Arrival, now: Duration) {
        let made = self.lead_at_move[arrival.of.0 as usize % REMEMBERED_MOVES];
        if let Some((_, lead_then)) = made.filter(|&(tick, _)| tick == arrival.of)
            && (self.follows_pacing || !self.is_settled())
        {
            self.lead.measure(lead_then + f64::from(arrival.ticks_late), now);
        }
    }

    pub fn handle_move_made(&mut self, tick: Tick) {
        self.lead_at_move[tick.0 as usize % REMEMBERED_MOVES] = Some((tick, self.lead.ticks));
    }

    pub fn advance(&mut self, link: Timing, now: Duration) {
        let elapsed = now.saturating_sub(self.now);
        self.now += elapsed;
        if link.is_blocked {
            self.lead_at_move.fill(None);
        }
        self.keep_within_the_rewind_cap(self.rate.ticks_in(elapsed));
        // Moves already made cannot be unmade, so the lead never jumps down.
        self.lead.jump_up();
        self.lag.jump_up();
        self.lag.jump_down();
        let is_settled = self.is_settled();
        self.lead.slew(elapsed, is_settled);
        self.lag.slew(elapsed, is_settled);
    }

    /// Call it in a frame that brought a newer snapshot. If the lead cannot be right, it is guessed
    /// afresh from that snapshot. Returns whether own time then went back.
    pub fn check_lead(&mut self, link: Timing) -> bool {
        let ahead = self.local() + self.lead.ticks - self.newest;
        // While acknowledgements are on time, no snapshot is older than their round trip.
        let furthest = self.rate.ticks_in(link.round_trip + 4 * link.deviation + EARLIEST);
        let looks_too_far = ahead > furthest && !link.is_blocked && self.follows_pacing;
        let since = self.too_far_ahead_since.unwrap_or(self.now);
        self.too_far_ahead_since = looks_too_far.then_some(since);
        let is_too_far = looks_too_far && self.now >= since + TOO_FAR_AHEAD_FOR;
        // A snapshot is never from the future, however late it comes.
        if is_too_far || ahead < -1.0 {
            self.lead
                .restart(self.newest - self.local() + self.rate.ticks_in(link.round_trip) + 2.0);
            self.lead_at_move.fill(None);
            self.too_far_ahead_since = None;
        }
        is_too_far
    }

    /// A clamped shot misses what was aimed at, while an extrapolated target is still hit where it
    /// was drawn. So near the cap, the view gives up some smoothness.
    fn keep_within_the_rewind_cap(&mut self, frame: f64) {
        self.frame += (frame.min(2.0 * self.frame + 1.0) - self.frame) / 16.0;
        // A shot goes in a move up to a frame and a tick after its own, and the view clock trails.
        let room = self.rewind_cap - self.lead.ticks - self.frame.max(1.0) - 1.5;
        let is_hopeless = self.lag.floor() - room > self.rate.ticks_in(HOPELESS);
        self.lag.ceiling = if is_hopeless { f64::INFINITY } else { room.max(self.lag.floor()) };
    }

    fn local(&self) -> f64 {
        self.rate.ticks_in(self.now - self.origin.1)
    }

    fn moment(&self, ticks: f64) -> Moment {
        Moment::from(self.origin.0 + ticks.floor() as i64 as u32).offset(ticks - ticks.floor())
    }
}
