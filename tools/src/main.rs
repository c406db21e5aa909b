//! `hindsight-lab`.

use std::process::ExitCode;

use clap::Parser;
use hindsight_tools::commands::{self, Outcome};
use hindsight_tools::{bench, level, proxy, recordings, rig};

/// Hindsight's lab: measure the netcode, and find out why a shot missed
#[derive(Parser)]
#[command(name = "hindsight-lab", version)]
enum Command {
    /// Run a scenario on a virtual clock and report on it
    Run(commands::run::Args),
    /// Print the table of each classic mistake against the fix, on each link
    Compare(commands::compare::Args),
    /// Play hours of bots joining and leaving, and watch memory and mispredictions
    Soak(commands::soak::Args),
    /// Measure speed, bandwidth and memory, each beside its target
    Bench(bench::Args),
    /// Play many bots against a running server, and sum up how they fared
    Load(commands::load::Args),
    /// Simulate a recording of the sample game again and confirm it bit for bit
    Verify(recordings::verify::Args),
    /// List the shots of a recording, or of any game's shot log
    Shots(recordings::shots::Args),
    /// Say in plain words what happened to one of those shots
    Explain(recordings::explain::Args),
    /// Write the match report of a recording or a shot log, as one web page
    Report(recordings::report::Args),
    /// Put a bad link between any UDP client and its server
    Proxy(proxy::Args),
    /// List a character's hitboxes and draw them over its mesh
    Rig(rig::Args),
    /// Draw a level with its spawn points, items and walkable area
    Level(level::Args),
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Run(args) => commands::run::run(&args),
        Command::Compare(args) => commands::compare::run(&args),
        Command::Soak(args) => commands::soak::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Load(args) => commands::load::run(&args),
        Command::Verify(args) => recordings::verify::run(&args),
        Command::Shots(args) => recordings::shots::run(&args),
        Command::Explain(args) => recordings::explain::run(&args),
        Command::Report(args) => recordings::report::run(&args),
        Command::Proxy(args) => proxy::run(&args),
        Command::Rig(args) => Ok(rig::run(&args)?),
        Command::Level(args) => level::run(&args),
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
