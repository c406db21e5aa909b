//! The simulated link of each client, and the limits on what all of them hold together.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use hindsight_net::transport::{Direction, Link, LinkProfile, LinkQueue};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::Pause;
use crate::scenario::{LinkPlan, Traces, Way};

const MAX_DATAGRAMS: usize = 65_536;
const MAX_BYTES: usize = 64 << 20;

/// Directions are as the client sees them.
pub(super) struct ClientLinks {
    plan: LinkPlan,
    seeds: Pcg32,
    clients: BTreeMap<SocketAddr, ClientLink>,
    /// The pauses that have not begun, sorted with the earliest last.
    pauses: Vec<Pause>,
    /// For each direction.
    paused_until: [Duration; 2],
    held_datagrams: usize,
    held_bytes: usize,
    lost_by_forgotten: u64,
    pub over_limit: u64,
}

struct ClientLink {
    link: Link,
    up: LinkQueue,
    down: LinkQueue,
}

impl ClientLink {
    fn queue(&mut self, direction: Direction) -> &mut LinkQueue {
        match direction {
            Direction::Outgoing => &mut self.up,
            Direction::Incoming => &mut self.down,
        }
    }

    fn lost(&self) -> u64 {
        let stats = Way::Both.directions().iter().map(|&direction| self.link.stats(direction));
        stats.map(|stats| stats.lost + stats.dropped).sum()
    }

    fn pause(&self, until: [Duration; 2]) {
        for &direction in Way::Both.directions() {
            self.link.pause_until(direction, until[direction as usize]);
        }
    }
}

impl ClientLinks {
    pub fn new(profile: LinkProfile, seed: u64) -> ClientLinks {
        ClientLinks {
            plan: LinkPlan { profile, traces: Traces::default() },
            seeds: Pcg32::seed_from_u64(seed),
            clients: BTreeMap::new(),
            pauses: Vec::new(),
            paused_until: [Duration::ZERO; 2],
            held_datagrams: 0,
            held_bytes: 0,
            lost_by_forgotten: 0,
            over_limit: 0,
        }
    }

    pub fn set_traces(&mut self, traces: Traces) {
        self.clients.values().for_each(|client| traces.start(&client.link, Duration::ZERO));
        self.plan.traces = traces;
    }

    pub fn add_pause(&mut self, pause: Pause) {
        let place = self.pauses.partition_point(|other| other.at > pause.at);
        self.pauses.insert(place, pause);
    }

    /// Datagrams lost by chance, to the MTU or at a bottleneck's full queue.
    pub fn lost(&self) -> u64 {
        self.lost_by_forgotten + self.clients.values().map(ClientLink::lost).sum::<u64>()
    }

    /// Drops a client's link unless datagrams are still on it. Returns whether it is gone.
    pub fn forget_if_empty(&mut self, address: SocketAddr) -> bool {
        let Some(client) = self.clients.get(&address) else { return true };
        if client.up.datagrams() + client.down.datagrams() > 0 {
            return false;
        }
        self.lost_by_forgotten += client.lost();
        self.clients.remove(&address);
        true
    }

    /// Call [`advance`](Self::advance) to `now` first, so that pauses have begun.
    pub fn push(&mut self, address: SocketAddr, way: Direction, datagram: &[u8], now: Duration) {
        if self.held_datagrams >= MAX_DATAGRAMS || self.held_bytes + datagram.len() > MAX_BYTES {
            self.over_limit += 1;
            return;
        }
        let client = self.clients.entry(address).or_insert_with(|| {
            let link = Link::new(self.plan.profile, self.seeds.random());
            self.plan.traces.start(&link, Duration::ZERO);
            let up = LinkQueue::new(link.clone(), Direction::Outgoing);
            let down = LinkQueue::new(link.clone(), Direction::Incoming);
            let client = ClientLink { link, up, down };
            client.pause(self.paused_until);
            client
        });
        // The link may lose or duplicate the datagram, so update the totals from the queue's own
        // counts.
        let queue = client.queue(way);
        self.held_datagrams -= queue.datagrams();
        self.held_bytes -= queue.bytes();
        queue.push(datagram, now);
        self.held_datagrams += queue.datagrams();
        self.held_bytes += queue.bytes();
    }

