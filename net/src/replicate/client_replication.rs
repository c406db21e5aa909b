//! The server's record of one client: which entities it is sent, and what it has acknowledged.

use smallvec::SmallVec;

use super::block::{each_bit, first_slot, locate};
use super::interest::Relevance;
use super::row::Viewer;
use super::scope_block::ScopeBlock;
use super::scope_entry::ScopeSpan;
use super::scope_history::ScopeHistory;
use super::sent_log::{Content, SentLog};
use super::shared_deltas::SharedDeltas;
use super::starvation::{LongWaits, oldest_drawn};
use super::store::Store;
use crate::connection::Window;
use crate::{ClientId, EntityId, Tick};

/// The game's own test of whether a client may hold an entity.
pub(crate) type Filter<'a> = dyn FnMut(ClientId, EntityId) -> bool + 'a;

/// Whether a client has an entity, which decides when an RPC that names it may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    /// It has acknowledged the entity.
    Known,
    /// The entity may still be on its way.
    Unsure,
    /// It is not going to get the entity.
    Absent,
}

pub(crate) struct ClientReplication {
    pub(super) client: ClientId,
    /// The client's own entity, from which distances are measured. A spectator has none.
    pub entity: Option<EntityId>,
    /// What a spectator has instead.
    pub point_of_interest: Option<[f32; 3]>,
    pub team: Option<u32>,
    /// Whether to prefer even ticks as baselines. More clients then share each one, which halves the
    /// encodings that a snapshot needs, for a few percent more bytes. The server sets it only in
    /// a large match.
    pub thins_baselines: bool,
    pub log: SentLog,
    /// By block.
    pub(super) blocks: Vec<ScopeBlock>,
    /// By block. It is kept apart so that an idle block need not be read at all.
    is_busy: SmallVec<[bool; 32]>,
    pub(super) history: ScopeHistory,
    long_waits: LongWaits,
}

impl ClientReplication {
    pub fn new(client: ClientId, entity: Option<EntityId>, store: &Store) -> ClientReplication {
        let log = SentLog::with_room_for(store.keep_ticks);
        let mut blocks = Vec::with_capacity(store.dirty.len() + 1);
        blocks.extend((0..store.dirty.len()).map(ScopeBlock::of_block));
        // A client that has loaded a level or has reconnected may own entities already.
        for owned in store.entities.iter().flatten().filter(|it| it.owner == Some(client)) {
            let (block, bit) = locate(owned.id.slot());
            blocks[block].owned |= bit;
        }
        ClientReplication {
            client,
            entity,
            point_of_interest: None,
            team: None,
            thins_baselines: false,
            log,
            is_busy: SmallVec::from_elem(false, blocks.len()),
            blocks,
            history: ScopeHistory::default(),
            long_waits: LongWaits::default(),
        }
    }

    /// This client, as a rule sees it for an entity that it does not own.
    /// The caller fills in `entity` and `is_owner`.
    pub(super) fn viewer(&self) -> Viewer {
        let is_spectator = self.entity.is_none();
        let team = self.team.unwrap_or(if is_spectator { u32::MAX } else { 0 });
        let has_team = self.team.is_some();
        Viewer {
            client: self.client,
            entity: EntityId(0),
            is_owner: false,
            is_spectator,
            team,
            has_team,
        }
    }

    /// Where distances are measured from.
    #[inline]
    pub fn place(&self, store: &Store) -> Option<[f32; 3]> {
        self.entity.map_or(self.point_of_interest, |entity| store.place_of(entity))
    }

    /// Updates which entities this client should have and which of them it needs an update of, from
    /// the store's dirty masks and from `relevance`, which is by block.
    ///
    /// Call it for every snapshot, even one that this client is not sent: the masks are then cleared.
    pub fn update_scope(
        &mut self,
        store: &Store,
        relevance: &[Relevance],
        is_far_turn: bool,
        mut filter: Option<&mut Filter>,
    ) {
        if self.blocks.len() < store.dirty.len() {
            self.blocks.reserve_exact(store.dirty.len() - self.blocks.len());
            self.blocks.extend((self.blocks.len()..store.dirty.len()).map(ScopeBlock::of_block));
            self.is_busy.resize(store.dirty.len(), false);
        }
        let viewer = self.viewer();
        for (block, is_busy) in self.is_busy.iter_mut().enumerate() {
            let relevance = relevance.get(block).filter(|relevance| relevance.checked != 0);
            if !*is_busy && relevance.is_none() && store.dirty[block].is_empty() {
                continue;
            }
            let scope = &mut self.blocks[block];
            scope.handle_structure_changes(store, viewer, &mut self.history);
            if let Some(relevance) = relevance {
                let filter = filter.as_deref_mut();
                apply_relevance(scope, relevance, store, viewer, filter, &mut self.history);
            }
            if is_far_turn {
                scope.far_sent = 0;
            }
            scope.find_changes(store);
            *is_busy = scope.is_busy();
        }
    }

    #[inline]
    pub(super) fn busy_blocks(&self) -> impl Iterator<Item = &ScopeBlock> {
        self.blocks.iter().zip(&self.is_busy).filter_map(|(scope, busy)| busy.then_some(scope))
    }

