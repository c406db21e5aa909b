//! Writes and sends one client's snapshot, within its budget.

use std::time::Duration;

use super::budget::{SendQuota, WORTHWHILE_BYTES};
use super::recipient::Recipient;
use super::workers::Sink;
use crate::Tick;
use crate::connection::{MAX_BODY, Scratch, Slot};
use crate::moves::WorldPart;
use crate::protocol::SnapshotHead;
use crate::replicate::{Content, PatchCache, SendList, SharedDeltas, Store, UnreliableMulticasts};
use crate::wire::bits::BitWriter;

/// Even with no budget, one snapshot's entities take no more datagrams than this.
const MAX_ENTITY_DATAGRAMS: usize = 12;
/// Datagrams that follow a snapshot to work off a backlog of messages.
const MAX_MESSAGE_DATAGRAMS: usize = 4;

/// What is the same for every client in one snapshot.
pub(super) struct Snapshot<'a> {
    pub store: &'a Store,
    pub deltas: &'a SharedDeltas,
    pub multicasts: &'a UnreliableMulticasts,
    pub now: Duration,
    pub unreliable_since: Tick,
}

/// What begins a client's snapshot, and the parts of a large state that must follow it.
pub(super) type Head = (SnapshotHead, Vec<WorldPart>);

/// One is enough for a thread.
#[derive(Default)]
pub(super) struct SnapshotWriter {
    pub patches: PatchCache,
    send_list: SendList,
    out: BitWriter,
    scratch: Scratch,
}

impl Snapshot<'_> {
    /// Queues the calls that may go. Unreliable ones that do not fit in `unreliable_room` bytes are
    /// dropped; returns the bytes of those that do.
    fn release_calls(
        &self,
        Recipient { outbox, replication, slot, .. }: &mut Recipient,
        unreliable_room: usize,
    ) -> usize {
        let connection = slot.connection();
        outbox.release_reliable(replication, self.store, connection);
        let mut used = 0;
        outbox.release_unreliable(
            self.multicasts,
            replication,
            self.store,
            self.unreliable_since,
            |bytes| {
                if used + bytes.len() <= unreliable_room
                    && connection.send_unreliable(bytes).is_ok()
                {
                    used += bytes.len();
                }
            },
        );
        used
    }
}

impl SnapshotWriter {
    /// There is no `head` for a client whose quota is nothing.
    pub fn send(
        &mut self,
        snapshot: &Snapshot,
        peer: &mut Recipient,
        head: Option<Head>,
        sink: &mut Sink,
    ) {
        if !matches!(peer.allowance.quota, SendQuota::Snapshot { .. }) {
            peer.outbox.defer(snapshot.multicasts, peer.replication, snapshot.unreliable_since);
        }
        let Some(head) = head else { return };
        let store = snapshot.store;
        peer.replication.forget_before(store.tick - store.keep_ticks);
        peer.allowance.last_sent = Some(store.tick);
        self.out.clear();
        head.0.write(&mut self.out);
        self.send_list.clear();
        let message_room = self.choose_contents(snapshot, peer);
        let sent = self.send_datagrams(snapshot, peer, head, message_room, sink);
        peer.allowance.bytes.tokens -= sent as f32;
    }

    /// Queues the calls and lists the entities that fit beside the head, which is written. Returns
    /// the room that is left for messages.
    fn choose_contents(&mut self, snapshot: &Snapshot, peer: &mut Recipient) -> usize {
        let SendQuota::Snapshot { bytes: room, unreliable_bytes } = peer.allowance.quota else {
            return 0;
        };
        let &Snapshot { store, deltas, now, .. } = snapshot;
        let charged = snapshot.release_calls(peer, unreliable_bytes.unwrap_or(usize::MAX));
        let connection = peer.slot.connection();
        peer.stream.release(peer.replication, store, &mut self.patches, connection);
        if unreliable_bytes.is_some() {
            peer.allowance.unreliable_bytes.tokens -= charged as f32;
        }

        let spare = room.saturating_sub(self.out.bytes().len() + connection.overhead());
        let unreliable = connection.unreliable_bytes(now);
        // Entities leave up to half of the room to reliable messages, and a quarter to others.
        let reliable = connection.reliable_bytes(now).min(spare / 2);
        let entity_room = spare - reliable - unreliable.min(spare / 4);
        let entity_room = entity_room.min(MAX_ENTITY_DATAGRAMS * MAX_BODY);
        if room > 0 {
            self.send_list.list(peer.replication, store, deltas);
            if unreliable_bytes.is_some() || self.send_list.bytes() > entity_room {
                self.send_list.prioritise(peer.replication, store, deltas, entity_room);
            }
        }
        // An unreliable message cannot be cut, so one may overdraw.
        spare.saturating_sub(self.send_list.bytes()).max(reliable + unreliable.min(MAX_BODY))
    }

    /// Sends the snapshot, then any backlog of messages. Returns how many bytes that took.
    fn send_datagrams(
        &mut self,
        &Snapshot { store, deltas, now, .. }: &Snapshot,
        Recipient { slot, replication, allowance, .. }: &mut Recipient,
        (mut head, parts): Head,
        mut message_room: usize,
        sink: &mut Sink,
    ) -> usize {
        let overhead = slot.connection().overhead();
        let mut sent = 0;
        let mut send = |slot: &mut Slot, body: &[u8], message_room: &mut usize| {
            let size = slot.send(&mut *sink, &mut self.scratch, body, *message_room, now);
            *message_room = message_room.saturating_sub(size.saturating_sub(body.len() + overhead));
            sent += size;
        };
        let is_heartbeat = allowance.quota == SendQuota::Heartbeat;
        let mut content = if is_heartbeat { Content::Heartbeat } else { Content::Snapshot };
        let mut parts = parts.into_iter();
        loop {
            let connection = slot.connection();
            replication.log.push(connection.next_seq(), store.tick, content);
            let max_body = connection.max_body(now);
            self.send_list.write(replication, store, deltas, max_body, &mut self.out);
            send(slot, self.out.bytes(), &mut message_room);
            head.world_part = parts.next();
            if self.send_list.is_all_written() && head.world_part.is_none() {
                break;
            }
            if self.send_list.is_all_written() {
                content = Content::Heartbeat;
            }
            head.move_ack = None;
            self.out.clear();
            head.write(&mut self.out);
        }
        for _ in 0..MAX_MESSAGE_DATAGRAMS {
            let is_spent = (message_room as f32) < WORTHWHILE_BYTES;
            if is_spent || !slot.connection().has_messages(now) {
                break;
            }
            replication.log.push(slot.connection().next_seq(), store.tick, Content::Messages);
            send(slot, &[], &mut message_room);
        }
        sent
    }
}
