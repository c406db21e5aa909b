//! `hindsight-lab shots`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use hindsight_game::recording::MatchLog;
use hindsight_game::recording::format::Shot;

use super::words::{Line, Verdict};
use crate::commands::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The recording
    file: PathBuf,
    /// Only this player's shots
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Only shots that ended so
    #[arg(long)]
    outcome: Option<Verdict>,
    /// Only shots whose view was clamped
    #[arg(long)]
    clamped: bool,
    /// Print a JSON line for each shot
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let is_wanted = |shot: &Shot| {
        args.outcome.is_none_or(|outcome| outcome == Verdict::of(shot))
            && (!args.clamped || shot.view.is_some_and(|view| view.clamped.is_some()))
    };
    let mut log = MatchLog::read(&args.file, is_wanted)?;
    if let Some(name) = &args.player {
        let names: Vec<_> = log.players.values().map(|player| &player.name).collect();
        if !names.contains(&name) {
            return Err(format!("nobody is called {name:?}: the players are {names:?}").into());
        }
        let players = &log.players;
        log.shots.retain(|shot| players.get(&shot.shooter).is_some_and(|it| it.name == *name));
    }
    let out = &mut BufWriter::new(io::stdout().lock());
    let written = if args.json { write_json(&log, out) } else { write_table(&log, out) };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => super::close(log, &args.file),
    }
}

fn write_json(log: &MatchLog, out: &mut impl Write) -> io::Result<()> {
    log.shots.iter().try_for_each(|shot| {
        serde_json::to_writer(&mut *out, &Line::new(log, shot))?;
        writeln!(out)
    })
}

fn write_table(log: &MatchLog, out: &mut impl Write) -> io::Result<()> {
    if log.shots.is_empty() {
        let all = log.shots_in_file;
        return writeln!(out, "no shots to list, of {all} in {:.1} s", log.seconds());
    }
    let width = log.players.values().map(|it| it.name.chars().count()).fold(7, usize::max).min(64);
    let row = |out: &mut dyn Write, [shot, time, shooter, weapon, back, result]: [&str; 6]| {
        writeln!(out, "{shot:>6}  {time:>8}  {shooter:width$}  {weapon:8}  {back:>7}  {result}")
    };
    row(out, ["shot", "time s", "shooter", "weapon", "back ms", "result"])?;
    log.shots.iter().try_for_each(|shot| {
        let line = Line::new(log, shot);
        let back = line.rewind_ms.map_or("-".into(), |ms| format!("{ms:.0}"));
        let clamp = line.clamped.map(|why| format!(" (clamped: {why})")).unwrap_or_default();
        let (number, time) = (line.shot.to_string(), format!("{:.2}", line.time_s));
        row(out, [&number, &time, line.shooter, line.weapon, &back, &(line.result + &clamp)])
    })
}
