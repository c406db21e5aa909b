//! The level of the moment that is being watched. Only that one is held, beside the first.

use std::sync::Arc;

use crate::level::Level;
use crate::recording::format::{Kind, Reader};
use crate::recording::{Fault, MatchLog, setup};

pub(super) struct Levels {
    reader: Reader,
    first: Arc<Level>,
    pub present: Arc<Level>,
    /// How many changes come before `present`.
    changes: usize,
    /// Why `present` is still an earlier level.
    pub fault: Option<Fault>,
}

impl Levels {
    pub fn new(reader: Reader, first: Arc<Level>) -> Levels {
        Levels { reader, present: first.clone(), first, changes: 0, fault: None }
    }

    /// Goes to the level that follows this many of the log's changes.
    pub fn select(&mut self, changes: usize, log: &MatchLog) {
        if std::mem::replace(&mut self.changes, changes) == changes {
            return;
        }
        let level = match log.level_changes[..changes].last() {
            None => Ok(self.first.clone()),
            Some(&(_, offset)) => self.read(offset),
        };
        self.fault = level.map(|level| self.present = level).err();
    }

    fn read(&mut self, offset: u64) -> Result<Arc<Level>, Fault> {
        self.reader.seek(offset)?;
        Ok(setup::read_level(&self.reader.find(Kind::LEVEL)?)?.into())
    }
}
