//! The list of entities in a snapshot. Each entry's header says which entity it is for, what it
//! builds on and which components follow. A delta for the next slot, with the same baseline and the
//! same components as the last entry, has a header of one bit.

use super::limits::MAX_ENTITIES;
use super::table::Table;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};

/// The most that a header and the list's end take together.
pub(super) const MAX_HEADER_BITS: usize = 170;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The components that changed since the snapshot this many ticks ago.
    Delta(u32),
    /// The entity's identity, and every component that the client may hold.
    Whole,
    /// Like `Whole`, for a despawned entity: the last samples of the components that delay that.
    Despawn,
    /// The entity has been despawned, or has left the client's scope.
    Gone,
}

impl Kind {
    /// Whether the entry names its entity.
    #[inline]
    pub fn has_identity(self) -> bool {
        matches!(self, Kind::Whole | Kind::Despawn)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Header {
    pub slot: u16,
    pub kind: Kind,
    /// A bit for each rule whose component follows.
    pub rules: u64,
}

/// What the last header said. Slots only ever rise.
#[derive(Default)]
struct Last {
    next_slot: u32,
    age: u32,
    rules: u64,
}

pub(super) struct EntryWriter {
    last: Last,
    rule_count: u32,
}

impl EntryWriter {
    pub fn new(table: &Table) -> Self {
        EntryWriter { last: Last::default(), rule_count: table.states.len() as u32 }
    }

    #[inline]
    pub fn write(&mut self, out: &mut BitWriter, header: &Header) {
        let last = &mut self.last;
        let goes_on = u32::from(header.slot) == last.next_slot
            && header.kind == Kind::Delta(last.age)
            && header.rules == last.rules;
        if goes_on {
            last.next_slot += 1;
            out.flag(true);
        } else {
            self.write_in_full(out, header);
        }
    }

    /// For after a run of deltas was copied in with its headers. Its last entry had `slot` and `rules`.
    #[inline]
    pub fn skip_to(&mut self, slot: u16, rules: u64) {
        self.last.next_slot = u32::from(slot) + 1;
        self.last.rules = rules;
    }

    fn write_in_full(&mut self, out: &mut BitWriter, header: &Header) {
        let last = &mut self.last;
        let has_new_rules = header.kind != Kind::Gone && header.rules != last.rules;
        out.pack(|out| {
            out.flag(false);
            out.number(u32::from(header.slot) - last.next_slot + 1, 0);
            match header.kind {
                Kind::Delta(age) => {
                    out.flag(true);
                    out.signed(age.wrapping_sub(std::mem::replace(&mut last.age, age)) as i32, 2);
                }
                Kind::Whole => out.write(0b10, 2),
                Kind::Despawn => out.write(0b100, 3),
                Kind::Gone => return out.write(0b000, 3),
            }
            out.flag(!has_new_rules);
        });
        last.next_slot = u32::from(header.slot) + 1;
        if has_new_rules {
            out.wide(header.rules, self.rule_count);
            last.rules = header.rules;
        }
    }

    pub fn finish(self, out: &mut BitWriter) {
        out.flag(false);
        out.number(0, 0);
    }
}

pub(super) struct EntryReader {
    last: Last,
    rule_count: u32,
}

impl EntryReader {
    pub fn new(table: &Table) -> Self {
        EntryReader { last: Last::default(), rule_count: table.states.len() as u32 }
    }

    pub fn next(&mut self, from: &mut BitReader) -> Result<Option<Header>, Malformed> {
        let last = &mut self.last;
        let mut kind = Kind::Delta(last.age);
        if !from.flag()? {
            let Some(skipped) = from.number(0)?.checked_sub(1) else { return Ok(None) };
            last.next_slot = last.next_slot.saturating_add(skipped);
            kind = if from.flag()? {
                last.age = last.age.wrapping_add_signed(from.signed(2)?);
                Kind::Delta(last.age)
            } else if from.flag()? {
                Kind::Whole
            } else if from.flag()? {
                Kind::Despawn
            } else {
                Kind::Gone
            };
            if kind != Kind::Gone && !from.flag()? {
                last.rules = from.wide(self.rule_count)?;
            }
        }
        if last.next_slot as usize >= MAX_ENTITIES {
            return Err(Malformed);
        }
        last.next_slot += 1;
        let rules = if kind == Kind::Gone { 0 } else { last.rules };
        Ok(Some(Header { slot: last.next_slot as u16 - 1, kind, rules }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_come_back() {
        let headers = [
            (0, Kind::Delta(5), 1),
            (1, Kind::Delta(5), 1),
            (2, Kind::Gone, 0),
            (3, Kind::Delta(5), 1),
            (4, Kind::Despawn, 6),
            (900, Kind::Whole, u64::MAX),
            (16_383, Kind::Delta(u32::MAX), 2),
        ]
        .map(|(slot, kind, rules)| Header { slot, kind, rules });
        let mut out = BitWriter::default();
        let mut writer = EntryWriter { last: Last::default(), rule_count: 64 };
        headers.iter().for_each(|header| writer.write(&mut out, header));
        writer.finish(&mut out);
        let mut from = BitReader::new(out.bytes());
        let mut reader = EntryReader { last: Last::default(), rule_count: 64 };
        let read: Vec<_> = std::iter::from_fn(|| reader.next(&mut from).unwrap()).collect();
        assert_eq!(read, headers);
    }
}
