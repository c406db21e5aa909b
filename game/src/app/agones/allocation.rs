//! Decides when an allocated match is over.

use std::time::Duration;

use crate::app::server_stats::ServerStats;

/// So that a player who leaves just as a friend arrives does not end the match.
const EMPTY_FOR: Duration = Duration::from_secs(3);
/// Otherwise an allocation whose players never come would hold its server for ever.
const FIRST_PLAYER_WITHIN: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Ending {
    #[error("every player has left")]
    Emptied,
    #[error("no player came")]
    Unused,
    #[error("its round has ended")]
    Finished,
}

#[derive(Default)]
pub struct Allocation {
    /// From the last time that the server was known not to be allocated. What came before does not count.
    before: ServerStats,
    noticed_at: Option<Duration>,
    empty_since: Option<Duration>,
}

impl Allocation {
    /// `stats` were read before the SDK was asked.
    pub fn handle_state(&mut self, is_allocated: bool, stats: &ServerStats, now: Duration) {
        match is_allocated {
            true => _ = self.noticed_at.get_or_insert(now),
            false => *self = Allocation { before: *stats, ..Allocation::default() },
        }
    }

    pub fn poll(&mut self, stats: &ServerStats, now: Duration) -> Option<Ending> {
        let noticed_at = self.noticed_at?;
        self.empty_since = (stats.guests == 0).then(|| self.empty_since.unwrap_or(now));
        if stats.ticks_with_guests == self.before.ticks_with_guests {
            self.before.rounds_begun = stats.rounds_begun;
            return (now >= noticed_at + FIRST_PLAYER_WITHIN).then_some(Ending::Unused);
        }
        // Bots play on while the server waits. A round that they had begun is not the players' own.
        if stats.last_round_finished > self.before.rounds_begun {
            return Some(Ending::Finished);
        }
        self.empty_since.is_some_and(|since| now >= since + EMPTY_FOR).then_some(Ending::Emptied)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Match {
        allocation: Allocation,
        stats: ServerStats,
        now: Duration,
    }

    impl Match {
        fn run(&mut self, seconds: u32, is_allocated: bool, guests: usize) -> Option<Ending> {
            self.stats.guests = guests;
            (0..seconds).find_map(|_| {
                self.now += Duration::from_secs(1);
                self.stats.ticks_with_guests += u64::from(guests > 0);
                self.allocation.handle_state(is_allocated, &self.stats, self.now);
                self.allocation.poll(&self.stats, self.now)
            })
        }
    }

    #[test]
    fn only_a_match_that_empties_after_its_allocation_is_over() {
        let mut game = Match::default();
        assert_eq!(game.run(5, false, 1).or(game.run(1000, false, 0)), None);
        assert_eq!(game.run(100, true, 0).or(game.run(1000, true, 2)), None);
        assert_eq!(game.run(2, true, 0).or(game.run(5, true, 1)), None);
        assert_eq!(game.run(4, true, 0), Some(Ending::Emptied));
    }

    #[test]
    fn an_allocation_that_nobody_uses_is_given_up() {
        let mut game = Match::default();
        assert_eq!(game.run(120, true, 0), None);
        assert_eq!(game.run(1, true, 0), Some(Ending::Unused));
    }

    #[test]
    fn the_players_get_one_whole_round() {
        let mut game = Match::default();
        game.stats.rounds_begun = 3;
        game.run(1, false, 0);
        game.stats.last_round_finished = 4;
        game.stats.rounds_begun = 5;
        assert_eq!(game.run(10, true, 0).or(game.run(10, true, 1)), None);
        game.stats.last_round_finished = 5;
        game.stats.rounds_begun = 6;
        assert_eq!(game.run(10, true, 1), None);
        game.stats.last_round_finished = 6;
        assert_eq!(game.run(1, true, 1), Some(Ending::Finished));
    }
}
