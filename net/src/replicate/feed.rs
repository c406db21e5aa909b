//! What one client holds, what it has acknowledged, and so what it must be sent next.

use super::encoder::{Encoded, Encoder};
use super::entry::{EntryWriter, Header, Kind, MAX_HEADER_BITS};
use super::interest::{Concern, Neighbourhood};
use super::sent_log::SentLog;
use super::{Store, Viewer};
use crate::connection::{MAX_BODY, Window};
use crate::wire::bits::BitWriter;
use crate::{ClientId, EntityId, Tick};

const OWNED: Concern = Concern { every_ticks: 1, weight: 100.0 };
/// A guess, for budgeting; the bytes really sent are what is charged.
const TYPICAL_HEADER_BITS: usize = 12;
/// A newcomer competes as if it had waited this long.
const HEAD_START_TICKS: u32 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The whole entity is sent until one copy is acknowledged.
    Introducing,
    /// Deltas against `acked`.
    Following,
    Leaving,
    /// Only until the ack that says so has been gone through.
    Left,
}

/// One entity's unbroken stay with this client.
struct Stay {
    slot: u16,
    stage: Stage,
    every_ticks: u8,
    /// The client has certainly held it.
    known: bool,
    common: bool,
    conditional: bool,
    generation: u32,
    shape: u32,
    since: Tick,
    /// Acks of older snapshots say nothing about the present stage.
    stage_since: Tick,
    acked: Tick,
    sent: Tick,
    weight: f32,
    visible: u64,
}

impl Stay {
    fn begin(id: EntityId, store: &Store) -> Stay {
        let tick = store.tick;
        Stay {
            slot: id.slot() as u16,
            stage: Stage::Introducing,
            every_ticks: 1,
            known: false,
            common: false,
            conditional: false,
            generation: id.generation(),
            shape: store.heads[id.slot()].shape.wrapping_sub(1),
            since: tick,
            stage_since: tick,
            acked: tick,
            sent: tick - HEAD_START_TICKS,
            weight: 1.0,
            visible: 0,
        }
    }

    fn id(&self) -> EntityId {
        EntityId::new(self.slot.into(), self.generation)
    }

    fn enter(&mut self, stage: Stage, tick: Tick) {
        if self.stage != Stage::Leaving {
            (self.stage, self.stage_since) = (stage, tick);
        }
    }

    /// Works out again which components the client may hold, and starts over if that changed.
    #[inline(never)]
    fn review(&mut self, store: &Store, client: ClientId, team: u32) {
        let shape = store.heads[usize::from(self.slot)].shape;
        let reshaped = std::mem::replace(&mut self.shape, shape) != shape;
        let Some(entity) = store.entity(self.id()) else {
            return self.enter(Stage::Leaving, store.tick);
        };
        let now =
            store.visible(entity, Viewer { client, is_owner: entity.owner == Some(client), team });
        if reshaped || now.mask != self.visible {
            self.enter(Stage::Introducing, store.tick);
        }
        (self.visible, self.common, self.conditional) = (now.mask, now.common, now.conditional);
    }
}

/// An entry that a client is due.
pub(crate) struct Pending {
    body: Encoded,
    kind: Kind,
    slot: u16,
    stay: u16,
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
    /// By slot.
    stays: Vec<Stay>,
    scratch: Vec<u16>,
}

