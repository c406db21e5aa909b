//! The recent past of one value.

use std::collections::VecDeque;

use super::{Between, Continuity, Sample};
use crate::{Moment, Tick};

/// A value that has changed more often than this is taken to keep changing, and gets room for many.
const FEW_SAMPLES: usize = 8;
const MANY_SAMPLES: usize = 256;

/// The recent samples of one value: a replicated state, or bone transforms of your own.
///
/// A value that stays the same adds no samples. The newest sample is never forgotten.
#[derive(Clone, Debug)]
pub struct History<T> {
    samples: VecDeque<Sample<T>>,
    keep_ticks: u32,
    teleports: u8,
}

impl<T> History<T> {
    /// A history that reaches `keep_ticks` back. To rewind with it, keep
    /// [`Server::history_ticks`](crate::Server::history_ticks).
    pub fn new(keep_ticks: u32) -> Self {
        History { samples: VecDeque::new(), keep_ticks, teleports: 0 }
    }

    /// Records, in the server's `tick`, the value as of `time`; a second record in one tick
    /// replaces the first. Returns whether that added or replaced a sample.
    pub fn record(&mut self, tick: Tick, time: Tick, value: T) -> bool
    where
        T: PartialEq,
    {
        let replaced = self.samples.pop_back_if(|newest| newest.tick == tick).is_some();
        // Times never run backwards, whatever the caller says.
        let time =
            self.newest().map(|last| last.time).filter(|last| last.is_after(time)).unwrap_or(time);
        let mut continuity = Continuity { teleports: self.teleports, resting: false, woke: time };
        if let Some(last) = self.samples.back() {
            continuity.resting = last.value == value && last.continuity.teleports == self.teleports;
            // One resting sample says that the value has stopped. More would say nothing new.
            if continuity.resting && (last.continuity.resting || last.time == time) {
                return replaced;
            }
            continuity.woke = if last.continuity.resting { time - 1 } else { last.continuity.woke };
        }
        // It grows to exactly what it needs, so that its two ends lie together in the cache.
        if self.samples.len() == self.samples.capacity() {
            let missing =
                (self.keep_ticks.saturating_add(2) as usize).saturating_sub(self.samples.len());
            let most = if self.samples.len() < FEW_SAMPLES {
                FEW_SAMPLES
            } else {
                MANY_SAMPLES.max(self.samples.len())
            };
            self.samples.reserve_exact(missing.clamp(1, most));
        }
        self.samples.push_back(Sample { tick, time, value, continuity });
        self.forget_before(tick - self.keep_ticks);
        true
    }

    /// Says that the next record is a teleport or a respawn, which nothing blends across.
    pub fn teleport(&mut self) {
        self.teleports = self.teleports.wrapping_add(1);
    }

    /// The newest sample.
    pub fn newest(&self) -> Option<&Sample<T>> {
        self.samples.back()
    }

    /// The samples around `time`, out of all that were recorded.
    pub fn around(&self, time: Moment) -> Option<Between<&T>> {
        let skipped = self.surely_after(time).map_or(0, |at| self.samples.len() - 1 - at);
        Between::find(time, self.samples.iter().rev().skip(skipped))
    }

    /// The samples around `time`, out of those that were current in `ticks`, newest first. With
    /// [`Server::ticks_seen`](crate::Server::ticks_seen), they are the two that a shooter drew.
    pub fn among(
        &self,
        ticks: impl IntoIterator<Item = Tick>,
        time: Moment,
    ) -> Option<Between<&T>> {
        let later = self.surely_after(time).map(|at| self.samples[at].tick);
        let is_later = |tick: &Tick| later.is_some_and(|later| !later.is_after(*tick));
        let mut ticks = ticks.into_iter().peekable();
        let last_later = std::iter::from_fn(|| ticks.next_if(is_later)).last();
        let ticks = last_later.into_iter().chain(ticks);
        Between::find(time, ticks.filter_map(|tick| self.current_in(tick)))
    }

