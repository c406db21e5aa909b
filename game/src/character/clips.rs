//! Chooses and blends the postures for a stance. It uses a file's clips where there are any, and
//! procedural animation otherwise.

use serde::{Deserialize, Serialize};

use super::gait::{self, CROUCH_SPEED, RUN_SPEED, SPRINT_SPEED, Stride};
use super::posture::Posture;
use super::skeleton::{MAX_EXTENT, Skeleton};
use super::stance::Stance;
use crate::math::{Bounded, Vec3};

pub(super) const CYCLE_KEYS: usize = 24;

/// Two steps, evenly sampled, beginning with the left foot furthest forward.
pub(super) type Cycle = Box<[Posture; CYCLE_KEYS]>;

/// The baked clips of a rig. A stance has no clock, only a gait phase, so motions that cover no
/// ground are stored as a single posture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Clips {
    pub idle: Option<Posture>,
    pub crouch: Option<Posture>,
    pub jump: Option<Posture>,
    pub run: Option<Cycle>,
    pub sprint: Option<Cycle>,
    pub crouch_run: Option<Cycle>,
}

impl Clips {
    /// `stance` is in the body's own space, with every field within its range.
    pub fn posture(&self, skeleton: &Skeleton, stance: &Stance) -> Posture {
        let speed = stance.velocity.norm();
        let heading = if speed > 1e-6 { stance.velocity / speed } else { -Vec3::z() };
        let backwards = (2.0 * heading.z - 0.3).clamp(0.0, 1.0);
        // Clips run straight ahead, and look wrong when steered by more than about 45°. Beyond
        // that, blend to the procedural gait.
        let astray = (1.0 + heading.z / 0.7).clamp(0.0, 1.0);
        let effort = |full_speed: f32| {
            let share = (speed / full_speed).at_most(1.0);
            share * (2.0 - share)
        };
        let cycle = |clip: Option<&Cycle>, stride: &Stride| {
            let procedural = || gait::running(skeleton, stride, stance.gait, backwards);
            match clip {
                Some(clip) => sample(clip, stance.gait).blend(astray, procedural),
                None => procedural(),
            }
        };

        let idle = self.idle.unwrap_or_else(|| gait::still(skeleton, 0.0));
        let crouched = || self.crouch.unwrap_or_else(|| gait::still(skeleton, 1.0));
        let upright = idle.blend(effort(RUN_SPEED), || {
            let haste = ((speed - RUN_SPEED) / (SPRINT_SPEED - RUN_SPEED)).at_most(1.0);
            let sprint = || cycle(self.sprint.as_ref().or(self.run.as_ref()), &gait::SPRINT);
            gait::steer(
                skeleton,
                cycle(self.run.as_ref(), &gait::RUN).blend(haste, sprint),
                heading,
            )
        });
        let grounded = upright.blend(stance.crouch, || {
            crouched().blend(effort(CROUCH_SPEED), || {
                gait::steer(skeleton, cycle(self.crouch_run.as_ref(), &gait::CROUCH_RUN), heading)
            })
        });
        grounded.blend(stance.airborne, || {
            self.jump.unwrap_or_else(|| gait::tucked(skeleton)).blend(stance.crouch, || {
                let mut ball = crouched();
                ball.legs.iter_mut().for_each(|leg| leg.ankle.y += 0.08 * skeleton.leg_length());
                ball
            })
        })
    }

    pub fn numbers(&self) -> impl Iterator<Item = f32> {
        let held = [&self.idle, &self.crouch, &self.jump].into_iter().flatten();
        let cycles = [&self.run, &self.sprint, &self.crouch_run].into_iter().flatten();
        held.chain(cycles.flat_map(|cycle| cycle.iter())).flat_map(Posture::numbers)
    }

    pub fn check(&self) -> Result<(), &'static str> {
        if self.numbers().all(|number| number.abs() <= MAX_EXTENT) {
            Ok(())
        } else {
            Err("a clip throws a joint far from the body")
        }
    }
}

fn sample(cycle: &Cycle, gait: f32) -> Posture {
    let position = gait * CYCLE_KEYS as f32;
    let key = position as usize;
    cycle[key % CYCLE_KEYS].blend(position - key as f32, || cycle[(key + 1) % CYCLE_KEYS])
}
