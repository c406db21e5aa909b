#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

#[cfg(target_arch = "wasm32")]
mod browser;
mod client;
mod error;
mod hash;
mod inbox;
#[cfg(not(target_arch = "wasm32"))]
mod native;
mod session_state;

pub use client::WebClient;
pub use error::Error;
pub use hash::CertificateHash;
#[cfg(not(target_arch = "wasm32"))]
pub use native::{Certificate, PageServer, WebServer};
pub use session_state::{SessionState, SessionWatch};

/// What QUIC and WebTransport may add to a datagram: a header of 13 bytes, a tag of 16, and 10 for the
/// frame. With it, a datagram fits the 1,200 bytes that every QUIC path carries.
const OVERHEAD: usize = 39;

/// Locks data that is valid after any panic, because each change to it is a single step.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
