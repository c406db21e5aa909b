//! The client's two clocks. Both tell the time in server ticks.
//!
//! ```text
//!        view time         local time           the server          own time
//!  ----------|------------------|--------------------|-----------------|------->
//!            |<------ lag ----->|<--------------- lead --------------->|
//!     others are drawn   snapshots arrive                       moves are made
//! ```
//!
//! *Own time* runs ahead of the server, so that a move arrives just before its tick. *View time*
//! runs behind the newest snapshot, so that there are two samples to draw between.
//!
//! Both come from *local time*: the first snapshot's tick, plus the time since it arrived. That runs
//! about level with the snapshots as they arrive, half a round trip behind the server, and is never
//! adjusted.
//!
//! | Clock | Is | Measured when | The offset that was needed |
//! |---|---|---|---|
//! | own time | local time plus the *lead* | the server reports how late a move came: an [`Arrival`] | the lead that the move was made with, plus that lateness |
//! | view time | local time minus the *lag* | a newer snapshot comes | local time in the last frame, minus the tick of the snapshot that was newest then |
//!
//! So the lead is about a round trip, and the lag about one snapshot interval, each plus jitter. The
//! lag is not the link's latency. Each is a [`ClockOffset`], which moves smoothly to cover nearly all
//! recent measurements.
//!
//! The server rewinds a shot by the lead plus the lag, its *view delay*, but no further than its
//! *rewind cap*. An older shot is *clamped* to the cap, and would miss, so the lag is cut to fit.
//!
//! # Outages
//!
//! Both clocks run on through an outage: moves are still made, and others are extrapolated and then
//! hold still. An outage says nothing about the link after it, so it is not measured. The lead ignores
//! moves that were under way while acks were overdue. The lag ignores the gaps around heartbeats,
//! which are snapshots that congestion control sent empty. Both ignore the backlog that follows.
//!
//! # Jumps
//!
//! | Clock | Jumps | When |
//! |---|---|---|
//! | own time | forwards | it is behind the newest snapshot, or [`SteadyLateness`] finds that the path has become much longer |
//! | own time | back | the server ignores moves as too early, or it is [`FURTHEST_AHEAD`] of the newest snapshot |
//! | view time | either way | the lag is 250 ms too small, or 500 ms too large |
//!
//! # Order of calls, in each frame
//!
//! 1. [`Clocks::handle_arrival`] for each report.
//! 2. [`Clocks::handle_newer_snapshot`], if one came.
//! 3. [`Clocks::advance`].
//! 4. [`Clocks::repair_lead`], if a newer snapshot came.
//! 5. [`Clocks::handle_move_made`] for each move.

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
/// On a very slow link, even the least usable lag puts shots beyond the rewind cap. If it does so by
/// more than this, cutting the lag would spoil the picture and save no shot, so it is not cut.
const HOPELESS: Duration = Duration::from_millis(40);
/// For how many moves the lead is remembered. It is more than are ever in flight.
const REMEMBERED_MOVES: usize = 1024;
/// Own time cannot rightly be this far past the newest snapshot: the connection would time out first.
const FURTHEST_AHEAD: Duration = Duration::from_secs(15);
/// After the lead is guessed afresh, reports on earlier moves may come for this long.
const RESTART_ECHO: Duration = Duration::from_secs(2);

