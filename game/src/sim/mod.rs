//! The match as the server decides it, with no network: an [`Inbox`] goes in, the world moves on a
//! tick, and a [`Journal`] comes out. The same inboxes and samples give the same match, bit for bit.
//!
//! [`new`] lists the systems in the order in which they run. A shot passes through four of them:
//!
//! | System | File | Does |
//! |---|---|---|
//! | `run_moves` | `moves` | Runs each move, notes the eye, and puts a shot in the journal if the weapon fired |
//! | `ssr_commit` | [`ssr`] | Records each character's body for this tick, as clients will be sent it |
//! | `judge_shots` | [`combat`] | Has `net`'s judge trace the shots and fly the rockets, among the [`Characters`] |
//! | `apply_damage` | [`combat`] | Hurts, kills and scores, once every shot of the tick has been judged |

pub mod combat;
mod crowd;
mod doors;
mod inbox;
mod items;
mod journal;
pub mod moves;
mod players;
mod props;
mod rounds;
mod rule_set;
mod scene;
mod setup;
pub mod ssr;
mod vehicles;

use std::sync::Arc;

pub use doors::Doors;
use hindsight_engine::{Engine, Group, World};
use hindsight_net::Tick;
pub use inbox::{Command, Inbox, Placement, PlayerMove, Request};
pub use items::{Item, ItemId, ItemState};
pub use journal::{
    Candidate, CatchUpSamples, Damage, Hit, Journal, Pellet, Refusal, RocketEnd, Shot,
};
pub use players::{Life, Player, Roster};
pub use props::props;
pub use rule_set::RuleSet;
pub use scene::Characters;
pub use setup::{MatchRules, Setup};
pub use vehicles::{LevelVehicle, Vehicles};

use crate::level::Level;

/// The systems that others hook on to, or swap.
pub mod system {
    /// By default each move meets what its inbox says. A server swaps in what its client drew.
    pub const RUN_MOVES: &str = "run_moves";
    pub const SSR_COMMIT: &str = "ssr_commit";
    /// By default it judges against every sample. A server swaps in what each shooter had.
    pub const JUDGE_SHOTS: &str = "judge_shots";
}

pub fn new(setup: Setup) -> Engine<Tick> {
    let mut engine = Engine::new();
    engine.resources.insert(Inbox::default());
    engine.resources.insert(Journal::default());
    engine.resources.insert(players::SpawnRandom::new(setup.seed));
    engine.resources.insert(combat::Explained::default());
    begin_match(&mut engine, setup);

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
        .add(Group::Physics, "slide_doors", doors::slide)
        .add(Group::Physics, "keep_vehicles", vehicles::keep)
        .add(Group::Physics, "rounds", rounds::advance)
        .add(Group::Physics, "respawn", players::respawn)
        .add(Group::PostPhysics, system::SSR_COMMIT, |world, resources, tick| {
            ssr::commit(world, resources, tick, |time, body| (time, body));
        })
        .add(Group::PostPhysics, system::JUDGE_SHOTS, |world, resources, tick| {
            combat::judge_shots(world, resources, tick, &|wanted, ssr| ssr.around(wanted.time));
        })
        .add(Group::PostPhysics, "detonate_grenades", combat::detonate_grenades)
        .add(Group::PostPhysics, "apply_damage", combat::apply_damage)
        .add(Group::PostPhysics, "keep_items", items::keep);
    engine
}

/// Begins a new match on `level`, between two ticks. It has no players until they join again.
pub fn change_level(engine: &mut Engine<Tick>, level: Arc<Level>) {
    let mut setup = engine.resources.get::<Setup>().clone();
    setup.physics.level = level;
    begin_match(engine, setup);
}

fn begin_match(engine: &mut Engine<Tick>, setup: Setup) {
    engine.world = World::new();
    items::lay_out(&mut engine.world, &setup);
    let resources = &mut engine.resources;
    resources.insert(Roster::default());
    resources.insert(rounds::first(&setup));
    resources.insert(rounds::RoundStart::default());
    resources.insert(ssr::Judge::new(setup.physics.rate, setup.history_ticks));
    resources.insert(ssr::Departed::default());
    resources.insert(Doors::new(&setup));
    resources.insert(Vehicles::new(&setup));
    resources.insert(setup);
}
