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
/// How early a move may come. A client that is further ahead has lost the server's time.
pub(crate) const EARLIEST: Duration = Duration::from_millis(500);
/// How many moves a client saves, and how far behind the server will catch up from.
pub(crate) const QUEUED: Duration = Duration::from_secs(3);
