//! Plays a scripted player's keys, round and round.

use std::f64::consts::TAU;
use std::time::Duration;

use hindsight_game::input::{Aim, Controls};

use crate::scenario::ScriptStep;

/// Further behind than this, as after a stall, the script goes on from where it was.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(250);

pub(super) struct Script {
    steps: Vec<ScriptStep>,
    /// The present step, and when it ends.
    present: Option<(usize, Duration)>,
    last_frame: Duration,
    yaw: f64,
    pitch: f32,
}

impl Script {
    pub fn new(steps: Vec<ScriptStep>) -> Script {
        Script { steps, present: None, last_frame: Duration::ZERO, yaw: 0.0, pitch: 0.0 }
    }

    pub fn face(&mut self, aim: Aim) {
        (self.yaw, self.pitch) = (aim.yaw_radians().into(), aim.pitch_radians());
    }

    /// It moves on by at most one step a frame, so even the shortest is seen.
    pub fn advance(&mut self, now: Duration) -> Controls {
        let elapsed = now - std::mem::replace(&mut self.last_frame, now);
        let (index, begins) = match self.present {
            None => (0, Some(now)),
            Some((index, ends)) => {
                let turn = self.steps[index].turn_radians_per_second
                    * elapsed.min(LONGEST_CATCH_UP).as_secs_f64();
                self.yaw = (self.yaw + turn).rem_euclid(TAU);
                // A step that ends on a frame must not last one more through rounding.
                match (now + Duration::from_micros(1)).checked_sub(ends) {
                    Some(late) => (
                        (index + 1) % self.steps.len(),
                        Some(if late > LONGEST_CATCH_UP { now } else { ends }),
                    ),
                    None => (index, None),
                }
            }
        };
        let aim = Aim::from_radians(self.yaw as f32, self.pitch);
        let Some(step) = self.steps.get(index) else {
            return Controls { aim, ..Controls::default() };
        };
        self.present = begins.map(|begins| (index, begins + step.length)).or(self.present);
        Controls { aim, action: begins.and(step.controls.action), ..step.controls }
    }
}