/// A large improvement is believed soon.
const CLEAR_RECOVERY: Recovery = Recovery {
    span: Duration::from_millis(500),
    slack: Duration::from_millis(20),
    spread_factor: 0.5,
};
/// A small improvement must last longer.
const LASTING_RECOVERY: Recovery = Recovery {
    span: Duration::from_millis(1000),
    slack: Duration::from_millis(8),
    spread_factor: 0.25,
};
/// The lead rests anywhere between its two percentiles, which keeps the pace of moves steady.
const LEAD: Policy = Policy {
    percentiles: [0.95, 0.995],
    recoveries: &[CLEAR_RECOVERY],
    hurries_beyond: Duration::from_millis(200),
    is_coarse: true,
};
const LAG: Policy = Policy {
    percentiles: [0.97, 0.97],
    recoveries: &[CLEAR_RECOVERY, LASTING_RECOVERY],
    hurries_beyond: Duration::from_millis(30),
    is_coarse: false,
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
    /// The first snapshot's tick and when it came, from which local time is counted.
    origin: (Tick, Duration),
    now: Duration,
    lead: ClockOffset,
    lag: ClockOffset,
    /// The lead with which each recent move was made, by its tick.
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
    /// In ticks.
    rewind_cap: f64,
    /// The usual length of a frame.
    frame_ticks: f64,
    /// False only for the test kit's cheat, which ignores the server's reports.
    pub heeds_arrivals: bool,
    /// How many ticks before the present this frame is drawn.
    pub drawn_earlier: f64,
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
            // The server reports lateness in whole ticks, so the margin is rounded up.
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
            frame_ticks: 1.0,
            heeds_arrivals: true,
            drawn_earlier: 0.0,
        }
    }

    /// For a spectator, who has no shots to keep within the rewind cap.
    pub fn without_rewind_cap(self) -> Clocks {
        Clocks { rewind_cap: f64::INFINITY, ..self }
    }

    pub fn is_settled(&self) -> bool {
        self.now >= self.origin.1 + SETTLING
    }

    pub fn own_time(&self) -> Moment {
        self.moment(self.local() + self.lead.ticks - self.drawn_earlier)
    }

    pub fn view_time(&self) -> Moment {
        self.moment(self.local() - self.lag.ticks - self.drawn_earlier)
    }

    /// Measures the lag. Call it before [`Self::advance`], so that local time is still that of the
    /// last frame, which was the last to be drawn without the snapshot of `tick`.
    pub fn handle_newer_snapshot(&mut self, tick: Tick, is_heartbeat: bool, now: Duration) {
        if !std::mem::replace(&mut self.was_heartbeat, is_heartbeat) && !is_heartbeat {
            self.lag.measure(self.local() - self.newest, now);
        }
        self.newest += f64::from(tick.since(self.moment(self.newest).tick()));
    }

    /// Measures the lead, from the server's report of how late one move came.
    pub fn handle_arrival(&mut self, arrival: Arrival, now: Duration) {
        if !self.heeds_arrivals && self.is_settled() {
            return;
        }
        if arrival.ticks_late < -(self.rate.ticks_covering(EARLIEST) as i32) {
            // Just after a restart, this may be about a move from before it.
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

    /// Moves local time on to `now`, and both offsets towards their targets.
    pub fn advance(&mut self, link: LinkTiming, now: Duration) {
        let elapsed = now.saturating_sub(self.now);
        self.now += elapsed;
        let newest_move = self.own_time().tick() + 1;
        // Ticks wrap, so an old mark must not be kept for ever.
        self.blocked_through
            .take_if(|through| newest_move.since(*through) > REMEMBERED_MOVES as i32);
        if link.is_blocked {
            self.blocked_through = Some(newest_move);
        }
        self.keep_within_the_rewind_cap(self.rate.ticks_in(elapsed));
        self.lag.jump_if_far_off();
        let is_settled = self.is_settled();
        // The server limits how fast the lead and the lag together may change (`DELAY_SLEW`), so once
        // they have settled only one hurries at a time.
        let is_lead_hurried = self.lead.is_recovering() && !self.lag.is_recovering();
        self.lead.slew(elapsed, !is_settled || is_lead_hurried);
        self.lag.slew(elapsed, !is_settled || self.lag.is_recovering());
    }

    /// Call it in a frame that brought a newer snapshot. If the lead cannot be right, it is guessed
    /// afresh from that snapshot. Going back takes proof, because a snapshot may merely be stale.
    pub fn repair_lead(&mut self, link: LinkTiming) -> Option<Restart> {
        let ahead = self.local() + self.lead.ticks - self.newest;
        let is_lost = ahead > self.rate.ticks_in(FURTHEST_AHEAD) && self.heeds_arrivals;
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

    /// Limits the lag, so that shots stay within the server's rewind cap. With too little lag, targets
    /// are extrapolated, but are still hit where they were drawn. A clamped shot would miss.
    fn keep_within_the_rewind_cap(&mut self, frame: f64) {
        // A running mean, in which one long stall counts for little.
        self.frame_ticks += (frame.min(2.0 * self.frame_ticks + 1.0) - self.frame_ticks) / 16.0;
        // A shot is rewound by the lead plus the lag. Its move may also come a frame and a tick after
        // the frame that it was fired in, and half a tick is spare because the lag follows slowly.
        let room = self.rewind_cap - self.lead.ticks - self.frame_ticks.max(1.0) - 1.5;
        let is_hopeless = self.lag.least_usable() - room > self.rate.ticks_in(HOPELESS);
        self.lag.ceiling =
            if is_hopeless { f64::INFINITY } else { room.max(self.lag.least_usable()) };
    }

    /// Local time, as ticks since the first snapshot.
    fn local(&self) -> f64 {
        self.rate.ticks_in(self.now - self.origin.1)
    }

    fn moment(&self, ticks: f64) -> Moment {
        Moment::from(self.origin.0 + ticks.floor() as i64 as u32).offset(ticks - ticks.floor())
    }
}
