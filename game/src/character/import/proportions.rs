//! Makes a body of unusual proportions fair to play against, or says why it is not.
//!
//! Two things must hold for every rig. A level shot at the middle of its head hits the head, and cover
//! that hides one crouched character hides them all.

use std::f32::consts::FRAC_PI_4;

use crate::character::bone::{COUNT, HEAD, NAMES};
use crate::character::clips::Clips;
use crate::character::first_hit;
use crate::character::gait::{CROUCH_SPEED, RUN_SPEED, SPRINT_SPEED};
use crate::character::skeleton::{CROUCHED_HEIGHT, LEAST_CROUCHED_SCALE, Skeleton};
use crate::character::solve::{Solver, Transform};
use crate::character::stance::Stance;
use crate::math::{Bounded, Capsule, Ray, Vec3};

/// A hitbox is lowered by this much at a time, in metres, and at most this many times.
const STEP: f32 = 0.01;
const MAX_STEPS: u8 = 20;
const GAITS: [f32; 4] = [0.0, 0.25, 0.5, 0.75];
/// By how many metres a crouched body may pass its height and be left alone.
const CROUCH_TOLERANCE: f32 = 0.08;

fn pose(solver: &Solver, stance: &Stance) -> [Capsule; COUNT] {
    let solved = solver.solve(stance, &Transform::of_body(stance));
    std::array::from_fn(|bone| solved.bones[bone].capsule(&solver.capsules[bone]))
}

/// For each bone, how many of a set of shots at the middle of the head it stops, from all round and in
/// the usual stances. The head's count is of those that arrive.
fn head_shots(skeleton: &Skeleton, clips: &Clips) -> [u32; COUNT] {
    let solver = Solver::new(skeleton.clone(), clips.clone());
    let mut counts = [0; COUNT];
    let motions =
        [(0.0, 0.0), (0.0, RUN_SPEED), (0.0, SPRINT_SPEED), (1.0, 0.0), (1.0, CROUCH_SPEED)];
    for ((crouch, speed), gait) in motions.into_iter().flat_map(|it| GAITS.map(|gait| (it, gait))) {
        for (sights, pitch) in [(0.0, 0.0), (1.0, 0.0), (0.0, -0.6), (1.0, -0.6), (0.0, 0.6)] {
            let velocity = -Vec3::z() * speed;
            let hitboxes = pose(
                &solver,
                &Stance { crouch, velocity, sights, pitch, gait, ..Stance::default() },
            );
            for eighth in 0..8u8 {
                let (sin, cos) = libm::sincosf(f32::from(eighth) * FRAC_PI_4);
                let origin = Vec3::new(sin * 10.0, 1.65, cos * 10.0);
                let ray = Ray { origin, direction: (hitboxes[HEAD].middle() - origin).normalize() };
                counts[first_hit(&hitboxes, &ray.trace(20.0)).map_or(HEAD, |(bone, _)| bone)] += 1;
            }
        }
    }
    counts
}

/// Lowers the hitboxes of the trunk that hide the head, as those of a hunched back or a backpack do.
pub(super) fn uncover_head(skeleton: &mut Skeleton, clips: &Clips, notes: &mut Vec<String>) {
    let mut counts = head_shots(skeleton, clips);
    let all: u32 = counts.iter().sum();
    for (bone, name) in NAMES[..HEAD].iter().enumerate() {
        // One shot in two hundred is no reason to move a hitbox off its skin.
        if counts[bone] * 200 <= all {
            continue;
        }
        let lowered = (0..=MAX_STEPS).map(|steps| {
            let mut lowered = skeleton.clone();
            let capsule = &mut lowered.capsules[bone];
            *capsule = capsule.moved(-Vec3::y() * STEP * f32::from(steps));
            (head_shots(&lowered, clips), steps, lowered)
        });
        let best = lowered.min_by_key(|(counts, steps, _)| (counts[bone], *steps));
        if let Some((fewer, steps @ 1.., lowered)) = best {
            counts = fewer;
            *skeleton = lowered;
            let centimetres = f32::from(steps) * STEP * 100.0;
            notes.push(format!(
                "the {name}'s hitbox is lowered by {centimetres:.0} cm, because it hid the head"
            ));
        }
    }
    // A raised arm may cross the head now and then.
    for bone in (0..COUNT).filter(|&bone| bone != HEAD && counts[bone] * 50 > all) {
        let (name, percent) = (NAMES[bone], counts[bone] * 100 / all);
        notes.push(format!(
            "it cannot be fitted: the {name} hides the head from {percent}% of level shots; raise \
             the head, or check that its skin is bound to the head's joint"
        ));
    }
}

/// The scale at which the body must be drawn while crouched, if bending its legs does not get it low
/// enough. Otherwise exactly 1.
pub(super) fn crouched_scale(skeleton: &Skeleton, clips: &Clips, notes: &mut Vec<String>) -> f32 {
    let solver = Solver::new(skeleton.clone(), clips.clone());
    let hitboxes = pose(&solver, &Stance { crouch: 1.0, ..Stance::default() });
    let top = hitboxes[..=HEAD]
        .iter()
        .map(|it| it.a.y.at_least(it.b.y) + it.radius)
        .fold(0.0, f32::at_least);
    if top <= CROUCHED_HEIGHT + CROUCH_TOLERANCE {
        return 1.0;
    }
    let scale = (CROUCHED_HEIGHT / top).at_least(LEAST_CROUCHED_SCALE);
    notes.push(format!(
        "its legs are too short to crouch below {top:.2} m, so it also shrinks to {:.0}% as it crouches",
        scale * 100.0
    ));
    if top * scale > CROUCHED_HEIGHT + CROUCH_TOLERANCE {
        notes.push(format!(
            "it cannot be fitted: it still crouches to {:.2} m, and shows above cover of \
             {CROUCHED_HEIGHT} m",
            top * scale
        ));
    }
    scale
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::character::bone::CHEST;

    fn notes_on(change: impl FnOnce(&mut Skeleton)) -> String {
        let mut skeleton = Skeleton::humanoid();
        let mut notes = Vec::new();
        change(&mut skeleton);
        uncover_head(&mut skeleton, &Clips::default(), &mut notes);
        crouched_scale(&skeleton, &Clips::default(), &mut notes);
        notes.join("\n")
    }

    #[test]
    fn a_usual_body_is_left_alone_and_one_beyond_help_is_said_to_be() {
        assert_eq!(notes_on(|_| {}), "");
        let buried = notes_on(|body| body.capsules[CHEST].radius = 0.7);
        assert!(buried.contains("cannot be fitted: the chest hides the head"), "{buried}");
        let all_head = notes_on(|body| body.capsules[HEAD].radius = 0.7);
        assert!(all_head.contains("cannot be fitted: it still crouches to"), "{all_head}");
    }
}
