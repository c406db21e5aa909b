//! How a stranger comes to share keys with the server.
//!
//! 1. `Hello`, padded, gets a `Challenge` with a cookie. The server keeps nothing.
//! 2. `Connect` returns the cookie with the first Noise message, and gets `Accept` or `Refuse`.
//! 3. The client's first sealed datagram shows that it is no recording, and makes it a peer.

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
