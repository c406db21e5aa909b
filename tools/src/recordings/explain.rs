//! `hindsight-lab explain`.

use std::path::PathBuf;

use hindsight_game::recording::MatchLog;

use super::words::{Line, explain};
use crate::commands::{Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    /// The recording
    file: PathBuf,
    /// The shot's number, as `shots` lists it
    #[arg(long, value_name = "N")]
    shot: u32,
    /// Print its figures and the explanation as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let log = MatchLog::read(&args.file, |shot| shot.number == args.shot)?;
    let Some(shot) = log.shots.first() else {
        let held = match log.shots_in_file {
            0 => "no shots".into(),
            last => format!("shots 1 to {last}"),
        };
        super::close(log, &args.file)?;
        return Err(
            format!("there is no shot {}: {} has {held}", args.shot, args.file.display()).into()
        );
    };
    let sentences = explain(&log, shot);
    if args.json {
        let mut object = serde_json::to_value(Line::new(&log, shot))?;
        object["explanation"] = sentences.into();
        print(object)?;
    } else {
        print(sentences.join("\n"))?;
    }
    super::close(log, &args.file)
}
