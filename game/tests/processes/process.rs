//! Runs the binary, and never leaves it running.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Far longer than anything takes, because the machine may be busy.
const TIMEOUT: Duration = Duration::from_secs(120);

/// The binary with these space-separated arguments, and no display.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hindsight"));
    command.args(arguments.split_whitespace()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn start(arguments: &str) -> Process {
    Process::of(&mut command(arguments))
}

pub fn run(arguments: &str) -> Ended {
    start(arguments).wait()
}

/// A dedicated server on the level that loads fastest, and its address.
pub fn serve(flags: &str) -> (Process, String) {
    let mut server = start(&format!("serve --bind 127.0.0.1:0 --level flat --json {flags}"));
    let address = server.address();
    (server, address)
}

/// As [`serve`], with a console to [type at](Process::type_line).
pub fn serve_with_console(flags: &str) -> (Process, String) {
    let mut command = command(&format!("serve --bind 127.0.0.1:0 --level flat --json {flags}"));
    let mut server = Process::of(command.stdin(Stdio::piped()));
    let address = server.address();
    (server, address)
}

/// A client for [`serve`].
pub fn join(address: &str, flags: &str) -> Process {
    start(&format!("join {address} --headless --level flat --json {flags}"))
}

/// Runs tests that mostly wait in parallel. The test harness would run only one for each core.
pub fn side_by_side(stories: &[&(dyn Fn() + Sync)]) {
    thread::scope(|scope| {
        for log in stories {
            scope.spawn(log);
        }
    });
}

pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    while began.elapsed() < TIMEOUT {
        if let Some(found) = look() {
            return Some(found);
        }
        thread::sleep(Duration::from_millis(20));
    }
    None
}

#[derive(Debug, Default)]
struct Stream {
    lines: Arc<Mutex<Vec<String>>>,
    reader: Option<JoinHandle<()>>,
}

impl Stream {
    fn of(pipe: impl Read + Send + 'static) -> Stream {
        let lines = Arc::<Mutex<Vec<String>>>::default();
        let sink = lines.clone();
        let reader = thread::spawn(move || {
            for line in BufReader::new(pipe).lines() {
                sink.lock().unwrap().push(line.unwrap());
            }
        });
        Stream { lines, reader: Some(reader) }
    }

    fn find(&self, text: &str) -> Option<String> {
        self.lines.lock().unwrap().iter().find(|line| line.contains(text)).cloned()
    }

    fn finish(&mut self) -> Vec<String> {
        self.reader.take().into_iter().for_each(|reader| reader.join().unwrap());
        self.lines.lock().unwrap().clone()
    }
}

#[derive(Debug)]
pub struct Process {
    child: Child,
    out: Stream,
    err: Stream,
}

impl Process {
    pub fn of(command: &mut Command) -> Process {
        let mut child = command.spawn().unwrap();
        let out = child.stdout.take().map(Stream::of).unwrap_or_default();
        let err = child.stderr.take().map(Stream::of).unwrap_or_default();
        Process { child, out, err }
    }

    /// From the first line of standard output.
    pub fn address(&mut self) -> String {
        let first = self.await_line(|process| process.out.find(""));
        first.strip_prefix("listening on ").expect(&first).to_owned()
    }

    /// The first line of the log that holds `text`.
    pub fn await_log(&mut self, text: &str) -> String {
        self.await_line(|process| process.err.find(text))
    }

    /// The first line of standard output that holds `text`.
    pub fn await_output(&mut self, text: &str) -> String {
        self.await_line(|process| process.out.find(text))
    }

    pub fn type_line(&mut self, line: impl AsRef<[u8]>) {
        self.child.stdin.as_ref().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn end_input(&mut self) {
        self.child.stdin = None;
    }

    fn await_line(&mut self, find: impl Fn(&Process) -> Option<String>) -> String {
        let line = eventually(|| {
            let has_exited = self.child.try_wait().unwrap().is_some();
            if has_exited {
                _ = (self.out.finish(), self.err.finish());
            }
            let line = find(self);
            (has_exited || line.is_some()).then_some(line)
        });
        line.flatten().unwrap_or_else(|| panic!("the line never came: {self:?}"))
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn kill(mut self) -> Ended {
        self.child.kill().unwrap();
        self.wait()
    }

    pub fn wait(mut self) -> Ended {
        let status = eventually(|| self.child.try_wait().unwrap());
        let status = status.unwrap_or_else(|| panic!("it hangs: {self:?}"));
        Ended { status, out: self.out.finish(), err: self.err.finish() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Ended {
    pub status: ExitStatus,
    pub out: Vec<String>,
    pub err: Vec<String>,
}

impl Ended {
    #[track_caller]
    pub fn succeeded(&self) -> &Ended {
        assert!(self.status.success(), "{self:?}");
        self
    }

    /// A number in the JSON summary of a run that succeeded, such as `hits` or `tick_ms/p99`.
    #[track_caller]
    pub fn figure(&self, key: &str) -> f64 {
        let summary: Value = serde_json::from_str(self.succeeded().out.last().unwrap()).unwrap();
        let figure = summary.pointer(&format!("/{key}")).and_then(Value::as_f64);
        figure.unwrap_or_else(|| panic!("no {key} in {summary}"))
    }

    pub fn logged(&self, text: &str) -> usize {
        self.err.iter().filter(|line| line.contains(text)).count()
    }

    /// It exited by its own choice, with one line that holds `cause`.
    #[track_caller]
    pub fn failed_with(&self, cause: &str) {
        assert!(matches!(self.status.code(), Some(1 | 2)), "{self:?}");
        assert!(matches!(&self.err[..], [line] if line.contains(cause)), "{cause}: {self:?}");
    }
}
