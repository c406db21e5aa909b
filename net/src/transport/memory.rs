//! A network inside one process.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::address::{memory_address, memory_number};
use super::delay::DelayQueue;
use super::link::{Direction, Link};
use super::{MAX_DATAGRAM, Transport, deliver};

/// A network with no sockets, for tests, bots and the host of a listen server. Clones are handles
/// to the same network.
///
/// It keeps its own clock and ignores those of its users, so a client may run fast or stall while
/// its datagrams stay in flight. A network without delays needs no [`set_time`](Self::set_time).
#[derive(Clone, Debug)]
pub struct MemoryNetwork {
    shared: Arc<Mutex<Network>>,
    encrypted: bool,
}

#[derive(Debug, Default)]
struct Network {
    now: Duration,
    endpoints: Vec<Option<Endpoint>>,
    /// From the number in an address to an index into `endpoints`.
    routes: BTreeMap<u64, usize>,
    last_number: u64,
}

#[derive(Debug)]
struct Endpoint {
    number: u64,
    link: Option<Link>,
    inbox: DelayQueue,
}

/// One end on a [`MemoryNetwork`]. Dropping it frees its address; what it sent still arrives.
#[derive(Debug)]
pub struct MemoryTransport {
    network: MemoryNetwork,
    index: usize,
}

impl MemoryNetwork {
    /// A network that carries the same bytes as plain UDP would, encryption included. Without the
    /// `udp` feature there is no cipher, and this is [`unencrypted`](Self::unencrypted).
    pub fn new() -> Self {
        Self { shared: Arc::default(), encrypted: cfg!(feature = "udp") }
    }

    /// A network whose connections skip the cipher and its 16 bytes a datagram.
    pub fn unencrypted() -> Self {
        Self { shared: Arc::default(), encrypted: false }
    }

    /// Sets the network's clock, by which datagrams leave and arrive.
    pub fn set_time(&self, now: Duration) {
        self.lock().now = now;
    }

    /// An end at a new address, with no delay or loss of its own.
    pub fn bind(&self) -> MemoryTransport {
        self.bind_new(None)
    }

    /// An end at a new address, whose datagrams pass through `link` in both directions.
    pub fn bind_through(&self, link: Link) -> MemoryTransport {
        self.bind_new(Some(link))
    }

    /// An end at an address that this network gave out and that is free again, as when a program
    /// restarts on the same port.
    pub fn rebind(&self, address: SocketAddr, link: Option<Link>) -> io::Result<MemoryTransport> {
        let mut network = self.lock();
        let number = memory_number(address).filter(|&number| number <= network.last_number);
        let number = number.ok_or(io::ErrorKind::AddrNotAvailable)?;
        if network.routes.contains_key(&number) {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        Ok(MemoryTransport { network: self.clone(), index: network.attach(number, link) })
    }

    /// Moves the end at `address` to a new address, as a router might, and returns that. What was
    /// on its way to the old address is lost. `None` if nothing is bound there.
    pub fn change_address(&self, address: SocketAddr) -> Option<SocketAddr> {
        let mut network = self.lock();
        let index = network.routes.remove(&memory_number(address)?)?;
        let number = network.new_number();
        network.routes.insert(number, index);
        let endpoint = network.endpoint(index);
        endpoint.number = number;
        endpoint.inbox = DelayQueue::default();
        Some(memory_address(number))
    }

    fn bind_new(&self, link: Option<Link>) -> MemoryTransport {
        let mut network = self.lock();
        let number = network.new_number();
        MemoryTransport { network: self.clone(), index: network.attach(number, link) }
    }

    fn lock(&self) -> MutexGuard<'_, Network> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for MemoryNetwork {
    fn default() -> Self {
        Self::new()
    }
}

impl Network {
    fn new_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn attach(&mut self, number: u64, link: Option<Link>) -> usize {
        let index = self.endpoints.iter().position(Option::is_none).unwrap_or_else(|| {
            self.endpoints.push(None);
            self.endpoints.len() - 1
        });
        self.endpoints[index] = Some(Endpoint { number, link, inbox: DelayQueue::default() });
        self.routes.insert(number, index);
        index
    }

