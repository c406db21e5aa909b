//! A plain component's newest value, and the older ones that a delta or a patch may build on.

use std::collections::VecDeque;

use super::value::Value;
use crate::Tick;

/// A shorter value is always sent whole, so its older versions are not kept.
const MIN_BASELINE_BYTES: usize = 4;
/// A value that is shorter than this costs little to send whole. So the server saves memory, and keeps no more
/// versions of it than a round trip of half a second needs at 60 Hz.
const SHORT_BYTES: usize = 32;
const MAX_SHORT_VERSIONS: usize = 32;

pub(super) struct Versions {
    newest: (Tick, Value),
    /// Oldest first.
    older: VecDeque<(Tick, Value)>,
}

fn can_be_baseline(value: &Value) -> bool {
    value.bytes().is_some_and(|bytes| bytes.len() >= MIN_BASELINE_BYTES)
}

impl Versions {
    pub fn new(tick: Tick, value: Value) -> Versions {
        Versions { newest: (tick, value), older: VecDeque::new() }
    }

    #[inline]
    pub fn newest(&self) -> &Value {
        &self.newest.1
    }

    /// The bytes that were current in `tick`, if they were kept.
    pub fn baseline(&self, tick: Tick) -> Option<&[u8]> {
        let mut newest_first = [&self.newest].into_iter().chain(self.older.iter().rev());
        let (_, value) = newest_first.find(|(since, _)| !since.is_after(tick))?;
        value.bytes().filter(|_| can_be_baseline(value))
    }

    /// For the server, which must never take an older version for one that it has not kept.
    pub fn record(&mut self, tick: Tick, value: Value, oldest_baseline: Tick) {
        if !can_be_baseline(self.newest()) {
            self.older.clear();
        } else if self.newest().bytes().is_some_and(|bytes| bytes.len() < SHORT_BYTES) {
            self.older.drain(..self.older.len().saturating_sub(MAX_SHORT_VERSIONS - 1));
        }
        self.push(tick, value, oldest_baseline);
    }

    /// For a client, which is only ever asked for a version that was worth keeping.
    pub fn push(&mut self, tick: Tick, value: Value, oldest_baseline: Tick) {
        let replaced = std::mem::replace(&mut self.newest, (tick, value));
        if replaced.0 != tick && can_be_baseline(&replaced.1) {
            self.older.push_back(replaced);
        }
        while self.older.get(1).is_some_and(|(since, _)| !since.is_after(oldest_baseline)) {
            self.older.pop_front();
        }
    }

    /// Adds the version from a datagram that was overtaken. The server may still build on it.
    pub fn insert_older(&mut self, tick: Tick, value: Value, max_versions: usize) {
        let at = self.older.partition_point(|(since, _)| tick.is_after(*since));
        let is_new = self.older.get(at).is_none_or(|(since, _)| *since != tick);
        if is_new && self.newest.0.is_after(tick) && can_be_baseline(&value) {
            self.older.insert(at, (tick, value));
            self.older.drain(..self.older.len().saturating_sub(max_versions));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_keeps_few_versions_of_a_short_value_and_never_gives_the_wrong_one() {
        for (length, oldest_kept) in [(12, 168), (32, 50)] {
            let value = |tick: u8| Value::Bytes(vec![tick; length].into());
            let mut versions = Versions::new(Tick(0), value(0));
            for tick in 1..=200 {
                versions.record(Tick(tick.into()), value(tick), Tick(tick.into()) - 150);
            }
            for tick in 0..=200 {
                let expected = (tick >= oldest_kept).then(|| vec![tick; length]);
                assert_eq!(versions.baseline(Tick(tick.into())), expected.as_deref(), "{tick}");
            }
        }
    }
}
