//! Lag compensation: finding again, on the server, the picture that a shooter saw.
//!
//! Rewinding to a time is not enough for that. A client that lost a snapshot blends across the gap,
//! and draws something that was never in the server's history. So a shot also says which datagrams
//! its frame had, and the server blends the same two samples with the same code.
//!
//! 1. In each tick the server records each value in a [`History`] (`history`). A client files the
//!    samples that reach it in one of its own.
//! 2. To draw a frame, the client finds the two samples around its view time, a [`Between`], and
//!    blends them (`interpolate`).
//! 3. A move that fires carries that frame's [`View`] (`view`): its times and its datagrams.
//! 4. [`Server::check_view`](crate::Server::check_view) clamps what an honest client could not have
//!    seen, and gives a [`CheckedView`].
//! 5. The [`BroadPhase`] (`broad_phase`) finds whatever has recently been near the shot.
//! 6. For each of those, [`Server::ticks_seen`](crate::Server::ticks_seen) lists the snapshots that
//!    the shooter had, and [`History::among`] finds the same two samples among them.
//!    [`Server::rewind`](crate::Server::rewind) does both for a replicated component.
//!
//! Nothing in the live world is moved, so there is nothing to restore. This module knows no entities
//! and no hitboxes: `replicate` and `shots` build on it.

mod broad_phase;
mod history;
mod interpolate;
mod target;
mod view;

pub use broad_phase::BroadPhase;
pub use history::History;
pub use interpolate::{Between, Interpolate, Sample};
pub(crate) use interpolate::{Continuity, MAX_EXTRAPOLATION_SECONDS};
pub use target::Target;
pub use view::{CheckedView, View, ViewFault};
