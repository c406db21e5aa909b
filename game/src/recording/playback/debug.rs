//! The stored verdicts of the last few shots, for debug drawing.

use std::time::Duration;

use hindsight_net::shot_log::{LoggedOutcome, LoggedShot, Pose, ShotLog};
use hindsight_net::shots::Shape;

use crate::character::Hitboxes;
use crate::frame::{DebugShot, Frame};
use crate::math::{Capsule, Vec3};
use crate::player::PlayerId;

const SHOWN_FOR: Duration = Duration::from_secs(3);

/// `elapsed` is the frame's time, in ticks from the start.
pub(super) fn fill(frame: &mut Frame, log: &ShotLog, eyes: Option<PlayerId>, elapsed: f64) {
    let shots = &log.shots;
    let time = |shot: &LoggedShot| f64::from(log.header.elapsed(shot.tick));
    let oldest = elapsed - frame.rate.ticks_in(SHOWN_FOR);
    let past = shots[..shots.partition_point(|shot| time(shot) <= elapsed)].iter();
    let recent = past.rev().take_while(|shot| time(shot) > oldest);
    let shown = recent.filter(|shot| eyes.is_none_or(|eyes| eyes.0 == shot.shooter));
    for shot in shown.take(if eyes.is_some() { 1 } else { 3 }) {
        let trace = [0.0, shot.length].map(|metres| Vec3::from(shot.point(metres)));
        let struck = shot.target.as_ref().filter(|_| shot.outcome == LoggedOutcome::Hit);
        let hit = struck.and_then(|it| hitboxes(&it.rewound).get(it.pass.bone).copied());
        let verdict = DebugShot {
            present: shot.target.iter().flat_map(|target| &target.present).map(hitboxes).collect(),
            rewound: shot.target.iter().map(|target| hitboxes(&target.rewound)).collect(),
            trace,
            hit: hit.map(|hitbox| (hitbox, trace[1])),
        };
        frame.debug.insert(0, verdict);
    }
}

fn hitboxes(pose: &Pose) -> Hitboxes {
    let capsules = pose.hitboxes().filter_map(|hitbox| match hitbox.shape {
        Shape::Capsule { a, b, radius } => Some(Capsule { a: a.into(), b: b.into(), radius }),
        _ => None,
    });
    capsules.collect()
}
