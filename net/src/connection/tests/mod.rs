//! Both ends together, on a made-up clock.

mod bad_links;
mod every_transport;
mod hostile;
mod joining;
mod rig;
#[cfg(feature = "laminar")]
mod sockets;
