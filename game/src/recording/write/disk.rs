//! Compresses and writes on a thread of its own, so that the match never waits for a disk.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, channel, sync_channel};
use std::time::Duration;

use hindsight_net::shot_log::Entry;

use crate::level::Level;
use crate::recording::format::pictures::Pictures;
use crate::recording::format::{Entries, Header, Kind, LevelChange, MAGIC, Ticks, Writer};
use crate::recording::{Error, Fault, setup};
use crate::sim::Setup;

/// About as many seconds. It is all the memory that a recording can take.
const BATCHES_QUEUED: usize = 30;
/// Keeps a record within its size limit on a server with thousands of players.
const ENTRIES_IN_A_RECORD: usize = 500;
/// How long the end of a live match waits for a disk that has hung.
const LAST_WAIT: Duration = Duration::from_secs(5);

/// What happens when the disk falls half a minute behind the match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The recording stops and the match goes on.
    Live,
    /// The match waits, which a virtual clock does not notice.
    Virtual,
}

#[derive(Default)]
pub(super) struct Batch {
    /// The level that the batch is the first on.
    pub level: Option<(LevelChange, Arc<Level>)>,
    pub ticks: Ticks,
    pub pictures: Pictures,
    pub entries: Vec<Entry>,
}

pub(super) struct Disk {
    path: PathBuf,
    pace: Pace,
    /// Sending `None` closes the match. Hanging up without it leaves the file cut short.
    queue: Option<SyncSender<Option<Batch>>>,
    outcome: Receiver<io::Result<()>>,
    fell_behind: bool,
}

impl Disk {
    pub fn create(path: &Path, pace: Pace, header: Header, setup: &Setup) -> Result<Disk, Error> {
        if holds_something_else(path).map_err(|error| Fault::Read(error).of(path))? {
            return Err(Fault::WouldOverwrite.of(path));
        }
        let file = File::create(path).map_err(|error| Fault::Write(error).of(path))?;
        let (level, rig) = (setup.physics.level.clone(), setup.rig.clone());
        Disk::start(file, path, pace, move |writer| {
            writer.write(header)?;
            writer.write(setup::stored_level(level.source()))?;
            writer.write(rig.source())
        })
    }

    fn start<W: Write + Send + 'static>(
        out: W,
        path: &Path,
        pace: Pace,
        open: impl FnOnce(&mut Writer<W>) -> io::Result<()> + Send + 'static,
    ) -> Result<Disk, Error> {
        let ((queue, batches), (report, outcome)) = (sync_channel(BATCHES_QUEUED), channel());
        let shown = path.display().to_string();
        let work = move || {
            survive_the_size_limit();
            let written = Writer::new(out).and_then(|mut writer| {
                open(&mut writer)?;
                write_all(writer, batches)
            });
            if let Err(error) = &written {
                tracing::warn!("{shown}: the recording stops here, and the match goes on: {error}");
            }
            let _nobody_may_be_waiting = report.send(written);
        };
        let thread = std::thread::Builder::new().name("recorder".into());
        thread.spawn(work).map_err(|error| Fault::Write(error).of(path))?;
        Ok(Disk { path: path.into(), pace, queue: Some(queue), outcome, fell_behind: false })
    }

    pub fn is_open(&self) -> bool {
        self.queue.is_some()
    }

    pub fn send(&mut self, batch: Batch) {
        self.push(Some(batch));
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.push(None);
        let outcome = match self.pace {
            Pace::Live => self.outcome.recv_timeout(LAST_WAIT).ok(),
            Pace::Virtual => self.outcome.recv().ok(),
        };
        match outcome {
            Some(Err(error)) => Err(Fault::Write(error).of(&self.path)),
            Some(Ok(())) if !self.fell_behind => Ok(()),
            _ => Err(Fault::TooSlow.of(&self.path)),
        }
    }

    fn push(&mut self, batch: Option<Batch>) {
        let Some(queue) = &self.queue else { return };
        let sent = match self.pace {
            Pace::Live => queue.try_send(batch),
            Pace::Virtual => queue.send(batch).map_err(TrySendError::from),
        };
        if let Err(error) = sent {
            (self.queue, self.fell_behind) = (None, matches!(error, TrySendError::Full(_)));
        }
        if self.fell_behind {
            tracing::warn!("{}", Fault::TooSlow.of(&self.path));
        }
    }
}

fn write_all(mut writer: Writer<impl Write>, batches: Receiver<Option<Batch>>) -> io::Result<()> {
    for batch in batches {
        let Some(Batch { level, ticks, pictures, entries }) = batch else {
            return writer.write_runs(Kind::END, &[]);
        };
        if let Some((change, level)) = level {
            writer.write(change)?;
            writer.write(setup::stored_level(level.source()))?;
        }
        writer.write(ticks)?;
        // The log gives a recording its length, so in a file that is cut it must come last.
        if !pictures.0.is_empty() {
            writer.write(pictures)?;
        }
        for entries in entries.chunks(ENTRIES_IN_A_RECORD) {
            writer.write(Entries(entries.to_vec()))?;
        }
    }
    Ok(())
}

/// A device or a pipe has no contents to lose.
fn holds_something_else(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    }
    Ok(!MAGIC.starts_with(&start))
}

/// A write beyond `ulimit -f` kills the process, unless the writing thread blocks the signal.
fn survive_the_size_limit() {
    #[cfg(unix)]
    let _best_effort = nix::sys::signal::SigSet::from(nix::sys::signal::SIGXFSZ).thread_block();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hung_disk_ends_the_recording_without_holding_up_the_match() {
        let (release, hung) = channel::<()>();
        let hang = move |_: &mut Writer<_>| hung.recv().map_err(io::Error::other);
        let mut disk = Disk::start(io::sink(), Path::new("slow"), Pace::Live, hang).unwrap();
        (0..BATCHES_QUEUED).for_each(|_| disk.send(Batch::default()));
        assert!(disk.is_open());
        disk.send(Batch::default());
        assert!(!disk.is_open());
        release.send(()).unwrap();
        assert!(matches!(disk.finish().unwrap_err().fault, Fault::TooSlow));
    }

    #[test]
    fn a_full_disk_is_reported_at_the_end() {
        let small = io::Cursor::new([0; 100]);
        let mut disk = Disk::start(small, Path::new("full"), Pace::Virtual, |_| Ok(())).unwrap();
        (0..3 * BATCHES_QUEUED).for_each(|_| disk.send(Batch::default()));
        assert!(!disk.is_open());
        assert!(matches!(disk.finish().unwrap_err().fault, Fault::Write(_)));
    }
}
