//! The end of a tick: three passes that make the snapshot, each of which `workers` may share out.
//!
//! 1. Each client's scope is brought up to date, and it asks for the deltas that it needs.
//! 2. Each block's deltas are encoded, once for all the clients that share a baseline.
//! 3. Each client's datagrams are written and sealed, by `snapshot_writer`.

use std::time::Duration;

use super::budget::{Budget, SendQuota, WORTHWHILE_BYTES};
use super::loading::OfferedLevel;
use super::peer::Peer;
use super::recipient::Recipient;
use super::snapshot_writer::{Head, Snapshot, SnapshotWriter};
use super::workers::Workers;
use super::{InvalidConfig, Server};
use crate::connection::{Connection, Listener, Slot};
use crate::protocol::{SnapshotHead, Throttle};
use crate::replicate::{Filter, InterestGrid, Relevance, SharedDeltas, Store};
use crate::wire::codec::Unsendable;
use crate::{ClientId, DisconnectReason, EntityId, Interest, Networked, Tick};

/// A client that is loading gets no snapshot, and this many datagrams of messages at most.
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
    pub grid: InterestGrid,
    deltas: SharedDeltas,
    workers: Workers<Worker>,
    /// How many snapshots had fallen due when the last was sent.
    sent: Option<u64>,
    was_filtered: bool,
}

#[derive(Default)]
struct Worker {
    /// By block, for the client in hand.
    relevance: Vec<Relevance>,
    writer: SnapshotWriter,
}

impl<S: Networked, I: Networked> Server<S, I> {
    /// Ends the tick: sends each client what it is due. Later writes belong to the next tick.
    pub fn send(&mut self) {
        self.send_to(None);
    }

    /// [`send`](Self::send), with your own test of whether a client may hold an entity, on top of
    /// interest by distance. It is asked about ten times a second, and never about an owner. It is
    /// asked on the calling thread, which then does all the work of interest.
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
            self.sender.workers.all_mut().for_each(|worker| worker.writer.patches.clear());
        }
        self.send_levels();
        self.log_tick();
        // From here on, the game's writes belong to the next tick.
        self.store.tick = tick + 1;
        self.listener.flush(self.now);
    }

    /// Brings every client's scope up to date, and encodes what clients can share.
    fn prepare_snapshot(&mut self, filter: Option<&mut Filter>) {
        let store = &self.store;
        let now = self.now;
        let Sender { grid, deltas, workers, was_filtered, budget, .. } = &mut self.sender;
        let tick = store.tick;
        let every = self.rate.ticks_covering(INTEREST_REVIEW);
        let filter_dropped = std::mem::replace(was_filtered, filter.is_some()) && filter.is_none();
        let can_change = filter.is_some() || grid.is_by_distance();
        let is_due = |reviewed: Option<Tick>| {
            filter_dropped
                || reviewed.is_none_or(|last| can_change && tick.since(last) as u32 >= every)
        };
        let mut in_level = self.peers.iter().flatten().filter(|peer| peer.is_in_level());
        grid.begin_snapshot(store, in_level.any(|peer| is_due(peer.interest_reviewed)));
        deltas.begin_snapshot(store);
        let is_crowded = self.listener.peer_count() > CROWD;

        let prepare = |Worker { relevance, .. }: &mut Worker,
                       peer: Recipient,
                       filter: Option<&mut Filter>| {
            let place = peer.replication.place(store);
            if is_due(*peer.interest_reviewed) {
                // Clients that join together are spread over the ticks.
                let stagger = peer.interest_reviewed.map_or(peer.id.slot() as u32 % every, |_| 0);
                *peer.interest_reviewed = Some(tick - stagger);
                grid.relevance_of_all(place, relevance);
            } else {
                grid.relevance_of_new(store, place, relevance);
            }
            peer.replication.thins_baselines = is_crowded;
            peer.replication.update_scope(
                store,
                relevance,
                grid.is_far_turn(store, peer.id),
                filter,
            );
            peer.stream.note_changes(peer.replication, store);
            peer.allowance.quota = budget.quota(peer.allowance, peer.slot.connection(), tick, now);
            if matches!(peer.allowance.quota, SendQuota::Snapshot { .. }) {
                peer.replication.request_deltas(store, deltas);
            }
        };
        let peers = with_slots(&mut self.peers, self.listener.slots_and_transport().0);
        let peers = peers.map(|(peer, slot)| Recipient::new(peer, slot));
        let sends_nothing = &mut |_, _: &[u8]| {};
        match filter {
            Some(filter) => peers.for_each(|peer| prepare(&mut workers.own, peer, Some(filter))),
            None => workers
                .for_each(peers, sends_nothing, |worker, peer, _| prepare(worker, peer, None)),
        }
        workers
            .for_each(deltas.requested_blocks(), sends_nothing, |_, block, _| block.encode(store));
    }

    fn send_snapshot(&mut self) {
        let snapshot = Snapshot {
            store: &self.store,
            deltas: &self.sender.deltas,
            multicasts: &self.multicasts,
            now: self.now,
            unreliable_since: self.tick() - self.rate.ticks_covering(UNRELIABLE_LIFE),
        };
        let mut unsendable = Vec::new();
        let (slots, transport) = self.listener.slots_and_transport();
        let peers = with_slots(&mut self.peers, slots).filter_map(|(peer, slot)| {
            let head = head_for(peer, slot.connection(), snapshot.store);
            let head = head.inspect_err(|_| unsendable.push(peer.id)).ok()?;
            Some((Recipient::new(peer, slot), head))
        });
        let send = &mut |to, datagram: &[u8]| transport.send(to, datagram, snapshot.now);
        self.sender.workers.for_each(peers, send, |worker, (mut peer, head), sink| {
            worker.writer.send(&snapshot, &mut peer, head, sink);
        });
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

/// The clients that are sent snapshots.
fn with_slots<'a, S: Networked, I>(
    peers: &'a mut [Option<Peer<S, I>>],
    slots: &'a mut [Slot],
) -> impl Iterator<Item = (&'a mut Peer<S, I>, &'a mut Slot)> {
    let both = peers.iter_mut().zip(slots).filter_map(|(peer, slot)| Some((peer.as_mut()?, slot)));
    both.filter(|(peer, _)| peer.is_in_level())
}

