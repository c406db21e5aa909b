//! Making and sending snapshots, within each client's budget.

use std::time::Duration;

use super::Server;
use super::budget::{Budget, SendQuota, WORTHWHILE_BYTES};
use super::loading::OfferedLevel;
use super::peer::Peer;
use crate::connection::{Connection, Listener, MAX_BODY};
use crate::moves::WorldPart;
use crate::protocol::{SnapshotHead, Throttle};
use crate::replicate::{
    Content, Encoder, Filter, InterestGrid, PatchCache, SendList, Store, UnreliableMulticasts,
};
use crate::wire::bits::BitWriter;
use crate::wire::codec::Unsendable;
use crate::{ClientId, DisconnectReason, EntityId, Interest, Networked, Tick};

/// Even with no budget, one snapshot's entities take no more datagrams than this.
const MAX_ENTITY_DATAGRAMS: usize = 12;
/// Datagrams that follow a snapshot to work off a backlog of messages.
const MAX_MESSAGE_DATAGRAMS: usize = 4;
/// The same for a client that is loading, and so gets no snapshot.
const MAX_LOADING_DATAGRAMS: usize = 12;
/// How often the relevance of every entity to a client is worked out again.
const INTEREST_REVIEW: Duration = Duration::from_millis(100);
/// With more clients than this, baselines are thinned. Encoding for every baseline would otherwise
/// take a third of the time spent on replication.
const CROWD: usize = 64;
const UNRELIABLE_LIFE: Duration = Duration::from_secs(1);
/// Past this, the low 16 bits of a tick may no longer say which tick it is.
const SHORT_TICK_RANGE: i32 = 8192;

pub(super) struct Sender {
    budget: Budget,
    grid: InterestGrid,
    encoder: Encoder,
    patches: PatchCache,
    send_list: SendList,
    out: BitWriter,
    /// How many snapshots had fallen due when the last was sent.
    sent: Option<u64>,
    was_filtered: bool,
}

/// What is the same for every client in one snapshot.
struct Snapshot<'a> {
    store: &'a Store,
    multicasts: &'a UnreliableMulticasts,
    now: Duration,
    unreliable_since: Tick,
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// Ends the tick: sends each client what it is due. Later writes belong to the next tick.
    pub fn send(&mut self) {
        self.send_to(None);
    }

    /// [`send`](Self::send), with your own test of whether a client may hold an entity, on top of
    /// interest by distance. It is asked about ten times a second, and never about an owner.
    pub fn send_where(&mut self, mut may_hold: impl FnMut(ClientId, EntityId) -> bool) {
        self.send_to(Some(&mut may_hold));
    }

    fn send_to(&mut self, filter: Option<&mut Filter>) {
        let tick = self.tick();
        if self.started.is_none() || self.store.tick != tick {
            return;
        }
        self.store.record_rests();
        // Below the tick rate, a snapshot goes in each tick in which this count rises.
        let due = self.elapsed * u64::from(self.snapshot_rate) / u64::from(self.rate.hz());
        if self.sender.sent.replace(due) != Some(due) {
            self.store.begin_snapshot();
            self.prepare_snapshot(filter);
            self.store.end_snapshot();
            self.send_snapshot();
            self.multicasts.clear();
            self.sender.patches.clear();
        }
        self.send_levels();
        self.log_tick();
        // From here on, the game's writes belong to the next tick.
        self.store.tick = tick + 1;
        self.listener.flush(self.now);
    }

    /// Brings every client's scope up to date, and encodes what clients can share.
    fn prepare_snapshot(&mut self, mut filter: Option<&mut Filter>) {
        let store = &self.store;
        let Sender { grid, encoder, was_filtered, budget, .. } = &mut self.sender;
        let tick = store.tick;
        let every = self.rate.ticks_covering(INTEREST_REVIEW);
        let filter_dropped = std::mem::replace(was_filtered, filter.is_some()) && filter.is_none();
        let can_change = filter.is_some() || grid.is_by_distance();
        grid.begin_snapshot(store);
        encoder.begin_snapshot();
        let is_crowded = self.listener.peer_count() > CROWD;
        for peer in self.peers.iter_mut().flatten().filter(|it| it.is_in_level()) {
            peer.replication.thins_baselines = is_crowded;
            let is_far_turn = grid.is_far_turn(store, peer.id);
            let is_old = |last: Tick| can_change && tick.since(last) as u32 >= every;
            let relevance = if filter_dropped || peer.interest_reviewed.is_none_or(is_old) {
                // Clients that join together are spread over the ticks.
                let stagger = peer.interest_reviewed.map_or(peer.id.slot() as u32 % every, |_| 0);
                peer.interest_reviewed = Some(tick - stagger);
                grid.relevance_of_all(store, peer.replication.place(store))
            } else {
                grid.relevance_of_new(store, peer.replication.place(store))
            };
            peer.replication.update_scope(store, relevance, is_far_turn, filter.as_deref_mut());
            peer.stream.note_changes(&peer.replication, store);
            let connection = self.listener.connection_mut(peer.id.slot());
            peer.quota = budget.quota(peer, connection, tick, self.now);
            if matches!(peer.quota, SendQuota::Snapshot { .. }) {
                peer.replication.request_deltas(store, encoder);
            }
        }
        encoder.encode_shared(store);
    }

    fn send_snapshot(&mut self) {
        let snapshot = Snapshot {
            store: &self.store,
            multicasts: &self.multicasts,
            now: self.now,
            unreliable_since: self.tick() - self.rate.ticks_covering(UNRELIABLE_LIFE),
        };
        let mut unsendable = Vec::new();
        for peer in self.peers.iter_mut().flatten().filter(|it| it.is_in_level()) {
            if self.sender.send(&snapshot, peer, &mut self.listener).is_err() {
                unsendable.push(peer.id);
            }
        }
        for client in unsendable {
            tracing::error!("{client}'s state and predicted entities cannot be sent");
            let event = self.expel(client.slot(), DisconnectReason::ProtocolViolation);
            self.dropped.extend(event);
        }
    }

    /// It runs in every tick, so that a low snapshot rate does not slow downloads.
    fn send_levels(&mut self) {
        let when = (self.tick(), self.now);
        for peer in self.peers.iter_mut().flatten().filter(|it| it.loading.is_some() && !it.is_away)
        {
            self.sender.send_level(when, &self.level, peer, &mut self.listener);
        }
    }
}

