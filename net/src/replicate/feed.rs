//! What one client holds, what it has acknowledged, and so what it must be sent next.

use std::collections::VecDeque;

use super::Store;
use super::encoder::{Encoded, Encoder};
use super::entry::{EntryWriter, Header, Kind, MAX_HEADER_BITS};
use super::interest::{Concern, Neighbourhood};
use super::sent_log::SentLog;
use super::slot_set::SlotSet;
use super::stay::{Span, Stage, Stay};
use super::stays::Stays;
use crate::connection::{MAX_BODY, Window};
use crate::wire::bits::BitWriter;
use crate::{ClientId, EntityId, Tick};

const OWNED: Concern = Concern { every_ticks: 1, weight: 100.0 };
/// A guess, for budgeting; the bytes really sent are what is charged.
const TYPICAL_HEADER_BITS: usize = 12;

/// An entry that a client is due.
pub(crate) struct Pending {
    body: Encoded,
    kind: Kind,
    slot: u16,
}

impl Pending {
    /// About what it takes, with its header.
    pub fn bits(&self) -> usize {
        self.body.bits as usize + TYPICAL_HEADER_BITS
    }
}

/// Whether an RPC that names an entity may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    Known,
    /// The entity may still be on its way.
    Unsure,
    Absent,
}

pub(crate) struct Feed {
    client: ClientId,
    pub entity: EntityId,
    pub team: u32,
    pub log: SentLog,
    stays: Stays,
    /// Stays that have left `stays`, in that order, each with the tick in which it did.
    past: VecDeque<(Tick, Span)>,
    scratch: SlotSet,
}

impl Feed {
    pub fn new(client: ClientId, entity: EntityId) -> Feed {
        Feed {
            client,
            entity,
            team: 0,
            log: SentLog::default(),
            stays: Stays::default(),
            past: VecDeque::new(),
            scratch: SlotSet::default(),
        }
    }

    /// Decides which entities the client should hold: all of them, or only the store's fresh ones.
    /// Call it for every snapshot, sent to this client or not, or a change will be missed.
    pub fn update_interest(
        &mut self,
        store: &Store,
        around: &Neighbourhood,
        in_full: bool,
        wanted: &mut dyn FnMut(ClientId, EntityId) -> bool,
    ) {
        self.stays.wake_among(&store.changed);
        if !in_full && store.fresh.is_empty() {
            return;
        }
        let eye = store.entity(self.entity).and_then(|own| own.place);
        let slots = &mut self.scratch;
        slots.clear();
        if in_full {
            slots.copy_from(self.stays.slots());
            around.gather(eye, slots);
        }
        store.fresh.iter().for_each(|id| slots.insert(id.slot()));

        for slot in slots.iter() {
            let Some(entity) = &store.entities[slot] else { continue };
            let stay = self.stays.get_mut(slot);
            let is_held =
                stay.as_ref().is_some_and(|s| s.stage != Stage::Leaving && s.id() == entity.id);
            let concern = match entity.owner == Some(self.client) {
                true => Some(OWNED),
                false => {
                    around.concern(entity, eye, is_held).filter(|_| wanted(self.client, entity.id))
                }
            };
            match (concern, stay) {
                (Some(Concern { every_ticks, weight }), Some(stay)) => {
                    if !is_held {
                        stay.enter(Stage::Leaving, store.tick);
                        self.past.push_back((store.tick, stay.span()));
                        *stay = Stay::begin(entity.id, store);
                    }
                    (stay.every_ticks, stay.weight) = (every_ticks, weight);
                    if !is_held {
                        self.stays.wake(slot);
                    }
                }
                (Some(Concern { every_ticks, weight }), None) => {
                    self.stays.insert(Stay {
                        every_ticks,
                        weight,
                        ..Stay::begin(entity.id, store)
                    });
                }
                (None, Some(stay)) => {
                    stay.enter(Stage::Leaving, store.tick);
                    self.stays.wake(slot);
                }
                (None, None) => {}
            }
        }
    }

