//! `hindsight-lab shots`.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use hindsight_net::shot_log::{LoggedOutcome, LoggedShot, ShotLog, Who};

use super::line::Line;
use super::log_file::LogFile;
use crate::commands::Outcome;
use crate::table::{padded, widest};

/// In columns. A longer name pushes the rest of its row aside.
const WIDEST_NAME: usize = 80;

#[derive(clap::Args)]
pub struct Args {
    /// A recording, or any game's shot log
    file: PathBuf,
    /// Only this player's shots
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Only shots that hit or hurt this player or thing, or came nearest to them
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// Only shots that ended so
    #[arg(long)]
    outcome: Option<Ended>,
    /// Only shots whose view was clamped
    #[arg(long)]
    clamped: bool,
    /// Print a JSON line for each shot
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ended {
    Hit,
    Miss,
    Blocked,
    Refused,
    /// A projectile that had not landed when the level or the log ended
    Flying,
}

impl From<Ended> for LoggedOutcome {
    fn from(ended: Ended) -> LoggedOutcome {
        match ended {
            Ended::Hit => LoggedOutcome::Hit,
            Ended::Miss => LoggedOutcome::Miss,
            Ended::Blocked => LoggedOutcome::Blocked,
            Ended::Refused => LoggedOutcome::Refused,
            Ended::Flying => LoggedOutcome::Flying,
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    let is_wanted = |shot: &LoggedShot| {
        args.outcome.is_none_or(|outcome| shot.outcome == outcome.into())
            && (!args.clamped || shot.view.as_ref().is_some_and(|view| view.clamped.is_some()))
    };
    let mut file = LogFile::read(&args.file, is_wanted)?;
    let log = &mut file.log;
    if let Some(name) = &args.player {
        let players = players_called(log, name)?;
        log.shots.retain(|shot| players.contains(&shot.shooter));
    }
    if let Some(name) = &args.target {
        let thing = Who::Other(name.clone());
        let is_a_thing = log.shots.iter().flat_map(concerned).any(|who| *who == thing);
        let players = if is_a_thing { BTreeSet::new() } else { players_called(log, name)? };
        let is_one =
            |who: &Who| *who == thing || matches!(who, Who::Player(it) if players.contains(it));
        log.shots.retain(|shot| concerned(shot).any(is_one));
    }
    let out = &mut BufWriter::new(io::stdout().lock());
    let written = if args.json { write_json(log, out) } else { write_table(log, out) };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => file.close(),
    }
}

/// Its target, and its victims.
fn concerned(shot: &LoggedShot) -> impl Iterator<Item = &Who> {
    shot.target.iter().map(|target| &target.who).chain(shot.damage.iter().map(|it| &it.victim))
}

/// A name that several players have means them all, and "ann (2)" means one.
fn players_called(log: &ShotLog, name: &str) -> Result<BTreeSet<u32>, String> {
    let called = log.players.iter().filter(|(_, it)| it.name == name || it.unique_name == name);
    let numbers: BTreeSet<_> = called.map(|(&number, _)| number).collect();
    if numbers.is_empty() {
        let names: Vec<_> = log.players.values().map(|player| &player.unique_name).collect();
        return Err(format!("nobody is called {name:?}: the players are {names:?}"));
    }
    Ok(numbers)
}

fn write_json(log: &ShotLog, out: &mut impl Write) -> io::Result<()> {
    log.shots.iter().try_for_each(|shot| {
        serde_json::to_writer(&mut *out, &Line::new(log, shot))?;
        writeln!(out)
    })
}

fn write_table(log: &ShotLog, out: &mut impl Write) -> io::Result<()> {
    if log.shots.is_empty() {
        let all = log.shots_in_file;
        return writeln!(out, "no shots to list, of {all} in {:.1} s", log.seconds());
    }
    let names = log.players.values().map(|player| player.unique_name.as_str());
    let name_width = widest(names).clamp(7, WIDEST_NAME);
    let weapon_width = widest(log.shots.iter().map(|it| it.weapon.as_str())).clamp(8, WIDEST_NAME);
    let row = |out: &mut dyn Write, [shot, time, shooter, weapon, back, result]: [&str; 6]| {
        let (shooter, weapon) = (padded(shooter, name_width), padded(weapon, weapon_width));
        writeln!(out, "{shot:>6}  {time:>8}  {shooter}  {weapon}  {back:>7}  {result}")
    };
    row(out, ["shot", "time s", "shooter", "weapon", "back ms", "result"])?;
    log.shots.iter().try_for_each(|shot| {
        let line = Line::new(log, shot);
        let back = line.rewind_ms.map_or("-".into(), |ms| format!("{ms:.0}"));
        let clamp = line.clamped.map(|why| format!(" (clamped: {why})")).unwrap_or_default();
        let (number, time) = (line.shot.to_string(), format!("{:.2}", line.time_s));
        let shooter = log.name(shot.shooter);
        row(out, [&number, &time, shooter, line.weapon, &back, &(line.result + &clamp)])
    })
}
