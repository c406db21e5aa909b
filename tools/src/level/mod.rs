//! `hindsight-lab level`: draws a level with its spawn points, items and walkable area.
//!
//! It opens the level as the game would. `sheet` draws it from above and from the side, each in a
//! `view`, and `summary` prints its figures.

mod sheet;
mod summary;
mod view;

use std::path::{Path, PathBuf};

use hindsight_game::level::{Level, LevelError};

use crate::commands::{Outcome, print};
use crate::progress;

/// The length of the progress bar.
const STEPS: u64 = 1000;

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// An OBJ, glTF or GLB file, or arena, flat or field
    #[arg(value_name = "FILE")]
    level: String,
    /// Metres in one of the file's units
    #[arg(long, value_name = "SCALE", default_value_t = 1.0)]
    level_scale: f32,
    /// Where to write the picture [default: NAME-plan.png in the current folder]
    #[arg(short, long, value_name = "PNG")]
    output: Option<PathBuf>,
    /// Print the figures, the spawn points and the items as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let path = args.output.clone().unwrap_or_else(|| default_output(&args.level));
    let shown = path.display();
    // This check also prevents a typo from overwriting the level.
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        let fault = format!("the picture's name must end in .png, which {shown} does not");
        return Err(fault.into());
    }
    let level = open(&args.level, Path::new(""), args.level_scale)?;
    let written = sheet::draw(&level).to_png().and_then(|png| std::fs::write(&path, png));
    written.map_err(|cause| format!("cannot write {shown}: {cause}"))?;
    let summary = summary::Summary::new(&level, &path);
    if args.json { print(serde_json::to_string(&summary)?) } else { print(summary) }
}

/// Opens a level with a progress bar, and prints its warnings to standard error.
pub(crate) fn open(name: &str, folder: &Path, scale: f32) -> Result<Level, LevelError> {
    let mut bar = None;
    let level = Level::open_with_progress(name, folder, scale, &mut |share| {
        let bar = bar.get_or_insert_with(|| progress::bar("opening the level", STEPS));
        bar.set_position((share * STEPS as f32) as u64);
    })?;
    drop(bar);
    level.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(level)
}

fn default_output(level: &str) -> PathBuf {
    let mut name = Path::new(level).file_stem().unwrap_or_default().to_owned();
    name.push("-plan.png");
    name.into()
}
