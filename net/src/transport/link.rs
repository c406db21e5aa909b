//! A simulated link: its settings, its random numbers and its statistics.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::bottleneck::Capacity;
use super::lane_stats::LaneStats;
use super::loss::LossModel;
use super::profile::{Lane, LinkProfile};
use super::trace::{CapacityTrace, Playback};

/// Which way a datagram travels, as seen from the transport that the [`Link`] was given to; under
/// [`Conditioned::per_peer`](super::Conditioned::per_peer), as seen from its peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Sent by that transport. It takes the profile's [`up`](LinkProfile::up) lane.
    Outgoing,
    /// Sent to that transport. It takes the profile's [`down`](LinkProfile::down) lane.
    Incoming,
}

type Filter = Box<dyn FnMut(Direction, u64, &[u8]) -> bool + Send>;

/// The arrival time of each copy of a datagram: none if it is lost, and two if it is duplicated.
pub(super) type Arrivals = [Option<Duration>; 2];

/// A seeded, simulated link. Clones are handles to the same link, so a test keeps one and
/// changes the conditions while a client owns the transport.
///
/// A datagram meets, in this order: the filter, an outage and the MTU; the bottleneck's queue;
/// then random loss, duplication and delay. Transports that share a link each have their own queue.
///
/// Its times are on the clock of the [`MemoryNetwork`](super::MemoryNetwork), or, inside a
/// [`Conditioned`](super::Conditioned), on the clock of the transport's caller.
#[derive(Clone)]
pub struct Link(Arc<Mutex<State>>);

pub(super) struct State {
    profile: LinkProfile,
    outage_until: Duration,
    hold_until: Duration,
    filter: Option<Filter>,
    /// One for each direction, so that traffic one way does not change the random draws of the
    /// other.
    directions: [DirectionState; 2],
}

struct DirectionState {
    random: Pcg32,
    entered: u64,
    paused_until: Duration,
    trace: Option<Playback>,
    stats: LaneStats,
}

impl Link {
    /// The same seed and the same traffic give the same delays and losses.
    pub fn new(profile: LinkProfile, seed: u64) -> Self {
        let mut seeds = Pcg32::seed_from_u64(seed);
        Self(Arc::new(Mutex::new(State {
            profile,
            outage_until: Duration::ZERO,
            hold_until: Duration::ZERO,
            filter: None,
            directions: [(); 2].map(|()| DirectionState {
                random: Pcg32::from_rng(&mut seeds),
                entered: 0,
                paused_until: Duration::ZERO,
                trace: None,
                stats: LaneStats::default(),
            }),
        })))
    }

    /// Applies to datagrams that enter the link from now on, and to those that are waiting at a
    /// bottleneck. A trace or a pause stays in force.
    pub fn set_profile(&self, profile: LinkProfile) {
        self.state().profile = profile;
    }

    /// Loses every datagram that enters the link, either way, before `time`.
    pub fn outage_until(&self, time: Duration) {
        self.state().outage_until = time;
    }

    /// Holds outgoing datagrams back until `time`, when all of them set off at once.
    pub fn hold_outgoing_until(&self, time: Duration) {
        self.state().hold_until = time;
    }

    /// Stops the bottleneck until `time`. Nothing is lost while its queue has room. The queue then
    /// drains at the link's rate, or at once if it has none. Replaces any earlier pause.
    pub fn pause_until(&self, direction: Direction, time: Duration) {
        self.state().directions[direction as usize].paused_until = time;
    }

    /// From the time `start` on, the bottleneck follows `trace` in place of its lane's
    /// [`kbit`](Lane::kbit), beginning `skip` into the trace. Replaces any earlier trace.
    pub fn set_trace(
        &self,
        direction: Direction,
        trace: CapacityTrace,
        start: Duration,
        skip: Duration,
    ) {
        self.state().directions[direction as usize].trace = Some(Playback { trace, start, skip });
    }

    /// Returns the bottleneck to its lane's [`kbit`](Lane::kbit).
    pub fn clear_trace(&self, direction: Direction) {
        self.state().directions[direction as usize].trace = None;
    }

    /// The statistics since the link was made, or since [`reset_stats`](Self::reset_stats).
    pub fn stats(&self, direction: Direction) -> LaneStats {
        self.state().stats(direction).clone()
    }

    /// Resets the statistics of both directions to zero.
    pub fn reset_stats(&self) {
        for direction in &mut self.state().directions {
            direction.stats = LaneStats::default();
        }
    }

    /// Shows `filter` every datagram that enters the link, with its number in that direction
    /// (from 0), and loses those for which it returns true. Replaces any earlier filter.
    ///
    /// The filter runs under a lock, so it must not call this link or its network.
    pub fn drop_if(&self, filter: impl FnMut(Direction, u64, &[u8]) -> bool + Send + 'static) {
        self.state().filter = Some(Box::new(filter));
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    pub fn lane(&self, direction: Direction) -> &Lane {
        match direction {
            Direction::Outgoing => &self.profile.up,
            Direction::Incoming => &self.profile.down,
        }
    }

    pub fn capacity(&self, direction: Direction) -> Capacity<'_> {
        let state = &self.directions[direction as usize];
        Capacity {
            kbit: self.lane(direction).kbit,
            trace: state.trace.as_ref(),
            paused_until: state.paused_until,
        }
    }