impl Snapshot<'_> {
    /// Queues the calls that may go. Unreliable ones that do not fit in `unreliable_room` bytes are
    /// dropped; returns the bytes of those that do.
    fn release_calls<S, I>(
        &self,
        Peer { outbox, replication, .. }: &mut Peer<S, I>,
        connection: &mut Connection,
        unreliable_room: usize,
    ) -> usize {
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

impl Sender {
    pub fn new(interest: Option<Interest>, budget: Budget) -> Sender {
        Sender {
            budget,
            grid: InterestGrid::new(interest),
            encoder: Encoder::default(),
            patches: PatchCache::default(),
            send_list: SendList::default(),
            out: BitWriter::default(),
            sent: None,
            was_filtered: false,
        }
    }

    fn send<S: Networked, I>(
        &mut self,
        snapshot: &Snapshot,
        peer: &mut Peer<S, I>,
        listener: &mut Listener,
    ) -> Result<(), Unsendable> {
        if !matches!(peer.quota, SendQuota::Snapshot { .. }) {
            peer.outbox.defer(snapshot.multicasts, &peer.replication, snapshot.unreliable_since);
        }
        if peer.quota == SendQuota::Nothing {
            return Ok(());
        }
        let store = snapshot.store;
        let slot = peer.id.slot();
        let tick = store.tick;
        peer.replication.forget_before(tick - store.keep_ticks);
        peer.last_sent = Some(tick);

        let is_known = peer.last_acked.is_some_and(|acked| tick.since(acked) < SHORT_TICK_RANGE);
        let you = (!is_known).then_some((peer.id, peer.replication.entity));
        let throttle = match listener.connection(slot).congested_bandwidth() {
            _ if peer.quota == SendQuota::Heartbeat => Throttle::Heartbeat,
            Some(bytes) => Throttle::Bandwidth(bytes),
            None => Throttle::None,
        };
        let seq = listener.connection(slot).next_seq();
        let move_ack = peer.takes_moves().then(|| peer.move_ack(seq, &store.table)).transpose()?;
        let (move_ack, parts) = move_ack.unzip();
        let mut parts = parts.unwrap_or_default();
        if peer.quota == SendQuota::Heartbeat {
            parts.clear();
        }
        let head = SnapshotHead { tick, you, throttle, move_ack, world_part: None };
        self.out.clear();
        head.write(&mut self.out);
        self.send_list.clear();
        let message_room = self.choose_contents(snapshot, peer, listener.connection_mut(slot));
        let sent = self.send_datagrams(snapshot, peer, listener, (head, parts), message_room);
        peer.bytes.tokens -= sent as f32;
        Ok(())
    }

    /// What a client that is loading gets in place of a snapshot: acks and messages.
    fn send_level<S, I>(
        &self,
        (tick, now): (Tick, Duration),
        level: &OfferedLevel,
        peer: &mut Peer<S, I>,
        listener: &mut Listener,
    ) {
        let slot = peer.id.slot();
        let connection = listener.connection_mut(slot);
        let you = (peer.id, peer.replication.entity);
        if let Some(loading) = &mut peer.loading {
            peer.stats.download_bytes += loading.take_acked_bytes(connection);
            loading.queue_messages(you, &mut peer.notices, level, connection);
        }
        let mut room = match self.budget.quota(peer, connection, tick, now) {
            SendQuota::Nothing => return,
            SendQuota::Heartbeat => 0,
            SendQuota::Snapshot { bytes, .. } => bytes,
        };
        peer.last_sent = Some(tick);
        for _ in 0..MAX_LOADING_DATAGRAMS {
            let size = listener.send(slot, &[], room, now);
            peer.bytes.tokens -= size as f32;
            room = room.saturating_sub(size);
            if (room as f32) < WORTHWHILE_BYTES || !listener.connection(slot).has_messages(now) {
                break;
            }
        }
    }

    /// Queues the calls and lists the entities that fit beside the head, which is written. Returns
    /// the room that is left for messages.
    fn choose_contents<S, I>(
        &mut self,
        snapshot: &Snapshot,
        peer: &mut Peer<S, I>,
        connection: &mut Connection,
    ) -> usize {
        let SendQuota::Snapshot { bytes: room, unreliable_bytes } = peer.quota else { return 0 };
        let store = snapshot.store;
        let now = snapshot.now;
        let charged =
            snapshot.release_calls(peer, connection, unreliable_bytes.unwrap_or(usize::MAX));
        peer.stream.release(&peer.replication, store, &mut self.patches, connection);
        if unreliable_bytes.is_some() {
            peer.unreliable_bytes.tokens -= charged as f32;
        }

        let spare = room.saturating_sub(self.out.bytes().len() + connection.overhead());
        let unreliable = connection.unreliable_bytes(now);
        // Entities leave up to half of the room to reliable messages, and a quarter to others.
        let reliable = connection.reliable_bytes(now).min(spare / 2);
        let entity_room = spare - reliable - unreliable.min(spare / 4);
        let entity_room = entity_room.min(MAX_ENTITY_DATAGRAMS * MAX_BODY);
        if room > 0 {
            self.send_list.list(&peer.replication, store, &mut self.encoder);
            if unreliable_bytes.is_some() || self.send_list.bytes() > entity_room {
                self.send_list.prioritise(&mut peer.replication, store, &self.encoder, entity_room);
            }
        }
        // An unreliable message cannot be cut, so one may overdraw.
        spare.saturating_sub(self.send_list.bytes()).max(reliable + unreliable.min(MAX_BODY))
    }

    /// Sends the snapshot, then any backlog of messages. Returns how many bytes that took.
    fn send_datagrams<S, I>(
        &mut self,
        &Snapshot { store, now, .. }: &Snapshot,
        peer: &mut Peer<S, I>,
        listener: &mut Listener,
        (mut head, parts): (SnapshotHead, Vec<WorldPart>),
        mut message_room: usize,
    ) -> usize {
        let slot = peer.id.slot();
        let overhead = listener.connection(slot).overhead();
        let mut sent = 0;
        let mut send = |listener: &mut Listener, body: &[u8], message_room: &mut usize| {
            let size = listener.send(slot, body, *message_room, now);
            *message_room = message_room.saturating_sub(size.saturating_sub(body.len() + overhead));
            sent += size;
        };
        let mut content =
            if peer.quota == SendQuota::Heartbeat { Content::Heartbeat } else { Content::Snapshot };
        let mut parts = parts.into_iter();
        loop {
            let connection = listener.connection(slot);
            peer.replication.log.push(connection.next_seq(), store.tick, content);
            let max_body = connection.max_body(now);
            self.send_list.write(
                &mut peer.replication,
                store,
                &self.encoder,
                max_body,
                &mut self.out,
            );
            send(listener, self.out.bytes(), &mut message_room);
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
            if is_spent || !listener.connection(slot).has_messages(now) {
                break;
            }
            peer.replication.log.push(
                listener.connection(slot).next_seq(),
                store.tick,
                Content::Messages,
            );
            send(listener, &[], &mut message_room);
        }
        sent
    }
}
