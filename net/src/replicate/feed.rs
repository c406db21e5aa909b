//! What one client holds, and what it has acknowledged.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::block::{each_bit, first_slot, locate};
use super::encoder::Encoder;
use super::interest::Reach;
use super::sent_log::{Content, SentLog};
use super::starvation::{LateUpdates, oldest_drawn};
use super::stay::Span;
use super::stays::Stays;
use super::{Store, Viewer};
use crate::connection::Window;
use crate::prefetch::prefetch;
use crate::{ClientId, EntityId, Tick};

/// The game's own test of whether a client may hold an entity.
pub(crate) type Filter<'a> = dyn FnMut(ClientId, EntityId) -> bool + 'a;

/// Whether an RPC that names an entity may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    Known,
    /// The entity may still be on its way.
    Unsure,
    Absent,
}

pub(crate) struct Feed {
    pub(super) client: ClientId,
    pub entity: EntityId,
    pub team: u32,
    /// Whether to build on even ticks only, where that costs one tick of age. It halves the
    /// encodings that a snapshot needs, for a few percent more bytes.
    pub thins_baselines: bool,
    pub log: SentLog,
    /// By block.
    pub(super) blocks: Vec<Stays>,
    /// By block. One that is not busy has nothing to do until it has news, and is not read.
    is_busy: SmallVec<[bool; 32]>,
    /// Stays that have ended, in that order, each with the tick in which it did.
    past: VecDeque<(Tick, Span)>,
    late_updates: LateUpdates,
}

impl Feed {
    pub fn new(client: ClientId, entity: EntityId, store: &Store) -> Feed {
        let (log, past) = (SentLog::reaching(store.keep_ticks), VecDeque::new());
        let blocks = Vec::with_capacity(store.news.len() + 1);
        Feed {
            client,
            entity,
            team: 0,
            thins_baselines: false,
            log,
            blocks,
            is_busy: SmallVec::new(),
            past,
            late_updates: LateUpdates::default(),
        }
    }

    /// A large match's blocks outgrow the cache, so each pass over the clients asks again.
    fn prefetch_blocks(&self) {
        self.busy_blocks().for_each(prefetch);
    }

    pub fn prefetch_for_following(&self, store: &Store) {
        let blocks = self.blocks.iter().zip(&self.is_busy).zip(&store.news);
        let read = blocks.filter(|&((_, &is_busy), news)| is_busy || !news.is_empty());
        read.for_each(|((stays, _), _)| prefetch(stays));
    }

    pub fn prefetch_for_acks(&self) {
        self.prefetch_blocks();
        self.log.prefetch_next_ack();
    }

    pub fn prefetch_for_sending(&self) {
        self.prefetch_blocks();
        self.log.prefetch_ends();
    }

    /// Where the client is, for interest and for its budget.
    pub fn eye(&self, store: &Store) -> Option<[f32; 3]> {
        store.entity(self.entity)?.place
    }

    /// Takes in the store's news, and what is within `reach` of the blocks that were looked at.
    /// Call it for every snapshot, sent to this client or not, or a change will be missed.
    pub fn follow(
        &mut self,
        store: &Store,
        reach: &[Reach],
        is_far_turn: bool,
        mut filter: Option<&mut Filter>,
    ) {
        if self.blocks.len() < store.news.len() {
            self.blocks.reserve_exact(store.news.len() - self.blocks.len());
            self.blocks.extend((self.blocks.len()..store.news.len()).map(Stays::of_block));
            self.is_busy.resize(store.news.len(), false);
        }
        let viewer = Viewer { client: self.client, is_owner: false, team: self.team };
        for (block, is_busy) in self.is_busy.iter_mut().enumerate() {
            let reach = reach.get(block).filter(|reach| reach.asked != 0);
            if !*is_busy && reach.is_none() && store.news[block].is_empty() {
                continue;
            }
            let stays = &mut self.blocks[block];
            stays.review_news(store, viewer);
            if let Some(reach) = reach {
                let ended = |span| self.past.push_back((store.tick, span));
                take_interest(stays, reach, store, viewer, filter.as_deref_mut(), ended);
            }
            if is_far_turn {
                stays.served = 0;
            }
            stays.find_changes(store);
            *is_busy = stays.is_busy();
        }
    }

