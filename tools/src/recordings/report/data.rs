//! What the page's script is given.

use std::io;

use hindsight_net::shot_log::{Link, LoggedPlayer, LoggedShot, ShotLog};
use serde_json::{Value, json};

use super::detail::{Interned, compressed, detail};
use super::levels::Levels;
use crate::progress;
use crate::recordings::line::{Line, thousandths};
use crate::recordings::log_file::LogFile;

/// Explanations and hitboxes are most of the page, so they are compressed, this many to a bundle.
/// The script inflates only the bundle of the shot that is chosen.
const SHOTS_IN_A_BUNDLE: usize = 200;

pub(super) fn gather(file: &LogFile, title: &str) -> io::Result<Value> {
    let (log, header) = (&file.log, &file.log.header);
    let levels = Levels::read(file)?;
    let mut skeletons = Interned::default();
    let bar = progress::bar("writing", log.shots.len().div_ceil(SHOTS_IN_A_BUNDLE) as u64);
    let bundles = bar.wrap_iter(log.shots.chunks(SHOTS_IN_A_BUNDLE)).map(|shots| {
        let details = shots.iter().map(|shot| {
            detail(log, shot, levels.index_at(header.elapsed(shot.tick)), &mut skeletons)
        });
        compressed(details.collect::<Value>().to_string().as_bytes())
    });
    let bundles = bundles.collect::<io::Result<Value>>()?;
    let mut causes = Interned::default();
    let corrections = corrections(log, &mut causes);
    Ok(json!({
        "title": title,
        "seconds": log.seconds(),
        "warning": warning(file),
        "release": header.release,
        "tickRate": header.tick_rate,
        "snapshotRate": header.snapshot_rate,
        "maxRewindMs": header.max_rewind_ms,
        "hasDeaths": log.players.values().any(|player| !player.deaths.is_empty()),
        "players": log.players.iter().map(|(&id, it)| player(log, id, it)).collect::<Value>(),
        "causes": causes.values,
        "corrections": corrections,
        "shots": log.shots.iter().map(|shot| row(log, shot)).collect::<Value>(),
        "skeletons": skeletons.values,
        "levels": levels.packed.values,
        "shotsInABundle": SHOTS_IN_A_BUNDLE,
        "bundles": bundles,
    }))
}

fn warning(file: &LogFile) -> Option<String> {
    let lost = file.log.lost;
    let warnings = [
        file.fault.as_ref().map(|fault| format!("This is only a part: the file {fault}.")),
        file.is_cut
            .then(|| "The file is cut short; this is all up to its last whole record.".into()),
        (lost > 0)
            .then(|| format!("It lacks {lost} entries, which its writer could not keep up with.")),
    ];
    warnings.into_iter().flatten().reduce(|all, next| format!("{all} {next}"))
}

fn player(log: &ShotLog, id: u32, player: &LoggedPlayer) -> Value {
    let column = |value: fn(&Link, f64) -> f64| -> Value {
        let each = player.links.iter().map(|it| value(it, log.header.seconds(it.ticks.max(1))));
        each.map(|value| (value * 100.0).round() / 100.0).collect()
    };
    let times = player.links.iter().map(|link| log.header.time_of(link.tick).round());
    json!({
        "id": id,
        "name": player.unique_name,
        "kills": player.kills,
        "deaths": player.deaths.len(),
        "joined": log.header.time_of(player.joined),
        "left": player.left.as_ref().map(|(tick, why)| (log.header.time_of(*tick), why)),
        "times": times.collect::<Value>(),
        "roundTrip": column(|link, _| link.round_trip_ms.into()),
        "loss": column(|link, _| f64::from(link.loss_per_mille) / 10.0),
        "down": column(|link, seconds| link.bytes_down as f64 / seconds / 1000.0),
        "up": column(|link, seconds| link.bytes_up as f64 / seconds / 1000.0),
        "corrections": column(|link, _| link.corrections as f64),
        "forced": column(|link, _| link.moves_forced as f64),
    })
}

/// In order of time: the seconds, the player, the index of the cause, and how many there were.
fn corrections(log: &ShotLog, causes: &mut Interned) -> Vec<(f64, u32, usize, u64)> {
    let mut all = Vec::new();
    for (&id, player) in &log.players {
        let mut add = |tick, cause: &str, count| {
            let cause = causes.index(cause.replace('_', " ").into());
            all.push((thousandths(log.header.time_of(tick)), id, cause, count));
        };
        player.corrections.iter().for_each(|(tick, cause)| add(*tick, cause, 1));
        // A recording from before the shot log has only the counts.
        if player.corrections.is_empty() {
            let corrected = player.links.iter().filter(|link| link.corrections > 0);
            corrected.for_each(|link| add(link.tick, "not recorded", link.corrections));
        }
    }
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all
}

/// In the order in which the script names them.
fn row(log: &ShotLog, shot: &LoggedShot) -> Value {
    let line = Line::new(log, shot);
    json!([
        line.shot,
        line.time_s,
        shot.shooter,
        line.weapon,
        line.outcome,
        line.rewind_ms.map(|ms| ms.round() as i64),
        line.clamped,
        line.result,
        line.miss_cm,
        shot.attack,
    ])
}
