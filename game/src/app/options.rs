//! Settings that can come from a flag or from the config file. Each struct is both a group of flags
//! and a TOML table.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hindsight_net::transport::LinkProfile;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum TransportKind {
    #[default]
    Laminar,
    Udp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Off,
    Error,
    Warn,
    #[default]
    Info,
    Debug,
    Trace,
}

/// A link profile, read from its name.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct NamedLink(pub LinkProfile);

impl TryFrom<String> for NamedLink {
    type Error = hindsight_net::transport::InvalidLinkProfile;

    fn try_from(name: String) -> Result<NamedLink, Self::Error> {
        name.parse().map(NamedLink)
    }
}

/// Defines a group whose every field is optional, with an `or` that fills the gaps from another.
macro_rules! group {
    ($heading:literal, $name:ident { $($(#[$meta:meta])* $field:ident: $kind:ty,)* }) => {
        #[derive(Clone, Debug, Default, PartialEq, Args, Deserialize)]
        #[command(next_help_heading = $heading)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($(#[$meta])* pub $field: Option<$kind>,)*
        }

        impl $name {
            pub fn or(self, other: $name) -> $name {
                $name { $($field: self.$field.or(other.$field),)* }
            }
        }
    };
}

group!(
    "Game",
    GameOptions {
        /// arena, flat, field, or an OBJ, glTF or GLB file [default: arena; for join, the server's]
        #[arg(long, value_name = "FILE")]
        level: String,
        /// Metres in one unit of the level's file [default: 1]
        #[arg(long, value_name = "N")]
        level_scale: f32,
        /// A skinned glTF or GLB character, in place of the built-in one or the server's
        #[arg(long, value_name = "FILE")]
        rig: PathBuf,
        /// What carries the datagrams; both ends must use the same [default: laminar]
        #[arg(long)]
        transport: TransportKind,
        /// The password that the server asks for
        #[arg(long, value_name = "S", allow_hyphen_values = true)]
        password: String,
        /// Simulate a network: perfect, average, bad, awful, mobile or wifi [default: perfect]
        #[arg(long, value_name = "PROFILE", value_parser = |name: &str| name.parse().map(NamedLink))]
        link: NamedLink,
        /// How much to log to standard error [default: info]
        #[arg(long, value_name = "LEVEL")]
        log: LogLevel,
    }
);

group!(
    "Server",
    ServerOptions {
        /// Where to listen; port 0 picks one [default for host and serve: 127.0.0.1:7777]
        #[arg(long, value_name = "ADDR")]
        bind: String,
        /// Levels to play in turn, one for each round, with commas between; may be repeated
        #[arg(long, value_name = "FILES", value_delimiter = ',')]
        rotation: Vec<String>,
        /// Bots in the match [default: 5 with no command, else 0]
        #[arg(long, value_name = "N")]
        bots: u16,
        /// Places, counting the bots and the host [default: 64]
        #[arg(long, value_name = "N")]
        max_players: u16,
        /// Places for one IPv4 address or IPv6 /64; 0 for no limit [default: 0]
        #[arg(long, value_name = "N")]
        max_players_per_host: u16,
        /// Places for spectators, up to 4096 [default: 8]
        #[arg(long, value_name = "N")]
        max_spectators: u16,
        /// How long a player who timed out keeps its place, up to 3600 [default: 30]
        #[arg(long, value_name = "N")]
        reconnect_seconds: u16,
        /// Ticks a second, from 10 to 240 [default: 60]
        #[arg(long, value_name = "HZ")]
        tick_rate: u32,
        /// Snapshots a second, from 5 to the tick rate [default: the tick rate]
        #[arg(long, value_name = "HZ")]
        snapshot_rate: u32,
        /// How far back a shot may look, up to 2000 [default: 500]
        #[arg(long, value_name = "MS")]
        max_rewind_ms: u32,
        /// How long a late move is waited for, up to 1000 [default: 250]
        #[arg(long, value_name = "MS")]
        move_timeout_ms: u32,
        /// Send a player only what is this near; 0 for everything [default: 0]
        #[arg(long = "interest", value_name = "METRES")]
        interest_m: f32,
        /// Bytes a second to each player, from 1000; 0 for no limit [default: 0]
        #[arg(long = "budget", value_name = "BYTES")]
        budget_bytes_per_s: u32,
        /// Threads that share the work of each snapshot, up to 256 [default: 1]
        #[arg(long, value_name = "N")]
        threads: u16,
        /// Let every player see how their shots were judged
        #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
        allow_debug_draw: bool,
        /// Let in only holders of tokens that were issued under this secret
        #[arg(long, value_name = "FILE")]
        token_secret: PathBuf,
        /// Take only tokens that were issued for this name, where servers share a secret
        #[arg(long, value_name = "NAME")]
        token_audience: String,
        /// Take browsers too: serve the page on this TCP port, and their game on the same UDP port
        #[arg(long, value_name = "ADDR")]
        web: String,
        /// The page's folder [default: web, beside the folder of this program]
        #[arg(long, value_name = "DIR")]
        web_root: PathBuf,
        /// A PEM certificate chain, for HTTPS and the game [default: self-signed, and plain HTTP]
        #[arg(long, value_name = "FILE")]
        web_cert: PathBuf,
        /// The PEM private key of --web-cert
        #[arg(long, value_name = "FILE")]
        web_key: PathBuf,
        /// Serve Prometheus metrics at http://ADDR/metrics
        #[arg(long, value_name = "ADDR")]
        #[allow(rustdoc::bare_urls)]
        metrics: String,
        /// Seconds between status lines in the log; 0 for none [default: 10]
        #[arg(long, value_name = "N")]
        status_seconds: u32,
    }
);

group!(
    "Player",
    PlayerOptions {
        /// What the others see you as
        #[arg(long, value_name = "S")]
        name: String,
        /// Start with debug drawing on
        #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
        debug_draw: bool,
        /// Log the field at fault in each correction
        #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
        explain_corrections: bool,
        /// How long a correction takes to fade from the picture, up to 2000 [default: 200]
        #[arg(long, value_name = "MS")]
        smoothing_ms: u32,
        /// Where downloaded levels are kept [default: hindsight in the user's cache folder]
        #[arg(long, value_name = "DIR")]
        cache: PathBuf,
        /// The most to download for one level, in MiB [default: 64]
        #[arg(long, value_name = "N")]
        max_download_mb: u32,
    }
);
