//! Netcode for shooters.

mod flags;
mod time;

pub use flags::MoveFlags;
pub use time::{InvalidTickRate, Moment, Tick, TickRate};
