//! Where pictures come from: the file's own records or, if it has none, its simulation.

use std::path::{Path, PathBuf};

use hindsight_net::Tick;

use crate::recording::Fault;
use crate::recording::capture::Capture;
use crate::recording::format::pictures::{Picture, Pictures};
use crate::recording::format::{Kind, Reader};
use crate::recording::replay::Replay;

/// Over eleven days of play. A seek to a later record reads on from the last one indexed.
const MAX_INDEXED_RECORDS: usize = 1_000_000;

/// Gives a recording's pictures in order of time.
pub(super) trait Source {
    /// `None` after the last.
    fn next(&mut self) -> Result<Option<Picture>, Fault>;

    /// Goes to a picture at or before `tick`, or else to the first. Returns that picture's tick, or
    /// `None` for the first.
    fn seek(&mut self, tick: Tick) -> Result<Option<Tick>, Fault>;

    /// Whether a seek to `tick` would skip pictures that have not been given yet.
    fn can_skip_to(&self, tick: Tick) -> bool;
}

/// `reader` has read the records that open the file.
pub(super) fn open(path: &Path, mut reader: Reader, start: Tick) -> Result<Box<dyn Source>, Fault> {
    let mut index = Vec::new();
    // Damage ends the index. Playing meets the same damage, and reports it at its time.
    let scan = index_records(&mut reader, start, &mut index);
    let Some(first) = index.first() else {
        // Without the damage, the file might not have needed its simulation.
        let simulated = Simulated::open(path).map_err(|fault| scan.err().unwrap_or(fault))?;
        return Ok(Box::new(simulated));
    };
    reader.seek(first.offset)?;
    Ok(Box::new(Stored { reader, start, index, waiting: Default::default(), last: None }))
}

struct IndexEntry {
    /// The record's first tick, counted from the start.
    elapsed: i32,
    offset: u64,
}

fn index_records(
    reader: &mut Reader,
    start: Tick,
    index: &mut Vec<IndexEntry>,
) -> Result<(), Fault> {
    while index.len() < MAX_INDEXED_RECORDS {
        let Some(record) = reader.poll_record()? else { break };
        if record.kind == Kind::PICTURES {
            let first = Pictures::first_tick(&record);
            let elapsed = first.map(|first| Tick(first).since(start));
            match (elapsed, index.last()) {
                (Some(elapsed), Some(last)) if elapsed > last.elapsed => {
                    index.push(IndexEntry { elapsed, offset: record.offset() });
                }
                // The first is always indexed, since playing begins there.
                (_, None) => index.push(IndexEntry { elapsed: 0, offset: record.offset() }),
                _ => break,
            }
        }
    }
    Ok(())
}

struct Stored {
    reader: Reader,
    start: Tick,
    /// In order of time, and never empty.
    index: Vec<IndexEntry>,
    /// The rest of the record that was read last.
    waiting: std::vec::IntoIter<Picture>,
    /// The last tick of that record.
    last: Option<Tick>,
}

impl Stored {
    /// The place in the index of the last record that begins at or before `tick`, or else 0.
    fn place(&self, tick: Tick) -> usize {
        let after = self.index.partition_point(|entry| entry.elapsed <= tick.since(self.start));
        after.saturating_sub(1)
    }
}

impl Source for Stored {
    fn next(&mut self) -> Result<Option<Picture>, Fault> {
        while self.waiting.len() == 0 {
            let Some(record) = self.reader.poll_record()? else { break };
            if record.kind == Kind::PICTURES {
                let Pictures(pictures) = record.read()?;
                for tick in pictures.iter().map(|picture| Tick(picture.tick)) {
                    let before = self.last.replace(tick).unwrap_or(self.start - 1);
                    if !tick.is_after(before) || tick.since(self.start) < 0 {
                        return Err(record.damaged("its ticks are out of order"));
                    }
                }
                self.waiting = pictures.into_iter();
            }
        }
        Ok(self.waiting.next())
    }

    fn seek(&mut self, tick: Tick) -> Result<Option<Tick>, Fault> {
        self.waiting = Default::default();
        self.last = None;
        let place = self.place(tick);
        let IndexEntry { elapsed, offset } = self.index[place];
        self.reader.seek(offset)?;
        Ok((place > 0).then(|| self.start + elapsed as u32))
    }

    fn can_skip_to(&self, tick: Tick) -> bool {
        self.index[self.place(tick)].offset > self.reader.bytes_read()
    }
}

/// For a file from before pictures were stored.
struct Simulated {
    path: PathBuf,
    replay: Replay,
    capture: Capture,
}

impl Simulated {
    fn open(path: &Path) -> Result<Simulated, Fault> {
        Ok(Simulated {
            path: path.into(),
            replay: Replay::open(path)?,
            capture: Capture::default(),
        })
    }
}

impl Source for Simulated {
    fn next(&mut self) -> Result<Option<Picture>, Fault> {
        let has_run = self.replay.step()?;
        let Replay { engine, tick, .. } = &self.replay;
        Ok(has_run.then(|| self.capture.picture(&engine.world, &engine.resources, *tick)))
    }

    /// A simulation can begin only at the start.
    fn seek(&mut self, _: Tick) -> Result<Option<Tick>, Fault> {
        *self = Simulated::open(&self.path)?;
        Ok(None)
    }

    fn can_skip_to(&self, _: Tick) -> bool {
        false
    }
}
