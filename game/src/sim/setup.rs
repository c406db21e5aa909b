//! What stays the same for a whole match.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::rule_set::RuleSet;
use crate::character::Rig;
use crate::player::Physics;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MatchRules {
    /// Without it, hits are judged and counted but hurt nobody, and reserves never run out.
    pub damage: bool,
    pub spread: bool,
    /// Without them, the match is in play from its first tick and never ends.
    pub rounds: bool,
    /// Kills that win a round; 0 for no limit.
    pub score_limit: u16,
    /// 0 for no limit.
    pub round_seconds: u16,
    /// Counted from when there are two players.
    pub warm_up_seconds: u16,
    pub countdown_seconds: u16,
    pub results_seconds: u16,
    pub respawn_seconds: u16,
}

impl Default for MatchRules {
    fn default() -> MatchRules {
        MatchRules {
            damage: true,
            spread: true,
            rounds: true,
            score_limit: 25,
            round_seconds: 300,
            warm_up_seconds: 15,
            countdown_seconds: 3,
            results_seconds: 8,
            respawn_seconds: 4,
        }
    }
}

#[derive(Clone)]
pub struct Setup {
    pub physics: Physics,
    pub rig: Arc<Rig>,
    pub rules: MatchRules,
    pub rule_set: RuleSet,
    pub seed: u64,
    /// How far back the SSR reaches.
    pub history_ticks: u32,
}

impl Setup {
    pub fn ticks(&self, seconds: u16) -> u32 {
        self.physics.rate.ticks_covering(Duration::from_secs(seconds.into()))
    }
}
