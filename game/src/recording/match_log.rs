//! A recording's shot log and its changes of level, read without simulating anything.

use std::path::Path;

use hindsight_net::shot_log::{self, Entry, LoggedShot, ShotLog};
use hindsight_net::{Tick, TickRate};

use super::facts::Translator;
use super::format::{Entries, Header, Kind, LevelChange, Reader, Record};
use super::{Error, Fault, setup};

const MAX_LEVEL_CHANGES: usize = 100_000;

#[derive(Debug)]
#[non_exhaustive]
pub struct MatchLog {
    pub header: Header,
    pub log: ShotLog,
    /// In order of time: how many ticks into the match each came, and the offset of its record.
    pub level_changes: Vec<(u32, u64)>,
    pub ending: Ending,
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
    pub fn read(path: &Path, keep: impl FnMut(&LoggedShot) -> bool) -> Result<MatchLog, Error> {
        MatchLog::read_from(Reader::open(path).map_err(|fault| fault.of(path))?, path, keep)
    }

    /// The same for a file that is open already, as a pipe must be. `path` is for its errors.
    pub fn read_from(
        mut reader: Reader,
        path: &Path,
        keep: impl FnMut(&LoggedShot) -> bool,
    ) -> Result<MatchLog, Error> {
        let header = reader.find(Kind::HEADER).and_then(|record| record.read());
        let header: Header = header.map_err(|fault| fault.of(path))?;
        let log_header = log_header(&header).map_err(|fault| fault.of(path))?;

        let facts = Translator::new(&header);
        let mut records = Records { reader, facts, level_changes: Vec::new() };
        let mut fault = None;
        let entries = std::iter::from_fn(|| records.next().map_err(|it| fault = Some(it)).ok()?);
        let log = ShotLog::gather(log_header, entries.flatten(), keep);
        let ending = match (fault, &log.ending) {
            (Some(fault), _) => Ending::Unreadable(fault.of(path)),
            (None, shot_log::Ending::Unreadable(error)) => {
                Ending::Unreadable(Fault::Log(error.to_string()).of(path))
            }
            _ if records.reader.is_complete() => Ending::Complete,
            _ => Ending::Cut,
        };
        let level_changes = records.level_changes;
        Ok(MatchLog { header, log, level_changes, ending })
    }

    /// How many times the level had changed, so many ticks into the match.
    pub fn changes_by(&self, elapsed: u32) -> usize {
        self.level_changes.partition_point(|&(changed, _)| changed <= elapsed)
    }
}

fn log_header(header: &Header) -> Result<shot_log::Header, Fault> {
    let mut of_log = shot_log::Header::default();
    of_log.release.clone_from(&header.release);
    of_log.tick_rate = TickRate::new(header.tick_rate).map_err(setup::damaged_header)?;
    of_log.snapshot_rate = header.snapshot_rate;
    of_log.start_tick = Tick(header.start_tick);
    of_log.max_rewind_ms = header.max_rewind_ms;
    Ok(of_log)
}

struct Records<'a> {
    reader: Reader,
    facts: Translator<'a>,
    level_changes: Vec<(u32, u64)>,
}

impl Records<'_> {
    /// The entries of the next record, of whatever kind; `None` after the last.
    fn next(&mut self) -> Result<Option<Vec<Entry>>, Fault> {
        let Some(record) = self.reader.poll_record()? else { return Ok(None) };
        Ok(Some(match record.kind {
            Kind::SHOT_LOG => record.read::<Entries>()?.0,
            Kind::FACTS => self.facts.entries(record.read()?),
            Kind::LEVEL_CHANGE => self.add_level_change(&record).map(|()| Vec::new())?,
            _ => Vec::new(),
        }))
    }

    fn add_level_change(&mut self, record: &Record) -> Result<(), Fault> {
        let LevelChange { tick, movers } = record.read()?;
        if self.level_changes.len() == MAX_LEVEL_CHANGES {
            return Err(Fault::TooMany { what: "changes of level", limit: MAX_LEVEL_CHANGES });
        }
        if self.level_changes.last().is_some_and(|&(last, _)| last >= tick) {
            return Err(record.damaged("its changes of level are out of order"));
        }
        self.facts.movers = movers;
        self.level_changes.push((tick, record.offset()));
        Ok(())
    }
}
