//! Moves between client and server: their packet, the server's buffer, and the answer.

mod answer;
mod buffer;
mod packet;

use std::time::Duration;

pub(crate) use answer::{Answer, Arrival, MAX_STATE_BYTES};
pub use buffer::Move;
pub(crate) use buffer::MoveBuffer;
pub(crate) use packet::{MAX_INPUT_BYTES, MovePacket, WireMove};

/// How long past its tick a move is waited for, before the server runs that tick without it.
pub(crate) const PATIENCE: Duration = Duration::from_millis(250);
/// How many moves a packet repeats. Any older one would be void by the time that it arrived.
pub(crate) const REPEATED: Duration = Duration::from_millis(400);
/// How many moves a client saves, and how far ahead or behind the server keeps them.
pub(crate) const QUEUED: Duration = Duration::from_secs(3);
