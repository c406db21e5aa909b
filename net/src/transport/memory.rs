//! A network inside one process.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::address::{memory_address, memory_number};
use super::delay::DelayQueue;
use super::link::{Direction, Link};
use super::path::LinkPath;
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
    /// The endpoints that have datagrams at or before a bottleneck. Only these cost anything when
    /// the clock moves.
    backlogged: Vec<usize>,
}

#[derive(Debug)]
struct Endpoint {
    number: u64,
    link: Option<Link>,
    /// Boxed, because it is taken out while it delivers to other endpoints.
    uplink: Option<Box<LinkPath<SocketAddr>>>,
    downlink: Option<Box<LinkPath<SocketAddr>>>,
    /// On their way to the downlink's bottleneck, which must see them in order of arrival.
    approaching: DelayQueue,
    inbox: DelayQueue,
    is_backlogged: bool,
    /// Its transport was dropped. It stays until its uplink has sent what was queued.
    is_closed: bool,
}

/// One end on a [`MemoryNetwork`]. Dropping it frees its address; what it sent still arrives.
#[derive(Debug)]
pub struct MemoryTransport {
    network: MemoryNetwork,
    index: usize,
    waited: Duration,
}

impl MemoryNetwork {
    /// A network that carries the same bytes as plain UDP would, encryption included. Without the
    /// `encryption` feature there is no cipher, and this is [`unencrypted`](Self::unencrypted).
    pub fn new() -> Self {
        Self { shared: Arc::default(), encrypted: cfg!(feature = "encryption") }
    }

    /// A network whose connections skip the cipher and its 16 bytes a datagram.
    pub fn unencrypted() -> Self {
        Self { shared: Arc::default(), encrypted: false }
    }

    /// Sets the network's clock, by which datagrams leave and arrive.
    pub fn set_time(&self, now: Duration) {
        let mut network = self.lock();
        network.now = now;
        network.run_bottlenecks();
    }

    /// Binds an endpoint at a new address, with no delay or loss of its own.
    pub fn bind(&self) -> MemoryTransport {
        self.bind_new(None)
    }

    /// Binds an endpoint at a new address, whose datagrams pass through `link` in both directions.
    pub fn bind_through(&self, link: Link) -> MemoryTransport {
        self.bind_new(Some(link))
    }

