//! Replicated state and RPCs.
//!
//! The server holds entities, each with at most one value, a *component*, of each replicated type.
//! For each entity it sends a client only what has changed since the client last acknowledged that
//! entity. A lost update is never resent: the next one simply covers more. Only reliable RPCs and
//! streamed components are resent, by `connection`.
//!
//! # Words
//!
//! | Here | Meaning | In Unreal |
//! |---|---|---|
//! | snapshot | All that one client is sent in one tick, and named by that tick. By default every tick has one. | a net update |
//! | datagram | One numbered packet of a snapshot. Each is applied and acknowledged by itself. | packet |
//! | entry | One entity's part of a snapshot. It is never split between datagrams. | bunch |
//! | rule | Who gets one type, and in what form. Its index names the type on the wire, and `rules` is a `u64` with a bit for each index. | replication condition |
//! | relevant | Near enough to a client, and let through by the game's filter | relevant |
//! | scope | The entities that the server is replicating to one client. The client *holds* those that have arrived. | its actor channels |
//! | scope span | One entity's unbroken time in one client's scope | a channel's life |
//! | baseline | The snapshot that a delta builds on, for one client and one entity | |
//! | sample | An interpolated or quantised component's value at one tick. | |
//! | plain | Any other component. A change is sent as the differences of its numbers from its baseline, or as a *patch* on its bytes. | |
//! | streamed | A plain component that is too large for its entity's entry. The entry says that it is there, and reliable messages carry it. | |
//! | history | The samples and logs that the server keeps: the rewind cap (how old a shot may be) plus two seconds | |
//! | public | A component that goes to all who are not the owner, and perhaps to the owner too | shared serialisation |
//! | private | For one client, an entity of which it gets more or less than the public components | |
//! | budget | The bytes that one client may be sent in one snapshot | net speed |
//! | view | What a shot says of the frame that it was fired in: the time drawn, and the datagrams applied | |
//! | slot, block | An entity's index; 64 slots in a row. A set of entities in a block is one `u64`. | |
//!
//! # An entity's life in one client's scope
//!
//! It enters when it is found relevant. That is checked ten times a second, and at once for a new
//! entity or a new owner.
//!
//! | State | Each snapshot carries | Until |
//! |---|---|---|
//! | opening | a `Whole` entry: every component that the client may hold | one is acknowledged |
//! | open | a `Delta` entry, if anything has changed since the baseline | the entity is despawned or stops being relevant |
//! | closing | a `Gone` entry, or a `Despawn` entry with its last samples | one is acknowledged |
//!
//! A delta can only change values. So the entity goes back to opening when it changes owner, or when
//! the client is to gain or lose a component.
//!
//! An open entity has a baseline only while it has a change that is not acknowledged. The baseline
//! begins as the snapshot before that change. It moves forward when a datagram that held the entity
//! is acknowledged, and is dropped once no change is newer.
//!
//! # From `Server::set` to `Client::interpolated`
//!
//! `server/send.rs` drives steps 2 to 4, once for each snapshot.
//!
//! 1. [`Store::set`] stores the value, or a sample of it, under the present tick, and marks the entity
//!    in the dirty masks.
//! 2. For each client, [`InterestGrid`] finds the relevant entities. Then
//!    [`ClientReplication::update_scope`] opens and closes entities, and notes which have changes
//!    that the client has not acknowledged.
//! 3. Each client requests the deltas that it needs. [`SharedDeltas`] encodes each entity's public
//!    components once for each baseline, however many clients share that baseline. Private, opening
//!    and closing entities are encoded for one client alone.
//! 4. For each client, its [`Outbox`] releases the RPCs whose entities it holds. The [`SendList`]
//!    lists its entries and copies them into datagrams. Its [`SentLog`] records which entities each
//!    datagram held.
//! 5. On the client, [`Replica::apply`] reads each datagram as it comes, and files its samples.
//!    `Client::interpolated` blends the two that lie around the time being drawn.
//! 6. Later an ack names the datagram. [`ClientReplication::handle_ack`] looks it up in the log, and
//!    moves those entities' baselines and states on.
//!
//! When a shot comes, [`Seen`] looks its view's datagrams up in the same log, to find the samples that
//! the shooter drew.
//!
//! # When things go wrong
//!
//! | Case | What happens |
//! |---|---|
//! | A datagram is lost | Its entities' baselines and states stay, so the next snapshot covers them again. The client blends across the gap. |
//! | A datagram is overtaken | Where a newer entry has been applied, it only adds samples to draw between, and baselines. `connection` refuses one that is 64 or more behind. |
//! | The entries exceed the budget | The most urgent go. The rest keep their baselines, and grow more urgent as they wait. `server/budget.rs` may also skip a whole snapshot. |
//! | An entity waits for longer than history | Its samples are sent in full. Shots at that time are still judged, but are flagged (`starvation`). |
//!
//! # Files
//!
//! Each imports only from those before it.
//!
//! | Job | Files |
//! |---|---|
//! | Basics | `limits`, `error`, `mistakes`, `block`, `slot_ticks`, `quantised`, `value`, `versions`, `component_data`, `spawn_tag` |
//! | Rules | `row`, `decoded`, `rules`, `table` |
//! | The wire | `wire_sample`, `wire_plain`, `stream_in`, `entry`, `identity`, `call` |
//! | The client | `change`, `retention`, `read_entries`, `replica_slot`, `incoming_entry`, `replica` |
//! | The server's entities | `entity`, `dirty_masks`, `slot_allocator`, `removed`, `store`, `store_write`, `interest` |
//! | One client's scope | `scope_entry`, `visibility`, `scope_history`, `scope_block`, `sent_log`, `starvation` |
//! | Sending | `fast_delta`, `encoder`, `shared_deltas`, `client_replication`, `send_list`, `outbox`, `stream_out` |
//! | Rewinding | `seen` |

