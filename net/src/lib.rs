//! Netcode for shooters.

mod connection;
mod flags;
mod time;
pub mod transport;

pub use connection::{Access, Credential, DisconnectReason, InvalidToken, LinkStats, Token};
pub use flags::MoveFlags;
pub use time::{InvalidTickRate, Moment, Tick, TickRate};
