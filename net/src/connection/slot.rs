//! One peer's place on the server.

use std::time::Duration;

use super::handshake::{AttemptId, Ticket};
use super::session::Session;

/// It keeps its session after a disconnect, so that the last messages and statistics can still be read.
pub(super) struct Slot {
    pub session: Session,
    pub attempt: AttemptId,
    pub state: SlotState,
    pub is_spectator: bool,
    /// The level in its handshake was still the server's when it joined.
    pub has_level: bool,
    pub reconnect_ticket: Option<Ticket>,
    /// Of the token that it joined with, until it has loaded its first level.
    pub returnable_ticket: Option<Ticket>,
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
}
