//! `hindsight-lab verify`.

use std::path::PathBuf;
use std::time::Instant;

use hindsight_game::recording::verify;

use crate::commands::{Outcome, print};
use crate::progress;

#[derive(clap::Args)]
pub struct Args {
    /// A recording of the sample game
    file: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let bytes = args.file.metadata().map_or(0, |file| file.len());
    let (bar, began, mut shown) = (progress::bar("verifying", bytes), Instant::now(), 0);
    let found = verify(&args.file, |read| {
        if std::mem::replace(&mut shown, read) != read {
            bar.set_position(read);
        }
    })?;
    let speed = found.seconds / began.elapsed().as_secs_f64();
    drop(bar);
    if !found.is_complete {
        super::log_file::note_cut(&args.file, found.seconds);
    }
    if found.ticks == 0 {
        return Err(format!("{}: holds no whole tick to verify", args.file.display()).into());
    }
    if args.json {
        return print(serde_json::json!({
            "ticks": found.ticks,
            "moves": found.moves,
            "shots": found.shots,
            "seconds": found.seconds,
            "bytes": bytes,
            "complete": found.is_complete,
            "times_real_time": speed,
        }));
    }
    print(format_args!(
        "verified bit for bit: {} ticks ({:.1} s), {} moves and {} shots, at {speed:.0} times real \
         time",
        found.ticks, found.seconds, found.moves, found.shots
    ))
}