    pub fn stats(&mut self, direction: Direction) -> &mut LaneStats {
        &mut self.directions[direction as usize].stats
    }

    /// When a datagram that enters at `now` reaches the bottleneck. That is later than `now` during
    /// a hold.
    pub fn release_time(&self, direction: Direction, now: Duration) -> Duration {
        match direction {
            Direction::Outgoing => now.max(self.hold_until),
            Direction::Incoming => now,
        }
    }

    /// Whether a datagram gets past the filter, an outage and the MTU. Call it once for each.
    pub fn accepts(
        &mut self,
        direction: Direction,
        datagram: &[u8],
        udp_bytes: usize,
        now: Duration,
    ) -> bool {
        let is_too_long = self.lane(direction).mtu.is_some_and(|mtu| udp_bytes > mtu);
        let DirectionState { entered, stats, .. } = &mut self.directions[direction as usize];
        let chosen = self.filter.as_mut().is_some_and(|drop| drop(direction, *entered, datagram));
        *entered += 1;
        let is_lost = chosen || is_too_long || now < self.outage_until;
        stats.lost += u64::from(is_lost);
        !is_lost
    }

    /// Draws the loss, duplication and delay of a datagram that leaves the bottleneck at
    /// `departure`. Seeded tests depend on the number and order of these draws.
    pub fn propagate(
        &mut self,
        direction: Direction,
        loss_model: &mut LossModel,
        departure: Duration,
    ) -> Arrivals {
        let LinkProfile { min_delay, max_delay, loss, duplicate, .. } = self.profile;
        let burst = self.lane(direction).burst;
        let DirectionState { random, stats, .. } = &mut self.directions[direction as usize];
        if loss_model.is_lost(loss, burst, departure, random) {
            stats.lost += 1;
            return [None; 2];
        }
        let twice = random.random::<f64>() < duplicate;
        let spread_ns = max_delay.saturating_sub(min_delay).as_nanos() as u64;
        let mut arrival = || {
            let jitter = Duration::from_nanos(random.random_range(0..=spread_ns));
            departure.saturating_add(min_delay).saturating_add(jitter)
        };
        [Some(arrival()), twice.then(arrival)]
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.state().profile).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::super::path::LinkPath;
    use super::*;

    impl Link {
        fn carry(&self, direction: Direction, datagram: &[u8], now: Duration) -> Arrivals {
            let mut path = LinkPath::<()>::new(self.clone(), direction, 0);
            path.carry_unqueued(datagram, now).expect("the link has no bottleneck")
        }
    }

    fn fates(seed: u64) -> Vec<[Option<Duration>; 2]> {
        let link = Link::new(LinkProfile::AWFUL, seed);
        (0..20_000).map(|_| link.carry(Direction::Outgoing, &[], Duration::ZERO)).collect()
    }

    #[test]
    fn a_link_keeps_to_its_profile() {
        let fates = fates(1);
        let lost = fates.iter().filter(|fate| fate[0].is_none()).count();
        let doubled = fates.iter().filter(|fate| fate[1].is_some()).count();
        assert!((3800..4200).contains(&lost), "{lost} lost");
        assert!((260..380).contains(&doubled), "{doubled} doubled");
        let delays = || fates.iter().flatten().flatten().map(Duration::as_millis);
        assert_eq!((delays().min(), delays().max()), (Some(200), Some(299)));
    }

    #[test]
    fn the_seed_decides_every_fate() {
        assert!(fates(1) == fates(1));
        assert!(fates(1) != fates(2));
    }

    /// Embedders keep seeds that reproduce their bugs. The sum was taken with version 0.1.0.
    #[test]
    fn a_seed_gives_the_fates_that_it_gave_when_released() {
        let delays: Duration = fates(1).iter().flatten().flatten().sum();
        assert_eq!(delays.as_nanos(), 4_083_568_350_610);
    }

    #[test]
    fn outages_holds_and_filters_apply_in_their_directions() {
        let s = Duration::from_secs;
        let link = Link::new(LinkProfile::PERFECT, 1);
        link.outage_until(s(1));
        link.hold_outgoing_until(s(3));
        link.drop_if(|direction, index, _| direction == Direction::Incoming && index == 2);
        let outgoing = [0, 1, 2, 4].map(|t| link.carry(Direction::Outgoing, &[], s(t))[0]);
        let incoming = [0, 1, 2, 4].map(|t| link.carry(Direction::Incoming, &[], s(t))[0]);
        assert_eq!(outgoing, [None, Some(s(3)), Some(s(3)), Some(s(4))]);
        assert_eq!(incoming, [None, Some(s(1)), None, Some(s(4))]);
    }
}
