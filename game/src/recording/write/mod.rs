//! Writes a server's match as it goes.

mod disk;
mod links;
mod nearest;
mod verdicts;

use std::cell::RefCell;
use std::mem::take;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

pub use disk::Pace;
use disk::{Batch, Disk};
use hindsight_engine::{Group, Resources, World};
use hindsight_net::{ServerConfig, Tick};
use links::LinkWatch;
use verdicts::ShotRecorder;

use super::capture::Capture;
use super::format::pictures::{self, Pictures};
use super::format::{Event, Facts, LevelChange, Ticks};
use super::hashes::Hasher;
use super::{Error, inputs, setup};
use crate::level::Level;
use crate::server::{Arrivals, GameServer};
use crate::sim::combat::RocketMisses;
use crate::sim::{Inbox, Journal, Setup};

/// Keeps a record within its size limit on a server with thousands of players.
const MOST_MOVES_IN_A_RECORD: usize = 50_000;
/// Leaves room in the record for the largest picture.
const MOST_ROWS_IN_A_RECORD: usize = pictures::MAX_ROWS / 4;

/// A recording that is being made. Dropping it finishes the file.
pub struct Recorder(Rc<RefCell<Option<Session>>>);

impl Recorder {
    /// Records every tick of `server`, which must not have run one yet. `config` is the one that it
    /// was made with; who may join is not stored.
    ///
    /// An older recording at `path` is replaced. Any other file is left alone, and is an error.
    pub fn attach(
        server: &mut GameServer,
        config: &ServerConfig,
        path: &Path,
        pace: Pace,
    ) -> Result<Recorder, Error> {
        let setup = server.engine.resources.get::<Setup>().clone();
        server.engine.resources.insert(RocketMisses(verdicts::NEAR_MISS));
        let session = Session {
            disk: Disk::create(path, pace, setup::header(&setup, config), &setup)?,
            start: config.start_tick,
            ticks_in_a_record: setup.physics.rate.hz(),
            written_until: 0,
            moves: 0,
            rows: 0,
            level: None,
            ticks: Ticks::default(),
            pictures: Pictures::default(),
            facts: Facts::default(),
            hasher: Hasher::default(),
            capture: Capture::default(),
            shots: ShotRecorder::default(),
            links: LinkWatch::default(),
        };
        let shared = Rc::new(RefCell::new(Some(session)));
        let recorder = Recorder(shared.clone());
        server.engine.schedule.add(Group::Send, "record", move |world, resources, tick| {
            if let Some(session) =
                shared.borrow_mut().as_mut().filter(|session| session.disk.is_open())
            {
                session.record(world, resources, tick);
            }
        });
        Ok(recorder)
    }

    /// Closes the file. An error says why it stops short of the match's end.
    pub fn finish(self) -> Result<(), Error> {
        self.close()
    }

    fn close(&self) -> Result<(), Error> {
        let Some(mut session) = self.0.take() else { return Ok(()) };
        session.facts.shots.extend(session.shots.take_in_flight());
        session.hand_over();
        session.disk.finish()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _already_logged = self.close();
    }
}

/// The second that has not gone to the disk yet, and what carries over to the next.
struct Session {
    disk: Disk,
    start: Tick,
    ticks_in_a_record: u32,
    written_until: u32,
    moves: usize,
    rows: usize,
    level: Option<(LevelChange, Arc<Level>)>,
    ticks: Ticks,
    pictures: Pictures,
    facts: Facts,
    hasher: Hasher,
    capture: Capture,
    shots: ShotRecorder,
    links: LinkWatch,
}

impl Session {
    fn record(&mut self, world: &World, resources: &Resources, tick: Tick) {
        let (inbox, journal) = (resources.get::<Inbox>(), resources.get::<Journal>());
        let arrivals = resources.get::<Arrivals>();
        let elapsed = tick.0.wrapping_sub(self.start.0);
        if arrivals.is_new_level {
            self.begin_level(resources.get::<Setup>().physics.level.clone(), elapsed);
        }
        let mut stored = inputs::stored_tick(tick, &inbox, &journal);
        stored.hashes = self.hasher.hash(world, resources);
        self.moves += stored.moves.len();
        self.ticks.0.push(stored);

        let picture = self.capture.picture(world, resources, tick);
        self.rows += picture.rows(self.pictures.0.last());
        self.pictures.0.push(picture);

        let mut note = |player: u32, events| self.facts.events.push((elapsed, player, events));
        for (player, name) in &arrivals.newcomers {
            note(player.0, Event::Joined { name: name.clone() });
            self.links.begin(*player, elapsed);
        }
        for (player, why) in &arrivals.departures {
            note(player.0, Event::Left { why: why.to_string() });
            self.links.end(*player);
        }
        for damage in journal.damage.iter().filter(|damage| damage.killed) {
            let killer = damage.attacker.filter(|&attacker| attacker != damage.victim);
            note(damage.victim.0, Event::Died { killer: killer.map(|killer| killer.0) });
        }
        self.shots.observe(world, resources, tick, elapsed, &mut self.facts.shots);
        self.facts.until = elapsed;

        if elapsed.wrapping_sub(self.written_until) >= self.ticks_in_a_record {
            self.facts.links = self.links.measure(resources, elapsed);
            self.written_until = elapsed;
            self.hand_over();
        } else if self.moves >= MOST_MOVES_IN_A_RECORD || self.rows >= MOST_ROWS_IN_A_RECORD {
            self.hand_over();
        }
    }

    /// No record holds ticks of two levels.
    fn begin_level(&mut self, level: Arc<Level>, elapsed: u32) {
        self.facts.shots.extend(self.shots.take_in_flight());
        self.hand_over();
        self.hasher = Hasher::default();
        let change = LevelChange { tick: elapsed, movers: setup::mover_names(&level) };
        self.level = Some((change, level));
    }

    fn hand_over(&mut self) {
        self.moves = 0;
        self.rows = 0;
        let next = Facts { until: self.facts.until, ..Facts::default() };
        let facts = std::mem::replace(&mut self.facts, next);
        let pictures = take(&mut self.pictures);
        self.disk.send(Batch {
            level: self.level.take(),
            ticks: take(&mut self.ticks),
            pictures,
            facts,
        });
    }
}
