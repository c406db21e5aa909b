//! What a client's session shares with the task that runs it.

use std::sync::{Arc, Mutex};

use crate::inbox::Inbox;
use crate::lock;

/// A level's download fills this, if a frame is slow.
const MAX_WAITING_DATAGRAMS: usize = 2048;

/// How a client's WebTransport session stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SessionState {
    /// QUIC's handshake is under way.
    Opening,
    /// Datagrams can pass.
    Open,
    /// It ended, or never opened, for this reason. Sending a datagram opens another.
    Closed(String),
}

/// Reads the state of a [`WebClient`](crate::WebClient)'s session, after a `Client` has taken the
/// transport.
#[derive(Clone)]
pub struct SessionWatch(Arc<Shared>);

struct Shared {
    state: Mutex<SessionState>,
    inbox: Mutex<Inbox<()>>,
}

impl SessionWatch {
    pub(crate) fn new() -> SessionWatch {
        let inbox = Mutex::new(Inbox::new(MAX_WAITING_DATAGRAMS));
        SessionWatch(Arc::new(Shared { state: Mutex::new(SessionState::Opening), inbox }))
    }

    /// The state at this moment.
    pub fn state(&self) -> SessionState {
        lock(&self.0.state).clone()
    }

    pub(crate) fn set(&self, state: SessionState) {
        *lock(&self.0.state) = state;
    }

    pub(crate) fn inbox(&self) -> std::sync::MutexGuard<'_, Inbox<()>> {
        lock(&self.0.inbox)
    }
}
