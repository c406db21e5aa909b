//! `hindsight-lab explain`.

use std::path::PathBuf;

use super::line::Line;
use super::log_file::LogFile;
use crate::commands::{Outcome, print};

#[derive(clap::Args)]
pub struct Args {
    /// A recording, or any game's shot log
    file: PathBuf,
    /// The shot's number, as `shots` lists it
    #[arg(long, value_name = "N")]
    shot: u32,
    /// Print its figures and the explanation as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let file = LogFile::read(&args.file, |shot| shot.number == args.shot)?;
    let log = &file.log;
    let Some(shot) = log.shots.first() else {
        let held = match log.shots_in_file {
            0 => "no shots".into(),
            last => format!("shots 1 to {last}"),
        };
        file.close()?;
        return Err(
            format!("there is no shot {}: {} has {held}", args.shot, args.file.display()).into()
        );
    };
    let sentences = log.explain(shot);
    if args.json {
        let mut object = serde_json::to_value(Line::new(log, shot))?;
        object["explanation"] = sentences.into();
        print(object)?;
    } else {
        print(sentences.join("\n"))?;
    }
    file.close()
}
