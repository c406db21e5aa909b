//! Repeats battles, because a shared machine slows down for seconds at a time. A verdict on a tick's budget
//! is for the worst round. Battles that are compared alternate in short turns, so that all see the same
//! conditions.

use std::error::Error;

use super::battle::{Battle, BattleResult, Plan};

pub const ROUNDS: usize = 3;

/// The rounds of one battle, which differ only in their times.
#[derive(Default)]
pub struct Rounds {
    results: Vec<BattleResult>,
    /// The median tick of each turn.
    turns_ms: Vec<f64>,
}

impl Rounds {
    /// Fights each battle [`ROUNDS`] times, in `turns` turns of half a second.
    pub fn of_each<const N: usize>(
        plans: [&dyn Fn() -> Plan; N],
        turns: u32,
    ) -> Result<[Rounds; N], Box<dyn Error>> {
        let mut each = plans.map(|_| Rounds::default());
        for _ in 0..ROUNDS {
            let mut battles =
                plans.iter().map(|plan| Battle::begin(plan())).collect::<Result<Vec<_>, _>>()?;
            for _ in 0..turns {
                for (battle, rounds) in battles.iter_mut().zip(&mut each) {
                    rounds.turns_ms.push(battle.take_turn());
                }
            }
            for (battle, rounds) in battles.into_iter().zip(&mut each) {
                rounds.results.push(battle.end()?);
            }
        }
        Ok(each)
    }

    pub fn any(&self) -> &BattleResult {
        &self.results[0]
    }

    pub fn least(&self, value: impl Fn(&BattleResult) -> f64) -> f64 {
        self.results.iter().map(value).fold(f64::NAN, f64::min)
    }

    pub fn most(&self, value: impl Fn(&BattleResult) -> f64) -> f64 {
        self.results.iter().map(value).fold(f64::NAN, f64::max)
    }

    /// The ratio of this battle's tick time to the other's, as the median over all pairs of turns.
    pub fn times_slower_than(&self, other: &Rounds) -> f64 {
        let pairs = self.turns_ms.iter().zip(&other.turns_ms);
        let mut ratios: Vec<_> = pairs.map(|(ours, theirs)| ours / theirs).collect();
        ratios.sort_by(f64::total_cmp);
        ratios.get(ratios.len() / 2).copied().unwrap_or(f64::NAN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_spell_or_one_lucky_turn_does_not_move_the_ratio() {
        let of = |turns_ms: [f64; 5]| Rounds { results: Vec::new(), turns_ms: turns_ms.to_vec() };
        let (few, many) = (of([1.0, 2.0, 2.0, 0.5, 1.0]), of([12.0, 24.0, 24.0, 12.0, 12.0]));
        assert_eq!(many.times_slower_than(&few), 12.0);
    }
}
