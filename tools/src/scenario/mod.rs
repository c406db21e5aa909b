//! Scenario files: read, checked, and turned into what the lab runs.

mod check;
mod file;
mod link;
mod trace_files;
mod values;

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use hindsight_game::input::Controls;
use hindsight_game::server::ServerSetup;
use hindsight_game::sim::{Command, Placement};
use hindsight_game::weapon::WeaponKind;
use hindsight_net::transport::LinkProfile;
pub use link::{LinkPlan, Traces, Way};

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Scenario {
    pub length: Duration,
    pub server: ServerSetup,
    /// The scripted players, then the bots.
    pub players: Vec<PlayerPlan>,
    /// In order of time.
    pub events: Vec<(Duration, Event)>,
    /// The links that [`Event::ChangeLink`] changes to.
    pub links: Vec<LinkPlan>,
}

#[derive(Clone, Debug)]
pub struct PlayerPlan {
    pub name: String,
    pub is_bot: bool,
    pub start: Option<Placement>,
    pub fps: f64,
    pub clock_ppm: f64,
    pub ignore_pacing: bool,
    pub link: LinkProfile,
    /// They start at the scenario's time 0.
    pub traces: Traces,
    /// It is given this at the start and after each respawn, unless it spawns with it.
    pub weapon: WeaponKind,
    /// The indices of a player and of a bone.
    pub aim: Option<(usize, usize)>,
    pub script: Vec<ScriptStep>,
    pub smoothing: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ScriptStep {
    /// Without an aim.
    pub controls: Controls,
    pub length: Duration,
    /// To the left.
    pub turn_radians_per_second: f64,
}

/// Players are named by their index.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Command(usize, Command),
    Stall(usize, Duration),
    Outage(usize, Duration),
    HoldMoves(usize, Duration),
    ForgeView(usize, Forgery),
    ServerStall(Duration),
    Pause(usize, Way, Duration),
    /// `link` is an index into [`Scenario::links`].
    ChangeLink {
        player: usize,
        link: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Forgery {
    /// A shift that is no number leaves the shot with no view, since the wire has only integers.
    Older {
        ms: f64,
    },
    Gap {
        datagrams: u32,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct ScenarioError {
    file: String,
    line: Option<usize>,
    cause: String,
}

/// A cause, and where in the text it lies.
struct Fault {
    at: Option<usize>,
    cause: String,
}

impl Scenario {
    pub fn load(path: &Path) -> Result<Scenario, ScenarioError> {
        let file = path.display().to_string();
        let unreadable = |cause: String| ScenarioError { file: file.clone(), line: None, cause };
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|opened| opened.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(error.to_string()))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(unreadable("a scenario may be at most 1 MiB".into()));
        }
        let text = String::from_utf8(bytes)
            .map_err(|_| unreadable("it is not UTF-8 text; save it as UTF-8".into()))?;
        Scenario::parse(&text, path)
    }

    /// `path` names the text in errors, and the files that it mentions are relative to it.
    pub fn parse(text: &str, path: &Path) -> Result<Scenario, ScenarioError> {
        let text = text.trim_start_matches('\u{feff}');
        let parsed = toml::from_str(text).map_err(|error| {
            let (span, message) = (error.span(), error.message().trim().replace('\n', "; "));
            // A wrong value's message does not say whose value it is, but its line does.
            let line =
                span.as_ref().filter(|span| !span.is_empty() && !message.contains(" field `"));
            let line = line.and_then(|span| text.lines().nth(line_of(text, span.start) - 1));
            let quoted: String = line
                .unwrap_or_default()
                .trim()
                .chars()
                .filter(|c| !c.is_control())
                .take(80)
                .collect();
            let cause =
                if quoted.is_empty() { message } else { format!("{message} (in `{quoted}`)") };
            Fault { at: span.map(|span| span.start), cause }
        });
        parsed.and_then(|file| check::check(file, path.parent().unwrap_or(Path::new("")))).map_err(
            |fault| {
                let line = fault.at.map(|at| line_of(text, at));
                ScenarioError { file: path.display().to_string(), line, cause: fault.cause }
            },
        )
    }

    /// Replaces the link that each player starts on, its traces included.
    pub fn set_link(&mut self, link: LinkProfile) {
        for player in &mut self.players {
            player.link = link;
            player.traces = Traces::default();
        }
    }
}

fn line_of(text: &str, at: usize) -> usize {
    text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1
}

/// The scenarios that come with the lab.
pub mod built_in {
    pub const DUEL: &str = include_str!("../../scenarios/duel.toml");
    pub const SPRINT: &str = include_str!("../../scenarios/sprint.toml");
    pub const HELD_FIRE: &str = include_str!("../../scenarios/held-fire.toml");
    pub const CROWD: &str = include_str!("../../scenarios/crowd.toml");
}
