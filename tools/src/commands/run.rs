//! `hindsight-lab run`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use hindsight_game::recording::Recorder;

use super::{Outcome, print};
use crate::lab::{Flaw, Lab, SoundFile, Step};
use crate::progress;
use crate::scenario::Scenario;

#[derive(clap::Args)]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Write a JSON line for each accepted, aimed shot
    #[arg(long, value_name = "FILE")]
    shots: Option<PathBuf>,
    /// Bring back a classic mistake
    #[arg(long, value_name = "NAME")]
    flaw: Option<Flaw>,
    /// Record the match
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write what the first player hears, as a WAV file
    #[arg(long, value_name = "FILE")]
    sound: Option<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let mut lab = Lab::new(&Scenario::load(&args.scenario)?, args.flaw)?;
    let mut shots =
        args.shots.as_deref().map(|path| ShotFile::create(path, &args.scenario)).transpose()?;
    let recorder = args.record.as_deref().map(|path| lab.record(path)).transpose()?;
    let in_sound = |error| format!("{}: {error}", args.sound.clone().unwrap_or_default().display());
    let sound =
        args.sound.as_deref().map(|path| create(path, "sound", &args.scenario)).transpose()?;
    let mut sound = sound.map(SoundFile::new).transpose().map_err(in_sound)?;
    let bar = progress::bar("running", lab.length().as_secs());
    while let Some(step) = lab.step()? {
        if let Step::Tick(_) = step {
            bar.set_position(lab.time().unwrap_or_default().as_secs());
            shots.iter_mut().try_for_each(|file| file.write(&mut lab))?;
        }
        if let (Step::Frame(0), Some(file), Some(at)) = (step, &mut sound, lab.time()) {
            file.hear(lab.actors[0].client.frame(), at).map_err(in_sound)?;
        }
    }
    sound.map_or(Ok(()), |file| file.finish(lab.length())).map_err(in_sound)?;
    shots.iter_mut().try_for_each(|file| file.write(&mut lab))?;
    drop(bar);
    if let Some(Err(error)) = recorder.map(Recorder::finish) {
        eprintln!("warning: the recording is incomplete: {error}");
    }
    if args.json { print(serde_json::to_string(&lab.report())?) } else { print(lab.report()) }
}

fn create(path: &Path, what: &str, scenario: &Path) -> Result<BufWriter<File>, String> {
    if path.canonicalize().is_ok_and(|path| scenario.canonicalize().is_ok_and(|it| path == it)) {
        return Err(format!("{}: the {what} would overwrite the scenario", path.display()));
    }
    File::create(path).map(BufWriter::new).map_err(|error| format!("{}: {error}", path.display()))
}

struct ShotFile<'a> {
    path: &'a Path,
    out: BufWriter<File>,
}

impl<'a> ShotFile<'a> {
    fn create(path: &'a Path, scenario: &Path) -> Result<Self, String> {
        Ok(ShotFile { path, out: create(path, "shots", scenario)? })
    }

    fn write(&mut self, lab: &mut Lab) -> Result<(), String> {
        let written = lab.take_shots().iter().try_for_each(|line| {
            serde_json::to_writer(&mut self.out, line)?;
            writeln!(self.out)
        });
        written
            .and_then(|()| self.out.flush())
            .map_err(|error| format!("{}: {error}", self.path.display()))
    }
}
