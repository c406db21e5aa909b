//! `hindsight-lab bench`: speed, bandwidth and memory, each beside its target.
//!
//! [`run`] calls one function of `suite` for each benchmark, and prints the `figure`s that it
//! returns. The workloads are in [`battle`] (the whole server), [`replay`] (corrections), [`shots`]
//! (rewound shots) and [`replication`]. `measure` reads time and memory, and `rounds` repeats
//! battles to cancel out noise.

pub mod battle;
mod fighter;
mod figure;
mod measure;
pub mod replay;
pub mod replication;
mod rounds;
pub mod shots;
mod suite;

use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;
use serde_json::{Map, json};

use crate::commands::{Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    /// The benchmarks to run [default: all]
    names: Vec<Benchmark>,
    /// For `level`: arena, flat, field or a file [default: levels/dungeon.obj in the folder that
    /// HINDSIGHT_SAMPLES names, else arena]
    #[arg(long, value_name = "FILE")]
    level: Option<String>,
    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Benchmark {
    /// Replaying 30 saved moves, a ray and a route, on one level
    Level,
    /// N characters to N clients in memory, with acks from 2 to 12 ticks old
    Replication,
    /// crowd.toml: 64 bots on `average` links, for the client that costs most
    Bandwidth,
    /// duel.toml: prediction and rewind on a `bad` link
    Accuracy,
    /// A rewound shot among 64 and among 1,024 players, at one density
    Rewind,
    /// The whole server on one thread: 128 fighting players in the arena, all sent to all
    Tick,
    /// The same for 50 and 512, and for 1,000 on two threads, at one density: sent at 60 Hz within 30 m, and 20 Hz within 80 m
    Scale,
}

#[derive(Serialize)]
struct Results {
    about: String,
    figures: Vec<figure::Figure>,
}

/// Missing a target does not make the command fail, because the results depend on the machine.
pub fn run(args: &Args) -> Outcome {
    if env!("HINDSIGHT_OPT_LEVEL") != "3" {
        eprintln!("warning: the targets for times are meant for a build with --profile shipping");
    }
    let level = args.level.clone().unwrap_or_else(default_level);
    let is_chosen =
        |benchmark: &&Benchmark| args.names.is_empty() || args.names.contains(benchmark);
    let mut all = Map::new();
    for &benchmark in Benchmark::value_variants().iter().filter(is_chosen) {
        let Some(listed) = benchmark.to_possible_value() else { continue };
        let mut about = listed.get_help().map(ToString::to_string).unwrap_or_default();
        if benchmark == Benchmark::Level {
            about = format!("{about}: {level}");
        }
        if !args.json {
            print(format_args!("{}: {about}", listed.get_name()))?;
        }
        let figures = match benchmark {
            Benchmark::Level => suite::level(&level),
            Benchmark::Replication => suite::replication(),
            Benchmark::Bandwidth => suite::bandwidth(),
            Benchmark::Accuracy => suite::accuracy(),
            Benchmark::Rewind => suite::rewind(),
            Benchmark::Tick => suite::tick(),
            Benchmark::Scale => suite::scale(),
        }?;
        if !args.json {
            figures.iter().try_for_each(print)?;
        }
        all.insert(listed.get_name().into(), json!(Results { about, figures }));
    }
    if args.json { print(json!(all)) } else { Ok(()) }
}

fn default_level() -> String {
    let dungeon = |samples| Path::new(&samples).join("levels/dungeon.obj").display().to_string();
    std::env::var("HINDSIGHT_SAMPLES").map_or_else(|_| "arena".into(), dungeon)
}
