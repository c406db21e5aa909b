//! Holds RPCs back until the client has the entities that they name: the one that a call is made
//! on, and any in its payload.

use std::collections::VecDeque;

use super::call::Message;
use super::client_replication::{ClientReplication, Presence};
use super::store::Store;
use crate::connection::{Connection, QueueFull};
use crate::{ClientId, Tick};

const MAX_RELIABLE_BYTES: usize = 1 << 20;
const MAX_UNRELIABLE: usize = 1024;
const MAX_MULTICASTS: usize = 16_384;

struct Waiting {
    message: Message,
    made_in: Tick,
    /// The client was seen to hold the message's own entity, so a later despawn does not lose it.
    is_entity_known: bool,
}

impl Waiting {
    /// Whether it may go now; `None` if the client is not to get it at all.
    fn is_ready(&mut self, replication: &ClientReplication, store: &Store) -> Option<bool> {
        if !self.is_entity_known {
            match replication.presence(store, self.message.entity, self.made_in) {
                Presence::Known => self.is_entity_known = true,
                Presence::Unsure => return Some(false),
                Presence::Absent => return None,
            }
        }
        self.message
            .payload_entities
            .retain(|name| replication.presence(store, *name, self.made_in) == Presence::Unsure);
        Some(self.message.payload_entities.is_empty())
    }
}

/// The unreliable multicasts since the last snapshot. They are many, and most clients can be sent
/// theirs at once, so they are kept once for all and wait in no outbox unless they must.
#[derive(Default)]
pub(crate) struct UnreliableMulticasts(Vec<Multicast>);

struct Multicast {
    message: Message,
    made_in: Tick,
    skipped: Option<ClientId>,
}

impl UnreliableMulticasts {
    pub fn push(&mut self, message: Message, made_in: Tick, skipped: Option<ClientId>) {
        if self.0.len() < MAX_MULTICASTS {
            self.0.push(Multicast { message, made_in, skipped });
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn meant_for(&self, replication: &ClientReplication) -> impl Iterator<Item = &Multicast> {
        let may_hold = |multicast: &&Multicast| replication.may_hold(multicast.message.entity);
        self.0
            .iter()
            .filter(may_hold)
            .filter(|multicast| multicast.skipped != Some(replication.client))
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
        let waiting = Waiting { message: message.clone(), made_in: tick, is_entity_known: false };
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

    /// Saves the multicasts for a client that is not sent this snapshot, and drops the unreliable
    /// messages that were made before `oldest`.
    pub fn defer(
        &mut self,
        multicasts: &UnreliableMulticasts,
        replication: &ClientReplication,
        oldest: Tick,
    ) {
        self.unreliable.retain(|waiting| !oldest.is_after(waiting.made_in));
        multicasts
            .meant_for(replication)
            .for_each(|multicast| _ = self.push(&multicast.message, multicast.made_in));
    }

    /// Hands over the reliable messages that may go.
    pub fn release_reliable(
        &mut self,
        replication: &ClientReplication,
        store: &Store,
        connection: &mut Connection,
    ) {
        // Once one message has to wait, all later ones wait behind it.
        let mut in_order = true;
        self.reliable.retain_mut(|waiting| {
            let is_done = match waiting.is_ready(replication, store) {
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
    }

    /// Gives `send` the unreliable messages that may go, and drops those made before `oldest`.
    pub fn release_unreliable(
        &mut self,
        multicasts: &UnreliableMulticasts,
        replication: &ClientReplication,
        store: &Store,
        oldest: Tick,
        mut send: impl FnMut(&[u8]),
    ) {
        self.unreliable.retain_mut(|waiting| {
            let is_ready = waiting.is_ready(replication, store);
            if is_ready == Some(true) {
                send(&waiting.message.bytes);
            }
            is_ready == Some(false) && !oldest.is_after(waiting.made_in)
        });
        for &Multicast { ref message, made_in, .. } in multicasts.meant_for(replication) {
            let mut names = message.payload_entities.iter();
            match replication.presence(store, message.entity, made_in) {
                Presence::Absent => {}
                Presence::Known
                    if names.all(|&name| {
                        replication.presence(store, name, made_in) != Presence::Unsure
                    }) =>
                {
                    send(&message.bytes)
                }
                _ => _ = self.push(message, made_in),
            }
        }
    }
}
