//! Datagrams on their way. The library's simulated links carry only 1,200 bytes, which is too
//! little for other people's games.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use hindsight_net::transport::{Direction, LinkProfile};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

const MAX_DATAGRAMS: usize = 65_536;
const MAX_BYTES: usize = 64 << 20;

/// `way` is as the client sees it.
pub(super) struct Parcel {
    pub client: SocketAddr,
    pub way: Direction,
    pub bytes: Vec<u8>,
}

pub(super) struct DelayLine {
    profile: LinkProfile,
    dice: Pcg32,
    /// By time of arrival, then by order of entry.
    parcels: BTreeMap<(Duration, u64), Parcel>,
    entered: u64,
    bytes: usize,
    pub lost: u64,
    pub over_limit: u64,
}

impl DelayLine {
    pub fn new(profile: LinkProfile, seed: u64) -> DelayLine {
        let (dice, parcels) = (Pcg32::seed_from_u64(seed), BTreeMap::new());
        DelayLine { profile, dice, parcels, entered: 0, bytes: 0, lost: 0, over_limit: 0 }
    }

    pub fn push(&mut self, client: SocketAddr, way: Direction, bytes: &[u8], now: Duration) {
        let LinkProfile { min_delay, max_delay, loss, duplicate, .. } = self.profile;
        if self.dice.random_bool(loss) {
            self.lost += 1;
            return;
        }
        for _ in 0..=u8::from(self.dice.random_bool(duplicate)) {
            if self.parcels.len() == MAX_DATAGRAMS || self.bytes + bytes.len() > MAX_BYTES {
                self.over_limit += 1;
                return;
            }
            let due = now + self.dice.random_range(min_delay..=max_delay);
            (self.entered, self.bytes) = (self.entered + 1, self.bytes + bytes.len());
            self.parcels.insert((due, self.entered), Parcel { client, way, bytes: bytes.into() });
        }
    }

    pub fn pop(&mut self, now: Duration) -> Option<Parcel> {
        let parcel = self.parcels.first_entry().filter(|first| first.key().0 <= now)?.remove();
        self.bytes -= parcel.bytes.len();
        Some(parcel)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(profile: LinkProfile, count: usize, size: usize) -> DelayLine {
        let (mut line, client) = (DelayLine::new(profile, 1), ([127, 0, 0, 1], 1).into());
        (0..count)
            .for_each(|_| line.push(client, Direction::Outgoing, &vec![0; size], Duration::ZERO));
        line
    }

    #[test]
    fn an_awful_link_loses_a_fifth_repeats_a_fiftieth_and_spreads_the_rest_over_its_delays() {
        let mut line = filled(LinkProfile::AWFUL, 20_000, 1);
        let mut by = |ms| std::iter::from_fn(|| line.pop(Duration::from_millis(ms))).count();
        let [early, first_half, second_half, late] = [199, 250, 300, 9999].map(&mut by);
        assert_eq!((early, late), (0, 0));
        assert!(first_half.abs_diff(second_half) < 400, "{first_half} and {second_half}");
        assert!((3800..4200).contains(&line.lost), "{} lost", line.lost);
        let repeats = first_half + second_half + line.lost as usize - 20_000;
        assert!((260..380).contains(&repeats), "{repeats} repeats");
    }

    #[test]
    fn what_waits_is_bounded_in_number_and_in_bytes() {
        assert_eq!(filled(LinkProfile::PERFECT, MAX_DATAGRAMS + 3, 0).over_limit, 3);
        assert_eq!(filled(LinkProfile::PERFECT, 66, 1 << 20).over_limit, 2);
    }
}