    #[inline]
    pub(super) fn busy_blocks(&self) -> impl Iterator<Item = &Stays> {
        self.blocks.iter().zip(&self.is_busy).filter_map(|(stays, busy)| busy.then_some(stays))
    }

    /// Tells the encoder which of the deltas that clients can share this one is due.
    pub fn order(&self, store: &Store, encoder: &mut Encoder) {
        for stays in self.busy_blocks() {
            for (baseline, slots) in stays.behind.iter() {
                let age = store.tick.since(baseline) as u32;
                encoder.order(stays.block, age, slots & stays.ready() & !stays.private);
            }
        }
    }

    /// The newest datagram holds these slots of this block.
    #[inline]
    pub(super) fn note_sent(&mut self, (block, slots): (usize, u64)) {
        if slots != 0 {
            self.log.add(block, slots);
            let stays = &mut self.blocks[block];
            stays.served |= slots & stays.far;
        }
    }

    /// Whether a call on `entity` since the last snapshot could be for this client.
    #[inline]
    pub(super) fn may_hold(&self, entity: EntityId) -> bool {
        let (block, bit) = locate(entity.slot());
        self.blocks.get(block).is_some_and(|stays| stays.present() & bit != 0)
    }

    /// Returns the tick of the acknowledged datagram, if it was a snapshot that is still logged.
    pub fn handle_ack(
        &mut self,
        seq: u64,
        newest_move: Option<Tick>,
        store: &Store,
    ) -> Option<Tick> {
        let (sent, parts) = self.log.acknowledge(seq, newest_move)?;
        for (block, slots) in parts {
            let ended = |span| self.past.push_back((store.tick, span));
            self.late_updates.handle_ack(&self.blocks[block], slots, sent.tick, seq, store);
            self.blocks[block].acknowledge(slots, sent.tick, self.thins_baselines, ended);
        }
        (sent.content != Content::Messages).then_some(sent.tick)
    }

    /// Forgets the datagrams and the stays that no shot can look back to.
    pub fn forget_before(&mut self, tick: Tick) {
        self.log.forget_before(tick);
        self.late_updates.forget_before(tick);
        while self.past.pop_front_if(|(ended, _)| tick.is_after(*ended)).is_some() {}
    }

    /// Whether a frame that drew `time` from the `applied` datagrams had, for some entity, a sample
    /// from before all that is remembered.
    pub fn was_starved(&self, store: &Store, time: Tick, applied: Window) -> bool {
        let kept = store.tick - store.keep_ticks + 1;
        let oldest = self.log.oldest_tick().filter(|logged| logged.is_after(kept)).unwrap_or(kept);
        let had = |seq| self.log.get(seq).is_none_or(|sent| sent.was_applied(applied));
        let mut ended_since =
            self.late_updates.iter().filter(|update| update.to.is_after(time) || !had(update.seq));
        ended_since.any(|update| oldest.is_after(update.from))
            || self
                .busy_blocks()
                .any(|stays| oldest_drawn(stays, u64::MAX, oldest, store).is_some())
    }