    /// Begins the pauses that are due, and gives `deliver` what has come out of the links by `now`.
    pub fn advance(
        &mut self,
        now: Duration,
        mut deliver: impl FnMut(SocketAddr, Direction, &[u8]),
    ) {
        while let Some(pause) = self.pauses.pop_if(|pause| pause.at <= now) {
            // First deliver what was due before the pause began, so that the pause does not delay
            // it.
            self.deliver_due(pause.at, &mut deliver);
            for &direction in pause.way.directions() {
                let until = &mut self.paused_until[direction as usize];
                *until = pause.at.saturating_add(pause.length).max(*until);
            }
            self.clients.values().for_each(|client| client.pause(self.paused_until));
        }
        self.deliver_due(now, deliver);
    }

    fn deliver_due(
        &mut self,
        now: Duration,
        mut deliver: impl FnMut(SocketAddr, Direction, &[u8]),
    ) {
        self.held_datagrams = 0;
        self.held_bytes = 0;
        for (&address, client) in &mut self.clients {
            for &direction in Way::Both.directions() {
                let queue = client.queue(direction);
                while let Some(datagram) = queue.pop(now) {
                    deliver(address, direction, datagram);
                }
                self.held_datagrams += queue.datagrams();
                self.held_bytes += queue.bytes();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(port: u16) -> SocketAddr {
        ([127, 0, 0, 1], port).into()
    }

    fn filled(profile: LinkProfile, count: usize, size: usize) -> ClientLinks {
        let mut links = ClientLinks::new(profile, 1);
        for _ in 0..count {
            links.push(client(1), Direction::Outgoing, &vec![0; size], Duration::ZERO);
        }
        links
    }

    fn count_by(links: &mut ClientLinks, ms: u64) -> usize {
        let mut count = 0;
        links.advance(Duration::from_millis(ms), |_, _, _| count += 1);
        count
    }

    #[test]
    fn an_awful_link_loses_a_fifth_repeats_a_fiftieth_and_spreads_the_rest_over_its_delays() {
        let mut links = filled(LinkProfile::AWFUL, 20_000, 1);
        let [early, first_half, second_half, late] =
            [199, 250, 300, 9999].map(|ms| count_by(&mut links, ms));
        assert_eq!((early, late), (0, 0));
        assert!(first_half.abs_diff(second_half) < 400, "{first_half} and {second_half}");
        assert!((3800..4200).contains(&links.lost()), "{} lost", links.lost());
        let repeats = first_half + second_half + links.lost() as usize - 20_000;
        assert!((260..380).contains(&repeats), "{repeats} repeats");
    }

    #[test]
    fn what_waits_is_bounded_in_number_and_in_bytes() {
        let mut links = filled(LinkProfile::PERFECT, MAX_DATAGRAMS + 3, 0);
        assert_eq!(links.over_limit, 3);
        assert_eq!(count_by(&mut links, 0), MAX_DATAGRAMS);
        assert_eq!(filled(LinkProfile::PERFECT, 66, 1 << 20).over_limit, 2);
    }

    #[test]
    fn a_client_is_kept_while_its_link_holds_datagrams_and_its_losses_outlast_it() {
        let mut profile = LinkProfile::PERFECT;
        profile.up.kbit = Some(8);
        profile.up.queue_bytes = 2000;
        let mut links = filled(profile, 5, 972);
        assert!(!links.forget_if_empty(client(1)));
        assert_eq!(count_by(&mut links, 2000), 2);
        assert!(links.forget_if_empty(client(1)));
        assert_eq!((links.clients.len(), links.lost()), (0, 3));
    }

    #[test]
    fn pauses_begin_at_their_times_overlap_and_catch_a_later_client() {
        let mut profile = LinkProfile::PERFECT;
        profile.up.kbit = Some(8);
        let mut links = filled(profile, 2, 972);
        for pause in ["2:1:up", "1.5:10", "0:99:down"] {
            links.add_pause(pause.parse().unwrap());
        }
        assert_eq!(count_by(&mut links, 5000), 1);
        links.push(client(2), Direction::Outgoing, &[0; 972], Duration::from_secs(5));
        assert_eq!(
            [11_999, 12_000, 12_499, 12_500].map(|ms| count_by(&mut links, ms)),
            [0, 1, 0, 1]
        );
    }
}
