//! Moves between client and server.
//!
//! A *move* is one tick of a player's input, like Unreal's saved move or Source's user command. It is
//! named by the server tick that it is for, so there is no separate timestamp to verify. A move that
//! carries a [`View`](crate::View) is a *shot*. A move may also carry a [`ReadView`] (`read_view`) and
//! inputs for predicted entities, which the crate's `world` explains.
//!
//! 1. The client sends a [`MovePacket`] (`packet`). It repeats every recent move that the server may
//!    lack, so a lost packet needs no resend, and it has a checksum of the newest predicted state.
//! 2. [`MoveBuffer::handle_packet`] (`buffer`) queues the moves that are new in the client's *input
//!    buffer*, and notes how early or late they came.
//! 3. [`MoveBuffer::poll`] hands each move to the game, never before its tick. A late move is waited
//!    for. After the timeout that tick is *forced*: it runs with no input, and the client's move for
//!    it is *void*.
//! 4. Each snapshot begins with a [`MoveAck`] (`move_ack`). It names the last move run, adds the
//!    server's state unless the checksums agreed, and reports an [`Arrival`], by which the client
//!    steers its clock.
//!
//! This folder's `shots` finds the shots among the void moves, so that the game can answer those too.

mod buffer;
mod cause;
mod move_ack;
mod packet;
mod read_view;
mod shots;

use std::time::Duration;

pub use buffer::Move;
pub(crate) use buffer::MoveBuffer;
pub use cause::CorrectionCause;
pub(crate) use move_ack::{
    AckAssembler, Arrival, MAX_STATE_BYTES, MoveAck, ServerState, WorldPart,
};
pub(crate) use packet::{
    MAX_EXPIRED_SHOTS, MAX_INPUT_BYTES, MAX_MOVES, MAX_STEERING_BYTES, MovePacket, WireMove,
};
pub(crate) use read_view::ReadView;
pub(crate) use shots::MAX_OPEN_SHOTS;

/// A packet repeats moves for this much longer than the server waits for one. Any older move would
/// be void by the time that it arrived.
pub(crate) const REPEATED_BEYOND_TIMEOUT: Duration = Duration::from_millis(150);
/// How early a move may come. A client that is further ahead has lost the server's time.
pub(crate) const EARLIEST: Duration = Duration::from_millis(500);
/// How many moves a client saves, and how far behind the server will catch up from.
pub(crate) const QUEUED: Duration = Duration::from_secs(3);
