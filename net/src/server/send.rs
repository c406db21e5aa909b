//! Making and sending snapshots, within each client's budget.

use std::time::Duration;

use serde::Serialize;

use super::Server;
use super::peer::Peer;
use crate::connection::{Listener, MAX_BODY};
use crate::protocol::SnapshotHead;
use crate::replicate::{Encoder, Neighbourhood, Pending, Store};
use crate::wire::bits::BitWriter;
use crate::wire::codec::Unsendable;
use crate::{ClientId, DisconnectReason, EntityId, Interest, Networked, Tick, TickRate};

/// Even with no budget, one snapshot's entities take no more datagrams than this.
const MAX_ENTITY_DATAGRAMS: usize = 12;
/// Datagrams that follow a snapshot to work off a backlog of messages.
const MAX_MESSAGE_DATAGRAMS: usize = 4;
/// How often each client's interest is worked out in full.
const INTEREST_REVIEW: Duration = Duration::from_millis(100);
/// Under a budget, a snapshot waits until it can carry more than its headers...
const WORTHWHILE_BYTES: f32 = 120.0;
/// ...but no longer than this, as it also carries the acks.
const LONGEST_SILENCE: Duration = Duration::from_millis(250);
const UNRELIABLE_SHARE: f32 = 0.25;
const UNRELIABLE_LIFE: Duration = Duration::from_secs(1);
/// Past this, the low 16 bits of a tick may no longer say which tick it is.
const SHORT_TICK_RANGE: i32 = 8192;

pub(super) struct Sender {
    bytes_per_second: Option<u32>,
    around: Neighbourhood,
    encoder: Encoder,
    due: Vec<Pending>,
    out: BitWriter,
    /// How many snapshots had fallen due when the last was sent.
    sent: Option<u64>,
    was_filtered: bool,
}

/// What is the same for every client in one snapshot.
struct Snapshot<'a> {
    store: &'a Store,
    rate: TickRate,
    snapshot_rate: u32,
    now: Duration,
    silence_ticks: i32,
    unreliable_since: Tick,
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// Ends the tick: sends each client what it is due. Later writes belong to the next tick.
    pub fn send(&mut self) {
        self.send_to(&mut |_, _| true, false);
    }

    /// [`send`](Self::send), with your own test of whether a client may hold an entity, on top of
    /// interest by distance. It is asked about ten times a second, and never about an owner.
    pub fn send_where(&mut self, mut may_hold: impl FnMut(ClientId, EntityId) -> bool) {
        self.send_to(&mut may_hold, true);
    }

    fn send_to(&mut self, may_hold: &mut dyn FnMut(ClientId, EntityId) -> bool, is_filtered: bool) {
        let tick = self.tick();
        if self.started.is_none() || self.store.tick != tick {
            return;
        }
        self.store.settle();
        let due = self.elapsed * u64::from(self.snapshot_rate) / u64::from(self.rate.hz());
        if self.sender.sent.replace(due) != Some(due) {
            self.store.note_changes();
            self.review_interest(may_hold, is_filtered);
            self.send_snapshot();
        }
        self.store.tick = tick + 1;
        self.listener.flush(self.now);
    }

    fn review_interest(
        &mut self,
        may_hold: &mut dyn FnMut(ClientId, EntityId) -> bool,
        is_filtered: bool,
    ) {
        let (tick, every) = (self.tick(), self.rate.ticks_covering(INTEREST_REVIEW));
        let filter_dropped =
            std::mem::replace(&mut self.sender.was_filtered, is_filtered) && !is_filtered;
        let can_change = is_filtered
            || self.sender.around.is_by_distance()
            || self.sender.bytes_per_second.is_some();
        let mut is_sorted = false;
        for (slot, peer) in self.peers.iter_mut().enumerate() {
            let Some(peer) = peer else { continue };
            let is_old = |last: Tick| can_change && tick.since(last) as u32 >= every;
            let in_full = filter_dropped || peer.interest_reviewed.is_none_or(is_old);
            if in_full {
                // Clients that join together are spread over the ticks.
                let stagger =
                    if peer.interest_reviewed.is_none() { slot as u32 % every } else { 0 };
                peer.interest_reviewed = Some(tick - stagger);
                if !std::mem::replace(&mut is_sorted, true) {
                    self.sender.around.rebuild(&self.store);
                }
            }
            peer.feed.update_interest(&self.store, &self.sender.around, in_full, may_hold);
        }
        self.store.forget_fresh();
    }

    fn send_snapshot(&mut self) {
        let snapshot = Snapshot {
            store: &self.store,
            rate: self.rate,
            snapshot_rate: self.snapshot_rate,
            now: self.now,
            silence_ticks: self.rate.ticks_covering(LONGEST_SILENCE) as i32,
            unreliable_since: self.tick() - self.rate.ticks_covering(UNRELIABLE_LIFE),
        };
        self.sender.encoder.begin_snapshot();
        let mut unsendable = Vec::new();
        for peer in self.peers.iter_mut().flatten() {
            if self.sender.send(&snapshot, peer, &mut self.listener).is_err() {
                unsendable.push(peer.id);
            }
        }
        for client in unsendable {
            tracing::error!("{client}'s state holds a NaN or an infinity, or is over 1,000 bytes");
            let event = self.expel(client.slot(), DisconnectReason::ProtocolViolation);
            self.dropped.extend(event);
        }
    }
}

