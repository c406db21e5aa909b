//! Runs a replication workload through several libraries, and compares their time and bandwidth.

mod on_bevy;
#[path = "../../src/bench/replication/mod.rs"]
mod replication;
mod report;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, value_parser};

use replication::contender::Entry;
use replication::run::{self, Fault, Plan};
use replication::workload::Kind;
use report::{Comparison, Failure, Setup};

/// The game's allocator, for every library.
#[global_allocator]
static HEAP: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LEGEND: &str = "\
ms a tick: the server's processor time, on one thread; the median tick of the fastest round.
client µs: the same for one client, which applies a snapshot and acknowledges it.
bytes: downstream, for each character, client and tick, with the library's headers.
up to date: the share of characters that clients held as they were at that tick.
ratios: a library's best over the first library's best.
Every client was checked after every measured tick.";

/// Compares the time and bandwidth of replication libraries on one workload.
#[derive(Parser)]
struct Options {
    /// What is replicated
    #[arg(long, value_enum, default_value_t = Kind::Flat)]
    workload: Kind,
    /// Numbers of players to run: each is a character and a client
    #[arg(long, value_delimiter = ',', default_value = "16,64,128", value_parser = value_parser!(u16).range(1..=512))]
    players: Vec<u16>,
    /// Measured ticks in each run
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u32).range(1..=100_000))]
    ticks: u32,
    /// Runs of each set-up, interleaved with those of the others
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=100))]
    rounds: u32,
    /// Seed of the characters' movement
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{library} ({setup}) failed with {players} players: {fault}")]
    Run { library: &'static str, setup: &'static str, players: usize, fault: Fault },
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
}

/// Everything that is measured. Ratios are against the library of the first entry.
fn entries() -> Vec<Entry> {
    replication::hindsight::entries().into_iter().chain(on_bevy::entries()).collect()
}

fn main() -> ExitCode {
    match compare_and_print(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare_and_print(options: &Options) -> Result<(), Error> {
    let &Options { workload: kind, ticks, rounds, seed, .. } = options;
    if cfg!(debug_assertions) {
        eprintln!("warning: times mean nothing without --release");
    }
    let entries = entries();
    let comparisons = (options.players.iter())
        .map(|&players| {
            compare(&entries, Plan { kind, players: players.into(), ticks, seed }, rounds)
        })
        .collect::<Result<Vec<_>, _>>()?;

    let mut out = io::stdout().lock();
    if options.json {
        let report = serde_json::json!({
            "seed": seed, "ticks": ticks, "rounds": rounds, "comparisons": comparisons,
        });
        writeln!(out, "{report}")?;
    } else {
        comparisons.iter().try_for_each(|comparison| writeln!(out, "{comparison}"))?;
        writeln!(out, "{LEGEND}")?;
    }
    Ok(())
}

/// Each round runs every entry once, so that a slow spell of the machine is shared among them. A fault of
/// Hindsight's is an error. One of another library's only puts that set-up out of the comparison.
fn compare(entries: &[Entry], plan: Plan, rounds: u32) -> Result<Comparison, Error> {
    let players = plan.players;
    let mut results: Vec<_> = entries.iter().map(|_| Ok(Vec::new())).collect();
    for round in 1..=rounds {
        for (entry, result) in entries.iter().zip(&mut results) {
            let (&Entry { library, setup, .. }, Ok(measurements)) = (entry, &mut *result) else {
                continue;
            };
            eprintln!("{players} players, round {round} of {rounds}: {library}, {setup}");
            match run::run(entry, plan) {
                Ok(measurement) => measurements.push(measurement),
                Err(fault) if library.starts_with("hindsight") => {
                    return Err(Error::Run { library, setup, players, fault });
                }
                Err(fault) => *result = Err(Failure { library, setup, fault: fault.to_string() }),
            }
        }
    }
    let (mut setups, mut failures) = (Vec::new(), Vec::new());
    for (entry, result) in entries.iter().zip(results) {
        match result {
            Ok(measurements) => setups.push(Setup::new(entry.library, entry.setup, &measurements)),
            Err(failure) => failures.push(failure),
        }
    }
    Ok(Comparison::new(players, setups, failures))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_replicates_both_workloads() {
        for kind in [Kind::Flat, Kind::Game] {
            let plan = Plan { kind, players: 11, ticks: 30, seed: 7 };
            let mut failures = compare(&entries(), plan, 1).unwrap().failures;
            // Under loss, lightyear sometimes leaves a client with an old value.
            failures.retain(|it| kind == Kind::Flat || !it.library.starts_with("lightyear"));
            assert_eq!(failures, []);
        }
    }
}