    /// Whether a call that is made now on `entity` could be for this client, without a search.
    #[inline]
    pub fn may_hold(&self, entity: EntityId) -> bool {
        self.stays.slots().contains(entity.slot())
    }

    /// Lists, by slot, the entries that are due and fit in about `room_bytes`.
    pub fn collect(
        &mut self,
        store: &Store,
        encoder: &mut Encoder,
        room_bytes: usize,
        due: &mut Vec<Pending>,
    ) {
        due.clear();
        let (tick, mut bits) = (store.tick, 0);
        self.stays.visit_awake(|stay| {
            let slot = usize::from(stay.slot);
            let head = store.heads[slot];
            if head.shape != stay.shape || stay.conditional {
                stay.review(store, self.client, self.team);
            }
            let (kind, body) = match stay.stage {
                Stage::Following => {
                    if !head.changed_in.is_after(stay.acked) {
                        return stay.conditional;
                    }
                    if (tick.since(stay.sent) as u32) < stay.every_ticks.into() {
                        return true;
                    }
                    let age = tick.since(stay.acked) as u32;
                    let body = match stay.common {
                        true => encoder.shared_delta(store, slot, stay.visible, age),
                        false => encoder.delta(store, slot, stay.visible, age),
                    };
                    if body.mask == 0 {
                        return stay.conditional;
                    }
                    (Kind::Delta(age), body)
                }
                Stage::Introducing => {
                    let Some(entity) = store.entity(stay.id()) else { return true };
                    (Kind::Whole, encoder.whole(store, entity, stay.visible, stay.since))
                }
                Stage::Leaving => (Kind::Gone, Encoded::default()),
            };
            bits += body.bits as usize + TYPICAL_HEADER_BITS;
            due.push(Pending { body, kind, slot: stay.slot });
            true
        });
        if bits > room_bytes * 8 {
            self.keep_most_urgent(tick, room_bytes * 8, due);
        }
    }

    /// An entity's claim grows for as long as it waits, so none is starved.
    fn keep_most_urgent(&self, tick: Tick, room_bits: usize, due: &mut Vec<Pending>) {
        let claim = |entry: &Pending| {
            let stay = self.stays.get(entry.slot.into());
            stay.map_or(0.0, |stay| tick.since(stay.sent) as u32 as f32 * stay.weight)
        };
        due.sort_unstable_by_key(|entry| (std::cmp::Reverse(claim(entry).to_bits()), entry.slot));
        let mut used = 0;
        let fit = due.iter().take_while(|entry| {
            used += entry.bits();
            used <= room_bits
        });
        // The most urgent always goes, or one larger than the budget never would.
        let kept = fit.count().max(1);
        due.truncate(kept);
        due.sort_unstable_by_key(|entry| entry.slot);
    }

