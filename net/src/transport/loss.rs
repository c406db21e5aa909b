//! Random loss, independent or in bursts.

use std::time::Duration;

use rand::Rng;

/// Gilbert's two-state model in continuous time: everything is lost during a burst and nothing
/// between bursts, and both last an exponentially distributed time.
#[derive(Debug, Default)]
pub(super) struct LossModel {
    /// When the last datagram passed, and whether it met a burst.
    last: Option<(Duration, bool)>,
}

impl LossModel {
    /// Whether a datagram that passes at `now` is lost. `share` is the long-run loss and `burst`
    /// the mean length of a burst, or zero for independent loss. It always draws one number.
    pub fn is_lost(
        &mut self,
        share: f64,
        burst: Duration,
        now: Duration,
        random: &mut impl Rng,
    ) -> bool {
        let has_bursts = !burst.is_zero() && share > 0.0 && share < 1.0;
        let chance = match self.last.filter(|_| has_bursts) {
            // The chance of loss decays from the last known state towards the long-run share, at
            // the sum of the rates at which bursts start and end. This closed form avoids
            // simulating each burst.
            Some((then, was_lost)) => {
                let time_constant = burst.as_secs_f64() * (1.0 - share);
                let correlation = (-now.abs_diff(then).as_secs_f64() / time_constant).exp();
                share + (f64::from(was_lost) - share) * correlation
            }
            None => share,
        };
        let is_lost = random.random::<f64>() < chance;
        self.last = has_bursts.then_some((now, is_lost));
        is_lost
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg32;

    use super::*;

    /// The share that is lost and the mean length of a run of losses in ms, over 2,000 s.
    fn measure(burst_ms: u64, gap_ms: u64) -> (f64, f64) {
        let seed = 7;
        println!("seed {seed}");
        let mut random = Pcg32::seed_from_u64(seed);
        let mut model = LossModel::default();
        let burst = Duration::from_millis(burst_ms);
        let times = (0..2_000_000 / gap_ms).map(|index| Duration::from_millis(index * gap_ms));
        let fates: Vec<_> = times.map(|now| model.is_lost(0.2, burst, now, &mut random)).collect();
        let lost = fates.iter().filter(|&&is_lost| is_lost).count() as f64;
        let runs = fates.windows(2).filter(|pair| pair[1] && !pair[0]).count() as f64;
        (lost / fates.len() as f64, lost / runs * gap_ms as f64)
    }

    #[test]
    fn bursts_keep_their_length_and_the_share_at_any_packet_rate() {
        for gap_ms in [1, 5] {
            let (share, run_ms) = measure(100, gap_ms);
            assert!((0.185..0.215).contains(&share), "{share} lost");
            assert!((94.0..109.0).contains(&run_ms), "bursts of {run_ms} ms");
        }
    }

    #[test]
    fn without_bursts_each_datagram_has_its_own_luck() {
        let (share, run_ms) = measure(0, 4);
        assert!((0.195..0.205).contains(&share), "{share} lost");
        assert!((4.9..5.1).contains(&run_ms), "runs of {run_ms} ms");
    }
}
