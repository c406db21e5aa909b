//! A shot as `shots --json` prints it. Programs read these keys, so they are only ever added to.

use hindsight_net::shot_log::{Delay, LoggedOutcome, LoggedShot, ShotLog, Who};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Line<'a> {
    pub shot: u32,
    pub tick: u32,
    pub time_s: f64,
    pub shooter: &'a str,
    pub weapon: &'a str,
    pub outcome: LoggedOutcome,
    pub target: Option<&'a str>,
    pub bone: Option<&'a str>,
    pub miss_cm: Option<f64>,
    pub distance_m: f64,
    pub rewind_ms: Option<f64>,
    pub claimed_rewind_ms: Option<f64>,
    pub clamped: Option<&'a str>,
    pub damage: u64,
    pub result: String,
    pub shooter_id: u32,
    pub target_id: Option<u32>,
    pub behind_cover: bool,
    pub victim_delay_ms: Option<VictimDelay>,
}

#[derive(Serialize)]
pub(super) struct VictimDelay {
    total: u64,
    #[serde(flatten)]
    parts: Delay,
}

pub(super) fn thousandths(value: impl Into<f64>) -> f64 {
    (value.into() * 1000.0).round() / 1000.0
}

impl<'a> Line<'a> {
    pub fn new(log: &'a ShotLog, shot: &'a LoggedShot) -> Line<'a> {
        let (target, view) = (shot.target.as_ref(), shot.view.as_ref());
        let ms = |ticks: f64| thousandths(log.header.seconds(ticks) * 1000.0);
        let given_name = |player| log.players.get(&player).map_or("someone", |it| &it.name);
        let target_id = target.and_then(|target| match target.who {
            Who::Player(number) => Some(number),
            Who::Other(_) => None,
        });
        let delay = target.and_then(|target| target.delay);
        Line {
            shot: shot.number,
            tick: shot.tick.0,
            time_s: thousandths(log.header.time_of(shot.tick)),
            shooter: given_name(shot.shooter),
            weapon: &shot.weapon,
            outcome: shot.outcome,
            target: target.map(|it| target_id.map_or_else(|| log.name_of(&it.who), given_name)),
            bone: target.map(|target| target.bone(target.pass)),
            miss_cm: shot.miss_cm(),
            distance_m: thousandths(shot.length),
            rewind_ms: view.map(|view| ms(view.rewind)),
            claimed_rewind_ms: view.map(|view| ms(view.claimed)),
            clamped: view.and_then(|view| view.clamped.as_deref()),
            damage: shot.damage.iter().map(|damage| u64::from(damage.dealt)).sum(),
            result: log.result(shot),
            shooter_id: shot.shooter,
            target_id,
            behind_cover: target.is_some_and(|target| target.is_behind_cover),
            victim_delay_ms: delay.map(|parts| VictimDelay { total: parts.total(), parts }),
        }
    }
}
