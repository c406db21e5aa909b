//! A transport that hands datagrams to the benchmark, and touches no socket.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hindsight_net::transport::Transport;

use super::contender::Datagrams;

/// Clones are handles to the same port.
#[derive(Clone, Default)]
pub struct Port(Arc<Mutex<PortBuffers>>);

#[derive(Default)]
struct PortBuffers {
    arrived: Datagrams,
    taken: usize,
    sent: Datagrams,
}

/// Both ends know a link by its client's number.
pub fn address_of(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, client as u16 + 1).into()
}

impl Port {
    /// Delivers `arrivals` to this port, runs `work`, and collects what that sends in `outbox`.
    pub fn exchange<'a>(
        &self,
        arrivals: impl Iterator<Item = (usize, &'a [u8])>,
        outbox: &mut Datagrams,
        work: impl FnOnce(),
    ) {
        let mut buffers = self.buffers();
        if buffers.arrived.get(buffers.taken).is_none() {
            buffers.arrived.clear();
            buffers.taken = 0;
        }
        arrivals.for_each(|(client, datagram)| buffers.arrived.push(client, &[datagram]));
        std::mem::swap(&mut buffers.sent, outbox);
        drop(buffers);
        work();
        std::mem::swap(&mut self.buffers().sent, outbox);
    }

    fn buffers(&self) -> MutexGuard<'_, PortBuffers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport for Port {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _: Duration) {
        self.buffers().sent.push(usize::from(to.port()) - 1, &[datagram]);
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> Option<(SocketAddr, usize)> {
        let buffers = &mut *self.buffers();
        let (client, datagram) = buffers.arrived.get(buffers.taken)?;
        buffers.taken += 1;
        buffer[..datagram.len()].copy_from_slice(datagram);
        Some((address_of(client), datagram.len()))
    }

    fn local_addr(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, 0).into()
    }

    fn needs_encryption(&self) -> bool {
        false
    }
}
