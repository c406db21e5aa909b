//! One datagram's entries, read from its bits but not yet applied. Reading needs nothing from the replica.

use super::entry::{EntryReader, Header, Kind};
use super::identity::Identity;
use super::table::{Table, rules_in};
use super::wire_plain::WirePlain;
use super::wire_sample::{Payloads, WireSample};
use crate::Tick;
use crate::wire::Malformed;
use crate::wire::bits::BitReader;

pub(super) enum WireValue {
    /// Boxed, because it is large and rare beside the samples.
    Plain(Box<WirePlain>),
    Sample(WireSample),
}

pub(super) struct ReadComponent {
    /// The snapshot since which the client has been allowed it without a break. `None` in a delta.
    pub since: Option<Tick>,
    pub value: WireValue,
}

#[derive(Default)]
pub(super) struct ReadEntries {
    /// A delta and a `Gone` entry have no identity.
    pub entries: Vec<(Header, Option<Identity>)>,
    /// One for each rule of each entry, in order.
    pub components: Vec<ReadComponent>,
    /// What the samples among those hold.
    pub payloads: Payloads,
}

impl ReadEntries {
    /// Replaces what it holds with the entries of a datagram from the snapshot of `tick`.
    pub fn read(
        &mut self,
        from: &mut BitReader,
        table: &Table,
        tick: Tick,
    ) -> Result<(), Malformed> {
        self.entries.clear();
        self.components.clear();
        self.payloads.clear();
        let mut headers = EntryReader::new(table);
        while let Some(header) = headers.next(from)? {
            let identity = match header.kind {
                Kind::Whole | Kind::Despawn => Some(Identity::read(from, header, tick)?),
                Kind::Delta(_) | Kind::Gone => None,
            };
            self.entries.push((header, identity));
            for rule in rules_in(header.rules) {
                let row = &table.states[rule];
                let since = match identity {
                    Some(identity) if row.interpolated => {
                        Some(identity.read_allowed_since(from, tick)?)
                    }
                    _ => identity.map(|identity| identity.in_scope_since),
                };
                let value = match row.keeps_samples() {
                    true => {
                        WireValue::Sample(WireSample::read(from, row, tick, &mut self.payloads)?)
                    }
                    false => WireValue::Plain(WirePlain::read(from)?.into()),
                };
                self.components.push(ReadComponent { since, value });
            }
        }
        Ok(())
    }
}
