//! What can go wrong with a recording.

use std::io;
use std::path::{Path, PathBuf};

use super::format::VERSION;

#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("cannot be read: {0}")]
    Read(io::Error),
    #[error("cannot be written: {0}")]
    Write(io::Error),
    #[error("exists and is not a recording, so it was left alone: remove it or pick another name")]
    WouldOverwrite,
    #[error("the disk could not keep up, so the recording stops early")]
    TooSlow,
    #[error("is empty, so it is not a Hindsight recording")]
    Empty,
    #[error("is not a Hindsight recording")]
    Foreign,
    #[error(
        "is a shot log, and this needs a recording of the sample game, made with --record; \
         hindsight-lab's `shots`, `explain` and `report` read a shot log"
    )]
    ShotLog,
    #[error(
        "has format version {0}, which is newer than this release's {VERSION}: update to open it"
    )]
    Newer(u16),
    #[error("is cut short before the match begins")]
    NoMatch,
    #[error("is corrupt in the record at byte {offset}: {why}")]
    Damaged { offset: u64, why: String },
    #[error("{0}")]
    Log(String),
    #[error("holds more than {limit} {what}, which is the limit")]
    TooMany { what: &'static str, limit: usize },
    #[error(
        "was recorded by simulation version {recorded} and this release has version {ours}, so \
         it cannot be simulated again here; `shots`, `explain` and `report` still read it, and so does \
         `watch` if it has pictures"
    )]
    OtherSimulation { recorded: u32, ours: u32 },
    #[error("first differs at tick {tick}, {seconds:.2} s in, in {entity}")]
    Differs { tick: u32, seconds: f64, entity: String },
}

impl Fault {
    pub(super) fn of(self, path: &Path) -> Error {
        Error { path: path.to_owned(), fault: self }
    }
}
