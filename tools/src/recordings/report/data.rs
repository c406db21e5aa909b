//! What the page's script is given.

use std::io::{self, Write};

use base64::Engine;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use hindsight_game::recording::format::{Link, Shot};
use hindsight_game::recording::{Ending, MatchLog, Participant};
use serde_json::{Value, json};

use crate::progress;
use crate::recordings::words::{Line, explain};

/// Explanations and hitboxes are most of the page, so they are compressed, this many to a bundle.
/// The script inflates only the bundle of the shot that is chosen.
const SHOTS_IN_A_BUNDLE: usize = 200;

pub(super) fn gather(log: &MatchLog, title: &str) -> io::Result<Value> {
    let bar = progress::bar("writing", log.shots.len().div_ceil(SHOTS_IN_A_BUNDLE) as u64);
    let bundles = bar.wrap_iter(log.shots.chunks(SHOTS_IN_A_BUNDLE));
    let header = &log.header;
    Ok(json!({
        "title": title,
        "seconds": log.seconds(),
        "warning": match &log.ending {
            Ending::Complete => None,
            Ending::Cut => Some("The recording is cut short; this is all up to its last whole record.".into()),
            Ending::Unreadable(error) => Some(format!("This is only a part: the recording {}.", error.fault)),
        },
        "release": header.release,
        "tickRate": header.tick_rate,
        "snapshotRate": header.snapshot_rate,
        "maxRewindMs": header.max_rewind_ms,
        "bones": header.bones,
        "players": log.players.iter().map(|(&id, it)| player(log, id, it)).collect::<Value>(),
        "shots": log.shots.iter().map(|shot| row(log, shot)).collect::<Value>(),
        "shotsInABundle": SHOTS_IN_A_BUNDLE,
        "bundles": bundles.map(|shots| bundle(log, shots)).collect::<io::Result<Value>>()?,
    }))
}

fn player(log: &MatchLog, id: u32, player: &Participant) -> Value {
    let column = |value: fn(&Link, f64) -> f64| -> Value {
        let each =
            player.links.iter().map(|(_, it)| value(it, log.header.seconds(it.ticks.max(1))));
        each.map(|value| (value * 100.0).round() / 100.0).collect()
    };
    let times = player.links.iter().map(|(tick, _)| log.header.seconds(*tick).round());
    json!({
        "id": id,
        "name": player.name,
        "kills": player.kills,
        "deaths": player.deaths,
        "joined": log.header.seconds(player.joined),
        "left": player.left.as_ref().map(|(tick, why)| (log.header.seconds(*tick), why)),
        "times": times.collect::<Value>(),
        "roundTrip": column(|link, _| link.round_trip_ms.into()),
        "loss": column(|link, _| f64::from(link.loss_per_mille) / 10.0),
        "down": column(|link, seconds| link.bytes_down as f64 / seconds / 1000.0),
        "up": column(|link, seconds| link.bytes_up as f64 / seconds / 1000.0),
        "corrections": column(|link, _| link.corrections as f64),
        "forced": column(|link, _| link.moves_forced as f64),
    })
}

/// In the order in which page.js names them.
fn row(log: &MatchLog, shot: &Shot) -> Value {
    let line = Line::new(log, shot);
    let back = line.rewind_ms.map(|ms| ms.round() as i64);
    json!([
        line.shot,
        line.time_s,
        shot.shooter,
        line.weapon,
        line.outcome,
        back,
        line.clamped,
        line.result
    ])
}

fn bundle(log: &MatchLog, shots: &[Shot]) -> io::Result<String> {
    let detail = |shot: &Shot| {
        let target = shot.target.as_ref().map(|target| {
            json!({
                "bone": target.pass.bone,
                "distance": f64::from(target.distance_mm) / 1000.0,
                "rewound": target.rewound,
                "present": target.present,
            })
        });
        json!({
            "lines": explain(log, shot),
            "origin": shot.point(0.0),
            "far": shot.point(1000.0),
            "length": f64::from(shot.length_mm) / 1000.0,
            "target": target,
        })
    };
    let mut deflater = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflater.write_all(shots.iter().map(detail).collect::<Value>().to_string().as_bytes())?;
    Ok(base64::engine::general_purpose::STANDARD.encode(deflater.finish()?))
}
