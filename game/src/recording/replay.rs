//! Simulates a recorded match again, with no network, and checks it against its hashes.

use std::path::Path;

use hindsight_engine::{Engine, Resources, World};
use hindsight_net::Tick;
use smallvec::SmallVec;

use super::format::{self, Header, Kind, Reader, Samples, Ticks};
use super::hashes::{Entity, Hasher};
use super::{Error, Fault, inputs, setup};
use crate::sim::{self, Inbox, Player, Roster, combat};

/// No server seats more.
const MAX_PLAYERS: usize = 16_384;
/// Each tick has a 255 in 256 chance of naming the entity that differs.
const TICKS_TO_NAME_AN_ENTITY: usize = 8;

/// A match that came out the same, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Verified {
    pub ticks: u64,
    pub moves: u64,
    pub shots: u64,
    pub seconds: f64,
    /// False if the file was cut short.
    pub is_complete: bool,
}

/// `progress` is told how many bytes of the file have been read.
pub fn verify(path: &Path, mut progress: impl FnMut(u64)) -> Result<Verified, Error> {
    let mut run = || {
        let mut replay = Replay::open(path)?;
        while replay.step()? {
            progress(replay.reader.bytes_read());
        }
        Ok(Verified { is_complete: replay.reader.is_complete(), ..replay.so_far })
    };
    run().map_err(|fault: Fault| fault.of(path))
}

pub(super) struct Replay {
    pub engine: Engine<Tick>,
    /// The last one run.
    pub tick: Tick,
    header: Header,
    reader: Reader,
    waiting: std::vec::IntoIter<format::Tick>,
    hasher: Hasher,
    so_far: Verified,
}

impl Replay {
    pub fn open(path: &Path) -> Result<Replay, Fault> {
        let mut reader = Reader::open(path)?;
        let header: Header = reader.find(Kind::HEADER)?.read()?;
        let mut engine = sim::new(setup::read(&header, &mut reader)?);
        engine.resources.insert(Vec::<Samples>::new());
        let swapped = engine.schedule.replace(sim::system::JUDGE_SHOTS, judge_as_recorded);
        swapped.expect("the sim has this system");
        let (waiting, hasher, so_far) = Default::default();
        Ok(Replay {
            engine,
            tick: Tick(header.start_tick),
            header,
            reader,
            waiting,
            hasher,
            so_far,
        })
    }

    /// Runs the next tick. False if there is none.
    pub fn step(&mut self) -> Result<bool, Fault> {
        let Some([recorded, found]) = self.run_tick()? else { return Ok(false) };
        if recorded == found {
            return Ok(true);
        }
        let (tick, seconds) = (self.tick.0, self.so_far.seconds);
        let mut entity = self.name_difference(&recorded, &found);
        for _ in 0..TICKS_TO_NAME_AN_ENTITY {
            entity = entity.or_else(|| {
                let [recorded, found] = self.run_tick().ok()??;
                self.name_difference(&recorded, &found)
            });
        }
        let entity = entity.unwrap_or_else(|| "the hash of the whole world".into());
        Err(Fault::Differs { tick, seconds, entity })
    }

    /// Gives the hashes that were recorded and those that came out.
    fn run_tick(&mut self) -> Result<Option<[format::Hashes; 2]>, Fault> {
        let Some(stored) = self.next_tick()? else { return Ok(None) };
        let resources = &self.engine.resources;
        if resources.get::<Roster>().count() + stored.joins.len() > MAX_PLAYERS {
            return Err(Fault::TooMany { what: "players at once", limit: MAX_PLAYERS });
        }
        *resources.get_mut::<Inbox>() = inputs::inbox(&stored);
        *resources.get_mut::<Vec<Samples>>() = stored.samples;
        self.tick = Tick(stored.number);
        self.engine.tick(self.tick);

        self.so_far.ticks += 1;
        self.so_far.moves += stored.moves.len() as u64;
        self.so_far.shots += stored.moves.iter().filter(|it| it.view.is_some()).count() as u64;
        self.so_far.seconds = self.header.seconds(self.tick.0.wrapping_sub(self.header.start_tick));
        Ok(Some([stored.hashes, self.hasher.hash(&self.engine.world, &self.engine.resources)]))
    }

    fn next_tick(&mut self) -> Result<Option<format::Tick>, Fault> {
        while self.waiting.len() == 0 {
            let Some(record) = self.reader.poll_record()? else { break };
            if record.kind == Kind::LEVEL {
                sim::change_level(&mut self.engine, setup::read_level(&record)?.into());
                self.hasher = Hasher::default();
            } else if record.kind == Kind::TICKS {
                let Ticks(ticks) = record.read()?;
                let mut last = if self.so_far.ticks == 0 { self.tick - 1 } else { self.tick };
                let mut numbers = ticks.iter().map(|tick| Tick(tick.number));
                if !numbers.all(|tick| tick.is_after(std::mem::replace(&mut last, tick))) {
                    return Err(record.damaged("its ticks are out of order"));
                }
                self.waiting = ticks.into_iter();
            }
        }
        Ok(self.waiting.next())
    }

    fn name_difference(&self, recorded: &format::Hashes, found: &format::Hashes) -> Option<String> {
        if recorded.each.len() != found.each.len() {
            return Some("who is playing".into());
        }
        let agreements = recorded.each.iter().zip(&found.each).map(|(one, other)| one == other);
        let differing = self.hasher.entities().zip(agreements).filter(|(_, agrees)| !agrees);
        let names: Vec<_> = differing.map(|(entity, _)| self.name(entity)).collect();
        match names.len() {
            0 => None,
            1..=4 => Some(names.join(" and ")),
            count => Some(format!("{} and {} more", names[0], count - 1)),
        }
    }

    fn name(&self, entity: Entity) -> String {
        match entity {
            Entity::Match => "the state of the match".into(),
            Entity::Items => "the items".into(),
            Entity::Rockets => "the rockets".into(),
            Entity::DoorsAndVehicles => "the doors and the vehicles".into(),
            Entity::Player(id) => {
                let mut players = self.engine.world.query::<&Player>();
                let name = players.iter().find(|player| player.id == id).map(|it| it.name.as_str());
                format!("player {} {:?}", id.0, name.unwrap_or_default())
            }
        }
    }
}

/// The recorded samples hold each pair that the shot met, and no others lie between the two of a
/// pair, so each time finds the pair that it found then. A character with none was not met.
fn judge_as_recorded(world: &mut World, resources: &Resources, tick: Tick) {
    let recorded = resources.get::<Vec<Samples>>();
    combat::judge_shots(world, resources, tick, &|wanted, ssr| {
        let key = (wanted.shooter.0, tick.since(wanted.shot), wanted.target.0);
        let pairs = recorded.iter().filter(|it| (it.shooter, it.late, it.target) == key);
        let mut ages: SmallVec<[i32; 8]> =
            pairs.flat_map(|it| it.after.into_iter().chain([it.before])).collect();
        ages.sort_unstable();
        ages.dedup();
        ssr.history.among(ages.into_iter().map(|age| tick - age as u32), wanted.time)
    });
}
