//! A dedicated server's console: commands on standard input, one to a line.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use hindsight_game::replicated::Score;
use hindsight_game::server::{GameServer, Member, PackedLevel};
use hindsight_net::ClientId;

use super::failure::Failure;
use super::serving::ServerThread;
use super::settings::Settings;
use super::{logs, output};

const MAX_LINE_BYTES: usize = 4096;
/// A server in the background of a shell cannot read the terminal until it is brought forward.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Why a line did nothing.
#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("{0:?} is not a command: they are players, kick NAME, ban NAME, level FILE and quit")]
    Unknown(String),
    #[error("that command needs more: {0}")]
    Incomplete(&'static str),
    #[error("a line is at most {MAX_LINE_BYTES} bytes")]
    TooLong,
    #[error("nobody is called {0:?}: `players` lists the names")]
    Nobody(String),
    #[error("the server has stopped")]
    Stopped,
    #[error(transparent)]
    Failed(#[from] Failure),
}

pub struct Console<'a> {
    pub has_quit: bool,
    lines: Receiver<Result<String, Mistake>>,
    settings: &'a Settings,
    server: &'a ServerThread,
}

impl<'a> Console<'a> {
    pub fn start(settings: &'a Settings, server: &'a ServerThread) -> Result<Console<'a>, Failure> {
        let (sender, lines) = mpsc::sync_channel(1);
        let reader = thread::Builder::new().name("console".into());
        reader.spawn(move || read_lines(&sender)).map_err(Failure::cannot("start a thread"))?;
        Ok(Console { has_quit: false, lines, settings, server })
    }

    /// Answers go to standard output, and mistakes to standard error. Neither stops the server.
    pub fn run_next_line(&mut self) {
        if let Ok(line) = self.lines.try_recv()
            && let Err(mistake) = line.and_then(|line| self.run(&line))
        {
            logs::tell(&format!("hindsight: {mistake}"));
        }
    }

    fn run(&mut self, line: &str) -> Result<(), Mistake> {
        // Windows tools put a byte-order mark in front of what they pipe.
        let line = line.trim_start_matches('\u{feff}').trim();
        let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let answer = match (command, rest.trim_start()) {
            ("", _) => return Ok(()),
            ("quit", "") => {
                self.has_quit = true;
                return Ok(());
            }
            ("players", "") => self.call(list)?,
            ("kick", "") => return Err(Mistake::Incomplete("kick NAME")),
            ("ban", "") => return Err(Mistake::Incomplete("ban NAME")),
            ("level", "") => return Err(Mistake::Incomplete("level FILE")),
            ("kick", name) => {
                self.remove(name, "kicked", |server, client| server.net_mut().kick(client))?
            }
            ("ban", name) => self.remove(name, "banned", GameServer::ban)?,
            ("level", file) => {
                let file = without_quotes(file);
                let level = PackedLevel::new(self.settings.open_level(file)?.into());
                self.call(|server| server.change_level(level))?;
                format!("changing level to {file:?}")
            }
            _ => return Err(Mistake::Unknown(line.into())),
        };
        Ok(output::print(&answer)?)
    }

    fn remove(
        &self,
        name: &str,
        done: &'static str,
        remove: fn(&mut GameServer, ClientId),
    ) -> Result<String, Mistake> {
        let name = name.to_owned();
        self.call(move |server| {
            let member = find(server, name)?;
            remove(server, member.client);
            Ok(format!("{done} #{} {:?}", member.id.0, member.name))
        })?
    }

    fn call<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut GameServer) -> R + Send + 'static,
    ) -> Result<R, Mistake> {
        self.server.call(job).ok_or(Mistake::Stopped)
    }
}

/// A path needs no quotes here, but people type them, and terminals add them to a dropped file.
fn without_quotes(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\''].into_iter().find_map(inside).unwrap_or(text)
}

/// A number comes before a name, so that nobody escapes by taking a name such as "#3". A name may
/// also be given in quotes, as the list shows it.
fn find(server: &GameServer, name: String) -> Result<Member, Mistake> {
    let links = server.links();
    let number = name.strip_prefix('#').and_then(|digits| digits.parse().ok());
    if let Some(member) = links.members.iter().find(|member| Some(member.id.0) == number) {
        return Ok(member.clone());
    }
    let quoted = links.members.iter().find(|member| format!("{:?}", member.name) == name);
    let bare = || links.members.iter().find(|member| member.name == name);
    quoted.or_else(bare).cloned().ok_or(Mistake::Nobody(name))
}

/// Names are quoted and escaped, so that a player cannot forge a line.
fn list(server: &mut GameServer) -> String {
    let (links, net) = (server.links(), server.net());
    let mut members: Vec<_> = links.members.iter().collect();
    members.sort_by_key(|member| member.id);
    let state = |member: &Member| match member.is_spectator {
        _ if net.is_away(member.client) => "away",
        _ if net.is_loading(member.client) => "loading",
        true => "watching",
        false => "playing",
    };
    let counts = ["playing", "watching", "loading", "away"].map(|wanted| {
        format!("{} {wanted}", members.iter().filter(|member| state(member) == wanted).count())
    });
    let mut lines = vec![counts.join(", ")];
    for member in members {
        let &Member { id, client, ref name, .. } = member;
        let Score { kills, deaths } = server.get(id).unwrap_or_default();
        let ping = net.stats(client).map_or(0, |stats| stats.link.rtt.as_millis());
        let address = net.address_of(client).map(|it| it.to_string()).unwrap_or_default();
        let state = state(member);
        lines.push(format!(
            "#{} {name:?} {state} kills={kills} deaths={deaths} ping_ms={ping} address={address}",
            id.0
        ));
    }
    lines.join("\n")
}

/// Returns at the end of the input, which leaves the server running.
fn read_lines(lines: &SyncSender<Result<String, Mistake>>) {
    // Reading the terminal from the background would stop the process, unless this is blocked.
    #[cfg(unix)]
    let _best_effort = nix::sys::signal::SigSet::from(nix::sys::signal::SIGTTIN).thread_block();
    let mut input = io::stdin().lock();
    loop {
        let mut bytes = Vec::new();
        let line =
            match input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes) {
                Ok(0) => return,
                Ok(length) if length > MAX_LINE_BYTES && !bytes.ends_with(b"\n") => {
                    let _the_next_read_meets_any_error = input.skip_until(b'\n');
                    Err(Mistake::TooLong)
                }
                Ok(_) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
                Err(_) => {
                    thread::sleep(RETRY_AFTER);
                    continue;
                }
            };
        if lines.send(line).is_err() {
            return;
        }
    }
}