impl Sender {
    pub fn new(interest: Option<Interest>, bytes_per_second: Option<u32>) -> Sender {
        Sender {
            bytes_per_second,
            around: Neighbourhood::new(interest),
            encoder: Encoder::default(),
            due: Vec::new(),
            out: BitWriter::default(),
            sent: None,
            was_filtered: false,
        }
    }

    fn send<S: Serialize, I>(
        &mut self,
        snapshot: &Snapshot,
        peer: &mut Peer<S, I>,
        listener: &mut Listener,
    ) -> Result<(), Unsendable> {
        let (store, now, slot) = (snapshot.store, snapshot.now, peer.id.slot());
        let tick = store.tick;
        let (mut room, mut unreliable_room) = (MAX_ENTITY_DATAGRAMS * MAX_BODY, usize::MAX);
        if let Some(budget) = self.bytes_per_second.map(|budget| budget as f32) {
            let per_tick = budget * snapshot.rate.dt_seconds();
            let most = 2.0 * (budget / snapshot.snapshot_rate as f32).max(WORTHWHILE_BYTES);
            let left = peer.bytes.refill(tick, per_tick, most);
            if left < WORTHWHILE_BYTES
                && peer.last_sent.is_some_and(|last| tick.since(last) < snapshot.silence_ticks)
            {
                return Ok(());
            }
            room = room.min(left as usize);
            let share = per_tick * UNRELIABLE_SHARE;
            unreliable_room = peer.unreliable_bytes.refill(tick, share, MAX_BODY as f32) as usize;
        }
        let before = unreliable_room;
        peer.outbox.release(
            &peer.feed,
            listener.connection_mut(slot),
            snapshot.unreliable_since,
            &mut unreliable_room,
        );
        peer.unreliable_bytes.left -= (before - unreliable_room) as f32;
        peer.feed.forget_before(tick - store.keep_ticks);
        peer.last_sent = Some(tick);

        let is_known = peer.last_acked.is_some_and(|acked| tick.since(acked) < SHORT_TICK_RANGE);
        let you = (!is_known).then_some((peer.id, peer.feed.entity));
        let mut head = SnapshotHead { tick, you, answer: Some(peer.answer()?) };
        self.out.clear();
        head.write(&mut self.out);
        let headers = self.out.bytes().len() + listener.overhead(slot);
        let (connection, spare) = (listener.connection(slot), room.saturating_sub(headers));
        // Under a budget, entities leave half of the room to messages that wait.
        let is_shared = self.bytes_per_second.is_some() && connection.has_messages(now);
        let reserved = if is_shared { spare / 2 } else { 0 };
        self.due.clear();
        if room > 0 {
            peer.feed.collect(store, &mut self.encoder, spare - reserved, &mut self.due);
        }
        let mut message_room = usize::MAX;
        if self.bytes_per_second.is_some() {
            let unused =
                spare.saturating_sub(self.due.iter().map(Pending::bits).sum::<usize>() / 8);
            // An unreliable message cannot be cut, so it may overdraw. Its own allowance bounds that.
            message_room = reserved.max(unused) + connection.unreliable_bytes();
        }

        let (mut due, mut sent) = (&self.due[..], 0);
        let mut send = |listener: &mut Listener, body: &[u8], message_room: &mut usize| {
            let size = listener.send(slot, body, *message_room, now);
            *message_room = message_room.saturating_sub(size.saturating_sub(body.len()));
            sent += size;
        };
        loop {
            let seq = listener.connection(slot).next_seq();
            due = peer.feed.write(store, &self.encoder, seq, due, &mut self.out);
            send(listener, self.out.bytes(), &mut message_room);
            if due.is_empty() {
                break;
            }
            head.answer = None;
            self.out.clear();
            head.write(&mut self.out);
        }
        for _ in 0..MAX_MESSAGE_DATAGRAMS {
            let is_spent = (message_room as f32) < WORTHWHILE_BYTES;
            if is_spent || !listener.connection(slot).has_messages(now) {
                break;
            }
            peer.feed.log.push(listener.connection(slot).next_seq(), tick, false);
            send(listener, &[], &mut message_room);
        }
        peer.bytes.left -= sent as f32;
        Ok(())
    }
}
