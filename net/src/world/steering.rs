//! One move's inputs for its predicted entities.

use std::any::type_name;

use crate::moves::MAX_STEERING_BYTES;
use crate::wire::codec::{self, Bytes};
use crate::{EntityId, Networked, ReplicationError};

/// For each entity, its id in eight bytes, a length in one, and its input. Every field keeps its
/// place from move to move, so a packet codes it as cheaply as it does the player's input.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Steering(pub Bytes);

impl Steering {
    /// Sets one entity's input. If it cannot be sent, that entity gets the default.
    pub fn set<I: Networked>(&mut self, id: EntityId, input: &I) -> Result<(), ReplicationError> {
        self.retain(|other| other != id);
        let bytes = codec::encode_fixed(input, MAX_STEERING_BYTES)
            .map_err(|why| ReplicationError::of_value(type_name::<I>(), why))?;
        if self.0.len() + 9 + bytes.len() > MAX_STEERING_BYTES {
            return Err(ReplicationError::ValueTooLarge {
                name: type_name::<I>(),
                max_bytes: MAX_STEERING_BYTES,
            });
        }
        self.insert(id, &bytes);
        Ok(())
    }

    /// One entity's input among a move's; the default if it has none, or if a peer sent nonsense.
    pub fn input<I: Networked>(steering: &[u8], id: EntityId) -> I {
        let found = inputs(steering).find(|(other, _)| *other == id);
        found.and_then(|(_, bytes)| codec::decode_fixed(bytes).ok()).unwrap_or_default()
    }

    pub fn retain(&mut self, is_kept: impl Fn(EntityId) -> bool) {
        let all = std::mem::take(self);
        inputs(&all.0)
            .filter(|(id, _)| is_kept(*id))
            .for_each(|(id, input)| self.insert(id, input));
    }

    /// In the order of the ids, so that the order of a game's calls changes no byte.
    fn insert(&mut self, id: EntityId, input: &[u8]) {
        let earlier = inputs(&self.0).take_while(|(other, _)| *other < id);
        let at = earlier.map(|(_, input)| 9 + input.len()).sum();
        let head = id.0.to_le_bytes().into_iter().chain([input.len() as u8]);
        self.0.insert_many(at, head.chain(input.iter().copied()));
    }
}

fn inputs(mut rest: &[u8]) -> impl Iterator<Item = (EntityId, &[u8])> {
    std::iter::from_fn(move || {
        let (id, after_id) = rest.split_first_chunk()?;
        let (&len, after_len) = after_id.split_first()?;
        let (input, after_input) = after_len.split_at_checked(len.into())?;
        rest = after_input;
        Some((EntityId(u64::from_le_bytes(*id)), input))
    })
}
