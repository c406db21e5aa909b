//! The handshake, which takes a client from an unverified address to shared keys.
//!
//! 1. The client sends a padded `Hello`, and gets a `Challenge` with a cookie. The server stores
//!    nothing.
//! 2. The client sends `Connect` with the cookie and the first Noise message, and gets `Accept` or
//!    `Refuse`. It is now *pending*.
//! 3. The client's first sealed datagram proves that the `Connect` was not a replay, and makes it a
//!    peer.
//!
//! If the server keeps places, `Accept` also holds a token. A client that has timed out takes the same
//! steps with that token in place of its credential, and gets its own slot back.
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
pub(crate) use message::{Identity, JoinOptions};
pub(crate) use server::ListenerConfig;
pub(super) use server::{Incoming, PendingClient, Request, ServerHandshake};
pub(super) use token::Ticket;
pub use token::{InvalidToken, Token};
