//! Replicated state and RPCs.
//!
//! The server holds entities, each with at most one value, a *component*, of each replicated type.
//! In each snapshot it sends a client only what has changed since the last snapshot that the client
//! acknowledged. Nothing is ever resent: after a loss, the next snapshot simply covers more.
//!
//! # Words
//!
//! | Here | Meaning | In Unreal |
//! |---|---|---|
//! | rule | Who gets one type, and in what form. Its index names the type on the wire. | replication condition |
//! | relevant | Near enough to a client, and let through by the game's filter | relevant |
//! | scope | The entities that the server is replicating to one client | its actor channels |
//! | scope span | One entity's unbroken time in one client's scope | a channel's life |
//! | entry | One entity's part of a snapshot | bunch |
//! | baseline | The snapshot that a delta builds on. There is one for each client and entity. | |
//! | sample | A component's value at one tick, kept as a baseline, to draw from and to rewind to | |
//! | public | A component that every client but the owner gets, so one encoding serves them all | shared serialisation |
//! | slot, block | An entity's index; 64 slots in a row. A set of entities in a block is one `u64`. | |
//!
//! # An entity's life in one client's scope
//!
//! | State | Each snapshot carries | Until |
//! |---|---|---|
//! | opening | a `Whole` entry: every component that the client may hold | one is acknowledged |
//! | open | a `Delta` entry, if anything has changed since the baseline | the entity is despawned or stops being relevant |
//! | closing | a `Gone` entry, or a `Despawn` entry with its last samples | one is acknowledged |
//!
//! A delta can only change values. If the owner changes, or the set of components that the client
//! may hold, the entity goes back to opening.
//!
//! # One snapshot, on the server
//!
//! 1. The game writes to the [`Store`], which marks what changed in its dirty masks.
//! 2. For each client, [`InterestGrid`] finds the relevant entities. Then
//!    [`ClientReplication::update_scope`] opens and closes entities, and notes which have changes
//!    that the client has not acknowledged.
//! 3. Each client requests the deltas that it needs. The [`Encoder`] encodes each entity's public
//!    components once for each baseline, however many clients share that baseline.
//! 4. For each client, its [`Outbox`] releases the RPCs whose entities it holds. The [`SendList`]
//!    lists its entries, keeps the most urgent if they exceed its budget, and copies them into
//!    datagrams. Its [`SentLog`] records which entities each datagram held.
//! 5. Later an ack names a datagram. [`ClientReplication::handle_ack`] looks it up in that log, and
//!    moves those entities' baselines and states on.
//!
//! On the client, [`Replica::apply`] reads each datagram as it comes, in any order. When a shot names
//! the datagrams that its frame had, [`Seen`] uses the same log to find the samples that it drew.
//!
//! # Files
//!
//! Each imports only from those before it.
//!
//! | Job | Files |
//! |---|---|
//! | Basics | `limits`, `error`, `block`, `slot_ticks`, `quantised`, `value` |
//! | Rules | `row`, `rules`, `table` |
//! | The wire | `wire_sample`, `entry`, `identity`, `call` |
//! | The client | `change`, `retention`, `replica` |
//! | The server's entities | `entity`, `dirty_masks`, `slot_allocator`, `removed`, `store`, `interest` |
//! | One client's scope | `scope_entry`, `visibility`, `scope_history`, `scope_block`, `sent_log`, `starvation` |
//! | Sending | `fast_delta`, `encoder`, `client_replication`, `send_list`, `outbox` |
//! | Rewinding | `seen` |

mod block;
mod call;
mod change;
mod client_replication;
mod dirty_masks;
mod encoder;
mod entity;
mod entry;
mod error;
mod fast_delta;
mod identity;
mod interest;
mod limits;
mod outbox;
mod quantised;
mod removed;
mod replica;
mod retention;
mod row;
mod rules;
mod scope_block;
mod scope_entry;
mod scope_history;
mod seen;
mod send_list;
mod sent_log;
mod slot_allocator;
mod slot_ticks;
mod starvation;
mod store;
mod table;
mod value;
mod visibility;
mod wire_sample;

pub use call::Call;
pub(crate) use call::Message;
pub use change::Change;
pub(crate) use client_replication::{ClientReplication, Filter};
pub(crate) use encoder::Encoder;
pub use error::ReplicationError;
pub use interest::Interest;
pub(crate) use interest::InterestGrid;
pub(crate) use limits::CALL_BURST_SECONDS;
pub(crate) use outbox::{Outbox, UnreliableMulticasts};
pub use quantised::{Field, Quantised};
pub(crate) use replica::{Replica, Update};
pub(crate) use row::Route;
pub use row::Viewer;
pub use rules::{Rpc, Rule, Rules};
pub(crate) use seen::Seen;
pub(crate) use send_list::SendList;
pub(crate) use sent_log::{Content, SentLog};
pub(crate) use slot_allocator::Pool;
pub(crate) use store::Store;
pub(crate) use table::Table;
