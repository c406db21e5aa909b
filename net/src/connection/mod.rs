//! Connections: the handshake, encryption, acknowledgements and messages.
//!
//! The server's [`Listener`] and each client's [`Dialer`] exchange numbered datagrams. Each carries
//! acks, any messages that are due, and a *body* from the layer above: a snapshot or moves. Each
//! tick, call `poll` until it returns `None`, and then `send`.
//!
//! | Module | Job |
//! |---|---|
//! | `listener`, `dialer` | Own the transport, route each datagram and raise events |
//! | `admission` | Gives a joining client a slot, and a reconnecting one its own |
//! | `registry`, `slot` | Find the server's connections by id, by address or by peer |
//! | `handshake`, `crypto` | Verify an address, authenticate the client and agree on keys |
//! | `packet`, `session`, `fragment` | Frame, encrypt and if need be fragment each datagram |
//! | `channel` | Acks, reliable and unreliable messages, link statistics and the MTU |
//! | `congestion` | Decides how much may be sent, and when |
//!
//! An incoming datagram goes from the transport to the listener or dialer. A handshake datagram
//! goes on to `handshake`. Any other is decrypted by its session, and the session's [`Connection`]
//! takes out the acks and messages and returns the body. Sending takes the same steps in reverse.
//!
//! `docs/security.md` describes the handshake and what it protects.

mod admission;
mod channel;
mod congestion;
mod crypto;
mod dialer;
mod fragment;
mod handshake;
#[cfg(any(test, feature = "transport-suite"))]
#[cfg_attr(not(test), expect(dead_code))]
mod harness;
mod listener;
mod owned_transport;
mod packet;
mod reason;
mod registry;
mod session;
mod slot;
#[cfg(test)]
mod tests;
#[cfg(any(test, feature = "transport-suite"))]
pub mod transport_suite;

pub use channel::LinkStats;
pub(crate) use channel::{Connection, MAX_BODY, MAX_RELIABLE, MAX_UNRELIABLE, QueueFull, Window};
pub(crate) use congestion::Pace;
pub(crate) use dialer::{Dialer, DialerEvent};
pub use handshake::{Access, Credential, InvalidToken, Token};
pub(crate) use handshake::{DialerConfig, Identity, JoinOptions, ListenerConfig};
pub(crate) use listener::{Listener, ListenerEvent};
pub use reason::DisconnectReason;
#[cfg(any(test, feature = "transport-suite"))]
pub(crate) use registry::Peer;
pub(crate) use session::Scratch;
pub(crate) use slot::Slot;
