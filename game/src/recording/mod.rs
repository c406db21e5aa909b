//! A match in a file.
//!
//! A [`Recorder`] writes two things side by side. The inputs, with hashes of what came of them, let
//! [`verify`] and [`Playback`] simulate the match again. The facts, which a [`MatchLog`] reads, need no
//! simulation, so they outlive the release that wrote them.

mod error;
pub mod format;
mod hashes;
mod inputs;
mod match_log;
mod playback;
mod replay;
mod setup;
mod write;

pub use error::{Error, Fault};
pub use match_log::{Ending, MatchLog, Participant};
pub use playback::Playback;
pub use replay::{Verified, verify};
pub use write::{Pace, Recorder};
