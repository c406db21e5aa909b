//! Datagrams that wait for their time of arrival.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

/// Beyond this many, new datagrams are lost, as at a full socket buffer.
pub(super) const CAPACITY: usize = 32_768;
const SPARE_BUFFERS: usize = 1024;

/// `A` is the address that travels with each datagram.
#[derive(Debug)]
pub(super) struct DelayQueue<A = SocketAddr> {
    /// Datagrams that are due in the order in which they were pushed. Without jitter that is all of
    /// them, and the heap stays empty.
    in_order: VecDeque<DelayedDatagram<A>>,
    overtaking: BinaryHeap<Reverse<DelayedDatagram<A>>>,
    entered: u64,
    bytes: usize,
    capacity: usize,
    spare: Vec<Vec<u8>>,
    max_spare: usize,
}

/// Sorts by time of arrival, and then by order of entry.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct DelayedDatagram<A> {
    due: Duration,
    number: u64,
    address: A,
    bytes: Vec<u8>,
}

impl Default for DelayQueue {
    fn default() -> Self {
        Self::new(CAPACITY, SPARE_BUFFERS)
    }
}

impl<A: Ord> DelayQueue<A> {
    /// It holds up to `capacity` datagrams, and keeps up to `max_spare` buffers to use again.
    pub fn new(capacity: usize, max_spare: usize) -> Self {
        Self {
            in_order: VecDeque::new(),
            overtaking: BinaryHeap::new(),
            entered: 0,
            bytes: 0,
            capacity,
            spare: Vec::new(),
            max_spare,
        }
    }

    pub fn push(&mut self, due: Duration, address: A, datagram: &[u8]) {
        if self.len() == self.capacity {
            return;
        }
        self.bytes += datagram.len();
        let mut bytes = self.spare.pop().unwrap_or_default();
        bytes.clear();
        bytes.extend_from_slice(datagram);
        let delayed = DelayedDatagram { due, number: self.entered, address, bytes };
        self.entered += 1;
        if self.in_order.back().is_none_or(|last| last.due <= due) {
            self.in_order.push_back(delayed);
        } else {
            self.overtaking.push(Reverse(delayed));
        }
    }

    pub fn len(&self) -> usize {
        self.in_order.len() + self.overtaking.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Takes the earliest datagram, if its time has come, and says what that time was.
    pub fn pop(&mut self, now: Duration) -> Option<(Duration, A, &[u8])> {
        let DelayedDatagram { due, address, bytes, .. } = match self.overtaking.peek() {
            Some(Reverse(first))
                if first.due <= now && self.in_order.front().is_none_or(|other| first < other) =>
            {
                self.overtaking.pop()?.0
            }
            _ => self.in_order.pop_front_if(|first| first.due <= now)?,
        };
        self.bytes -= bytes.len();
        self.spare.truncate(self.max_spare.saturating_sub(1));
        self.spare.push(bytes);
        self.spare.last().map(|bytes| (due, address, bytes.as_slice()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn datagrams_come_out_when_due_and_ties_keep_their_order() {
        let mut queue = DelayQueue::default();
        for (number, due) in (0..).zip([2, 5, 2, 1, 9, 5, 8]) {
            queue.push(Duration::from_secs(due), ([127, 0, 0, 1], 1).into(), &[number]);
        }
        let next = || queue.pop(Duration::from_secs(7)).map(|(.., bytes)| bytes[0]);
        assert_eq!(std::iter::from_fn(next).collect::<Vec<_>>(), [3, 0, 2, 1, 5]);
    }
}
