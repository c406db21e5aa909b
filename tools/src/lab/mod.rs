//! The real server and real clients, through the real wire format, on a virtual clock.

mod actor;
mod flaw;
mod freeze;
mod jump;
mod meter;
mod report;
mod script;
mod shots;
mod sound;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::path::Path;
use std::time::Duration;

pub use actor::Actor;
pub use flaw::Flaw;
use hindsight_game::player::PlayerState;
use hindsight_game::recording::{self, Pace, Recorder};
use hindsight_game::server::{GameServer, SetupError};
use hindsight_game::sim::{Command, Setup};
use hindsight_net::transport::MemoryNetwork;
use hindsight_net::{Moment, Tick};
use meter::Meter;
pub use report::{PlayerReport, QueueDelay, Report, Spread};
use shots::ShotBook;
pub use shots::ShotLine;
pub use sound::SoundFile;

use crate::scenario::{Event, Scenario};

/// After the scenario's last second, so that what is in flight arrives.
const DRAIN: Duration = Duration::from_secs(2);
/// The drain goes on while a shot lacks its verdict, for at most this long, which outlasts a time-out.
const LONGEST_DRAIN: Duration = Duration::from_secs(15);
/// From putting the last player in its place to time 0, so that everyone has seen it there.
const PLACING: Duration = Duration::from_secs(2);
const LONGEST_JOINING: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum LabError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("{name:?} could not join: {cause}")]
    NotJoined { name: String, cause: String },
}

/// What [`Lab::step`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Tick(Tick),
    /// The player with this index drew a frame.
    Frame(usize),
}

pub struct Lab {
    pub server: GameServer,
    pub actors: Vec<Actor>,
    scenario: Scenario,
    flaw: Option<Flaw>,
    network: MemoryNetwork,
    meters: Vec<Meter>,
    shots: ShotBook,
    events: VecDeque<(Duration, Event)>,
    /// Each player's next frame.
    frames: BinaryHeap<Reverse<(Duration, usize)>>,
    server_wakes: Duration,
    now: Duration,
    last_placed: Duration,
    zero: Option<Duration>,
    is_draining: bool,
    is_over: bool,
}

impl Lab {
    /// The players have yet to join: that is the first few seconds of [`Self::step`].
    pub fn new(scenario: &Scenario, flaw: Option<Flaw>) -> Result<Lab, LabError> {
        let (mut scenario, network) = (scenario.clone(), MemoryNetwork::new());
        scenario.server.net.rules = Flaw::rules(flaw);
        let mut server = GameServer::new(network.bind(), scenario.server.clone())?;
        flaw.inspect(|flaw| flaw.bring_back(&mut server.engine.schedule));
        let address = server.net().local_addr();
        let actors: Vec<_> = (0..scenario.players.len())
            .map(|index| Actor::new(&scenario, index, 0, flaw, &network, address))
            .collect();
        Ok(Lab {
            server,
            meters: actors.iter().map(|_| Meter::default()).collect(),
            frames: actors
                .iter()
                .enumerate()
                .map(|(index, actor)| Reverse((actor.phase, index)))
                .collect(),
            actors,
            events: scenario.events.iter().copied().collect(),
            scenario,
            flaw,
            network,
            shots: ShotBook::default(),
            server_wakes: Duration::ZERO,
            now: Duration::ZERO,
            last_placed: Duration::ZERO,
            zero: None,
            is_draining: false,
            is_over: false,
        })
    }

    /// Runs a scenario to its end.
    pub fn run(scenario: &Scenario, flaw: Option<Flaw>) -> Result<Report, LabError> {
        let mut lab = Lab::new(scenario, flaw)?;
        while lab.step()?.is_some() {}
        Ok(lab.report())
    }

    /// Records the match. Call it before the first step.
    pub fn record(&mut self, path: &Path) -> Result<Recorder, recording::Error> {
        Recorder::attach(&mut self.server, &self.scenario.server.net, path, Pace::Virtual)
    }

