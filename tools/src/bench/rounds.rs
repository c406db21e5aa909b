//! Other users of a machine slow it for seconds at a time. So what is long is run several times, in
//! turn with what it is compared with, and judged by its best round.

use std::error::Error;

use super::battle::{Battle, Fought, Plan};

pub const ROUNDS: usize = 3;

/// The rounds of one battle, which differ only in their times.
pub struct Rounds(Vec<Fought>);

impl Rounds {
    /// Fights each of two battles [`ROUNDS`] times, in turn.
    pub fn of_both(
        plans: [&dyn Fn() -> Plan; 2],
        seconds: u32,
    ) -> Result<[Rounds; 2], Box<dyn Error>> {
        let mut both = [Rounds(Vec::new()), Rounds(Vec::new())];
        for _ in 0..ROUNDS {
            for (plan, rounds) in plans.iter().zip(&mut both) {
                rounds.0.push(Battle::begin(plan())?.fight(seconds)?);
            }
        }
        Ok(both)
    }

    pub fn any(&self) -> &Fought {
        &self.0[0]
    }

    pub fn least(&self, value: impl Fn(&Fought) -> f64) -> f64 {
        self.0.iter().map(value).fold(f64::NAN, f64::min)
    }
}