    fn endpoint(&mut self, index: usize) -> &mut Endpoint {
        self.endpoints[index].as_mut().expect("an endpoint lives as long as its transport")
    }
}

impl Endpoint {
    fn carry(&self, direction: Direction, datagram: &[u8], now: Duration) -> [Option<Duration>; 2] {
        self.link.as_ref().map_or([Some(now), None], |link| link.carry(direction, datagram, now))
    }
}

impl Transport for MemoryTransport {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _now: Duration) {
        let datagram = if datagram.len() > MAX_DATAGRAM { &[] } else { datagram };
        let mut network = self.network.lock();
        let now = network.now;
        let sender = network.endpoint(self.index);
        let from = memory_address(sender.number);
        let halfway = sender.carry(Direction::Outgoing, datagram, now);
        let Some(&index) = memory_number(to).and_then(|to| network.routes.get(&to)) else { return };
        let receiver = network.endpoint(index);
        for time in halfway.into_iter().flatten() {
            for due in receiver.carry(Direction::Incoming, datagram, time).into_iter().flatten() {
                receiver.inbox.push(due, from, datagram);
            }
        }
    }

    fn receive(&mut self, buffer: &mut [u8], _now: Duration) -> Option<(SocketAddr, usize)> {
        let mut network = self.network.lock();
        let now = network.now;
        let (from, datagram) = network.endpoint(self.index).inbox.pop(now)?;
        Some((from, deliver(datagram, buffer)))
    }

    fn local_addr(&self) -> SocketAddr {
        memory_address(self.network.lock().endpoint(self.index).number)
    }

    fn needs_encryption(&self) -> bool {
        self.network.encrypted
    }

    fn reaches(&self, address: SocketAddr) -> bool {
        memory_number(address).is_some()
    }

    fn name(&self) -> &'static str {
        "memory"
    }
}

impl Drop for MemoryTransport {
    fn drop(&mut self) {
        let mut network = self.network.lock();
        if let Some(endpoint) = network.endpoints[self.index].take() {
            network.routes.remove(&endpoint.number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{LinkProfile, delay};
    use super::*;

    const ZERO: Duration = Duration::ZERO;

    #[test]
    fn datagrams_travel_by_the_networks_clock_and_outlive_their_sender() {
        let network = MemoryNetwork::new();
        let mut server = network.bind();
        let mut client = network.bind_through(Link::new(LinkProfile::AVERAGE, 1));
        let from = client.local_addr();
        client.send(server.local_addr(), b"hi", Duration::from_secs(99));
        drop(client);
        assert_eq!(server.receive(&mut [0; 8], Duration::from_secs(999)), None);
        network.set_time(Duration::from_millis(60));
        assert_eq!(server.receive(&mut [0; 8], ZERO), Some((from, 2)));
    }

    #[test]
    fn an_address_is_bound_once_at_a_time() {
        let network = MemoryNetwork::new();
        let first = network.bind();
        let address = first.local_addr();
        assert_eq!(network.rebind(address, None).unwrap_err().kind(), io::ErrorKind::AddrInUse);
        assert_eq!(network.change_address(address), Some(first.local_addr()));
        assert_eq!(network.rebind(address, None).unwrap().local_addr(), address);
    }

    #[test]
    fn a_full_inbox_loses_the_newest() {
        let network = MemoryNetwork::new();
        let mut end = network.bind();
        for n in 0..delay::CAPACITY + 10 {
            end.send(end.local_addr(), &n.to_le_bytes(), ZERO);
        }
        let mut buffer = 0usize.to_le_bytes();
        for n in 0..delay::CAPACITY {
            end.receive(&mut buffer, ZERO).unwrap();
            assert_eq!(usize::from_le_bytes(buffer), n);
        }
        assert_eq!(end.receive(&mut buffer, ZERO), None);
    }
}
