//! The shot log in a file: any game's own, or the one inside a recording.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use hindsight_game::recording::format::{MAGIC, Reader};
use hindsight_game::recording::{self, Fault, MatchLog};
use hindsight_net::shot_log::{Ending, LoggedShot, ReadError, ShotLog};

use crate::commands::Outcome;

pub(super) struct LogFile {
    pub path: PathBuf,
    pub log: ShotLog,
    /// As [`MatchLog`] has them; `None` unless it is a recording.
    pub level_changes: Option<Vec<(u32, u64)>>,
    pub is_cut: bool,
    /// Why the rest cannot be read, in words that follow the file's name.
    pub fault: Option<String>,
}

impl LogFile {
    /// Keeps the shots for which `keep` holds.
    pub fn read(
        path: &Path,
        keep: impl FnMut(&LoggedShot) -> bool,
    ) -> Result<LogFile, Box<dyn Error>> {
        let named = |fault: &dyn std::fmt::Display| format!("{}: {fault}", path.display());
        let foreign = || named(&"is not a Hindsight recording or shot log");
        // It is opened only once, because it may be a pipe.
        let mut from = BufReader::new(File::open(path).map_err(|it| named(&Fault::Read(it)))?);
        let start = from.fill_buf().map_err(|error| named(&Fault::Read(error)))?;
        if start.is_empty() {
            return Err(named(&format!("{} or shot log", Fault::Empty)).into());
        }
        if start[0] != MAGIC[0] {
            let log = ShotLog::read(from, keep).map_err(|error| match error {
                ReadError::Foreign => foreign(),
                other => named(&other),
            })?;
            let is_cut = matches!(log.ending, Ending::Cut);
            let fault = match &log.ending {
                Ending::Unreadable(error) => Some(error.to_string()),
                _ => None,
            };
            return Ok(LogFile { path: path.into(), log, level_changes: None, is_cut, fault });
        }
        let reader = Reader::new(from).map_err(|fault| match fault {
            Fault::Foreign => foreign(),
            other => named(&other),
        })?;
        let MatchLog { log, level_changes, ending, .. } = MatchLog::read_from(reader, path, keep)?;
        let is_cut = matches!(ending, recording::Ending::Cut);
        let fault = match ending {
            recording::Ending::Unreadable(error) => Some(error.fault.to_string()),
            _ => None,
        };
        Ok(LogFile { path: path.into(), log, level_changes: Some(level_changes), is_cut, fault })
    }

    /// For a command that has done what it could: a cut or a loss is a note, and damage an error.
    pub fn close(self) -> Outcome {
        let (path, seconds) = (self.path.display(), self.log.seconds());
        if let lost @ 1.. = self.log.lost {
            eprintln!("note: {path} lacks {lost} entries, which its writer could not keep up with");
        }
        if let Some(fault) = self.fault {
            return Err(format!("{path}: {fault}; only its first {seconds:.1} s were read").into());
        }
        if self.is_cut {
            note_cut(&self.path, seconds);
        }
        Ok(())
    }
}

pub(super) fn note_cut(path: &Path, seconds: f64) {
    eprintln!(
        "note: {} is truncated (cut short, or still being written); it was read up to its last \
         whole record, {seconds:.1} s in",
        path.display()
    );
}
