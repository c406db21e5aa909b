//! Measuring time and memory.

use std::time::{Duration, Instant};

use cap::Cap;
use cpu_time::ThreadTime;
use mimalloc::MiMalloc;

/// The game's allocator, with a count of what the whole process holds.
#[global_allocator]
static HEAP: Cap<MiMalloc> = Cap::new(MiMalloc, usize::MAX);

/// The mean processor time of `count` calls, in microseconds, in the quickest of five rounds.
pub fn microseconds_each(count: usize, mut call: impl FnMut(usize)) -> f64 {
    let round = |_| Timing::of(|| (0..count).for_each(&mut call)).processor;
    (0..5).map(round).min().unwrap_or_default().as_secs_f64() * 1e6 / count as f64
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// This thread's processor time, including time in the kernel. Other programs have little
    /// effect on it.
    pub processor: Duration,
    pub wall: Duration,
}

impl Timing {
    pub fn of(work: impl FnOnce()) -> Timing {
        let wall = Instant::now();
        let processor = ThreadTime::now();
        work();
        Timing { processor: processor.elapsed(), wall: wall.elapsed() }
    }
}

/// The `percent`th percentile of `times` by nearest rank, in milliseconds.
pub fn percentile_ms(times: impl Iterator<Item = Duration>, percent: usize) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    let rank = (times.len() * percent).div_ceil(100).saturating_sub(1);
    times.get(rank).map_or(f64::NAN, |time| time.as_secs_f64() * 1000.0)
}

/// Measures the heap that `value` holds, by dropping it. Other threads must not allocate meanwhile.
pub fn kilobytes_held<T>(value: T) -> f64 {
    let before = HEAP.allocated();
    drop(value);
    (before as f64 - HEAP.allocated() as f64) / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gauges_read_true() {
        let times = || (1..=200).rev().map(Duration::from_millis);
        assert_eq!([50, 99].map(|percent| percentile_ms(times(), percent)), [100.0, 198.0]);
        // Other tests allocate at the same time, but some of these many readings will be
        // undisturbed.
        let reading = |_| kilobytes_held(std::hint::black_box(vec![1u8; 5000]));
        assert!((0..10_000).map(reading).any(|kilobytes| kilobytes == 5.0));
    }
}