    /// The scenario's time; `None` while players are joining.
    pub fn time(&self) -> Option<Duration> {
        Some(self.now - self.zero?)
    }

    /// How long the scenario runs, with its usual drain.
    pub fn length(&self) -> Duration {
        self.scenario.length + DRAIN
    }

    /// The true time on the server's timeline.
    pub fn server_time(&self) -> Moment {
        let net = &self.scenario.server.net;
        Moment::from(net.start_tick).offset(net.tick_rate.ticks_in(self.now))
    }

    /// Runs the next server tick or client frame; `None` at the end.
    pub fn step(&mut self) -> Result<Option<Step>, LabError> {
        loop {
            let tick_due = self.server.next_due().max(self.server_wakes);
            let frame_due = self.frames.peek().map_or(Duration::MAX, |next| next.0.0);
            let next = tick_due.min(frame_due).max(self.now);
            if let Some(zero) = self.zero {
                if let Some((at, event)) = self.events.pop_front_if(|(at, _)| zero + *at <= next) {
                    self.stop_meters_by(zero + at);
                    // The links must have run up to the event, or it would apply to their past.
                    self.network.set_time(zero + at);
                    self.happen(event, zero + at);
                    continue;
                }
                self.stop_meters_by(next);
                let is_drained = next >= zero + self.length() && !self.awaits_a_verdict();
                if is_drained || next >= zero + self.scenario.length + LONGEST_DRAIN {
                    self.is_over = true;
                    return Ok(None);
                }
            }
            self.now = next;
            self.network.set_time(next);
            let step = if tick_due <= frame_due { self.tick()? } else { self.frame() };
            if step.is_some() {
                return Ok(step);
            }
        }
    }

    /// Replaces a player's client with a new one, which joins from another address. The old one
    /// says goodbye only if `politely`. The player's counts in the report are then meaningless.
    pub fn rejoin(&mut self, index: usize, politely: bool) {
        if politely {
            self.actors[index].client.net_mut().disconnect();
        }
        let (address, visit) = (self.server.net().local_addr(), self.actors[index].visit + 1);
        self.actors[index] =
            Actor::new(&self.scenario, index, visit, self.flaw, &self.network, address);
        self.meters[index] = Meter::default();
        if let Some(zero) = self.zero {
            let actor = &self.actors[index];
            actor.plan.traces.start(&actor.link, zero);
        }
    }

    /// The aimed shots that have been settled since the last call.
    pub fn take_shots(&mut self) -> Vec<ShotLine> {
        let rig = &self.server.engine.resources.get::<Setup>().rig;
        self.shots.take_lines(&self.actors, rig, self.is_over)
    }

    pub fn report(&self) -> Report {
        let players = self.actors.iter().zip(&self.meters);
        let players = players.map(|(actor, meter)| {
            (actor.plan.name.clone(), meter.report(actor, &self.server, self.scenario.length))
        });
        let [rewind_error_cm, clamped_error_cm] = self.shots.errors_cm();
        Report {
            seconds: self.scenario.length.as_secs_f64(),
            seed: self.scenario.server.seed,
            flaw: self.flaw,
            rewind_error_cm,
            clamped_error_cm,
            shots_not_rewound: self.shots.not_rewound,
            players: players.collect(),
        }
    }

    fn awaits_a_verdict(&self) -> bool {
        let mut players = self.actors.iter().zip(&self.meters);
        players.any(|(actor, meter)| {
            actor.client.net().ended().is_none() && meter.open_shots(actor) > 0
        })
    }

    /// Starts the drain, if the scenario's last second is over by `time`.
    fn stop_meters_by(&mut self, time: Duration) {
        let Some(end) = self.zero.map(|zero| zero + self.scenario.length) else { return };
        if time >= end && !std::mem::replace(&mut self.is_draining, true) {
            self.network.set_time(end);
            for (meter, actor) in self.meters.iter_mut().zip(&self.actors) {
                meter.stop(actor, end);
            }
        }
    }