impl Feed {
    pub fn new(client: ClientId, entity: EntityId) -> Feed {
        Feed {
            client,
            entity,
            team: 0,
            log: SentLog::default(),
            stays: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Decides which entities the client should hold: all of them, or only the store's fresh ones.
    pub fn update_interest(
        &mut self,
        store: &Store,
        around: &Neighbourhood,
        in_full: bool,
        wanted: &mut dyn FnMut(ClientId, EntityId) -> bool,
    ) {
        if !in_full && store.fresh.is_empty() {
            return;
        }
        let eye = store.entity(self.entity).and_then(|own| own.place);
        let mut slots = std::mem::take(&mut self.scratch);
        slots.clear();
        slots.extend(store.fresh.iter().map(|id| id.slot() as u16));
        if in_full {
            around.gather(eye, &mut slots);
            slots.extend(self.stays.iter().map(|stay| stay.slot));
        }
        slots.sort();
        slots.dedup();

        let (old_stays, mut at) = (self.stays.len(), 0);
        for &slot in &slots {
            let Some(entity) = &store.entities[usize::from(slot)] else { continue };
            at += self.stays[at..old_stays].iter().take_while(|stay| stay.slot < slot).count();
            let stay = self.stays[..old_stays].get_mut(at).filter(|stay| stay.slot == slot);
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
                        *stay = Stay::begin(entity.id, store);
                    }
                    (stay.every_ticks, stay.weight) = (every_ticks, weight);
                }
                (Some(Concern { every_ticks, weight }), None) => {
                    self.stays.push(Stay { every_ticks, weight, ..Stay::begin(entity.id, store) });
                }
                (None, Some(stay)) => stay.enter(Stage::Leaving, store.tick),
                (None, None) => {}
            }
        }
        if self.stays.len() > old_stays {
            self.stays.sort_by_key(|stay| stay.slot);
        }
        self.scratch = slots;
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
        for (index, stay) in self.stays.iter_mut().enumerate() {
            let slot = usize::from(stay.slot);
            let head = store.heads[slot];
            if head.shape != stay.shape || stay.conditional {
                stay.review(store, self.client, self.team);
            }
            let (kind, body) = match stay.stage {
                Stage::Following => {
                    let waited = tick.since(stay.sent) as u32;
                    if !head.changed_in.is_after(stay.acked) || waited < stay.every_ticks.into() {
                        continue;
                    }
                    let age = tick.since(stay.acked) as u32;
                    let body = match stay.common {
                        true => encoder.shared_delta(store, slot, stay.visible, age),
                        false => encoder.delta(store, slot, stay.visible, age),
                    };
                    if body.mask == 0 {
                        continue;
                    }
                    (Kind::Delta(age), body)
                }
                Stage::Introducing => {
                    let Some(entity) = store.entity(stay.id()) else { continue };
                    (Kind::Whole, encoder.whole(store, entity, stay.visible, stay.since))
                }
                Stage::Leaving | Stage::Left => (Kind::Gone, Encoded::default()),
            };
            bits += body.bits as usize + TYPICAL_HEADER_BITS;
            due.push(Pending { body, kind, slot: stay.slot, stay: index as u16 });
        }
        if bits > room_bytes * 8 {
            self.keep_most_urgent(tick, room_bytes * 8, due);
        }
    }

    /// An entity's claim grows for as long as it waits, so none is starved.
    fn keep_most_urgent(&self, tick: Tick, room_bits: usize, due: &mut Vec<Pending>) {
        let claim = |entry: &Pending| {
            let stay = &self.stays[usize::from(entry.stay)];
            tick.since(stay.sent) as u32 as f32 * stay.weight
        };
        due.sort_unstable_by_key(|entry| (std::cmp::Reverse(claim(entry).to_bits()), entry.slot));
        let mut used = 0;
        let fit = due.iter().take_while(|entry| {
            used += entry.body.bits as usize + TYPICAL_HEADER_BITS;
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
            self.stays[usize::from(entry.stay)].sent = store.tick;
            run.end += 1;
            written += 1;
        }
        slots.extend(Some(run).filter(|run| !run.is_empty()));
        writer.finish(out);
        &due[written..]
    }

    /// Returns the tick of the acknowledged datagram, if it was a snapshot that is still logged.
    pub fn handle_ack(&mut self, seq: u64, newest_move: Option<Tick>) -> Option<Tick> {
        let sent = self.log.get_mut(seq)?;
        (sent.acked, sent.acked_with_move) = (true, newest_move);
        let (tick, mut any_left, mut rest) = (sent.tick, false, &mut self.stays[..]);
        for run in &sent.slots {
            let before = rest.iter().take_while(|stay| stay.slot < run.start).count();
            rest = &mut rest[before..];
            for stay in rest.iter_mut().take_while(|stay| stay.slot < run.end) {
                match stay.stage {
                    Stage::Following if tick.is_after(stay.acked) => stay.acked = tick,
                    Stage::Following => {}
                    _ if stay.stage_since.is_after(tick) => {
                        stay.known |= !stay.since.is_after(tick)
                    }
                    Stage::Introducing => {
                        (stay.stage, stay.known, stay.acked) = (Stage::Following, true, tick)
                    }
                    Stage::Leaving | Stage::Left => (stay.stage, any_left) = (Stage::Left, true),
                }
            }
        }
        if any_left {
            self.stays.retain(|stay| stay.stage != Stage::Left);
        }
        sent.is_snapshot.then_some(tick)
    }

    /// The snapshots of `entity` among the `applied` datagrams, newest first.
    pub fn ticks_seen(
        &self,
        entity: EntityId,
        applied: Option<Window>,
    ) -> impl Iterator<Item = Tick> {
        self.stay(entity).into_iter().flat_map(move |stay| {
            let gone_since = (stay.stage == Stage::Leaving).then_some(stay.stage_since);
            let logged = self.log.newest_first().take_while(|sent| !stay.since.is_after(sent.tick));
            let seen = logged.filter(move |sent| {
                applied.is_none_or(|window| sent.was_applied(window)) && sent.holds(stay.slot)
            });
            // What has not changed for longer than the log reaches was sent before it.
            let earlier =
                self.log.oldest_tick().filter(|oldest| stay.known && oldest.is_after(stay.since));
            let ticks = seen.map(|sent| sent.tick).chain(earlier.map(|oldest| oldest - 1));
            ticks.take_while(move |&tick| gone_since.is_none_or(|gone| gone.is_after(tick)))
        })
    }

    pub(super) fn holding(&self, entity: EntityId) -> Holding {
        match self.stay(entity) {
            Some(stay) if stay.known => Holding::Known,
            Some(_) => Holding::Unsure,
            None => Holding::Absent,
        }
    }

    fn stay(&self, entity: EntityId) -> Option<&Stay> {
        let at = self.stays.binary_search_by_key(&(entity.slot() as u16), |stay| stay.slot).ok()?;
        Some(&self.stays[at]).filter(|stay| stay.id() == entity)
    }
}
