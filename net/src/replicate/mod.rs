//! Replicated state and RPCs: the rules, the server's store and scopes, and the client's replica.

mod block;
mod call;
mod change;
mod client_replication;
mod dirty_masks;
mod encoder;
mod entry;
mod error;
mod fast_delta;
mod interest;
mod outbox;
mod quantised;
mod replica;
mod rules;
mod scope_block;
mod scope_entry;
mod send_list;
mod sent_log;
mod slot_allocator;
mod slot_ticks;
mod starvation;
mod store;
mod table;
mod value;

pub use call::Call;
pub(crate) use call::Message;
pub use change::Change;
pub(crate) use client_replication::{ClientReplication, Filter};
pub(crate) use encoder::Encoder;
pub use error::ReplicationError;
pub use interest::Interest;
pub(crate) use interest::InterestGrid;
pub(crate) use outbox::{Outbox, UnreliableMulticasts};
pub use quantised::{Field, Quantised};
pub(crate) use replica::{Replica, Update};
pub use rules::{Rpc, Rule, Rules, Viewer};
pub(crate) use send_list::SendList;
pub(crate) use sent_log::{Content, SentLog};
pub(crate) use slot_allocator::Pool;
pub(crate) use store::Store;
pub(crate) use table::{Route, Table};

/// A client may make this many seconds' worth of one RPC's calls at once.
pub(crate) const CALL_BURST_SECONDS: f32 = 2.0;
/// The most entities that exist at once.
const MAX_ENTITIES: usize = 16_384;
/// The most that one entity's components may take, so that it always fits one datagram.
const MAX_ENTITY_BYTES: usize = 1000;
