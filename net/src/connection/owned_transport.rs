//! A transport that lets its owner be `Sync`, though it need only be `Send` itself.

use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};

use crate::transport::Transport;

pub(super) struct OwnedTransport(Mutex<Box<dyn Transport + Send>>);

impl OwnedTransport {
    pub fn new(transport: Box<dyn Transport + Send>) -> Self {
        OwnedTransport(Mutex::new(transport))
    }

    /// Takes no lock, because the borrow is exclusive.
    #[inline]
    pub fn get(&mut self) -> &mut dyn Transport {
        &mut **self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).local_addr()
    }
}