mod block;
mod call;
mod change;
mod client_replication;
mod component_data;
mod decoded;
mod described;
mod dirty_masks;
mod encoder;
mod entity;
mod entry;
mod error;
mod fast_delta;
mod identity;
mod incoming_entry;
mod interest;
mod limits;
mod mistakes;
mod outbox;
mod quantised;
mod read_entries;
mod reader;
mod removed;
mod replica;
mod replica_slot;
mod retention;
mod row;
mod rules;
mod scope_block;
mod scope_entry;
mod scope_history;
mod seen;
mod send_list;
mod sent_log;
mod shared_deltas;
mod slot_allocator;
mod slot_ticks;
mod spawn_tag;
mod starvation;
mod store;
mod store_write;
mod stream_in;
mod stream_out;
mod table;
mod value;
mod versions;
mod visibility;
mod wire_plain;
mod wire_sample;

pub use call::Call;
pub(crate) use call::Message;
pub use change::Change;
pub(crate) use client_replication::{ClientReplication, Filter};
pub(crate) use described::Quantiser;
pub use error::ReplicationError;
pub use interest::Interest;
pub(crate) use interest::{InterestGrid, Relevance};
pub(crate) use limits::CALL_BURST_SECONDS;
pub(crate) use outbox::{Outbox, UnreliableMulticasts};
pub use quantised::{Field, Quantised};
pub(crate) use replica::Replica;
pub(crate) use replica_slot::Update;
pub(crate) use row::Route;
pub use row::Viewer;
pub use rules::{Rpc, Rule, Rules};
pub(crate) use seen::Seen;
pub(crate) use send_list::SendList;
pub(crate) use sent_log::{Content, SentLog};
pub(crate) use shared_deltas::SharedDeltas;
pub(crate) use slot_allocator::Pool;
pub(crate) use spawn_tag::SpawnTag;
pub(crate) use store::{SavedValues, Store};
pub(crate) use stream_out::{PatchCache, StreamOut};
pub(crate) use table::{Table, hash_type_name};