    /// Ends datagram `seq` with as many of the entries as fit, and returns the rest.
    pub fn write<'a>(
        &mut self,
        store: &Store,
        encoder: &Encoder,
        seq: u64,
        due: &'a [Pending],
        out: &mut BitWriter,
    ) -> &'a [Pending] {
        let slots = &mut self.log.push(seq, store.tick, true).slots;
        let (mut writer, mut written, mut run) = (EntryWriter::new(&store.table), 0, 0..0);
        for entry in due {
            if out.bit_len() + entry.body.bits as usize > MAX_BODY * 8 - MAX_HEADER_BITS {
                break;
            }
            let header = Header { slot: entry.slot, kind: entry.kind, mask: entry.body.mask };
            let goes_on = writer.goes_on_with(&header);
            if !goes_on {
                writer.write_in_full(out, &header);
                if entry.slot != run.end {
                    slots.extend(Some(run).filter(|run| !run.is_empty()));
                    run = entry.slot..entry.slot;
                }
            }
            encoder.copy(&entry.body, goes_on, out);
            if let Some(stay) = self.stays.get_mut(entry.slot.into()) {
                stay.sent = store.tick;
            }
            run.end += 1;
            written += 1;
        }
        slots.extend(Some(run).filter(|run| !run.is_empty()));
        writer.finish(out);
        &due[written..]
    }

    /// Returns the tick of the acknowledged datagram, if it was a snapshot that is still logged.
    pub fn handle_ack(&mut self, seq: u64, newest_move: Option<Tick>, now: Tick) -> Option<Tick> {
        let sent = self.log.get_mut(seq)?;
        (sent.acked, sent.acked_with_move) = (true, newest_move);
        let tick = sent.tick;
        for run in &sent.slots {
            for slot in usize::from(run.start)..run.end.into() {
                let Some(stay) = self.stays.get_mut(slot) else { continue };
                match stay.stage {
                    Stage::Following if tick.is_after(stay.acked) => stay.acked = tick,
                    Stage::Following => {}
                    _ if stay.stage_since.is_after(tick) => {
                        stay.known |= !stay.since.is_after(tick)
                    }
                    Stage::Introducing => {
                        (stay.stage, stay.known, stay.acked) = (Stage::Following, true, tick)
                    }
                    Stage::Leaving => self.past.push_back((now, self.stays.remove(slot).span())),
                }
            }
        }
        sent.is_snapshot.then_some(tick)
    }

    /// Forgets the datagrams and the stays that no shot can look back to.
    pub fn forget_before(&mut self, tick: Tick) {
        self.log.forget_before(tick);
        while self.past.pop_front_if(|(ended, _)| tick.is_after(*ended)).is_some() {}
    }

    /// The snapshots of `entity` among the `applied` datagrams, newest first.
    pub fn ticks_seen(
        &self,
        entity: EntityId,
        applied: Option<Window>,
    ) -> impl Iterator<Item = Tick> {
        let slot = entity.slot() as u16;
        let logged = self.log.newest_first().filter(move |sent| {
            applied.is_none_or(|window| sent.was_applied(window)) && sent.holds(slot)
        });
        // What has not changed for longer than the log reaches was sent before it.
        let earlier = self.log.oldest_tick().map(|oldest| oldest - 1);
        let mut ticks = logged.map(|sent| sent.tick).chain(earlier).peekable();

        // The newest entry that the client had says which stay it was drawing, if any.
        let span = ticks.peek().and_then(|&newest| {
            let span = self.spans(entity, newest).find(|span| !span.since.is_after(newest))?;
            span.gone_since.is_none_or(|gone| gone.is_after(newest)).then_some(span)
        });
        ticks.take_while(move |&tick| {
            span.is_some_and(|span| {
                !span.since.is_after(tick) && (span.known || Some(tick) != earlier)
            })
        })
    }

    /// Whether the client has held the entity, for a call that was made in `tick`.
    pub(super) fn holding(&self, entity: EntityId, tick: Tick) -> Holding {
        let is_open = |span: &Span| span.gone_since.is_none_or(|gone| !tick.is_after(gone));
        match self.spans(entity, tick).find(is_open) {
            Some(span) if span.known => Holding::Known,
            Some(_) if self.stay(entity).is_some() => Holding::Unsure,
            _ => Holding::Absent,
        }
    }

    /// The entity's stays that were not yet forgotten in `tick`, newest first.
    fn spans(&self, entity: EntityId, tick: Tick) -> impl Iterator<Item = Span> {
        let past = self.past.iter().rev().take_while(move |(ended, _)| !tick.is_after(*ended));
        let past = past.map(|&(_, span)| span).filter(move |span| span.id == entity);
        self.stay(entity).map(Stay::span).into_iter().chain(past)
    }

    fn stay(&self, entity: EntityId) -> Option<&Stay> {
        self.stays.get(entity.slot()).filter(|stay| stay.id() == entity)
    }
}