    /// Binds an endpoint at an address that this network gave out earlier and that is free again,
    /// as when a program restarts on the same port.
    pub fn rebind(&self, address: SocketAddr, link: Option<Link>) -> io::Result<MemoryTransport> {
        let mut network = self.lock();
        let number = memory_number(address).filter(|&number| number <= network.last_number);
        let number = number.ok_or(io::ErrorKind::AddrNotAvailable)?;
        if network.routes.contains_key(&number) {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        Ok(self.transport(network.attach(number, link)))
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
        endpoint.discard_incoming();
        Some(memory_address(number))
    }

    fn bind_new(&self, link: Option<Link>) -> MemoryTransport {
        let mut network = self.lock();
        let number = network.new_number();
        self.transport(network.attach(number, link))
    }

    fn transport(&self, index: usize) -> MemoryTransport {
        MemoryTransport { network: self.clone(), index, waited: Duration::ZERO }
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
        self.endpoints[index] = Some(Endpoint::new(number, link));
        self.routes.insert(number, index);
        index
    }

    fn endpoint(&mut self, index: usize) -> &mut Endpoint {
        self.endpoints[index].as_mut().expect("an endpoint lives as long as its transport")
    }

    fn send(&mut self, index: usize, to: SocketAddr, datagram: &[u8]) {
        let now = self.now;
        let sender = self.endpoint(index);
        let from = memory_address(sender.number);
        let Some(mut uplink) = sender.uplink.take() else {
            return self.route(now, from, to, datagram);
        };
        uplink.carry(to, datagram, now, |time, to, datagram| self.route(time, from, to, datagram));
        if uplink.has_backlog() {
            self.mark_backlogged(index);
        }
        self.endpoint(index).uplink = Some(uplink);
    }

    /// Hands over a datagram that reaches the receiver's link at `time`.
    fn route(&mut self, time: Duration, from: SocketAddr, to: SocketAddr, datagram: &[u8]) {
        let Some(&index) = memory_number(to).and_then(|to| self.routes.get(&to)) else { return };
        let receiver = self.endpoint(index);
        let arrivals = match &mut receiver.downlink {
            None => Some([Some(time), None]),
            Some(_) if !receiver.approaching.is_empty() => None,
            Some(downlink) => downlink.carry_unqueued(datagram, time),
        };
        if let Some(arrivals) = arrivals {
            arrivals.into_iter().flatten().for_each(|due| receiver.inbox.push(due, from, datagram));
        } else {
            receiver.approaching.push(time, from, datagram);
            self.mark_backlogged(index);
        }
    }

    fn mark_backlogged(&mut self, index: usize) {
        if !std::mem::replace(&mut self.endpoint(index).is_backlogged, true) {
            self.backlogged.push(index);
        }
    }

    /// Brings every bottleneck up to the present. Uplinks go first, because they feed downlinks.
    fn run_bottlenecks(&mut self) {
        let now = self.now;
        for position in 0..self.backlogged.len() {
            let index = self.backlogged[position];
            let sender = self.endpoint(index);
            let from = memory_address(sender.number);
            let Some(mut uplink) = sender.uplink.take() else { continue };
            uplink.advance(now, |time, to, datagram| self.route(time, from, to, datagram));
            self.endpoint(index).uplink = Some(uplink);
        }
        self.backlogged.retain(|&index| {
            let slot = &mut self.endpoints[index];
            if let Some(endpoint) = slot {
                endpoint.run_downlink(now);
                endpoint.is_backlogged = endpoint.has_backlog();
            }
            slot.take_if(|endpoint| endpoint.is_finished());
            slot.as_ref().is_some_and(|endpoint| endpoint.is_backlogged)
        });
    }
}

impl Endpoint {
    fn new(number: u64, link: Option<Link>) -> Self {
        Self {
            number,
            uplink: Self::path(&link, Direction::Outgoing),
            downlink: Self::path(&link, Direction::Incoming),
            link,
            approaching: DelayQueue::default(),
            inbox: DelayQueue::default(),
            is_backlogged: false,
            is_closed: false,
        }
    }

    fn path(link: &Option<Link>, direction: Direction) -> Option<Box<LinkPath<SocketAddr>>> {
        link.clone().map(|link| Box::new(LinkPath::new(link, direction, 0)))
    }

    fn run_downlink(&mut self, now: Duration) {
        let Some(downlink) = &mut self.downlink else { return };
        let mut arrive = |due, from, datagram: &[u8]| self.inbox.push(due, from, datagram);
        while let Some((time, from, datagram)) = self.approaching.pop(now) {
            downlink.carry(from, datagram, time, &mut arrive);
        }
        downlink.advance(now, arrive);
    }

    fn has_backlog(&self) -> bool {
        let mut paths = self.uplink.iter().chain(&self.downlink);
        !self.approaching.is_empty() || paths.any(|path| path.has_backlog())
    }

    fn is_finished(&self) -> bool {
        self.is_closed && !self.is_backlogged
    }

    fn discard_incoming(&mut self) {
        self.downlink = Self::path(&self.link, Direction::Incoming);
        self.approaching = DelayQueue::default();
        self.inbox = DelayQueue::default();
    }
}

impl Transport for MemoryTransport {
    fn send(&mut self, to: SocketAddr, datagram: &[u8], _now: Duration) {
        let datagram = if datagram.len() > MAX_DATAGRAM { &[] } else { datagram };
        self.network.lock().send(self.index, to, datagram);
    }

    fn receive(&mut self, buffer: &mut [u8], _now: Duration) -> Option<(SocketAddr, usize)> {
        let mut network = self.network.lock();
        let now = network.now;
        let endpoint = network.endpoint(self.index);
        // A datagram sent since the clock last moved may already be due, so run the downlink first.
        endpoint.run_downlink(now);
        let (due, from, datagram) = endpoint.inbox.pop(now)?;
        self.waited = now - due;
        Some((from, deliver(datagram, buffer)))
    }

    fn waited(&self) -> Duration {
        self.waited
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
        let endpoint = network.endpoint(self.index);
        let number = endpoint.number;
        endpoint.is_closed = true;
        endpoint.discard_incoming();
        network.routes.remove(&number);
        network.endpoints[self.index].take_if(|endpoint| endpoint.is_finished());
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
