#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod client;
mod connection;
pub mod dynamic;
mod field_types;
mod flags;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
mod handlers;
mod id;
mod level;
mod moves;
mod networked;
mod predict;
mod protocol;
mod replicate;
mod rewind;
mod rounding;
mod schema;
mod server;
pub mod shot_log;
pub mod shots;
pub mod testkit;
mod time;
pub mod transport;
mod wire;
mod world;

pub use client::{Client, ClientConfig, ClientEvent, ClientStats, Correction, DueMove, InputLatch};
#[cfg(any(test, feature = "transport-suite"))]
#[doc(hidden)]
pub use connection::transport_suite;
pub use connection::{Access, Credential, DisconnectReason, InvalidToken, LinkStats, Token};
#[cfg(feature = "derive")]
#[doc(hidden)]
pub use field_types::for_derive as __derive;
pub use flags::MoveFlags;
pub use handlers::Handlers;
#[cfg(feature = "derive")]
#[doc = include_str!("field_types/interpolate.md")]
pub use hindsight_net_derive::Interpolate;
#[cfg(feature = "derive")]
#[doc = include_str!("field_types/quantised.md")]
pub use hindsight_net_derive::Quantised;
pub use id::{ClientId, EntityId};
pub use level::{DownloadError, LevelFile};
pub use moves::{CorrectionCause, Move};
pub use networked::Networked;
pub use predict::{
    Ack, Difference, Located, Movement, Predicted, Predictor, Reconciled, SavedMove, Smoothing,
    StepContext,
};
pub use replicate::{
    Call, Change, Field, Interest, Quantised, ReplicationError, Rpc, Rule, Rules, Viewer,
};
pub use rewind::{Between, BroadPhase, CheckedView, History, Interpolate, Sample, View, ViewFault};
pub use server::{
    CallRefusal, InvalidConfig, LevelConfig, PeerStats, Server, ServerConfig, ServerEvent,
};
pub use time::{InvalidTickRate, Moment, Tick, TickRate};
pub use world::{
    Checked, Divergence, EventStage, StatePair, StepEvent, StepWorld, WorldInput, WorldMovement,
    check_in_world, check_replay, check_wire,
};
