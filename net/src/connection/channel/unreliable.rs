//! Messages that are sent once, or not at all.

use std::collections::VecDeque;
use std::time::Duration;

use smallvec::SmallVec;

use super::chunk::{ChunkWriter, UNRELIABLE_HEADER};

pub(crate) const MAX_UNRELIABLE: usize = 1000;

const QUEUE_MESSAGES: usize = 1024;
const QUEUE_BYTES: usize = 64 << 10;
/// A message that could not be sent for this long is dropped: its effect would show too late.
const LIFETIME: Duration = Duration::from_millis(500);

/// A bounded queue, used in each direction.
#[derive(Default)]
pub(super) struct UnreliableQueue {
    /// Each message, with the time at which it first had a chance to be sent.
    messages: VecDeque<(SmallVec<[u8; 24]>, Option<Duration>)>,
    bytes: usize,
}

impl UnreliableQueue {
    /// False if the message is too long or the queue is full.
    pub fn push(&mut self, message: &[u8]) -> bool {
        let fits = message.len() <= MAX_UNRELIABLE
            && self.messages.len() < QUEUE_MESSAGES
            && self.bytes + message.len() <= QUEUE_BYTES;
        if fits {
            self.bytes += message.len();
            self.messages.push_back((SmallVec::from_slice(message), None));
        }
        fits
    }

    pub fn pop(&mut self) -> Option<Vec<u8>> {
        self.messages.pop_front().map(|(message, _)| message.into_vec()).inspect(|message| {
            self.bytes -= message.len();
        })
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// The bytes needed to send the queued messages, or zero if all have expired.
    pub fn due_bytes(&self, now: Duration) -> usize {
        let newest = self.messages.back();
        let is_due = newest.is_some_and(|(_, since)| since.is_none_or(|at| now < at + LIFETIME));
        if is_due { self.bytes + self.messages.len() * UNRELIABLE_HEADER } else { 0 }
    }

    /// Whether a message would not fit in `room` even alone.
    pub fn holds_one_longer_than(&self, room: usize) -> bool {
        self.bytes + UNRELIABLE_HEADER > room
            && self.messages.iter().any(|(message, _)| UNRELIABLE_HEADER + message.len() > room)
    }

    /// Writes every message that fits. One that does not is skipped, so it cannot hold up shorter
    /// ones.
    pub fn write(&mut self, out: &mut ChunkWriter, now: Duration) {
        self.messages.retain_mut(|(message, since)| {
            let gone = now >= *since.get_or_insert(now) + LIFETIME || out.unreliable(message);
            if gone {
                self.bytes -= message.len();
            }
            !gone
        });
    }
}