    /// Asks for the shared deltas that this client needs.
    pub fn request_deltas(&self, store: &Store, shared: &SharedDeltas) {
        for scope in self.busy_blocks() {
            for (baseline, slots) in scope.baselines.iter() {
                let age = store.tick.since(baseline) as u32;
                shared.request(scope.block, age, slots & scope.ready() & !scope.private);
            }
        }
    }

    /// Records that the newest datagram holds these slots of this block.
    #[inline]
    pub(super) fn note_sent(&mut self, (block, slots): (usize, u64)) {
        if slots != 0 {
            self.log.add(block, slots);
            let scope = &mut self.blocks[block];
            scope.far_sent |= slots & scope.far;
        }
    }

    /// Whether a call on `entity` since the last snapshot could be for this client.
    #[inline]
    pub(super) fn may_hold(&self, entity: EntityId) -> bool {
        let (block, bit) = locate(entity.slot());
        self.blocks.get(block).is_some_and(|scope| scope.tracked() & bit != 0)
    }

    /// Moves on the baselines and states of the entities in datagram `seq`. Returns its tick,
    /// if it was a snapshot that is still logged.
    pub fn handle_ack(
        &mut self,
        seq: u64,
        newest_move: Option<Tick>,
        store: &Store,
    ) -> Option<Tick> {
        let (sent, parts) = self.log.acknowledge(seq, newest_move)?;
        for (block, slots) in parts {
            let ended = |span| self.history.push(store.tick, span);
            self.long_waits.handle_ack(&self.blocks[block], slots, sent.tick, seq, store);
            self.blocks[block].acknowledge(slots, sent.tick, self.thins_baselines, ended);
        }
        (sent.content != Content::Messages).then_some(sent.tick)
    }

    /// Forgets the datagrams and the scope spans that no shot can look back to.
    pub fn forget_before(&mut self, tick: Tick) {
        self.log.forget_before(tick);
        self.long_waits.forget_before(tick);
        self.history.forget_before(tick);
    }

    /// Whether a frame that drew `time` from the `applied` datagrams used a sample that is older than
    /// the server's history.
    pub fn was_starved(&self, store: &Store, time: Tick, applied: Window) -> bool {
        let kept = store.tick - store.keep_ticks + 1;
        let oldest = self.log.oldest_tick().filter(|logged| logged.is_after(kept)).unwrap_or(kept);
        let had = |seq| self.log.get(seq).is_none_or(|sent| sent.was_applied(applied));
        // Either a long wait had not yet ended for that frame, or one is still going on.
        let mut ended_since =
            self.long_waits.iter().filter(|wait| wait.to.is_after(time) || !had(wait.seq));
        ended_since.any(|wait| oldest.is_after(wait.from))
            || self
                .busy_blocks()
                .any(|scope| oldest_drawn(scope, u64::MAX, oldest, store).is_some())
    }

    /// Whether the client has held the entity, for a call that was made in `tick`. Its scope must
    /// be up to date.
    #[inline]
    pub(super) fn presence(&self, store: &Store, entity: EntityId, tick: Tick) -> Presence {
        let (block, bit) = locate(entity.slot());
        let is_open = self.blocks.get(block).is_some_and(|scope| scope.open & bit != 0);
        if is_open && store.entity(entity).is_some() {
            return Presence::Known;
        }
        let covers_call =
            |span: &ScopeSpan| span.gone_since.is_none_or(|gone| !tick.is_after(gone));
        match self.spans(entity, tick).find(covers_call) {
            Some(span) if span.known_since.is_some() => Presence::Known,
            Some(_) if self.current_span(entity).is_some() => Presence::Unsure,
            _ => Presence::Absent,
        }
    }

    /// The entity's scope spans that had not ended before `tick`, newest first.
    pub(super) fn spans(&self, entity: EntityId, tick: Tick) -> impl Iterator<Item = ScopeSpan> {
        self.current_span(entity).into_iter().chain(self.history.spans(entity, tick))
    }

    pub(super) fn current_span(&self, entity: EntityId) -> Option<ScopeSpan> {
        let (block, bit) = locate(entity.slot());
        let scope = self.blocks.get(block).filter(|scope| scope.tracked() & bit != 0)?;
        Some(scope.span(bit)).filter(|span| span.id == entity)
    }
}

/// Among the slots that were checked, opens the relevant entities and closes the others.
fn apply_relevance(
    scope: &mut ScopeBlock,
    relevance: &Relevance,
    store: &Store,
    viewer: Viewer,
    filter: Option<&mut Filter>,
    history: &mut ScopeHistory,
) {
    let block = scope.block;
    let id = |bit| Some(store.entities[first_slot(block, bit)].as_ref()?.id);
    let in_scope = scope.in_scope() & relevance.checked;
    let owned = scope.owned & relevance.checked;
    let mut wanted = (relevance.enter | relevance.keep & in_scope) & !owned;
    if let Some(allows) = filter {
        let is_allowed = |&bit: &u64| id(bit).is_some_and(|id| allows(viewer.client, id));
        wanted = each_bit(wanted).filter(is_allowed).sum();
    }
    scope.far = scope.far & !relevance.checked | wanted & !relevance.near;
    // An owner always has its entities, at the full rate, and the filter is not asked.
    wanted |= owned;
    each_bit(in_scope & !wanted).for_each(|bit| scope.close(bit, store, history));
    for bit in each_bit(wanted & !in_scope) {
        if let Some(id) = id(bit) {
            scope.add(bit, id, store, viewer, history);
        }
    }
}