    /// The index of some sample that is after `time`; for a value with one sample a tick, the first
    /// such. Newer ones then need not be read, and in a large match each read would miss the cache.
    fn surely_after(&self, time: Moment) -> Option<usize> {
        let back = usize::try_from(self.newest()?.time.since(time.tick())).ok()?;
        let at = self.samples.len().checked_sub(back)?;
        self.samples.get(at)?.time.is_after(time.tick()).then_some(at)
    }

    /// The sample that was the newest at the end of `tick`.
    #[inline]
    pub(crate) fn current_in(&self, tick: Tick) -> Option<&Sample<T>> {
        // A moving value has one sample a tick, which makes its place a subtraction.
        let back = self.samples.back()?.tick.since(tick).max(0) as usize;
        match self.samples.get((self.samples.len() - 1).wrapping_sub(back)) {
            Some(guess) if guess.tick == tick => Some(guess),
            _ => self.samples.get(self.count_up_to(tick).checked_sub(1)?),
        }
    }

    pub(crate) fn begins_after(&self, time: Moment) -> bool {
        self.samples.front().is_some_and(|oldest| oldest.time.is_after(time.tick()))
    }

    /// The samples that filing a moving value's next one will touch, if its baseline is `age` ticks old:
    /// the two oldest, which decide what is forgotten, the baseline, and the newest.
    #[inline]
    pub(crate) fn next_used(&self, age: u32) -> [Option<&Sample<T>>; 4] {
        let count = self.samples.len();
        [0, 1, count.wrapping_sub(age as usize), count.wrapping_sub(1)]
            .map(|at| self.samples.get(at))
    }

    /// Files a sample that may have come out of order. Those from before `oldest_needed` make room for it.
    #[inline]
    pub(crate) fn insert(&mut self, sample: Sample<T>, oldest_needed: Tick) {
        // Only a full ring forgets. The new sample then takes the place of the oldest, which has just been
        // read. A ring passes through all of its capacity, so doubling it would waste the cache.
        if self.samples.len() == self.samples.capacity() {
            match self.samples.get(1) {
                Some(second) if !second.tick.is_after(oldest_needed) => {
                    _ = self.samples.pop_front()
                }
                _ => self.samples.reserve_exact(2 + self.samples.len() / 4),
            }
        }
        match self.samples.back() {
            Some(newest) if newest.tick.is_after(sample.tick) => {
                self.samples.insert(self.count_up_to(sample.tick), sample);
            }
            _ => self.samples.push_back(sample),
        }
        if self.samples.len() > self.keep_ticks as usize {
            self.samples.pop_front();
        }
    }

    /// Ends the history in `tick` with a resting sample, so that nothing is extrapolated beyond it.
    pub(crate) fn finish(&mut self, tick: Tick)
    where
        T: Clone,
    {
        let Some(mut last) = self.newest().cloned() else { return };
        self.samples.pop_back_if(|newest| newest.tick == tick);
        last.tick = tick;
        last.continuity.resting = true;
        self.samples.push_back(last);
    }

    /// The sample that was current in `tick`, if there is one, and all newer ones, oldest first.
    pub(crate) fn since(&self, tick: Tick) -> impl Iterator<Item = &Sample<T>> {
        // From the back, because the caller usually asks for the last tick or two.
        let newer = self.samples.iter().rev().take_while(|sample| sample.tick.is_after(tick));
        self.samples.range(self.samples.len().saturating_sub(newer.count() + 1)..)
    }

    /// Drops every sample from before `tick`, even the one that was current in it.
    pub(crate) fn drop_before(&mut self, tick: Tick) {
        while self.samples.pop_front_if(|oldest| tick.is_after(oldest.tick)).is_some() {}
    }

    /// Keeps the sample that was current in `tick`, and all newer ones.
    fn forget_before(&mut self, tick: Tick) {
        while self.samples.get(1).is_some_and(|second| !second.tick.is_after(tick)) {
            self.samples.pop_front();
        }
    }

