//! A transport that hands datagrams to the benchmark, and touches no socket.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hindsight_net::transport::Transport;

use super::contender::Datagrams;

/// Clones are handles to the same port.
#[derive(Clone, Default)]
pub struct Port(Arc<Mutex<Trays>>);

#[derive(Default)]
struct Trays {
    arrived: Datagrams,
    taken: usize,
    sent: Datagrams,
}

/// Both ends know a link by its client's number.
pub fn address_of(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, client as u16 + 1).into()
}

impl Port {
    /// Runs `work`, which finds `arrivals` waiting and whose datagrams go to `outbox`.
    pub fn exchange<'a>(
        &self,
        arrivals: impl Iterator<Item = (usize, &'a [u8])>,
        outbox: &mut Datagrams,
        work: impl FnOnce(),
    ) {
        let mut trays = self.trays();
        if trays.arrived.get(trays.taken).is_none() {
            trays.arrived.clear();
            trays.taken = 0;
        }
        arrivals.for_each(|(client, datagram)| trays.arrived.push(client, &[datagram]));
        std::mem::swap(&mut trays.sent, outbox);
        drop(trays);
        work();
        std::mem::swap(&mut self.trays().sent, outbox);
    }

    fn trays(&self) -> MutexGuard<'_, Trays> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport for Port {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _: Duration) {
        self.trays().sent.push(usize::from(to.port()) - 1, &[datagram]);
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> Option<(SocketAddr, usize)> {
        let trays = &mut *self.trays();
        let (client, datagram) = trays.arrived.get(trays.taken)?;
        trays.taken += 1;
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
