//! Generational ids for clients and entities. A reused slot gets a new generation, so a stale id
//! does not refer to the new occupant.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Tick;
use crate::wire::Malformed;
use crate::wire::bits::{BitReader, BitWriter};

/// The type name that serde reports for an [`EntityId`]. It is how the ids inside any RPC are
/// found.
pub(crate) const ENTITY_ID_NAME: &str = "HindsightEntityId";

/// One client of a server. A client that joins afresh gets another, but one that comes back to a
/// [kept place](crate::ServerConfig::reconnect_window) has the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(u64);

/// A replicated entity. Its id is the same on the server and on every client, so it can be stored
/// in any component or RPC. Once the entity is despawned, the id refers to nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename = "HindsightEntityId")]
pub struct EntityId(pub(crate) u64);

macro_rules! slot_and_generation {
    ($id:ident) => {
        impl $id {
            /// The id as a number, for a language that has no such type.
            pub fn to_bits(self) -> u64 {
                self.0
            }

            /// The inverse of [`to_bits`](Self::to_bits). Any other number refers to nothing.
            pub fn from_bits(bits: u64) -> Self {
                $id(bits)
            }

            pub(crate) fn new(slot: usize, generation: u32) -> Self {
                $id(slot as u64 | u64::from(generation) << 16)
            }

            #[inline]
            pub(crate) fn slot(self) -> usize {
                self.0 as u16 as usize
            }

            pub(crate) fn generation(self) -> u32 {
                (self.0 >> 16) as u32
            }

            pub(crate) fn write(self, out: &mut BitWriter) {
                out.number(self.slot() as u32, 5);
                out.number(self.generation(), 1);
            }

            pub(crate) fn read(from: &mut BitReader) -> Result<Self, Malformed> {
                let slot = u16::try_from(from.number(5)?).map_err(|_| Malformed)?;
                Ok(Self::new(slot.into(), from.number(1)?))
            }
        }

        impl fmt::Debug for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

slot_and_generation!(ClientId);
slot_and_generation!(EntityId);

impl EntityId {
    /// A replicated entity's id has no bit set from here up.
    const PROVISIONAL_SHIFT: u32 = 48;

    /// The id of the `nth` entity that the move for `tick` spawns, from 0. It means something only to
    /// one client and to the server's steps for that client.
    pub(crate) fn provisional(tick: Tick, nth: u8) -> EntityId {
        EntityId((u64::from(nth) + 1) << Self::PROVISIONAL_SHIFT | u64::from(tick.0))
    }

    pub(crate) fn is_provisional(self) -> bool {
        self.0 >> Self::PROVISIONAL_SHIFT != 0
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {}v{}", self.slot(), self.generation())
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 >> Self::PROVISIONAL_SHIFT {
            0 => write!(f, "entity {}v{}", self.slot(), self.generation()),
            nth => write!(f, "spawn {nth} of move {}", self.0 as u32),
        }
    }
}
