//! Takes datagrams across one direction of a link: the bottleneck first, then loss and delay.

use std::time::Duration;

use super::bottleneck::Bottleneck;
use super::link::{Arrivals, Direction, Link};
use super::loss::LossModel;

/// The IPv4 and UDP headers, which take up a bottleneck as the payload does.
const HEADER_BYTES: usize = 28;

/// One transport's queue in one direction of a [`Link`]. The link holds the settings, the random
/// numbers and the statistics. The datagrams stay here, so that several transports can share one
/// link.
///
/// `A` is the address that travels with each datagram. The `arrive` callbacks are called for each
/// copy that gets through, with its arrival time, which may be in the future. The link's lock is
/// not held during those calls.
#[derive(Debug)]
pub(super) struct LinkPath<A> {
    link: Link,
    direction: Direction,
    /// The bytes of UDP payload that the transport adds to each datagram.
    overhead: usize,
    bottleneck: Bottleneck<A>,
    loss: LossModel,
    /// The datagram that last left the bottleneck.
    payload: Vec<u8>,
}

impl<A: Copy> LinkPath<A> {
    pub fn new(link: Link, direction: Direction, overhead: usize) -> Self {
        Self {
            link,
            direction,
            overhead,
            bottleneck: Bottleneck::new(),
            loss: LossModel::default(),
            payload: Vec::new(),
        }
    }

    /// Another path through the same link.
    pub fn empty_copy(&self) -> Self {
        Self::new(self.link.clone(), self.direction, self.overhead)
    }

    /// Whether a datagram that enters at `now` affects later ones, through a queue or a burst.
    pub fn keeps_state_at(&self, now: Duration) -> bool {
        let link = self.link.state();
        let released = link.release_time(self.direction, now);
        !link.capacity(self.direction).is_unlimited_at(released)
            || !link.lane(self.direction).burst.is_zero()
    }

    pub fn bottleneck(&self) -> &Bottleneck<A> {
        &self.bottleneck
    }

    /// Whether datagrams are waiting, so that [`advance`](Self::advance) has work to do.
    pub fn has_backlog(&self) -> bool {
        !self.bottleneck.is_empty()
    }

    /// The fast path for when there is no bottleneck. If the datagram would have to queue, this
    /// returns `None` and does nothing. Unlike [`carry`](Self::carry), it may be called ahead of
    /// time and out of order.
    pub fn carry_unqueued(&mut self, datagram: &[u8], now: Duration) -> Option<Arrivals> {
        let direction = self.direction;
        let udp_bytes = datagram.len() + self.overhead;
        let mut link = self.link.state();
        let released = link.release_time(direction, now);
        if self.has_backlog() || !link.capacity(direction).is_unlimited_at(released) {
            return None;
        }
        if !link.accepts(direction, datagram, udp_bytes, now) {
            return Some([None; 2]);
        }
        link.stats(direction).count_crossing(udp_bytes + HEADER_BYTES, Duration::ZERO);
        Some(link.propagate(direction, &mut self.loss, released))
    }

    /// Takes in a datagram that enters the link at `now`.
    pub fn carry(
        &mut self,
        address: A,
        datagram: &[u8],
        now: Duration,
        mut arrive: impl FnMut(Duration, A, &[u8]),
    ) {
        // What has left by now must not count against the queue's limit.
        self.advance(now, &mut arrive);
        if let Some(arrivals) = self.carry_unqueued(datagram, now) {
            arrivals.into_iter().flatten().for_each(|time| arrive(time, address, datagram));
        } else {
            self.enqueue(address, datagram, now);
            self.advance(now, arrive);
        }
    }

    /// Runs the bottleneck up to `now`.
    pub fn advance(&mut self, now: Duration, mut arrive: impl FnMut(Duration, A, &[u8])) {
        while let Some((address, arrivals)) = self.next_departure(now) {
            arrivals.into_iter().flatten().for_each(|time| arrive(time, address, &self.payload));
        }
    }

    /// Empties the queue in order, with no loss or delay.
    pub fn drain(&mut self, mut take: impl FnMut(A, &[u8])) {
        while let Some(address) = self.bottleneck.take_head(&mut self.payload) {
            take(address, &self.payload);
        }
    }

    fn enqueue(&mut self, address: A, datagram: &[u8], now: Duration) {
        let direction = self.direction;
        let udp_bytes = datagram.len() + self.overhead;
        let wire_bytes = udp_bytes + HEADER_BYTES;
        let mut link = self.link.state();
        if !link.accepts(direction, datagram, udp_bytes, now) {
            return;
        }
        if self.bottleneck.has_room(wire_bytes, link.lane(direction).queue_bytes) {
            self.bottleneck.push(address, datagram, wire_bytes, link.release_time(direction, now));
        } else {
            link.stats(direction).dropped += 1;
        }
    }

    fn next_departure(&mut self, now: Duration) -> Option<(A, Arrivals)> {
        if !self.has_backlog() {
            return None;
        }
        let direction = self.direction;
        let mut link = self.link.state();
        let departure = self.bottleneck.pop(link.capacity(direction), now, &mut self.payload)?;
        link.stats(direction).count_crossing(departure.wire_bytes, departure.wait);
        Some((departure.address, link.propagate(direction, &mut self.loss, departure.time)))
    }
}
