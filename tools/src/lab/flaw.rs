//! Classic mistakes, brought back by swapping a system or an input. The game has no branch for them.

use std::collections::BTreeSet;

use hindsight_engine::{Resources, Schedule, World};
use hindsight_game::character::Stance;
use hindsight_game::player::Body;
use hindsight_game::server::{Arrivals, Links, TAKE_MOVES};
use hindsight_game::sim::system::SSR_COMMIT;
use hindsight_game::sim::{Inbox, ssr};
use hindsight_net::{MoveFlags, Rpc, Rules, Tick};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    /// Shots are judged against the present
    NoRewind,
    /// This tick's pose is recorded under last tick's time
    OneTickLate,
    /// The server does not animate
    FrozenPose,
    /// Sprint travels as a reliable RPC instead of a move flag
    SprintByRpc,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sprinting(pub bool);

impl Flaw {
    pub const OF_REWIND: [Flaw; 3] = [Flaw::NoRewind, Flaw::OneTickLate, Flaw::FrozenPose];

    pub(super) fn rules(flaw: Option<Flaw>) -> Rules {
        let rules = hindsight_game::rules::rules();
        if flaw == Some(Flaw::SprintByRpc) {
            rules.rpc(Rpc::<Sprinting>::to_server().per_second(1000))
        } else {
            rules
        }
    }

    pub(super) fn bring_back(self, schedule: &mut Schedule<Tick>) {
        let recording = |recorded: fn(Tick, Body) -> (Tick, Body)| {
            move |world: &mut World, resources: &Resources, tick| {
                ssr::commit(world, resources, tick, recorded)
            }
        };
        match self {
            Flaw::NoRewind => schedule.add_after(TAKE_MOVES, "no_rewind", look_at_the_present),
            Flaw::OneTickLate => {
                schedule.replace(SSR_COMMIT, recording(|time, body| (time - 1, body)))
            }
            Flaw::FrozenPose => {
                schedule.replace(SSR_COMMIT, recording(|time, body| (time, unanimated(body))))
            }
            Flaw::SprintByRpc => {
                schedule.add_after(TAKE_MOVES, "sprint_by_rpc", sprint_as_last_told())
            }
        }
        .expect("the game has these systems");
    }
}

fn look_at_the_present(_: &mut World, resources: &Resources, tick: Tick) {
    resources.get_mut::<Links>().views.clear();
    for next in &mut resources.get_mut::<Inbox>().moves {
        if let Some(Ok(view)) = &mut next.view {
            view.time = tick.into();
        }
    }
}

fn unanimated(body: Body) -> Body {
    Body {
        stance: Stance { root: body.stance.root, yaw: body.stance.yaw, ..Stance::default() },
        ..body
    }
}

fn sprint_as_last_told() -> impl FnMut(&mut World, &Resources, Tick) {
    let mut sprinting = BTreeSet::new();
    move |_, resources, _| {
        for (player, call) in &resources.get::<Arrivals>().calls {
            match call.of() {
                Some(Sprinting(true)) => sprinting.insert(*player),
                Some(Sprinting(false)) => sprinting.remove(player),
                None => false,
            };
        }
        for next in &mut resources.get_mut::<Inbox>().moves {
            if let Some(input) = &mut next.input {
                input.flags.set(MoveFlags::SPRINT, sprinting.contains(&next.player));
            }
        }
    }
}
