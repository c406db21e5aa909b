//! Encodes and writes on a thread of its own, so that the match never waits for a disk.
//!
//! A log is JSON lines, in blocks that are each a gzip member. So `zcat` reads it, each block has a
//! checksum, and a crash loses only the last.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, channel, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::entry::{Entry, VERSION};

/// The key of the first line, whose value is the version.
pub(super) const SIGNATURE: &str = "hindsight_shot_log";
/// It is all the memory that a log can take. Further entries are dropped and counted.
const ENTRIES_QUEUED: usize = 8192;
/// A block ends with each second, or once it is this long.
const BLOCK_BYTES: usize = 1 << 20;
/// How long the end of a log waits for a writer that has hung.
const LAST_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Writer {
    /// Hanging up ends the log.
    queue: SyncSender<Entry>,
    lost: Arc<AtomicU64>,
    /// The lock only makes it `Sync`.
    outcome: Mutex<Receiver<io::Result<()>>>,
}

impl Writer {
    pub fn start(out: impl Write + Send + 'static) -> Writer {
        let (queue, entries) = sync_channel(ENTRIES_QUEUED);
        let (report, outcome) = channel();
        let report = move |written: io::Result<()>| {
            if let Err(error) = &written {
                tracing::warn!("the shot log stops here, and the match goes on: {error}");
            }
            let _nobody_may_be_waiting = report.send(written);
        };
        let lost = Arc::new(AtomicU64::new(0));
        let work = {
            let (lost, report) = (lost.clone(), report.clone());
            move || {
                survive_the_size_limit();
                report(write_all(out, entries, &lost));
            }
        };
        if let Err(error) = std::thread::Builder::new().name("shot log".into()).spawn(work) {
            report(Err(error));
        }
        Writer { queue, lost, outcome: Mutex::new(outcome) }
    }

    /// False once a write has failed.
    pub fn push(&self, entry: Entry) -> bool {
        let sent = self.queue.try_send(entry);
        if let Err(TrySendError::Full(_)) = sent {
            self.lost.fetch_add(1, Ordering::Relaxed);
        }
        !matches!(sent, Err(TrySendError::Disconnected(_)))
    }

    pub fn finish(self) -> io::Result<()> {
        drop(self.queue);
        let outcome = self.outcome.into_inner().unwrap_or_else(PoisonError::into_inner);
        let hung = |_| Err(io::Error::other("the shot log's writer hung or panicked"));
        outcome.recv_timeout(LAST_WAIT).unwrap_or_else(hung)
    }
}

fn write_all(mut out: impl Write, entries: Receiver<Entry>, lost: &AtomicU64) -> io::Result<()> {
    let mut lines = format!("{{\"{SIGNATURE}\":{VERSION}}}\n").into_bytes();
    let add = |entry: &Entry, lines: &mut Vec<u8>| {
        serde_json::to_writer(&mut *lines, entry).map(|()| lines.push(b'\n'))
    };
    // The server's own `End` could find the queue full.
    for entry in entries.iter().filter(|entry| *entry != Entry::End).chain([Entry::End]) {
        // The queue can overflow before this thread has started, and the header must still come first.
        if !matches!(entry, Entry::Header(_))
            && let entries @ 1.. = lost.swap(0, Ordering::Relaxed)
        {
            add(&Entry::Lost { entries }, &mut lines)?;
        }
        add(&entry, &mut lines)?;
        let ends_block = matches!(entry, Entry::Header(_) | Entry::Time { .. } | Entry::End);
        if ends_block || lines.len() >= BLOCK_BYTES {
            let mut block = GzEncoder::new(Vec::new(), Compression::default());
            block.write_all(&lines)?;
            out.write_all(&block.finish()?)?;
            out.flush()?;
            lines.clear();
        }
    }
    Ok(())
}

/// A write beyond `ulimit -f` kills the process, unless the writing thread blocks the signal.
fn survive_the_size_limit() {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let _best_effort = nix::sys::signal::SigSet::from(nix::sys::signal::SIGXFSZ).thread_block();
}
