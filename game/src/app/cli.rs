//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use hindsight_net::Token;

use super::failure::Failure;
use super::options::{GameOptions, PlayerOptions, ServerOptions};
use super::output;

const MAX_SECONDS: f64 = 1e9;

/// A shooter that shows off Hindsight's netcode. With no command, it plays a match against bots.
#[derive(Parser)]
#[command(name = "hindsight", version, args_conflicts_with_subcommands = true)]
#[command(args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    solo: Host,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(skip)]
    Solo(Host),
    /// Play a match that others can join
    Host(Host),
    /// Run a dedicated server, whose standard input takes players, kick, ban, level and quit
    Serve(Serve),
    /// Play on a server
    Join(Join),
    /// Play a recording in the window
    Watch(Watch),
    /// Write a new random secret for --token-secret
    Secret {
        /// A file that does not exist yet
        file: PathBuf,
    },
    /// Print a token that lets one player join once
    Token(IssueToken),
}

#[derive(Args)]
pub struct Host {
    /// Record the match
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    pub control: ControlFlags,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub player: PlayerOptions,
    #[command(flatten)]
    pub server: ServerOptions,
}

#[derive(Args)]
pub struct Serve {
    /// Report to the Agones SDK, and stop when an allocated match has emptied or ended
    #[arg(long)]
    pub agones: bool,
    /// Record the match
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub server: ServerOptions,
}

#[derive(Args)]
pub struct Join {
    /// The server, such as example.org:7777, 192.0.2.1:7777 or [::1]:7777
    #[arg(value_name = "HOST:PORT")]
    #[allow(rustdoc::broken_intra_doc_links)]
    pub address: String,
    /// A token from the server's matchmaker
    #[arg(long, conflicts_with = "password")]
    pub token: Option<Token>,
    /// Watch, with no character
    #[arg(long, conflicts_with = "autoplay")]
    pub spectate: bool,
    #[command(flatten)]
    pub control: ControlFlags,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub player: PlayerOptions,
}

#[derive(Args)]
pub struct Watch {
    /// A file that --record wrote
    pub file: PathBuf,
    /// Begin through this player's eyes
    #[arg(long, value_name = "NAME")]
    pub player: Option<String>,
    /// Begin paused at this shot, through its shooter's eyes, with debug drawing on
    #[arg(long, value_name = "N")]
    pub shot: Option<u32>,
    /// Start with debug drawing on
    #[arg(long)]
    pub debug_draw: bool,
    /// Close the window after this long
    #[arg(long, value_name = "N", value_parser = seconds)]
    pub seconds: Option<Duration>,
}

#[derive(Args)]
pub struct IssueToken {
    /// The file that the server has as its --token-secret
    #[arg(long, value_name = "FILE")]
    pub token_secret: PathBuf,
    /// The server's --token-audience, if it has one
    #[arg(long, value_name = "NAME")]
    pub token_audience: Option<String>,
    /// A number of your choosing for the player
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub user: u64,
    /// How long the token is good for
    #[arg(long, value_name = "N", default_value = "60", value_parser = seconds)]
    pub seconds: Duration,
}

// Whether a person or a bot plays.
#[derive(Args, Clone, Copy)]
pub struct ControlFlags {
    /// Open no window, and let a bot play
    #[arg(long)]
    pub headless: bool,
    /// Let a bot play in the window
    #[arg(long, conflicts_with = "headless")]
    pub autoplay: bool,
}

#[derive(Args)]
pub struct Run {
    /// Stop after this long in play
    #[arg(long, value_name = "N", value_parser = seconds)]
    pub seconds: Option<Duration>,
    /// A TOML file of settings, which flags override
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Print the summary as one last line of JSON
    #[arg(long)]
    pub json: bool,
    /// Seeds spawns, bots and the simulated link [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub game: GameOptions,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    let seconds = seconds.ok_or(format!("must be a number of seconds from 0 to {MAX_SECONDS}"))?;
    Ok(Duration::from_secs_f64(f64::abs(seconds)))
}

/// Parses the command line. Returns `None` if it only asked for the help or the version, which has
/// then been printed.
pub fn parse() -> Result<Option<Command>, Failure> {
    // So that `--bots -1` is a bad value of `--bots`, and not an unknown flag.
    let signed = |arg: clap::Arg| {
        let takes_values = arg.get_action().takes_values();
        arg.allow_negative_numbers(takes_values)
    };
    let grammar = Cli::command().mut_args(signed).mut_subcommands(|sub| sub.mut_args(signed));
    match grammar.try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => Ok(Some(cli.command.unwrap_or(Command::Solo(cli.solo)))),
        Err(error) if error.use_stderr() => Err(Failure::Usage(one_line(&error))),
        Err(help) => output::print(help.render().to_string().trim_end()).map(|()| None),
    }
}

/// clap's message and its tips, without the usage that follows them.
fn one_line(error: &clap::Error) -> String {
    let text = error.render().to_string();
    let parts = text.trim_start_matches("error: ").split("\n\n");
    let parts = parts.filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
    let parts = parts.map(|part| part.lines().map(str::trim).collect::<Vec<_>>().join(" "));
    format!("{} (see --help)", parts.collect::<Vec<_>>().join("; "))
}
