//! What a `Whole` or `Despawn` entry says beside its values: which entity it is, and since when it has
//! been in the client's scope.
//!
//! It also says since when the rules have allowed the client each interpolated component. Before that
//! lies a *break*, in which the component was hidden or absent. The client drops its samples from
//! before a break, so that it never blends across one.

use super::entry::{Header, Kind};
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};
use crate::{ClientId, EntityId, Tick};

/// Enough for the longest history, which is 960 ticks. With its flag, it also just fits the bytes
/// that the limit on an entity's size counts for a sample's header.
const ALLOWED_AGE_BITS: u32 = 10;

/// It begins every `Whole` and `Despawn` entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Identity {
    pub id: EntityId,
    pub in_scope_since: Tick,
    /// Only in a `Whole` entry.
    pub owner: Option<ClientId>,
    /// In every `Despawn` entry, and in no other.
    pub despawned_in: Option<Tick>,
}

impl Identity {
    pub fn write(&self, out: &mut BitWriter, tick: Tick) {
        out.number(self.id.generation(), 1);
        out.number(tick.since(self.in_scope_since) as u32, 3);
        if let Some(despawned_in) = self.despawned_in {
            out.number(tick.since(despawned_in) as u32, 2);
        } else {
            out.flag(self.owner.is_some());
            self.owner.inspect(|owner| owner.write(out));
        }
    }

    pub fn read(from: &mut BitReader, header: Header, tick: Tick) -> Result<Identity, Malformed> {
        let id = EntityId::new(header.slot.into(), from.number(1)?);
        let in_scope_since = tick - from.number(3)?;
        let mut identity = Identity { id, in_scope_since, owner: None, despawned_in: None };
        if header.kind == Kind::Despawn {
            identity.despawned_in = Some(tick - from.number(2)?);
        } else if from.flag()? {
            identity.owner = Some(ClientId::read(from)?);
        }
        Ok(identity)
    }

    /// Goes before each interpolated component. A break that lies further back than any history
    /// is not told, since nothing from before it can be drawn exactly in any case.
    pub fn write_allowed_since(&self, out: &mut BitWriter, since: Tick, tick: Tick) {
        let age = tick.since(since) as u32;
        if out.flag(since != self.in_scope_since && age < 1 << ALLOWED_AGE_BITS) {
            out.write(age.into(), ALLOWED_AGE_BITS);
        }
    }

    pub fn read_allowed_since(&self, from: &mut BitReader, tick: Tick) -> Result<Tick, Malformed> {
        Ok(match from.flag()? {
            true => tick - from.read(ALLOWED_AGE_BITS)? as u32,
            false => self.in_scope_since,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identity_comes_back_with_every_break_that_is_recent() {
        let tick = Tick(3);
        let whole = Identity {
            id: EntityId::new(9, 2),
            in_scope_since: tick - 5000,
            owner: Some(ClientId::new(4, 1)),
            despawned_in: None,
        };
        let despawn = Identity { owner: None, despawned_in: Some(tick - 7), ..whole };
        for (kind, identity) in [(Kind::Whole, whole), (Kind::Despawn, despawn)] {
            for (age, told_age) in [(0, 0), (1023, 1023), (1024, 5000), (5000, 5000)] {
                let mut out = BitWriter::default();
                identity.write(&mut out, tick);
                identity.write_allowed_since(&mut out, tick - age, tick);
                let mut from = BitReader::new(out.bytes());
                let header = Header { slot: 9, kind, rules: 0 };
                assert_eq!(Identity::read(&mut from, header, tick), Ok(identity));
                assert_eq!(identity.read_allowed_since(&mut from, tick), Ok(tick - told_age));
            }
        }
    }
}
