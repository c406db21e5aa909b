//! Why a write or a call was not taken.

use super::limits::{MAX_ENTITIES, MAX_STREAMED_BYTES};
use crate::wire::codec::Unsendable;
use crate::{ClientId, EntityId};

/// Why a replicated write or an RPC was not taken. Nothing changed, unless the variant says so.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplicationError {
    /// The rules do not name this type, or not for this direction.
    #[error("the rules do not let {0} be sent this way")]
    NoRule(&'static str),
    /// The entity has been despawned.
    #[error("{0} does not exist")]
    NoEntity(EntityId),
    /// The RPC is for the owner, and the entity has none.
    #[error("{0} has no owner")]
    NoOwner(EntityId),
    /// The client cannot be given the entity to predict: the entity lacks that component, or the
    /// client is at the limits of [`StepWorld::spawn`](crate::StepWorld::spawn).
    #[error("{0} has no such component to predict, or its client predicts too much already")]
    CannotPredict(EntityId),
    /// All 16,384 entities are in use.
    #[error("there are already {} entities", MAX_ENTITIES)]
    TooManyEntities,
    /// The value, the entity's components or the RPC would be larger than this many bytes.
    #[error("a value, an entity or an RPC of this kind may take at most {0} bytes")]
    TooLarge(usize),
    /// A player's state, an input or a step event is too large.
    #[error("this {name} cannot be sent: make it smaller, to fit the limit of {max_bytes} bytes")]
    #[non_exhaustive]
    ValueTooLarge {
        /// The type.
        name: &'static str,
        /// The limit. One move's inputs for entities share theirs.
        max_bytes: usize,
    },
    /// The components that are too large for a snapshot would take more than 64 MiB together.
    #[error("all large values together may take at most {} MiB", MAX_STREAMED_BYTES >> 20)]
    TooManyLargeValues,
    /// A step emitted more than one move may, and the rest were dropped.
    #[error("a step event was dropped: a move may emit 16, of 700 bytes with 11 more for each")]
    TooManyEvents,
    /// The value holds a NaN or an infinity, or its `Serialize` fails.
    #[error("this {0} cannot be sent: it holds a NaN or an infinity, or does not serialise")]
    Unsendable(&'static str),
    /// The receiver would refuse the value: decoded, it needs more than 2 MiB of memory or is nested
    /// too deeply, or its `Deserialize` does not accept what its `Serialize` wrote.
    #[error(
        "this {0} cannot be sent: it must decode, within 2 MiB and 128 levels of nesting, and must \
         read the fields that it writes, which serde's `tag` and `skip_serializing` prevent"
    )]
    Undecodable(&'static str),
    /// The type uses a serde attribute that needs a format which describes itself, as JSON does.
    #[error(
        "{name} cannot be sent, because it uses serde's {attribute}: remove that, or send a type \
         of your own without it"
    )]
    #[non_exhaustive]
    SerdeAttribute {
        /// The type.
        name: &'static str,
        /// The attribute, in words.
        attribute: &'static str,
    },
    /// The type was asked for between two samples, but has none.
    #[error("{0} is drawn or rewound, but is not interpolated: add `.interpolated()` to its rule")]
    NotInterpolated(&'static str),
    /// A [dynamic](crate::dynamic) component was asked for by its type alone.
    #[error("`Dynamic` does not say which component is meant: use the call that takes a schema")]
    NeedsSchema,
    /// The client is not connected.
    #[error("not connected")]
    NotConnected,
    /// The client's queue to the server is full. Try again later.
    #[error("the queue to the server is full")]
    QueueFull,
    /// The queues to these clients are full, so they will not get the RPC. All others will.
    #[error("the reliable queues to {0:?} are full")]
    ClientsBehind(Vec<ClientId>),
}

impl ReplicationError {
    /// Why a value of the type called `name` was not taken.
    pub(crate) fn of_value(name: &'static str, why: Unsendable) -> ReplicationError {
        match why {
            Unsendable::NotFinite => ReplicationError::Unsendable(name),
            Unsendable::Attribute(attribute) => {
                ReplicationError::SerdeAttribute { name, attribute }
            }
            Unsendable::Undecodable => ReplicationError::Undecodable(name),
            Unsendable::TooLarge(max_bytes) => ReplicationError::ValueTooLarge { name, max_bytes },
        }
    }
}
