//! Holds RPCs back until the client has the entities that they name.

use std::collections::VecDeque;

use super::feed::Holding;
use super::{Feed, Message, Store};
use crate::Tick;
use crate::connection::{Connection, QueueFull};

const MAX_RELIABLE_BYTES: usize = 1 << 20;
const MAX_UNRELIABLE: usize = 1024;

struct Waiting {
    message: Message,
    made_in: Tick,
    /// The client was seen to hold the message's own entity, so a later despawn does not lose it.
    is_addressed: bool,
}

impl Waiting {
    /// `None` if the client is not to get it at all.
    fn is_ready(&mut self, feed: &Feed, store: &Store) -> Option<bool> {
        if !self.is_addressed {
            match feed.holding(store, self.message.entity, self.made_in) {
                Holding::Known => self.is_addressed = true,
                Holding::Unsure => return Some(false),
                Holding::Absent => return None,
            }
        }
        self.message
            .names
            .retain(|name| feed.holding(store, *name, self.made_in) == Holding::Unsure);
        Some(self.message.names.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    reliable: VecDeque<Waiting>,
    reliable_bytes: usize,
    unreliable: Vec<Waiting>,
}

impl Outbox {
    pub fn push(&mut self, message: &Message, tick: Tick) -> Result<(), QueueFull> {
        let waiting = Waiting { message: message.clone(), made_in: tick, is_addressed: false };
        if message.reliable {
            if self.reliable_bytes + message.bytes.len() > MAX_RELIABLE_BYTES {
                return Err(QueueFull);
            }
            self.reliable_bytes += message.bytes.len();
            self.reliable.push_back(waiting);
        } else if self.unreliable.len() < MAX_UNRELIABLE {
            self.unreliable.push(waiting);
        }
        Ok(())
    }

    /// Hands over what may go. Unreliable messages are dropped if they were made before `oldest`,
    /// or do not fit in `unreliable_room` bytes, which is reduced by those that do.
    pub fn release(
        &mut self,
        feed: &Feed,
        store: &Store,
        connection: &mut Connection,
        oldest: Tick,
        unreliable_room: &mut usize,
    ) {
        let mut in_order = true;
        self.reliable.retain_mut(|waiting| {
            let is_done = match waiting.is_ready(feed, store) {
                Some(is_ready) => {
                    in_order = in_order
                        && is_ready
                        && connection.send_reliable(&waiting.message.bytes).is_ok();
                    in_order
                }
                None => true,
            };
            self.reliable_bytes -= if is_done { waiting.message.bytes.len() } else { 0 };
            !is_done
        });
        self.unreliable.retain_mut(|waiting| {
            let (is_ready, bytes) = (waiting.is_ready(feed, store), &waiting.message.bytes);
            if let (Some(true), Some(room)) = (is_ready, unreliable_room.checked_sub(bytes.len()))
                && connection.send_unreliable(bytes).is_ok()
            {
                *unreliable_room = room;
            }
            is_ready == Some(false) && !oldest.is_after(waiting.made_in)
        });
    }
}
