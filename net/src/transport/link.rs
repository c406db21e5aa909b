//! Decides the fate of each datagram on a simulated link.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::profile::LinkProfile;

/// Which way a datagram travels, as seen from the transport that the [`Link`] was given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Sent by that transport.
    Outgoing,
    /// Sent to that transport.
    Incoming,
}

type Filter = Box<dyn FnMut(Direction, u64, &[u8]) -> bool + Send>;

/// A seeded, simulated link. Clones are handles to the same link, so a test keeps one and
/// changes the weather while a client owns the transport.
///
/// Its times are on the clock of the [`MemoryNetwork`](super::MemoryNetwork), or, inside a
/// [`Conditioned`](super::Conditioned), on the clock of the transport's caller.
#[derive(Clone)]
pub struct Link(Arc<Mutex<State>>);

struct State {
    profile: LinkProfile,
    outage_until: Duration,
    hold_until: Duration,
    filter: Option<Filter>,
    /// One for each direction, so that traffic one way does not change the luck of the other.
    lanes: [Lane; 2],
}

struct Lane {
    random: Pcg32,
    carried: u64,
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
            lanes: [(); 2].map(|()| Lane { random: Pcg32::from_rng(&mut seeds), carried: 0 }),
        })))
    }

    /// Applies to datagrams that enter the link from now on.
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

    /// Shows `filter` every datagram that enters the link, with its number in that direction
    /// (from 0), and loses those for which it returns true. Replaces any earlier filter.
    ///
    /// The filter runs under a lock, so it must not call this link or its network.
    pub fn drop_if(&self, filter: impl FnMut(Direction, u64, &[u8]) -> bool + Send + 'static) {
        self.state().filter = Some(Box::new(filter));
    }

    /// When each copy of a datagram that enters at `now` comes out: never, once or twice.
    pub(super) fn carry(
        &self,
        direction: Direction,
        datagram: &[u8],
        now: Duration,
    ) -> [Option<Duration>; 2] {
        let state = &mut *self.state();
        let LinkProfile { min_delay, max_delay, loss, duplicate } = state.profile;
        let Lane { random, carried } = &mut state.lanes[direction as usize];
        let chosen = state.filter.as_mut().is_some_and(|drop| drop(direction, *carried, datagram));
        *carried += 1;
        if chosen || now < state.outage_until || random.random::<f64>() < loss {
            return [None; 2];
        }
        let departure = match direction {
            Direction::Outgoing => now.max(state.hold_until),
            Direction::Incoming => now,
        };
        let twice = random.random::<f64>() < duplicate;
        let spread_ns = max_delay.saturating_sub(min_delay).as_nanos() as u64;
        let mut arrival = || {
            let jitter = Duration::from_nanos(random.random_range(0..=spread_ns));
            departure.saturating_add(min_delay).saturating_add(jitter)
        };
        [Some(arrival()), twice.then(arrival)]
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.state().profile).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