    fn count_up_to(&self, tick: Tick) -> usize {
        self.samples.partition_point(|sample| !sample.tick.is_after(tick))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Interpolate, TickRate};

    const START: Tick = Tick(u32::MAX - 3);

    /// Moves at 60 units a second when extrapolated.
    #[derive(Clone, PartialEq)]
    struct Slider(f32);

    impl Interpolate for Slider {
        fn interpolate(&self, next: &Self, fraction: f32) -> Self {
            Slider(self.0.interpolate(&next.0, fraction))
        }
        fn extrapolate(&self, seconds: f32) -> Self {
            Slider(self.0 + 60.0 * seconds)
        }
    }

    fn recorded(values: &[f32]) -> History<Slider> {
        let mut history = History::new(100);
        for (ticks, &value) in (0..).zip(values) {
            history.record(START + ticks, START + ticks, Slider(value));
        }
        history
    }

    fn seen(history: &History<Slider>, had: &[u32], at: f64) -> Option<f32> {
        let ticks = had.iter().rev().map(|&ticks| START + ticks);
        let between = history.among(ticks, Moment::from(START).offset(at))?;
        Some(between.map(|&slider| slider.clone()).value(TickRate::default()).0)
    }

    #[test]
    fn a_gap_is_crossed_as_the_client_crossed_it() {
        let history = recorded(&[0.0, 9.0, 4.0]);
        assert_eq!(seen(&history, &[0, 1, 2], 1.0), Some(9.0));
        assert_eq!(seen(&history, &[0, 2], 1.0), Some(2.0));
        assert_eq!(seen(&history, &[1, 2], 0.5), None);
    }

    #[test]
    fn a_rest_is_neither_extrapolated_nor_smeared_into_the_next_move() {
        let history = recorded(&[0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 3.0]);
        assert_eq!(seen(&history, &[2], 5.0), Some(1.0));
        assert_eq!(seen(&history, &[2, 7], 5.0), Some(1.0));
        assert_eq!(seen(&history, &[2, 7], 6.5), Some(2.0));
    }

    #[test]
    fn the_shortcut_finds_what_reading_every_sample_finds() {
        // It moves, waits for a late move, catches up, rests and moves on.
        let times = [0, 1, 2, 2, 2, 5, 6, 7, 8, 9, 10, 11, 12, 12, 14];
        let mut history = History::new(100);
        for (tick, time) in (0..).zip(times) {
            let value = if (7..11).contains(&time) { 7 } else { time };
            history.record(START + tick, START + time, value);
            for time in (-2..34).map(|halves| Moment::from(START).offset(f64::from(halves) / 2.0)) {
                assert_eq!(history.around(time), Between::find(time, history.samples.iter().rev()));
                for every in 1..4 {
                    let ticks = (0..=tick).rev().step_by(every).map(|ticks| START + ticks);
                    let each = ticks.clone().filter_map(|tick| history.current_in(tick));
                    assert_eq!(history.among(ticks, time), Between::find(time, each));
                }
            }
        }
    }

    #[test]
    fn extrapolation_stops_after_a_quarter_second() {
        assert_eq!(seen(&recorded(&[0.0]), &[0], 90.0), Some(15.0));
    }

    #[test]
    fn a_teleport_is_never_blended() {
        let mut history = recorded(&[0.0, 0.0]);
        history.teleport();
        history.record(START + 2, START + 2, Slider(0.1));
        assert_eq!(seen(&history, &[1, 2], 1.9), Some(0.0));
        assert_eq!(seen(&history, &[1, 2], 2.0), Some(0.1));
    }

    #[test]
    fn old_samples_go_but_the_one_in_force_stays() {
        let mut history = recorded(&[0.0, 1.0, 1.0]);
        history.record(START + 500, START + 500, Slider(2.0));
        assert_eq!(history.samples.len(), 2);
        assert_eq!(seen(&history, &[450], 460.0), Some(1.0));
    }
}
