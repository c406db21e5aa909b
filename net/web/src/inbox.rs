//! Datagrams that have arrived, until the game takes them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use web_time::Instant;

/// Older datagrams are dropped, so a game that stalled catches up on this much and no more.
const MAX_AGE: Duration = Duration::from_secs(1);

/// `S` names a sender.
pub struct Inbox<S> {
    datagrams: VecDeque<(S, Instant, Vec<u8>)>,
    /// Each sender has its own limit, so that one who floods loses only its own datagrams.
    counts: BTreeMap<S, usize>,
    max_for_sender: usize,
}

pub struct Received<S> {
    #[cfg_attr(target_arch = "wasm32", expect(dead_code))]
    pub from: S,
    /// Zero if it did not fit the buffer.
    pub length: usize,
    pub waited: Duration,
}

impl<S: Copy + Ord> Inbox<S> {
    pub fn new(max_for_sender: usize) -> Inbox<S> {
        Inbox { datagrams: VecDeque::new(), counts: BTreeMap::new(), max_for_sender }
    }

    pub fn push(&mut self, from: S, datagram: &[u8], now: Instant) {
        self.drop_stale(now);
        let count = self.counts.entry(from).or_default();
        if *count < self.max_for_sender {
            *count += 1;
            // One that is too long is only counted by the receiver, so its bytes are not kept.
            let fits = datagram.len() <= hindsight_net::transport::MAX_DATAGRAM;
            let kept = if fits { datagram.to_vec() } else { Vec::new() };
            self.datagrams.push_back((from, now, kept));
        }
    }

    pub fn pop(&mut self, buffer: &mut [u8], now: Instant) -> Option<Received<S>> {
        self.drop_stale(now);
        let (from, arrived, datagram) = self.pop_front()?;
        let length = buffer.get_mut(..datagram.len()).map_or(0, |room| {
            room.copy_from_slice(&datagram);
            datagram.len()
        });
        Some(Received { from, length, waited: now.saturating_duration_since(arrived) })
    }

    fn drop_stale(&mut self, now: Instant) {
        while self.datagrams.front().is_some_and(|&(_, arrived, _)| arrived + MAX_AGE < now) {
            self.pop_front();
        }
    }

    fn pop_front(&mut self) -> Option<(S, Instant, Vec<u8>)> {
        let front = self.datagrams.pop_front()?;
        match self.counts.get_mut(&front.0) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(self.counts.remove(&front.0)),
        }
        Some(front)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(inbox: &mut Inbox<char>, now: Instant) -> Vec<(char, u8)> {
        let mut buffer = [0];
        std::iter::from_fn(|| Some((inbox.pop(&mut buffer, now)?.from, buffer[0]))).collect()
    }

    #[test]
    fn after_a_stall_only_the_last_second_is_left() {
        let start = Instant::now();
        let at = |tenths: u8| start + Duration::from_millis(100) * tenths.into();
        let mut inbox = Inbox::new(16);
        (0..200).for_each(|tenth| inbox.push('a', &[tenth], at(tenth)));
        assert_eq!(inbox.pop(&mut [0], at(200)).unwrap().waited, MAX_AGE);
        assert_eq!(drain(&mut inbox, at(200)), Vec::from_iter((191..200).map(|it| ('a', it))));
        assert!(inbox.counts.is_empty());
    }

    #[test]
    fn a_sender_that_floods_costs_another_nothing() {
        let now = Instant::now();
        let mut inbox = Inbox::new(2);
        (0..100).for_each(|number| inbox.push('a', &[number], now));
        inbox.push('b', &[7], now);
        assert_eq!(drain(&mut inbox, now), [('a', 0), ('a', 1), ('b', 7)]);
    }

    #[test]
    fn a_datagram_that_is_too_long_has_no_length() {
        let now = Instant::now();
        let mut inbox = Inbox::new(2);
        inbox.push('a', &[1; 9], now);
        inbox.push('a', &[1; 1201], now);
        assert_eq!(inbox.pop(&mut [0; 8], now).unwrap().length, 0);
        assert_eq!(inbox.pop(&mut [0; 2000], now).unwrap().length, 0);
    }
}
