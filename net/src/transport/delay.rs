//! Datagrams that wait for their time of arrival.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::net::SocketAddr;
use std::time::Duration;

/// Beyond this many, new datagrams are lost, as at a full socket buffer.
pub(super) const CAPACITY: usize = 32_768;
const SPARE_BUFFERS: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct DelayQueue {
    /// Times of arrival in nanoseconds, ties broken by order of entry.
    waiting: BinaryHeap<Reverse<(u64, u64, Parcel)>>,
    entered: u64,
    spare: Vec<Vec<u8>>,
}

type Parcel = (SocketAddr, Vec<u8>);

fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

impl DelayQueue {
    pub fn push(&mut self, due: Duration, address: SocketAddr, datagram: &[u8]) {
        if self.waiting.len() == CAPACITY {
            return;
        }
        let mut bytes = self.spare.pop().unwrap_or_default();
        bytes.clear();
        bytes.extend_from_slice(datagram);
        self.waiting.push(Reverse((nanos(due), self.entered, (address, bytes))));
        self.entered += 1;
    }

    /// Takes the earliest datagram, if its time has come.
    pub fn pop(&mut self, now: Duration) -> Option<(SocketAddr, &[u8])> {
        self.waiting.peek().filter(|Reverse((due, ..))| *due <= nanos(now))?;
        let Reverse((.., (address, bytes))) = self.waiting.pop()?;
        self.spare.truncate(SPARE_BUFFERS - 1);
        self.spare.push(bytes);
        self.spare.last().map(|bytes| (address, bytes.as_slice()))
    }
}
