//! Moves between client and server: their packet, the server's buffer, and the move ack.

mod buffer;
mod move_ack;
mod packet;
mod shots;

use std::time::Duration;

pub use buffer::Move;
pub(crate) use buffer::MoveBuffer;
pub(crate) use move_ack::{Arrival, MAX_STATE_BYTES, MoveAck};
pub(crate) use packet::{MAX_EXPIRED_SHOTS, MAX_INPUT_BYTES, MAX_MOVES, MovePacket, WireMove};
pub(crate) use shots::MAX_OPEN_SHOTS;

/// A packet repeats moves for this much longer than the server waits for one. Any older move would
/// be void by the time that it arrived.
pub(crate) const REPEATED_BEYOND_TIMEOUT: Duration = Duration::from_millis(150);
/// How early a move may come. A client that is further ahead has lost the server's time.
pub(crate) const EARLIEST: Duration = Duration::from_millis(500);
/// How many moves a client saves, and how far behind the server will catch up from.
pub(crate) const QUEUED: Duration = Duration::from_secs(3);
