//! The handshake, which takes a client from an unverified address to shared keys.
//!
//! 1. The client sends a padded `Hello`, and gets a `Challenge` with a cookie. The server stores
//!    nothing.
//! 2. The client sends `Connect` with the cookie and the first Noise message, and gets `Accept` or
//!    `Refuse`. It is now *pending*.
//! 3. The client's first sealed datagram proves that the `Connect` was not a replay, and makes it a
//!    peer.
//!
//! The dialer drives a [`ClientHandshake`] with `poll_request` and `handle`. The listener gives
//! each handshake datagram to [`ServerHandshake::handle`], which is cheap. Connect requests then
//! wait in the `backlog`, and a limited number in each round go on to
//! [`ServerHandshake::authenticate`].
//!
//! `message` is the wire format, `cookie` verifies addresses, and `access` and `token` decide who
//! may join.

mod access;
mod backlog;
mod client;
mod cookie;
mod message;
mod server;
mod token;

pub use access::{Access, Credential};
pub(super) use backlog::host;
pub(crate) use client::DialerConfig;
pub(super) use client::{ClientHandshake, Progress};
pub(super) use message::AttemptId;
pub(crate) use message::Identity;
pub(crate) use server::ListenerConfig;
pub(super) use server::{Incoming, PendingClient, Request, ServerHandshake};
pub use token::{InvalidToken, Token};
