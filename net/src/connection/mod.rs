//! Connections: the handshake, encryption, acknowledgements and messages.
//!
//! A [`Listener`] and its [`Dialer`]s exchange numbered datagrams. Each carries a body from the
//! layer above, acknowledgements, and any messages that are due. `docs/security.md` describes the
//! handshake and what it protects, and `congestion` how much may be sent.

mod channel;
mod congestion;
mod crypto;
mod dialer;
mod fragment;
mod handshake;
mod listener;
mod packet;
mod reason;
mod registry;
mod session;
#[cfg(test)]
mod tests;

pub use channel::LinkStats;
pub(crate) use channel::{Connection, MAX_BODY, MAX_RELIABLE, MAX_UNRELIABLE, QueueFull, Window};
pub(crate) use congestion::Pace;
pub(crate) use dialer::{Dialer, DialerEvent};
pub use handshake::{Access, Credential, InvalidToken, Token};
pub(crate) use handshake::{DialerConfig, Identity, ListenerConfig};
pub(crate) use listener::{Listener, ListenerEvent};
pub use reason::DisconnectReason;
#[cfg(test)]
pub(crate) use registry::Peer;
