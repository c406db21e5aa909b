//! Warm-up, countdown, play, results, and the next round.

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use super::{Player, Roster, Setup, Vehicles, items, players};
use crate::replicated::{Match, MatchPhase, Score};

const FEWEST_PLAYERS: usize = 2;

/// The tick in which the latest round began.
#[derive(Default)]
pub(super) struct RoundStart(pub Option<Tick>);

pub(super) fn first(setup: &Setup) -> Match {
    match setup.rules.rounds {
        true => Match { score_limit: setup.rules.score_limit, ..Match::default() },
        false => Match { phase: MatchPhase::Play, round: 1, ..Match::default() },
    }
}

pub(super) fn advance(world: &mut World, resources: &Resources, tick: Tick) {
    let (setup, mut state) = (resources.get::<Setup>(), resources.get_mut::<Match>());
    let (rules, limit) = (&setup.rules, state.score_limit);
    if !rules.rounds {
        return;
    }
    let players = resources.get::<Roster>().count();
    let is_over = state.ends_at.is_some_and(|end| !end.is_after(tick));
    let is_won =
        limit > 0 && world.query_mut::<&Score>().into_iter().any(|score| score.kills >= limit);
    let (phase, seconds) = match state.phase {
        MatchPhase::WarmUp | MatchPhase::Countdown if players < FEWEST_PLAYERS => {
            (MatchPhase::WarmUp, None)
        }
        _ if players == 0 => (MatchPhase::WarmUp, None),
        MatchPhase::WarmUp if state.ends_at.is_none() => {
            (MatchPhase::WarmUp, Some(rules.warm_up_seconds))
        }
        MatchPhase::WarmUp | MatchPhase::Results if is_over => {
            (MatchPhase::Countdown, Some(rules.countdown_seconds))
        }
        MatchPhase::Countdown if is_over => {
            (MatchPhase::Play, Some(rules.round_seconds).filter(|&seconds| seconds > 0))
        }
        MatchPhase::Play if is_over || is_won => (MatchPhase::Results, Some(rules.results_seconds)),
        _ => return,
    };
    (state.phase, state.ends_at) = (phase, seconds.map(|seconds| tick + setup.ticks(seconds)));
    if phase == MatchPhase::Play {
        state.round += 1;
        begin_round(world, resources, tick);
    }
}

fn begin_round(world: &mut World, resources: &Resources, tick: Tick) {
    resources.get_mut::<RoundStart>().0 = Some(tick);
    resources.get_mut::<Vehicles>().recall(tick);
    items::send_all_home(world);
    let mut everyone = Vec::new();
    for (player, score) in world.query_mut::<(&Player, &mut Score)>() {
        *score = Score::default();
        everyone.push(player.id);
    }
    for player in everyone {
        players::spawn(world, resources, player, tick);
    }
}
