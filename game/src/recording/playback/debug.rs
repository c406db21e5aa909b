//! The stored verdicts of the last few shots, for debug drawing.

use std::time::Duration;

use crate::character::Hitboxes;
use crate::frame::{DebugShot, Frame};
use crate::math::{Capsule, Vec3};
use crate::player::PlayerId;
use crate::recording::MatchLog;
use crate::recording::format::{Outcome, Pose};

const SHOWN_FOR: Duration = Duration::from_secs(3);

/// `elapsed` is the frame's time, in ticks from the start.
pub(super) fn fill(frame: &mut Frame, log: &MatchLog, eyes: Option<PlayerId>, elapsed: f64) {
    let shots = &log.shots;
    let oldest = elapsed - frame.rate.ticks_in(SHOWN_FOR);
    let past = shots[..shots.partition_point(|shot| f64::from(shot.tick) <= elapsed)].iter();
    let recent = past.rev().take_while(|shot| f64::from(shot.tick) > oldest);
    let shown = recent.filter(|shot| eyes.is_none_or(|eyes| eyes.0 == shot.shooter));
    let hitboxes = |pose: &Pose| -> Hitboxes {
        let sized = pose.hitboxes().zip(&log.header.bones);
        sized.map(|([a, b], bone)| Capsule { a: a.into(), b: b.into(), radius: bone.1 }).collect()
    };
    for shot in shown.take(if eyes.is_some() { 1 } else { 3 }) {
        let trace = [0, shot.length_mm].map(|mm| Vec3::from(shot.point(mm as f32 / 1000.0)));
        let struck = shot.target.as_ref().filter(|_| matches!(shot.outcome, Outcome::Hit { .. }));
        let hit =
            struck.and_then(|it| hitboxes(&it.rewound).get(usize::from(it.pass.bone)).copied());
        let verdict = DebugShot {
            present: shot.target.iter().map(|target| hitboxes(&target.present)).collect(),
            rewound: shot.target.iter().map(|target| hitboxes(&target.rewound)).collect(),
            trace,
            hit: hit.map(|hitbox| (hitbox, trace[1])),
        };
        frame.debug.insert(0, verdict);
    }
}
