//! A recording's facts, read without simulating anything.

use std::collections::BTreeMap;
use std::path::Path;

use super::format::{Event, Facts, Header, Kind, LevelChange, Link, Reader, Record, Shot};
use super::{Error, Fault};
use crate::level::MAX_MOVERS;

/// Of those that are kept. Each takes about 700 bytes.
const MAX_SHOTS: usize = 1_000_000;
const MAX_LEVEL_CHANGES: usize = 100_000;
const MAX_MOVER_NAME_CHARS: usize = 256;
const MAX_ENTRIES: usize = 8_000_000;

#[derive(Debug)]
#[non_exhaustive]
pub struct MatchLog {
    pub header: Header,
    /// The last tick that the facts cover.
    pub ticks: u32,
    /// By number.
    pub players: BTreeMap<u32, Participant>,
    /// In order of number.
    pub shots: Vec<Shot>,
    /// With those that were not kept.
    pub shots_in_file: u32,
    /// In order of time, each with the offset of its record.
    pub level_changes: Vec<(LevelChange, u64)>,
    pub ending: Ending,
    entries: usize,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Participant {
    pub name: String,
    pub joined: u32,
    /// The tick and the reason.
    pub left: Option<(u32, String)>,
    pub kills: u32,
    pub deaths: u32,
    /// Each with the tick at which it was measured.
    pub links: Vec<(u32, Link)>,
}

#[derive(Debug)]
pub enum Ending {
    Complete,
    /// By a crash or a full disk, or because the match is still being played.
    Cut,
    /// The story stops where this was met.
    Unreadable(Error),
}

impl MatchLog {
    /// Keeps the shots for which `keep` holds.
    pub fn read(path: &Path, mut keep: impl FnMut(&Shot) -> bool) -> Result<MatchLog, Error> {
        let mut reader = Reader::open(path).map_err(|fault| fault.of(path))?;
        let header = reader.find(Kind::HEADER).and_then(|record| record.read());
        let mut log = MatchLog {
            header: header.map_err(|fault| fault.of(path))?,
            ticks: 0,
            players: BTreeMap::new(),
            shots: Vec::new(),
            shots_in_file: 0,
            level_changes: Vec::new(),
            ending: Ending::Cut,
            entries: 0,
        };
        log.header.weapons.iter_mut().for_each(|weapon| weapon.name = printable(&weapon.name));
        let mut read_facts = || {
            while let Some(record) = reader.poll_record()? {
                if record.kind == Kind::FACTS {
                    log.add(record.read()?, &mut keep)?;
                } else if record.kind == Kind::LEVEL_CHANGE {
                    log.add_level_change(&record)?;
                }
            }
            Ok(if reader.is_complete() { Ending::Complete } else { Ending::Cut })
        };
        log.ending = read_facts().unwrap_or_else(|it: Fault| Ending::Unreadable(it.of(path)));
        Ok(log)
    }

    pub fn name(&self, player: u32) -> &str {
        self.players.get(&player).map_or("someone", |player| &player.name)
    }

    pub fn seconds(&self) -> f64 {
        self.header.seconds(self.ticks)
    }

    /// How many times the level had changed by `tick`.
    pub fn changes_by(&self, tick: u32) -> usize {
        self.level_changes.partition_point(|(change, _)| change.tick <= tick)
    }

    /// The name of a mover of the level that was played in `tick`.
    pub fn mover_name(&self, mover: u8, tick: u32) -> &str {
        let change = self.level_changes[..self.changes_by(tick)].last();
        let names = change.map_or(&self.header.movers, |(change, _)| &change.movers);
        names.get(usize::from(mover)).map_or("", String::as_str)
    }

    fn add_level_change(&mut self, record: &Record) -> Result<(), Fault> {
        let LevelChange { tick, movers } = record.read()?;
        if self.level_changes.len() == MAX_LEVEL_CHANGES {
            return Err(Fault::TooMany { what: "changes of level", limit: MAX_LEVEL_CHANGES });
        }
        if self.level_changes.last().is_some_and(|(last, _)| last.tick >= tick) {
            return Err(record.damaged("its changes of level are out of order"));
        }
        let cut = |name: &String| name.chars().take(MAX_MOVER_NAME_CHARS).collect();
        let movers = movers.iter().take(MAX_MOVERS).map(cut).collect();
        self.level_changes.push((LevelChange { tick, movers }, record.offset()));
        Ok(())
    }

    fn add(&mut self, facts: Facts, keep: &mut impl FnMut(&Shot) -> bool) -> Result<(), Fault> {
        self.entries += facts.events.len() + facts.links.len();
        if self.entries > MAX_ENTRIES {
            return Err(Fault::TooMany { what: "events and link samples", limit: MAX_ENTRIES });
        }
        self.ticks = facts.until;
        for (tick, player, events) in facts.events {
            let player = self.players.entry(player).or_default();
            match events {
                Event::Joined { name } => (player.name, player.joined) = (printable(&name), tick),
                Event::Left { why } => player.left = Some((tick, printable(&why))),
                Event::Died { killer } => {
                    player.deaths += 1;
                    if let Some(killer) = killer.and_then(|killer| self.players.get_mut(&killer)) {
                        killer.kills += 1;
                    }
                }
            }
        }
        for link in facts.links {
            self.players.entry(link.player).or_default().links.push((facts.until, link));
        }
        for shot in facts.shots {
            self.shots_in_file = self.shots_in_file.max(shot.number);
            match self.shots.binary_search_by_key(&shot.number, |shot| shot.number) {
                Ok(at) if keep(&shot) => self.shots[at] = shot,
                Ok(at) => drop(self.shots.remove(at)),
                Err(_) if !keep(&shot) => {}
                Err(_) if self.shots.len() == MAX_SHOTS => {
                    return Err(Fault::TooMany { what: "shots", limit: MAX_SHOTS });
                }
                Err(at) => self.shots.insert(at, shot),
            }
        }
        Ok(())
    }
}

/// A server lets no control character into a name, but a file may come from anywhere.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
