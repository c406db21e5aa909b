//! The match on a network: the sim, between systems that receive and systems that send.

mod acts;
mod bans;
#[cfg(feature = "debug-draw")]
mod debug;
mod kill_cam;
mod levels;
mod link;
mod load_timeout;
mod members;
mod prop_history;
mod publish;
mod receive;
mod rpcs;
mod setup;

use std::cell::{Ref, RefMut};
use std::time::Duration;

use hindsight_engine::{Engine, FixedClock, Group, Resources, World};
use hindsight_net::transport::Transport;
use hindsight_net::{ClientId, Tick};
use levels::Levels;
pub use levels::PackedLevel;
pub use link::{Arrivals, Links, NetServer, PlayerLink};
pub use members::{Member, Members};
pub use setup::{ServerSetup, SetupError};

use crate::player::{Physics, PlayerId};
use crate::predicted::{Encounters, Stepper};
use crate::replicated::{Match, MatchPhase, Welcome};
use crate::rules::GAME_VERSION;
use crate::sim::moves::Running;
use crate::sim::ssr::{Rewind, SamplesSeen, Wanted};
use crate::sim::{self, Candidate, Command, Inbox, Journal, Roster, RuleSet, Setup, Shot, combat};

/// After a stall, this many ticks are run and the rest skipped.
const MAX_CATCH_UP: u32 = 8;

/// The system that fills the sim's inbox.
pub const TAKE_MOVES: &str = "take_moves";

pub struct GameServer {
    /// The sim's world, resources and systems, with the network's.
    pub engine: Engine<Tick>,
    clock: FixedClock,
    commands: Vec<(PlayerId, Command)>,
    levels: Levels,
    /// The level to go to before the next tick.
    next_level: Option<PackedLevel>,
    /// The tick before the last one showed the results of a round.
    had_results: bool,
}

impl GameServer {
    pub fn new(
        transport: impl Transport + Send + 'static,
        setup: ServerSetup,
    ) -> Result<GameServer, SetupError> {
        let ServerSetup {
            level, rig, tuning, rules, seed, allow_debug_draw, net: mut config, ..
        } = setup;
        tuning.validate()?;
        let allows_debug_draw = allow_debug_draw && cfg!(feature = "debug-draw");
        let welcome = Welcome {
            tuning: tuning.clone(),
            has_spread: rules.spread,
            allows_debug_draw,
            level_fingerprint: level.fingerprint(),
            rig_fingerprint: rig.fingerprint(),
        };
        let mut levels = Levels::new(rig.clone(), welcome, setup.shared_level, setup.rotation);
        let first = levels.enter(&PackedLevel::new(level.clone()));
        config.version = GAME_VERSION;
        config.level = first.level;
        config.welcome = first.welcome;
        config.level_files = first.files;
        let rate = config.tick_rate;
        let mut net = NetServer::new(transport, config)?;

        let rig = rig.sized(tuning.heights());
        let physics = Physics { level, tuning, rate, has_spread: rules.spread };
        let links = Links::new(&mut net, &physics.level);
        let mut engine = sim::new(Setup {
            physics,
            rig,
            rules,
            rule_set: RuleSet::default(),
            seed,
            history_ticks: net.history_ticks(),
        });
        engine.resources.insert(net);
        engine.resources.insert(links);
        engine.resources.insert(Arrivals::default());

        let schedule = &mut engine.schedule;
        schedule.add(Group::Receive, "take_events", receive::take_events);
        schedule.add(Group::Receive, "load_timeout", load_timeout::system());
        schedule.add(Group::Receive, TAKE_MOVES, receive::take_moves);
        schedule
            .replace(sim::system::RUN_MOVES, run_moves_as_seen)
            .and(schedule.replace(sim::system::JUDGE_SHOTS, judge_as_seen))
            .expect("the sim has these systems");
        schedule.add(Group::PostPhysics, "refuse_voided_shots", receive::refuse_voided_shots);
        schedule.add(Group::Send, "publish_players", publish::players);
        schedule.add(Group::Send, "publish_world", publish::world);
        schedule.add(Group::Send, "publish_doors_and_vehicles", publish::doors_and_vehicles);
        schedule.add(Group::Send, "send_rpcs", rpcs::send);
        schedule.add(Group::Send, "kill_cam", kill_cam::system());
        #[cfg(feature = "debug-draw")]
        if allows_debug_draw || setup.host.is_some() {
            let only = setup.host.filter(|_| !allows_debug_draw);
            schedule.add(Group::Send, "debug_traces", debug::system(only));
        }
        schedule
            .add(Group::Send, "send", |_, resources, _| resources.get_mut::<NetServer>().send());
        Ok(GameServer {
            engine,
            clock: FixedClock::new(rate.hz(), MAX_CATCH_UP),
            commands: Vec::new(),
            levels,
            next_level: None,
            had_results: false,
        })
    }

