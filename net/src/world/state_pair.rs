//! Both sides of a correction.

use super::WorldState;
use crate::schema::{Schema, expecting};
use crate::wire::codec::{self, Bytes};
use crate::{EntityId, Networked, Predicted, Tick};

/// What a client had predicted after one move, and what it has after a
/// [`Correction`](crate::Correction).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StatePair {
    /// The move.
    pub tick: Tick,
    /// Boxed, so that every [`ClientEvent`](crate::ClientEvent) is not this large.
    sides: Box<[(Bytes, WorldState); 2]>,
    schema: Option<Schema>,
}

impl StatePair {
    /// The player's state, before and after. `S` must be the client's own state type.
    pub fn player<S: Networked>(&self) -> Option<[S; 2]> {
        let decode =
            |(player, _): &(Bytes, _)| expecting(self.schema, || codec::decode(player).ok());
        let [before, after] = self.sides.each_ref().map(decode);
        Some([before?, after?])
    }

    /// Each `T` that was predicted both before and after, with those two states.
    pub fn entities<T: Predicted>(&self) -> impl Iterator<Item = (EntityId, [T; 2])> {
        let [(_, before), (_, after)] = &*self.sides;
        before.predicted().filter_map(|(id, before)| {
            let after = after.entry(id).filter(|entry| entry.is_predicted())?;
            Some((id, [before, after.value()?]))
        })
    }

    pub(crate) fn new<S: Networked>(
        tick: Tick,
        schema: Option<Schema>,
        sides: [(&S, WorldState); 2],
    ) -> StatePair {
        let sides = sides.map(|(player, world)| (codec::encode(player).unwrap_or_default(), world));
        StatePair { tick, sides: Box::new(sides), schema }
    }
}
