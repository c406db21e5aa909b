//! One peer's place on the server.

use std::net::SocketAddr;
use std::time::Duration;

use super::channel::Connection;
use super::handshake::{AttemptId, Ticket};
use super::session::{Scratch, Session};

/// It keeps its session after a disconnect, so that the last messages and statistics can still be read.
pub(crate) struct Slot {
    pub(super) session: Session,
    pub(super) attempt: AttemptId,
    pub(super) state: SlotState,
    pub(super) is_spectator: bool,
    /// The level in its handshake was still the server's when it joined.
    pub(super) has_level: bool,
    pub(super) reconnect_ticket: Option<Ticket>,
    /// Of the token that it joined with, until it has loaded its first level.
    pub(super) returnable_ticket: Option<Ticket>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SlotState {
    Live,
    /// Its client timed out, and nobody else may have it before this time.
    Kept {
        until: Duration,
    },
    Free,
}

impl Slot {
    #[inline]
    pub fn is_live(&self) -> bool {
        self.state == SlotState::Live
    }

    #[inline]
    pub fn connection(&mut self) -> &mut Connection {
        &mut self.session.connection
    }

    /// As [`Listener::send`](super::Listener::send), with `send` in place of the transport.
    pub fn send(
        &mut self,
        send: impl FnMut(SocketAddr, &[u8]),
        scratch: &mut Scratch,
        body: &[u8],
        message_room: usize,
        now: Duration,
    ) -> usize {
        if self.is_live() { self.session.send(send, scratch, body, message_room, now) } else { 0 }
    }
}
