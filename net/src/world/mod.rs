//! What a step can do besides changing its player's state.
//!
//! A [`WorldMovement`] gets a [`StepWorld`] (`step`), which is the same on the client, in a replay
//! and on the server. It offers three things.
//!
//! # Reading replicated entities
//!
//! A move reads them as its client drew them: its *picture* (`picture`).
//!
//! - The client takes the values from its replica, and saves them beside the move for replays. If the
//!   step found anything, the move carries a *read view*: the time drawn and the datagrams applied.
//! - The server checks that view as it does a shot's, and rewinds to it (`rewound`). A move with no
//!   read view reads at the client's usual view delay, so leaving the view out hides nothing.
//!
//! # Predicted entities
//!
//! A client's [`WorldState`] (`state`) lists the entities that it predicts. Like the player's state,
//! it is saved after each move, is covered by the checksum, and comes back in a correction (`wire`).
//! So a spawn or a possession that the server refuses is undone like any other misprediction.
//!
//! After each move, the server writes that list to the replicated entities. A spawned entity has a
//! *provisional id*, which both ends derive from the move's tick. Its replicated copy has another id,
//! and a hidden component that names the provisional one. An [`Alias`] pairs the two.
//!
//! The replicated copy is a round trip behind. So an entity stays in the list for a while after it is
//! released or despawned, and hides that copy until the copy has caught up.
//!
//! # Events
//!
//! A step emits [`StepEvent`]s (`event`). The world state holds a running hash of them, so equal
//! checksums mean that both ends emitted the same ones. While the checksums differ, the server lists
//! its own in each move ack. The client's `event_ledger` matches that list, and the events of each
//! replay, with those that it has played.
//!
//! `check` runs all of this with no network, for tests.

mod check;
mod event;
mod named_events;
mod nearby;
mod picture;
mod rewound;
mod saved_picture;
mod state;
mod state_pair;
mod steering;
mod step;
mod wire;

pub use check::{Checked, Divergence, WorldInput, check_in_world, check_replay, check_wire};
pub(crate) use event::MAX_EVENT_BYTES;
pub use event::{EventStage, StepEvent};
pub(crate) use named_events::NamedEvents;
pub(crate) use nearby::Nearby;
pub(crate) use picture::Picture;
pub(crate) use rewound::RewoundPicture;
pub(crate) use saved_picture::{ReadTypes, ReplicaSource, SavedPicture};
pub(crate) use state::{Alias, End, Entry, WorldState};
pub use state_pair::StatePair;
pub(crate) use steering::Steering;
pub(crate) use step::{MoveContext, SoFar};
pub use step::{StepWorld, WorldMovement};
pub(crate) use wire::{MAX_LISTED_EVENT_BYTES, WorldReport};
