//! The client's two places on the server's timeline: ahead of it for its own moves, so that they
//! arrive in time, and behind it for everyone else, so that there are samples to draw between.
//!
//! Each is the local clock plus a [`ClockOffset`]: the *lead* follows how late the server says that
//! moves came, and the *lag* how old the newest snapshot had become when a newer one came. Neither
//! learns from a time when congestion control was blocked, since an outage says nothing of the link
//! after it. If the lead is plainly impossible, it is guessed afresh.

use std::time::Duration;

use super::clock_offset::{ClockOffset, Policy, Recovery};
use super::lateness::SteadyLateness;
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
/// No snapshot can be this stale, since the connection would have timed out.
const FURTHEST_AHEAD: Duration = Duration::from_secs(15);
/// After the lead is guessed afresh, reports on earlier moves may come for this long.
const RESTART_ECHO: Duration = Duration::from_secs(2);

const CLEAR_RECOVERY: Recovery =
    Recovery { span: Duration::from_millis(500), slack: Duration::from_millis(20), share: 0.5 };
const LASTING_RECOVERY: Recovery =
    Recovery { span: Duration::from_millis(1000), slack: Duration::from_millis(8), share: 0.25 };
/// The wide range of shares keeps the pace of moves very steady.
const LEAD: Policy = Policy {
    shares: [0.95, 0.995],
    recoveries: &[CLEAR_RECOVERY],
    hurries_beyond: Duration::from_millis(200),
};
const LAG: Policy = Policy {
    shares: [0.97, 0.97],
    recoveries: &[CLEAR_RECOVERY, LASTING_RECOVERY],
    hurries_beyond: Duration::from_millis(30),
};

/// What the connection knows that the clocks need.
#[derive(Clone, Copy)]
pub(super) struct LinkTiming {
    /// From sending a datagram to its acknowledgement, with both ends' waits.
    pub round_trip: Duration,
    pub deviation: Duration,
    /// Acknowledgements are overdue.
    pub is_blocked: bool,
}

/// Which way own time jumped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Restart {
    Forwards,
    Backwards,
}

#[derive(Clone, Copy)]
struct MadeMove {
    tick: Tick,
    lead: f64,
}

pub(super) struct Clocks {
    rate: TickRate,
    /// The first snapshot and when it came: the zero of both scales.
    origin: (Tick, Duration),
    now: Duration,
    lead: ClockOffset,
    lag: ClockOffset,
    /// By tick.
    made: Vec<Option<MadeMove>>,
    /// Moves up to this one were under way while congestion control was blocked.
    blocked_through: Option<Tick>,
    steady_lateness: SteadyLateness,
    /// The newest snapshot, as ticks since the first.
    newest: f64,
    was_heartbeat: bool,
    /// The server has ignored a move for being too early.
    is_too_early: bool,
    restarted: Option<Duration>,
    rewind_cap: f64,
    /// The usual length of a frame, in ticks.
    frame: f64,
    pub follows_pacing: bool,
}

impl Clocks {
    pub fn new(first: Tick, now: Duration, link: LinkTiming, welcome: &Welcome) -> Clocks {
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
            made: vec![None; REMEMBERED_MOVES],
            blocked_through: None,
            steady_lateness: SteadyLateness::default(),
            newest: 0.0,
            was_heartbeat: false,
            is_too_early: false,
            restarted: None,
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
        if !self.follows_pacing && self.is_settled() {
            return;
        }
        if arrival.ticks_late < -(self.rate.ticks_covering(EARLIEST) as i32) {
            self.is_too_early = self.restarted.is_none_or(|at| now > at + RESTART_ECHO);
            return;
        }
        let made = self.made[arrival.of.0 as usize % REMEMBERED_MOVES];
        let Some(made) = made.filter(|made| made.tick == arrival.of) else { return };
        let need = made.lead + f64::from(arrival.ticks_late);
        let age_ticks = self.own_time().tick().since(made.tick);
        if let Some(lead) =
            self.steady_lateness.handle_report(need, age_ticks, self.lead.ticks, self.rate, now)
        {
            self.lead.restart(lead);
        } else if self.blocked_through.is_none_or(|through| made.tick.is_after(through)) {
            self.lead.measure(need, now);
        }
    }

    pub fn handle_move_made(&mut self, tick: Tick) {
        self.made[tick.0 as usize % REMEMBERED_MOVES] =
            Some(MadeMove { tick, lead: self.lead.ticks });
    }

    pub fn advance(&mut self, link: LinkTiming, now: Duration) {
        let elapsed = now.saturating_sub(self.now);
        self.now += elapsed;
        let newest_move = self.own_time().tick() + 1;
        self.blocked_through
            .take_if(|through| newest_move.since(*through) > REMEMBERED_MOVES as i32);
        if link.is_blocked {
            self.blocked_through = Some(newest_move);
        }
        self.keep_within_the_rewind_cap(self.rate.ticks_in(elapsed));
        self.lag.jump_if_far_off();
        let is_settled = self.is_settled();
        // Both in a hurry would change the view delay faster than the server believes.
        let is_lead_hurried = self.lead.is_recovering() && !self.lag.is_recovering();
        self.lead.slew(elapsed, !is_settled || is_lead_hurried);
        self.lag.slew(elapsed, !is_settled || self.lag.is_recovering());
    }

    /// Call it in a frame that brought a newer snapshot. If the lead cannot be right, it is guessed
    /// afresh from that snapshot. Going back takes proof, because a snapshot may merely be stale.
    pub fn repair_lead(&mut self, link: LinkTiming) -> Option<Restart> {
        let ahead = self.local() + self.lead.ticks - self.newest;
        let is_lost = ahead > self.rate.ticks_in(FURTHEST_AHEAD) && self.follows_pacing;
        let restart = if std::mem::take(&mut self.is_too_early) || is_lost {
            self.made.fill(None);
            self.blocked_through = None;
            self.restarted = Some(self.now);
            Restart::Backwards
        } else if ahead < -1.0 {
            // However late a snapshot comes, it is never from the future.
            Restart::Forwards
        } else {
            return None;
        };
        self.lead.restart(self.newest - self.local() + self.rate.ticks_in(link.round_trip) + 2.0);
        Some(restart)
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
