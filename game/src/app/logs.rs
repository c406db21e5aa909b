//! Logging to standard error. A separate thread does the writing, so a full pipe never stalls a
//! tick.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use tracing::level_filters::LevelFilter;

use super::clock::{Clock, SHORT_WAIT};
use super::failure::Failure;
use super::options::LogLevel;

/// Lines beyond these are dropped.
const MAX_QUEUED_LINES: usize = 4096;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

enum Entry {
    Line(Vec<u8>),
    /// The writer drops this once every earlier line is written, which wakes [`flush`].
    FlushMarker(#[expect(dead_code)] mpsc::Sender<()>),
}

static QUEUE: OnceLock<SyncSender<Entry>> = OnceLock::new();

struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match QUEUE.get() {
            Some(queue) => drop(queue.try_send(Entry::Line(line.into()))),
            None => drop(io::stderr().write_all(line)),
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(level: LogLevel) -> Result<(), Failure> {
    let (queue, entries) = mpsc::sync_channel(MAX_QUEUED_LINES);
    let write = move || {
        for entry in entries {
            if let Entry::Line(line) = entry {
                // There is nowhere left to report that standard error is closed.
                let _ = io::stderr().write_all(&line);
            }
        }
    };
    let writer = thread::Builder::new().name("log".into()).spawn(write);
    writer.map_err(Failure::cannot("start a thread"))?;
    QUEUE.get_or_init(|| queue);
    let level = match level {
        LogLevel::Off => LevelFilter::OFF,
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    tracing_subscriber::fmt().with_max_level(level).with_target(false).with_writer(|| Log).init();
    Ok(())
}

/// Prints one line for the user, regardless of the log level. Control characters are escaped.
pub fn tell(text: &str) {
    let mut line = String::new();
    for character in text.chars() {
        match character.is_control() {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line.push('\n');
    let _never_fails = Log.write_all(line.as_bytes());
}

/// Waits until everything logged so far has been written, for at most [`FLUSH_TIMEOUT`].
pub fn flush() {
    let Some(queue) = QUEUE.get() else { return };
    let clock = Clock::start();
    let (mark, passed) = mpsc::channel();
    while queue.try_send(Entry::FlushMarker(mark.clone())).is_err() && clock.now() < FLUSH_TIMEOUT {
        thread::sleep(SHORT_WAIT);
    }
    drop(mark);
    let _either_way = passed.recv_timeout(FLUSH_TIMEOUT.saturating_sub(clock.now()));
}
