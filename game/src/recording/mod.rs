//! A match in a file.
//!
//! A [`Recorder`] writes three things side by side:
//!
//! - The inputs, with hashes of what came of them, let [`verify`] simulate the match again.
//! - `net`'s shot log says how each shot was judged. A [`MatchLog`] reads it, or the *facts* that an
//!   older file has in its place.
//! - The pictures hold all that is drawn in each tick. A [`Playback`] turns them into frames.
//!
//! The log and the pictures need no simulation, so they outlive the release that wrote them. [`mod@format`]
//! has the stored types, which share nothing with the simulation; `inputs`, `encounters`, `capture`,
//! `facts` and `setup` translate between the two.

mod capture;
mod encounters;
mod error;
mod facts;
pub mod format;
mod hashes;
mod inputs;
mod match_log;
mod playback;
mod replay;
mod setup;
mod words;
mod write;

pub use error::{Error, Fault};
pub use match_log::{Ending, MatchLog};
pub use playback::Playback;
pub use replay::{Verified, verify};
pub use write::{Pace, Recorder};