/// `None` if nothing is to be sent. This reads the game's state, which need not be `Send`, so it runs on the
/// calling thread.
fn head_for<S: Networked, I>(
    peer: &mut Peer<S, I>,
    connection: &Connection,
    store: &Store,
) -> Result<Option<Head>, Unsendable> {
    let quota = peer.allowance.quota;
    if quota == SendQuota::Nothing {
        return Ok(None);
    }
    let tick = store.tick;
    let is_known = peer.last_acked.is_some_and(|acked| tick.since(acked) < SHORT_TICK_RANGE);
    let you = (!is_known).then_some((peer.id, peer.replication.entity));
    let throttle = match connection.congested_bandwidth() {
        _ if quota == SendQuota::Heartbeat => Throttle::Heartbeat,
        Some(bytes) => Throttle::Bandwidth(bytes),
        None => Throttle::None,
    };
    let seq = connection.next_seq();
    let move_ack = peer.takes_moves().then(|| peer.move_ack(seq, &store.table)).transpose()?;
    let (move_ack, parts) = move_ack.unzip();
    let parts = parts.filter(|_| quota != SendQuota::Heartbeat).unwrap_or_default();
    Ok(Some((SnapshotHead { tick, you, throttle, move_ack, world_part: None }, parts)))
}

impl Sender {
    pub fn new(
        interest: Option<Interest>,
        budget: Budget,
        threads: usize,
    ) -> Result<Sender, InvalidConfig> {
        Ok(Sender {
            budget,
            grid: InterestGrid::new(interest),
            deltas: SharedDeltas::default(),
            workers: Workers::new(threads)?,
            sent: None,
            was_filtered: false,
        })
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
        let mut room = match self.budget.quota(&mut peer.allowance, connection, tick, now) {
            SendQuota::Nothing => return,
            SendQuota::Heartbeat => 0,
            SendQuota::Snapshot { bytes, .. } => bytes,
        };
        peer.allowance.last_sent = Some(tick);
        for _ in 0..MAX_LOADING_DATAGRAMS {
            let size = listener.send(slot, &[], room, now);
            peer.allowance.bytes.tokens -= size as f32;
            room = room.saturating_sub(size);
            if (room as f32) < WORTHWHILE_BYTES || !listener.connection(slot).has_messages(now) {
                break;
            }
        }
    }
}
