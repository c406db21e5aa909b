//! Notices that the path has become so much longer that every move comes too late.
//!
//! Acks are then overdue for a while, just as in an outage, and the lead ignores its measurements
//! while they are. The age of the moves that the server reports on tells the two cases apart. After
//! an outage a backlog drains, so that age falls quickly. On a longer path it stays the same.

use std::time::Duration;

use crate::TickRate;

/// Less than this is left to the lead's usual measurements.
const LATE_BY: Duration = Duration::from_millis(200);
const LATE_FOR: Duration = Duration::from_millis(400);
const LEAST_REPORTS: u32 = 3;
/// Heartbeats and jitter make reports differ in age by up to this.
const ALIKE_WITHIN: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct SteadyLateness(Option<Run>);

/// An unbroken run of reports of late moves, all of about the same age.
struct Run {
    began: Duration,
    first_age_ticks: i32,
    reports: u32,
    least_need: f64,
}

impl SteadyLateness {
    /// Takes a report on a move that was made `age_ticks` ago, and would have been in time with a
    /// lead of `need`. Returns the lead to jump to, if the present `lead` has steadily been too short.
    pub fn handle_report(
        &mut self,
        need: f64,
        age_ticks: i32,
        lead: f64,
        rate: TickRate,
        now: Duration,
    ) -> Option<f64> {
        if need - lead < rate.ticks_in(LATE_BY) {
            self.0 = None;
            return None;
        }
        let alike = rate.ticks_covering(ALIKE_WITHIN);
        self.0.take_if(|run| run.first_age_ticks.abs_diff(age_ticks) > alike);
        let first = Run { began: now, first_age_ticks: age_ticks, reports: 0, least_need: need };
        let run = self.0.get_or_insert(first);
        run.reports += 1;
        run.least_need = run.least_need.min(need);
        let is_steady = |run: &mut Run| run.reports >= LEAST_REPORTS && now >= run.began + LATE_FOR;
        self.0.take_if(is_steady).map(|run| run.least_need)
    }
}