    fn tick(&mut self) -> Result<Option<Step>, LabError> {
        let Some(tick) = self.server.poll_tick(self.now) else { return Ok(None) };
        // At the start, and after each respawn.
        for actor in &self.actors {
            let weapon = actor.plan.weapon;
            let lacks_it =
                |state: PlayerState| state.alive && state.arms.rounds_of(weapon).is_none();
            if let Some(player) =
                actor.player.filter(|&player| self.server.get(player).is_some_and(lacks_it))
            {
                self.server.command(player, Command::Give(weapon));
            }
        }
        match self.zero {
            None => self.start_if_ready()?,
            Some(_) => {
                for (meter, actor) in self.meters.iter_mut().zip(&self.actors) {
                    meter.handle_tick(actor, &self.server);
                }
                let rig = self.server.engine.resources.get::<Setup>().rig.clone();
                self.shots.handle_tick(&self.actors, &self.server, &rig);
            }
        }
        Ok(Some(Step::Tick(tick)))
    }

    fn frame(&mut self) -> Option<Step> {
        let Reverse((_, index)) = self.frames.pop()?;
        let is_playing = self.zero.is_some() && !self.is_draining;
        self.actors[index].target =
            self.actors[index].plan.aim.and_then(|(target, _)| self.actors[target].player);
        let (true_time, actor) = (self.server_time(), &mut self.actors[index]);
        self.frames.push(Reverse((actor.next_frame(self.now), index)));
        if self.now < actor.wakes {
            return None;
        }
        let has_drawn = actor.draw(self.now, is_playing);
        if is_playing {
            self.meters[index].watch_for_freeze(actor, self.now);
        }
        if !has_drawn {
            return None;
        }
        if actor.player.is_none() {
            let player = *actor.player.insert(actor.client.frame().hud.player);
            actor
                .plan
                .start
                .into_iter()
                .for_each(|at| self.server.command(player, Command::Teleport(at)));
            self.last_placed = self.now;
        }
        if is_playing {
            self.meters[index].handle_frame(actor, true_time);
        }
        Some(Step::Frame(index))
    }

    fn start_if_ready(&mut self) -> Result<(), LabError> {
        let mut is_ready = self.now >= self.last_placed + PLACING;
        for actor in self
            .actors
            .iter()
            .filter(|actor| actor.player.is_none() || !actor.client.net().is_settled())
        {
            is_ready = false;
            let too_slow =
                (self.now > LONGEST_JOINING).then(|| "its link lets too little through".to_owned());
            if let Some(cause) = actor.client.net().ended().map(ToString::to_string).or(too_slow) {
                return Err(LabError::NotJoined { name: actor.plan.name.clone(), cause });
            }
        }
        if is_ready {
            self.zero = Some(self.now);
            for (actor, meter) in self.actors.iter_mut().zip(&mut self.meters) {
                actor.start(self.now);
                *meter = Meter::start(actor, &self.server, self.now);
            }
        }
        Ok(())
    }

    fn happen(&mut self, event: Event, at: Duration) {
        match event {
            Event::Command(index, command) => self.actors[index]
                .player
                .into_iter()
                .for_each(|id| self.server.command(id, command)),
            Event::Stall(index, span) => {
                self.actors[index].wakes = self.actors[index].wakes.max(at + span);
                self.meters[index].handle_stall(&self.actors[index], at);
            }
            Event::Outage(index, span) => self.actors[index].link.outage_until(at + span),
            Event::HoldMoves(index, span) => self.actors[index].link.hold_outgoing_until(at + span),
            Event::ForgeView(index, forgery) => self.actors[index].forge_next_shot(forgery),
            Event::ServerStall(span) => self.server_wakes = self.server_wakes.max(at + span),
            Event::Pause(index, way, span) => self.actors[index].pause_link(way, at + span),
            Event::ChangeLink { player, link } => {
                let plan = &self.scenario.links[link];
                self.actors[player].link.set_profile(plan.profile);
                plan.traces.start(&self.actors[player].link, at);
            }
        }
    }
}