    /// The snapshots of `entity` among the `applied` datagrams, newest first. With `None`, they are
    /// those of every tick since the client was first due it, sent or not.
    pub fn ticks_seen(
        &self,
        entity: EntityId,
        applied: Option<Window>,
        now: Tick,
    ) -> impl Iterator<Item = Tick> {
        // A ray can pass near what the shooter never held, and the whole log would be searched.
        let was_held = self.log.oldest_tick().and_then(|tick| self.spans(entity, tick).next());
        let log = self.log.newest_first().take_while(move |_| was_held.is_some());
        let logged =
            log.map_while(move |sent| Some((sent, applied?))).filter(move |(sent, window)| {
                sent.was_applied(*window) && self.log.holds(sent, entity.slot())
            });
        let reach = self.log.oldest_tick().filter(|_| applied.is_none());
        let every_tick =
            (0..reach.map_or(0, |oldest| now.since(oldest) + 1)).map(move |back| now - back as u32);
        // What has not changed for longer than the log reaches was sent before it.
        let earlier = self.log.oldest_tick().map(|oldest| oldest - 1);
        let mut ticks =
            logged.map(|(sent, _)| sent.tick).chain(every_tick).chain(earlier).peekable();

        // The newest entry that the client had says which stay it was drawing, if any.
        let span = ticks.peek().and_then(|&newest| {
            let span = self.spans(entity, newest).find(|span| !span.since.is_after(newest))?;
            span.gone_since.is_none_or(|gone| gone.is_after(newest)).then_some(span)
        });
        ticks.take_while(move |&tick| {
            span.is_some_and(|span| {
                let was_known = span.known_since.is_some_and(|known| !known.is_after(tick));
                !span.since.is_after(tick) && (was_known || Some(tick) != earlier)
            })
        })
    }

    /// Whether the client has held the entity, for a call that was made in `tick`. The feed must
    /// have followed the store.
    #[inline]
    pub(super) fn holding(&self, store: &Store, entity: EntityId, tick: Tick) -> Holding {
        let (block, bit) = locate(entity.slot());
        let is_followed = self.blocks.get(block).is_some_and(|stays| stays.following & bit != 0);
        if is_followed && store.entity(entity).is_some() {
            return Holding::Known;
        }
        let is_open = |span: &Span| span.gone_since.is_none_or(|gone| !tick.is_after(gone));
        match self.spans(entity, tick).find(is_open) {
            Some(span) if span.known_since.is_some() => Holding::Known,
            Some(_) if self.present_span(entity).is_some() => Holding::Unsure,
            _ => Holding::Absent,
        }
    }

    /// The entity's stays that were not yet forgotten in `tick`, newest first.
    fn spans(&self, entity: EntityId, tick: Tick) -> impl Iterator<Item = Span> {
        let past = self.past.iter().rev().take_while(move |(ended, _)| !tick.is_after(*ended));
        let past = past.map(|&(_, span)| span).filter(move |span| span.id == entity);
        self.present_span(entity).into_iter().chain(past)
    }

    fn present_span(&self, entity: EntityId) -> Option<Span> {
        let (block, bit) = locate(entity.slot());
        let stays = self.blocks.get(block).filter(|stays| stays.present() & bit != 0)?;
        Some(stays.span(bit)).filter(|span| span.id == entity)
    }
}

/// Begins and ends stays, so that the client holds those that it should of the slots asked about.
fn take_interest(
    stays: &mut Stays,
    reach: &Reach,
    store: &Store,
    viewer: Viewer,
    filter: Option<&mut Filter>,
    mut ended: impl FnMut(Span),
) {
    let block = stays.block;
    let id = |bit| Some(store.entities[first_slot(block, bit)].as_ref()?.id);
    let (held, owned) = (stays.held() & reach.asked, stays.owned & reach.asked);
    let mut wanted = (reach.enter | reach.stay & held) & !owned;
    if let Some(allows) = filter {
        let is_allowed = |&bit: &u64| id(bit).is_some_and(|id| allows(viewer.client, id));
        wanted = each_bit(wanted).filter(is_allowed).sum();
    }
    stays.far = stays.far & !reach.asked | wanted & !reach.near;
    wanted |= owned;
    each_bit(held & !wanted).for_each(|bit| stays.leave(bit, store.tick));
    for bit in each_bit(wanted & !held) {
        id(bit).and_then(|id| stays.begin(bit, id, store, viewer)).map(&mut ended);
    }
}
