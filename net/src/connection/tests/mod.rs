//! Both ends together, on a made-up clock.

mod bad_links;
mod every_transport;
mod harness;
mod hostile;
mod joining;
#[cfg(feature = "laminar")]
mod sockets;
