//! How far back a client keeps samples: to the oldest baseline that a delta may still build on, and
//! somewhat further for drawing.

use crate::Tick;

#[derive(Clone, Copy)]
pub(super) struct Retention {
    /// The age of the oldest baseline that the server uses.
    baseline_ticks: u32,
    /// For datagrams that come late, and for drawing.
    slack_ticks: u32,
    /// Time is cut into periods of `slack_ticks`. These are the greatest age of a baseline in the
    /// present period and in the last. They are kept because baselines leap forward when acks come
    /// after a pause, while an overtaken datagram still needs the old one.
    recent_ages: [u32; 2],
    period_began: Tick,
    last_datagram: Tick,
}

impl Retention {
    pub fn new(baseline_ticks: u32, slack_ticks: u32) -> Retention {
        let (period_began, last_datagram) = (Tick(0), Tick(0));
        Retention { baseline_ticks, slack_ticks, recent_ages: [0; 2], period_began, last_datagram }
    }

    /// The furthest back that anything is needed.
    pub fn longest_ticks(&self) -> u32 {
        self.baseline_ticks + self.slack_ticks
    }

    pub fn note_baseline(&mut self, age: u32) {
        self.recent_ages[0] = self.recent_ages[0].max(age);
    }

    /// Returns whether a new period began.
    pub fn begin_datagram(&mut self, tick: Tick) -> bool {
        let is_new_period = tick.since(self.period_began).unsigned_abs() > self.slack_ticks;
        let silence = tick.since(std::mem::replace(&mut self.last_datagram, tick)).max(0) as u32;
        if is_new_period {
            self.period_began = tick;
            // The server's baselines may have stood still while nothing arrived.
            self.recent_ages = [0, self.recent_ages[0].saturating_add(silence)];
        }
        is_new_period
    }

    /// How many ticks of samples to keep, after one whose baseline was this old. A sample that came
    /// in full has no `age`, and says nothing of the next baseline, so the most is kept.
    pub fn needed(&self, age: Option<u32>) -> u32 {
        let recent = self.recent_ages[0].max(self.recent_ages[1]).min(self.baseline_ticks);
        age.unwrap_or(self.baseline_ticks).max(recent).saturating_add(self.slack_ticks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_from_before_a_silence_is_kept_for_an_overtaken_datagram_and_then_let_go() {
        let mut retention = Retention::new(150, 30);
        let mut oldest_kept = |tick: u32, age: u32| {
            retention.begin_datagram(Tick(tick));
            retention.note_baseline(age);
            tick - retention.needed(Some(age))
        };
        (1000..1100).for_each(|tick| _ = oldest_kept(tick, 6));
        assert!(oldest_kept(1200, 6) <= 1099 - 6);
        (1201..1300).for_each(|tick| _ = oldest_kept(tick, 6));
        assert_eq!(oldest_kept(1300, 6), 1300 - 6 - 1 - 30);
    }
}
