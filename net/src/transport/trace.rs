//! Recorded link capacity, in the trace format of Mahimahi.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

/// The bytes that one line of a trace lets through.
const OPPORTUNITY_BYTES: u64 = 1500;
/// How much of a bad line an error quotes.
const QUOTED_CHARS: usize = 40;

/// The times at which a bottleneck may deliver, for [`Link::set_trace`](super::Link::set_trace).
/// Clones share their memory.
///
/// Each line of the text is a time in whole milliseconds at which 1,500 bytes may cross. Several
/// datagrams can share those bytes, a datagram can use those of several lines, and bytes that find
/// nothing waiting are wasted. After its last time the trace repeats.
///
/// ```
/// # use hindsight_net::transport::CapacityTrace;
/// // 3,000 bytes at 10 ms and 1,500 at 40 ms, then the same at 50 and 80 ms, and so on.
/// let trace: CapacityTrace = "10\n10\n40\n".parse().unwrap();
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct CapacityTrace {
    /// Sorted, and the last is above zero.
    times_ms: Arc<[u32]>,
}

/// Why a text is not a [`CapacityTrace`]. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidTrace {
    /// The text is longer than [`CapacityTrace::MAX_BYTES`].
    #[error("a trace may be at most {} MiB", CapacityTrace::MAX_BYTES >> 20)]
    TooLong,
    /// A line holds something other than one whole number that fits 32 bits.
    #[error("line {line}: expected a whole number of milliseconds, not {text:?}")]
    NotATime {
        /// Which line.
        line: usize,
        /// How it begins.
        text: String,
    },
    /// A time is earlier than the one before it.
    #[error("line {line}: this time is earlier than the one before it")]
    OutOfOrder {
        /// Which line.
        line: usize,
    },
    /// There is no time above zero, so the trace has no length to repeat after.
    #[error("a trace needs at least one time above 0 ms")]
    NoLength,
}

impl CapacityTrace {
    /// The longest text that is read: 32 MiB.
    pub const MAX_BYTES: usize = 32 << 20;

    /// The first time, at or after `from`, at which bytes may cross, and how many may.
    fn next_opportunity(&self, from: Duration) -> Option<(Duration, u64)> {
        let times = &*self.times_ms;
        let period_ms = u64::from(*times.last()?);
        let count_before = |ms: u64| times.partition_point(|&time| u64::from(time) < ms);
        let from_ms = u64::try_from(from.as_nanos().div_ceil(1_000_000)).ok()?;
        // The time at which one repeat ends and the next begins is counted with the earlier one.
        let repeat_start_ms = from_ms.saturating_sub(1) / period_ms * period_ms;
        let first = count_before(from_ms - repeat_start_ms);
        let time_ms = u64::from(times[first]);
        let mut lines = count_before(time_ms + 1) - first;
        if time_ms == period_ms {
            lines += count_before(1);
        }
        let time = Duration::from_millis(repeat_start_ms.checked_add(time_ms)?);
        Some((time, lines as u64 * OPPORTUNITY_BYTES))
    }
}

impl FromStr for CapacityTrace {
    type Err = InvalidTrace;

    fn from_str(text: &str) -> Result<Self, InvalidTrace> {
        if text.len() > Self::MAX_BYTES {
            return Err(InvalidTrace::TooLong);
        }
        let mut times_ms = Vec::new();
        let mut last_ms = 0;
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for (line, text) in (1..).zip(lines).filter(|(_, text)| !text.is_empty()) {
            let time_ms: u32 = text.parse().map_err(|_| InvalidTrace::NotATime {
                line,
                text: text.chars().take(QUOTED_CHARS).collect(),
            })?;
            if time_ms < last_ms {
                return Err(InvalidTrace::OutOfOrder { line });
            }
            times_ms.push(time_ms);
            last_ms = time_ms;
        }
        if last_ms == 0 {
            return Err(InvalidTrace::NoLength);
        }
        Ok(Self { times_ms: times_ms.into() })
    }
}

impl fmt::Debug for CapacityTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CapacityTrace").field("lines", &self.times_ms.len()).finish_non_exhaustive()
    }
}

/// A trace placed on a link's clock: at the link's time `start`, the trace is at `skip`.
#[derive(Clone, Debug)]
pub(super) struct Playback {
    pub trace: CapacityTrace,
    pub start: Duration,
    pub skip: Duration,
}

impl Playback {
    /// The first time on the link's clock, at or after `from`, at which bytes may cross, and how
    /// many may. `None` if that time is too large to represent.
    pub fn next_opportunity(&self, from: Duration) -> Option<(Duration, u64)> {
        let position = from.saturating_sub(self.start).checked_add(self.skip)?;
        let (time, bytes) = self.trace.next_opportunity(position)?;
        Some((self.start.checked_add(time - self.skip)?, bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_one_repeat_and_the_start_of_the_next_both_deliver() {
        let trace: CapacityTrace = "0\n0\n4\n10\n".parse().unwrap();
        let next = |us| {
            let (time, bytes) = trace.next_opportunity(Duration::from_micros(us)).unwrap();
            (time.as_millis(), bytes)
        };
        assert_eq!(
            [0, 1, 4000, 4001, 10_000, 10_001, 19_000].map(next),
            [(0, 3000), (4, 1500), (4, 1500), (10, 4500), (10, 4500), (14, 1500), (20, 4500)]
        );
        assert_eq!(trace.next_opportunity(Duration::MAX), None);
    }

    #[test]
    fn a_text_saved_on_windows_is_the_same_trace() {
        let plain: CapacityTrace = "1\n5".parse().unwrap();
        assert_eq!("\u{feff}1 \r\n\r\n 5\r\n".parse(), Ok(plain));
    }

    #[test]
    fn a_bad_trace_is_refused_with_its_line() {
        let error = |text: &str| text.parse::<CapacityTrace>().unwrap_err();
        for text in ["1.5", "-1", "2 3", "4294967296"] {
            let expected = InvalidTrace::NotATime { line: 3, text: text.into() };
            assert_eq!(error(&format!("1\n\n{text}")), expected);
        }
        assert_eq!(error("5\n4"), InvalidTrace::OutOfOrder { line: 2 });
        assert_eq!(error(""), InvalidTrace::NoLength);
        assert_eq!(error("0\n0"), InvalidTrace::NoLength);
        assert_eq!(error(&"1".repeat(CapacityTrace::MAX_BYTES + 1)), InvalidTrace::TooLong);
    }
}
