//! The match as the server decides it, with no network: an [`Inbox`] goes in, the world moves on a
//! tick, and a [`Journal`] comes out. The same inboxes and samples give the same match, bit for bit.

pub mod combat;
mod crowd;
mod inbox;
mod items;
mod journal;
mod moves;
mod players;
mod rounds;
mod setup;
pub mod ssr;

use hindsight_engine::{Engine, Group};
use hindsight_net::Tick;
pub use inbox::{Command, Inbox, Placement, PlayerMove, Request, ShotView};
pub use items::{Item, ItemId, ItemState};
pub use journal::{Candidate, Damage, Hit, Journal, Refusal, RocketEnd, Shot};
pub use players::{Life, Player, Roster};
pub use setup::{MatchRules, Setup};

/// Rises whenever the same inboxes would give another match, so that a recording can say which
/// simulation made it.
pub const VERSION: u32 = 1;

/// The systems that others hook on to, or swap.
pub mod system {
    pub const RUN_MOVES: &str = "run_moves";
    pub const SSR_COMMIT: &str = "ssr_commit";
    /// By default it judges against every sample. A server swaps in what each shooter had.
    pub const JUDGE_SHOTS: &str = "judge_shots";
}

pub fn new(setup: Setup) -> Engine<Tick> {
    let mut engine = Engine::new();
    items::lay_out(&mut engine.world, &setup);
    let resources = &mut engine.resources;
    resources.insert(Inbox::default());
    resources.insert(Journal::default());
    resources.insert(Roster::default());
    resources.insert(players::SpawnRandom::new(setup.seed));
    resources.insert(rounds::first(&setup));
    resources.insert(ssr::Crowd::new(setup.history_ticks));
    resources.insert(setup);

    engine
        .schedule
        .add(Group::PrePhysics, "open_journal", |_, resources, _| {
            resources.get_mut::<Journal>().clear()
        })
        .add(Group::PrePhysics, "leave", players::leave)
        .add(Group::PrePhysics, "join", players::join)
        .add(Group::Physics, system::RUN_MOVES, moves::run)
        .add(Group::Physics, "requests", items::handle_requests)
        .add(Group::Physics, "commands", players::obey_commands)
        .add(Group::Physics, "push_apart", crowd::push_apart)
        .add(Group::Physics, "rounds", rounds::advance)
        .add(Group::Physics, "respawn", players::respawn)
        .add(Group::PostPhysics, system::SSR_COMMIT, |world, resources, tick| {
            ssr::commit(world, resources, tick, |time, body| (time, body));
        })
        .add(Group::PostPhysics, system::JUDGE_SHOTS, |world, resources, _| {
            combat::judge_shots(world, resources, &|shot, _, history| {
                history.around(shot.view.time)
            });
        })
        .add(Group::PostPhysics, "fly_rockets", combat::fly_rockets)
        .add(Group::PostPhysics, "apply_damage", combat::apply_damage)
        .add(Group::PostPhysics, "keep_items", items::keep);
    engine
}
