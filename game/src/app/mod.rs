//! The `hindsight` binary: from a command line to an exit code.
//!
//! [`cli`] parses the arguments, and [`commands`] runs the chosen command. Start reading there.
//! [`settings`] merges the flags with the [`config`] file, and loads the level and the rig.
//!
//! To serve a match, [`hosting`] opens the socket and starts the server's thread ([`serving`]), the
//! [`bots`], the [`metrics`] endpoint and the [`web`] page, and `serve` adds the [`console`] and
//! [`agones`]. To play, [`dial`] connects a client, and the library's `play` runs it, in a window or
//! headless. `host` does both in one process.
//!
//! At the end, [`output`] prints the summary. Any error is a [`Failure`], printed as one line.

mod agones;
mod bots;
mod cli;
mod clock;
mod commands;
mod config;
mod console;
mod dial;
mod failure;
mod hosting;
mod logs;
mod metrics;
mod options;
mod output;
mod progress;
#[cfg(feature = "window")]
mod screen;
mod server_stats;
mod serving;
mod settings;
mod signals;
mod sockets;
mod tokens;
#[cfg(feature = "window")]
mod watching;
mod web;

use std::process::ExitCode;

use failure::Failure;

pub fn run() -> ExitCode {
    let outcome = cli::parse().and_then(|command| command.map_or(Ok(()), commands::run));
    if let Err(failure) = &outcome {
        logs::tell(&format!("hindsight: {failure}"));
    }
    logs::flush();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Usage(_)) => ExitCode::from(2),
        Err(_) => ExitCode::FAILURE,
    }
}
