//! The entries that one client is due in one snapshot: listed, cut down to its room, and written.

use std::cmp::Reverse;

use super::block::{each_bit, first_slot, lowest_bit};
use super::encoder::{Encoder, Page};
use super::entry::{EntryWriter, MAX_HEADER_BITS};
use super::interest::weight;
use super::stays::Stays;
use super::{Feed, Store};
use crate::connection::MAX_BODY;
use crate::wire::bits::BitWriter;

const OWNED_WEIGHT: f32 = 100.0;
/// A guess, for budgeting; the bytes really sent are what is charged.
const TYPICAL_HEADER_BITS: usize = 12;

/// One is enough for a server: it is filled again for each client.
#[derive(Default)]
pub(crate) struct Due {
    /// In the order of their slots.
    pages: Vec<Page>,
    written: usize,
    bits: usize,
    /// Of one block: the slots that are due from each page.
    sources: Vec<(u64, Page)>,
    claims: Vec<(Reverse<u32>, Page)>,
}

impl Due {
    pub fn clear(&mut self) {
        self.pages.clear();
        (self.written, self.bits) = (0, 0);
    }

    /// About what is listed takes.
    pub fn bytes(&self) -> usize {
        self.bits.div_ceil(8)
    }

    pub fn is_all_written(&self) -> bool {
        self.written == self.pages.len()
    }

    /// Lists everything that a client which has ordered its deltas is due.
    pub fn list(&mut self, feed: &Feed, store: &Store, encoder: &mut Encoder) {
        encoder.begin_client();
        for stays in feed.busy_blocks() {
            self.find_sources(stays, store, encoder);
            self.merge_sources();
        }
        // In a loop of its own, where the reads need not wait for one another.
        self.bits = self.pages.iter().map(|page| encoder.bits(page) + TYPICAL_HEADER_BITS).sum();
    }

    #[inline]
    fn find_sources(&mut self, stays: &Stays, store: &Store, encoder: &mut Encoder) {
        let (block, sources) = (stays.block, &mut self.sources);
        sources.clear();
        for (baseline, slots) in stays.behind.iter() {
            let (age, slots) = (store.tick.since(baseline) as u32, slots & stays.ready());
            let public = slots & !stays.private;
            if public != 0 {
                sources.push((public, encoder.public_deltas(store, block, public, age)));
            }
            for bit in each_bit(slots & stays.private) {
                sources
                    .push((bit, encoder.deltas(store, block, bit, stays.visible(bit, store), age)));
            }
        }
        for bit in each_bit(stays.introducing) {
            sources.push((bit, encoder.whole(store, stays, bit)));
        }
        each_bit(stays.leaving).for_each(|bit| sources.push((bit, encoder.gone(block, bit))));
    }

    /// Takes from the sources by slot, as many at a time as follow one another in one page.
    #[inline]
    fn merge_sources(&mut self) {
        let mut left = self.sources.iter().fold(0, |all, (slots, _)| all | slots);
        while let Some((slots, page)) = self.sources.iter().find(|it| it.0 & lowest_bit(left) != 0)
        {
            let from_here = !(lowest_bit(left) - 1);
            let obstacle = lowest_bit((left | page.slots) & !slots & from_here);
            let part = page.part(left & obstacle.wrapping_sub(1));
            left ^= part.slots;
            self.pages.push(part);
        }
    }

    /// Keeps the most urgent entries that fit in about `room_bytes`. An entity's claim grows for
    /// as long as it waits, so none is starved.
    pub fn ration(&mut self, feed: &mut Feed, store: &Store, encoder: &Encoder, room_bytes: usize) {
        if self.bytes() > room_bytes {
            self.rank_claims(feed, store);
            self.clear();
            for (_, entry) in &self.claims {
                let bits = self.bits + encoder.bits(entry) + TYPICAL_HEADER_BITS;
                // The most urgent always goes, or one larger than the budget never would.
                if bits > room_bytes * 8 && !self.pages.is_empty() {
                    break;
                }
                self.bits = bits;
                self.pages.push(*entry);
            }
            self.pages.sort_unstable_by_key(|entry| (entry.block, entry.slots));
        }
        for page in &self.pages {
            let stays = &mut feed.blocks[page.block];
            each_bit(page.slots).for_each(|bit| stays.get_mut(bit).sent = store.tick);
        }
    }

    fn rank_claims(&mut self, feed: &Feed, store: &Store) {
        let eye = feed.eye(store);
        self.claims.clear();
        for page in &self.pages {
            let stays = &feed.blocks[page.block];
            for bit in each_bit(page.slots) {
                let weight = match &store.entities[first_slot(page.block, bit)] {
                    _ if stays.owned & bit != 0 => OWNED_WEIGHT,
                    Some(entity) => weight(entity, eye),
                    None => 1.0,
                };
                let claim = store.tick.since(stays.get(bit).sent) as u32 as f32 * weight;
                self.claims.push((Reverse(claim.to_bits()), page.part(bit)));
            }
        }
        self.claims.sort_unstable_by_key(|(claim, entry)| (*claim, entry.block, entry.slots));
    }

    /// Ends the newest datagram in the feed's log with as many of the unwritten entries as fit in a body of `max_body` bytes.
    /// One that is too long for any such body goes alone.
    pub fn write(
        &mut self,
        feed: &mut Feed,
        store: &Store,
        encoder: &Encoder,
        max_body: usize,
        out: &mut BitWriter,
    ) {
        let (mut headers, mut unlogged) = (EntryWriter::new(&store.table), (0, 0));
        let mut copy = |page: &Page, out: &mut BitWriter| {
            encoder.copy(page, &mut headers, out);
            if page.block != unlogged.0 {
                feed.note_sent(std::mem::replace(&mut unlogged, (page.block, 0)));
            }
            unlogged.1 |= page.slots;
        };
        let head_bits = out.bit_len();
        let room_within =
            |bytes: usize, used: usize| (bytes * 8 - MAX_HEADER_BITS).checked_sub(used);
        while let Some(page) = self.pages.get_mut(self.written)
            && let Some(room) = room_within(max_body, out.bit_len())
        {
            if encoder.bits(page) > room {
                let mut fitting = encoder.slots_within(page, room);
                if fitting == 0 && out.bit_len() == head_bits {
                    let room = room_within(MAX_BODY, head_bits).unwrap_or(0);
                    fitting = lowest_bit(encoder.slots_within(page, room));
                }
                if fitting != 0 {
                    copy(&page.part(fitting), out);
                    match page.slots ^ fitting {
                        0 => self.written += 1,
                        rest => *page = page.part(rest),
                    }
                }
                break;
            }
            copy(page, out);
            self.written += 1;
        }
        feed.note_sent(unlogged);
        headers.finish(out);
    }
}