    /// Runs the next tick if one is due at `now`. Call it until it gives `None`; between calls, the
    /// inbox, the journal and the arrivals are those of the tick just run.
    pub fn poll_tick(&mut self, now: Duration) -> Option<Tick> {
        let step = self.clock.poll(now)?;
        let is_new_level = self.go_to_next_level();
        self.engine.resources.get_mut::<Arrivals>().is_new_level = is_new_level;
        self.net_mut().receive(step.due);
        let tick = self.net().tick();
        let mut inbox = self.engine.resources.get_mut::<Inbox>();
        inbox.clear();
        inbox.commands.append(&mut self.commands);
        drop(inbox);
        self.engine.tick(tick);
        Some(tick)
    }

    /// When to call [`Self::poll_tick`] again.
    pub fn next_due(&self) -> Duration {
        self.clock.next_due()
    }

    /// Carried out in the next tick.
    pub fn command(&mut self, player: PlayerId, command: Command) {
        self.commands.push((player, command));
    }

    /// Begins a new match on `level` in the next tick. Each player enters it once it has loaded.
    pub fn change_level(&mut self, level: PackedLevel) {
        self.next_level = Some(level);
    }

    /// Disconnects a member, and keeps out whoever has its name, its address or its token's user.
    pub fn ban(&mut self, client: ClientId) {
        self.engine.resources.get_mut::<Links>().members.ban(&mut self.net_mut(), client);
    }

    pub fn net(&self) -> Ref<'_, NetServer> {
        self.engine.resources.get()
    }

    pub fn net_mut(&self) -> RefMut<'_, NetServer> {
        self.engine.resources.get_mut()
    }

    pub fn links(&self) -> Ref<'_, Links> {
        self.engine.resources.get()
    }

    pub fn journal(&self) -> Ref<'_, Journal> {
        self.engine.resources.get()
    }

    /// A copy of one of a player's components.
    pub fn get<C: hecs::Component + Clone>(&self, player: PlayerId) -> Option<C> {
        let entity = self.engine.resources.get::<Roster>().entity(player)?;
        Some(C::clone(&*self.engine.world.get::<&C>(entity).ok()?))
    }

    /// A character as a shot of the last tick saw it: the candidate that was traced or, for one
    /// that the ray came nowhere near, what the same rewind gives.
    pub fn rewound(&self, shot: &Shot, target: PlayerId) -> Option<Candidate> {
        let posed = shot.candidates.iter().find(|candidate| candidate.player == target);
        posed.copied().or_else(|| {
            let rewind = Rewind::new(&self.engine.world, &self.engine.resources);
            let wanted =
                Wanted { shooter: shot.shooter, shot: shot.tick, target, time: shot.view.time };
            let ssr = rewind.ssr(target)?;
            let samples = with_samples_seen(&self.engine.resources, |seen| seen(wanted, ssr))?;
            rewind.candidate(target, &samples, shot.view.own_time)
        })
    }

    /// Changes level if that was asked for, or if the rotation is due. Returns whether it did.
    fn go_to_next_level(&mut self) -> bool {
        let Match { phase, ends_at, .. } = *self.engine.resources.get();
        // After a stall the sim may have gone on to the countdown already.
        let is_round_over = match phase {
            MatchPhase::Results => ends_at.is_some_and(|end| !end.is_after(self.net().tick() + 1)),
            _ => self.had_results,
        };
        self.had_results = phase == MatchPhase::Results;
        let rotated = || self.levels.next_in_rotation().filter(|_| is_round_over);
        let Some(next) = self.next_level.take().or_else(rotated) else { return false };
        let config = self.levels.enter(&next);
        self.net_mut().change_level(config).expect("a level and a rig are within the size limit");
        self.engine.resources.get_mut::<Links>().change_level(&mut self.net_mut(), &next.level);
        self.commands.clear();
        self.had_results = false;
        sim::change_level(&mut self.engine, next.level);
        true
    }
}

/// Hands `ask` the samples that the shooters of this tick had.
pub(crate) fn with_samples_seen<R>(
    resources: &Resources,
    ask: impl FnOnce(&SamplesSeen) -> R,
) -> R {
    let net = resources.get::<NetServer>();
    let links = resources.get::<Links>();
    ask(&|wanted, ssr| links.samples_seen(&net, wanted, ssr))
}

/// Runs each move in the world that its client predicted it in.
fn run_moves_as_seen(world: &mut World, resources: &Resources, _: Tick) {
    let (mut net, links) = (resources.get_mut::<NetServer>(), resources.get::<Links>());
    sim::moves::run_with(
        world,
        resources,
        |Running { index, next, input, state, owned, setup }| {
            let (client, polled) = &links.moves[index];
            let stepper = Stepper { physics: &setup.physics, rig: &setup.rig };
            let ran = net.run_move_in(*client, polled, |reported, world| {
                let ran = stepper.step((state, owned), &input, world);
                *reported = *state;
                ran
            });
            let (met, outcome) = ran.unwrap_or_default();
            next.met = (met != Encounters::default()).then(|| Box::new(met));
            outcome
        },
    );
}

fn judge_as_seen(world: &mut World, resources: &Resources, tick: Tick) {
    with_samples_seen(resources, |seen| combat::judge_shots(world, resources, tick, seen));
}
