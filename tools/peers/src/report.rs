//! Each library's best figures, and their ratios to those of the first library.

use std::fmt;

use serde::Serialize;

use crate::replication::run::Measurement;

/// The rounds of one entry.
#[derive(Serialize)]
pub struct Setup {
    library: &'static str,
    setup: &'static str,
    /// Of the fastest round, since a busy machine only ever adds time.
    ms_per_tick: f64,
    slowest_round_ms_per_tick: f64,
    client_us: f64,
    bytes_per_character: f64,
    up_to_date_percent: f64,
}

impl Setup {
    pub fn new(library: &'static str, setup: &'static str, rounds: &[Measurement]) -> Self {
        let ms = || rounds.iter().map(|round| round.server_tick.as_secs_f64() * 1000.0);
        Self {
            library,
            setup,
            ms_per_tick: least(ms()),
            slowest_round_ms_per_tick: ms().fold(0.0, f64::max),
            client_us: least(rounds.iter().map(|round| round.client_tick.as_secs_f64() * 1e6)),
            bytes_per_character: least(rounds.iter().map(|round| round.bytes)),
            up_to_date_percent: least(rounds.iter().map(|round| round.up_to_date * 100.0)),
        }
    }
}

/// An entry that did not replicate the workload.
#[derive(Debug, PartialEq, Serialize)]
pub struct Failure {
    pub library: &'static str,
    pub setup: &'static str,
    pub fault: String,
}

/// A library's least time and fewest bytes, which may come from different set-ups.
#[derive(Serialize)]
struct Best {
    library: &'static str,
    ms_per_tick: f64,
    bytes_per_character: f64,
    /// This library's figure over the first library's, as is `bytes_ratio`.
    time_ratio: f64,
    bytes_ratio: f64,
}

/// All results for one number of players.
#[derive(Serialize)]
pub struct Comparison {
    players: usize,
    best: Vec<Best>,
    setups: Vec<Setup>,
    pub failures: Vec<Failure>,
}

impl Comparison {
    pub fn new(players: usize, setups: Vec<Setup>, failures: Vec<Failure>) -> Self {
        let mut best: Vec<Best> = Vec::new();
        for &Setup { library, .. } in &setups {
            if best.iter().any(|known| known.library == library) {
                continue;
            }
            let own = || setups.iter().filter(|setup| setup.library == library);
            let ms = least(own().map(|setup| setup.ms_per_tick));
            let bytes = least(own().map(|setup| setup.bytes_per_character));
            best.push(Best {
                library,
                ms_per_tick: ms,
                bytes_per_character: bytes,
                time_ratio: best.first().map_or(1.0, |first| ms / first.ms_per_tick),
                bytes_ratio: best.first().map_or(1.0, |first| bytes / first.bytes_per_character),
            });
        }
        Self { players, best, setups, failures }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let title = format!("{} players", self.players);
        writeln!(
            f,
            "{title:<40}  ms a tick   bytes  client µs  up to date  time ratio  bytes ratio"
        )?;
        for best in &self.best {
            let Best { library, ms_per_tick: ms, bytes_per_character: bytes, .. } = best;
            let (name, time, size) =
                (format!("{library}, best"), best.time_ratio, best.bytes_ratio);
            writeln!(f, "{name:<40} {ms:>10.3} {bytes:>7.2} {time:>34.2} {size:>12.2}")?;
            for own in self.setups.iter().filter(|setup| setup.library == *library) {
                let Setup { setup, ms_per_tick: ms, bytes_per_character: bytes, .. } = own;
                let (client, share) = (own.client_us, own.up_to_date_percent);
                writeln!(f, "  {setup:<38} {ms:>10.3} {bytes:>7.2} {client:>10.1} {share:>10.1}%")?;
            }
        }
        for Failure { library, setup, fault } in &self.failures {
            writeln!(f, "{library} ({setup}) failed: {fault}")?;
        }
        Ok(())
    }
}

fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn each_library_keeps_its_best_time_and_its_best_bytes() {
        let round = |seconds, bytes| Measurement {
            server_tick: Duration::from_secs(seconds),
            client_tick: Duration::ZERO,
            bytes,
            up_to_date: 1.0,
        };
        let setups = vec![
            Setup::new("first", "only", &[round(3, 8.0), round(2, 8.0)]),
            Setup::new("second", "fast", &[round(10, 24.0), round(30, 24.0)]),
            Setup::new("second", "small", &[round(20, 16.0)]),
        ];
        let comparison = Comparison::new(16, setups, Vec::new());
        let ratios = comparison.best.iter().map(|b| (b.library, b.time_ratio, b.bytes_ratio));
        assert_eq!(Vec::from_iter(ratios), [("first", 1.0, 1.0), ("second", 5.0, 2.0)]);
    }
}
