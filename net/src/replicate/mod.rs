//! Replicated state and RPCs: the rules, the server's store and feeds, and the client's replica.

mod block;
mod call;
mod change;
mod dates;
mod due;
mod encoder;
mod entry;
mod error;
mod feed;
mod interest;
mod mover;
mod news;
mod outbox;
mod quantised;
mod replica;
mod rules;
mod sent_log;
mod slots;
mod starvation;
mod stay;
mod stays;
mod store;
mod table;
mod value;

pub use call::Call;
pub(crate) use call::Message;
pub use change::Change;
pub(crate) use due::Due;
pub(crate) use encoder::Encoder;
pub use error::ReplicationError;
pub(crate) use feed::{Feed, Filter};
pub use interest::Interest;
pub(crate) use interest::Neighbourhood;
pub(crate) use outbox::{Effects, Outbox};
pub use quantised::{Field, Quantised};
pub(crate) use replica::{Replica, Update};
pub use rules::{Rpc, Rule, Rules, Viewer};
pub(crate) use sent_log::{Content, SentLog};
pub(crate) use slots::Pool;
pub(crate) use store::Store;
pub(crate) use table::{Route, Table};

/// A client may make this many seconds' worth of one RPC's calls at once.
pub(crate) const CALL_BURST_SECONDS: f32 = 2.0;
/// The most entities that exist at once.
const MAX_ENTITIES: usize = 16_384;
/// The most that one entity's components may take, so that it always fits one datagram.
const MAX_ENTITY_BYTES: usize = 1000;
