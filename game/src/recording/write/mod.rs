//! Writes a server's match as it goes.

mod disk;
mod verdicts;

use std::cell::RefCell;
use std::mem::take;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

pub use disk::Pace;
use disk::{Batch, Disk};
use hindsight_engine::{Group, Resources, World};
use hindsight_net::shot_log::Entry;
use hindsight_net::{ServerConfig, Tick};
use verdicts::ShotRecorder;

use super::capture::Capture;
use super::format::pictures::{self, Pictures};
use super::format::{LevelChange, Ticks};
use super::hashes::Hasher;
use super::{Error, inputs, setup};
use crate::level::Level;
use crate::server::{Arrivals, GameServer, NetServer};
use crate::sim::combat::Explained;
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
        let disk = Disk::create(path, pace, setup::header(&setup, config), &setup)?;
        server.engine.resources.insert(Explained(true));
        let (sink, entries) = channel();
        server.net_mut().log_with(move |entry| _ = sink.send(entry));
        let session = Session {
            disk,
            entries,
            until: config.start_tick,
            start: config.start_tick,
            ticks_in_a_record: setup.physics.rate.hz(),
            written_until: 0,
            moves: 0,
            rows: 0,
            level: None,
            ticks: Ticks::default(),
            pictures: Pictures::default(),
            hasher: Hasher::default(),
            capture: Capture::default(),
            shots: ShotRecorder::default(),
        };
        let shared = Rc::new(RefCell::new(Some(session)));
        let recorder = Recorder(shared.clone());
        let for_shots = shared.clone();
        let schedule = &mut server.engine.schedule;
        schedule.add(Group::PostPhysics, "log_shots", move |world, resources, tick| {
            if let Some(session) = for_shots.borrow_mut().as_mut().filter(|it| it.disk.is_open()) {
                if resources.get::<Arrivals>().is_new_level {
                    session.shots = ShotRecorder::default();
                }
                session.shots.observe(world, resources, tick);
            }
        });
        schedule.add(Group::Send, "record", move |world, resources, tick| {
            match shared.borrow_mut().as_mut().filter(|session| session.disk.is_open()) {
                Some(session) => session.record(world, resources, tick),
                None => _ = resources.get_mut::<NetServer>().stop_logging(),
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
    /// Of the shot log.
    entries: Receiver<Entry>,
    /// The last tick that was recorded.
    until: Tick,
    start: Tick,
    ticks_in_a_record: u32,
    written_until: u32,
    moves: usize,
    rows: usize,
    level: Option<(LevelChange, Arc<Level>)>,
    ticks: Ticks,
    pictures: Pictures,
    hasher: Hasher,
    capture: Capture,
    shots: ShotRecorder,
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

        self.until = tick;

        if elapsed.wrapping_sub(self.written_until) >= self.ticks_in_a_record {
            self.written_until = elapsed;
            self.hand_over();
        } else if self.moves >= MOST_MOVES_IN_A_RECORD || self.rows >= MOST_ROWS_IN_A_RECORD {
            self.hand_over();
        }
    }

    /// No record holds ticks of two levels.
    fn begin_level(&mut self, level: Arc<Level>, elapsed: u32) {
        self.hand_over();
        self.hasher = Hasher::default();
        let change = LevelChange { tick: elapsed, movers: setup::mover_names(&level) };
        self.level = Some((change, level));
    }

    fn hand_over(&mut self) {
        self.moves = 0;
        self.rows = 0;
        // The file has an end of its own. A server's clock may be ahead of what has been recorded.
        let entries = self.entries.try_iter();
        let entries = entries.filter(|entry| !matches!(entry, Entry::Time { .. } | Entry::End));
        let entries = entries.chain([Entry::Time { tick: self.until }]).collect();
        let pictures = take(&mut self.pictures);
        self.disk.send(Batch {
            level: self.level.take(),
            ticks: take(&mut self.ticks),
            pictures,
            entries,
        });
    }
}
