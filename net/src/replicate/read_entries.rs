//! One datagram's entries, read from its bits but not yet applied. Reading needs nothing from the replica.

use super::entry::{EntryReader, Header};
use super::identity::Identity;
use super::table::{Table, rules_in};
use super::wire_plain::WirePlain;
use super::wire_sample::{Payloads, WireSample};
use crate::Tick;
use crate::wire::Malformed;
use crate::wire::bits::BitReader;

pub(super) enum WireValue {
    /// An index into [`ReadEntries::plain_values`].
    Plain(u32),
    Sample(WireSample),
}

pub(super) struct ReadComponent {
    /// The snapshot since which the client has been allowed it without a break. `None` in a delta.
    pub since: Option<Tick>,
    pub value: WireValue,
}

/// Whatever is large or rare has a list of its own, so that a datagram of deltas touches little memory.
#[derive(Default)]
pub(super) struct ReadEntries {
    pub headers: Vec<Header>,
    /// One for each entry whose kind [has one](super::entry::Kind::has_identity), in order.
    pub identities: Vec<Identity>,
    /// One for each rule of each entry, in order.
    pub components: Vec<ReadComponent>,
    /// What the samples among those hold.
    pub payloads: Payloads,
    pub plain_values: Vec<WirePlain>,
}

impl ReadEntries {
    /// Replaces what it holds with the entries of a datagram from the snapshot of `tick`.
    pub fn read(
        &mut self,
        from: &mut BitReader,
        table: &Table,
        tick: Tick,
    ) -> Result<(), Malformed> {
        self.headers.clear();
        self.identities.clear();
        self.plain_values.clear();
        self.components.clear();
        self.payloads.clear();
        let mut headers = EntryReader::new(table);
        while let Some(header) = headers.next(from)? {
            let identity = header
                .kind
                .has_identity()
                .then(|| Identity::read(from, header, tick))
                .transpose()?;
            self.headers.push(header);
            self.identities.extend(identity);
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
                    false => {
                        self.plain_values.push(WirePlain::read(from)?);
                        WireValue::Plain(self.plain_values.len() as u32 - 1)
                    }
                };
                self.components.push(ReadComponent { since, value });
            }
        }
        Ok(())
    }
}
