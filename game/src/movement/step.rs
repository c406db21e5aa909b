//! One tick of movement, for prediction, replay and the server alike.

use hindsight_net::{MoveFlags, Tick};
use serde::{Deserialize, Serialize};

use super::{Contacts, Ground, Motion, crowd, placement, riding, steer};
use crate::input::MoveInput;
use crate::level::Openings;
use crate::level::collision::{Collider, Point, narrow, widen};
use crate::math::Bounded;

/// How far the ground may be below a character who is meant to be standing on it.
pub(super) const GROUND_REACH: f64 = 0.05;
/// The eye's lag decays at this rate a second, and never more slowly than `EYE_MIN_SPEED` m/s.
const EYE_RATE: f32 = 12.0;
const EYE_MIN_SPEED: f32 = 0.3;

/// What one step meets that the level and the tick do not decide.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    pub contacts: Contacts,
    pub doors: Openings,
}

/// Moves a character from the end of `tick - 1` to the end of `tick`. Bit-reproducible.
pub fn step(motion: &mut Motion, input: &MoveInput, tick: Tick, ground: &Ground) {
    step_among(motion, input, tick, ground, &Surroundings::default());
}

/// [`step`](fn@step), among other characters and doors.
pub fn step_among(
    motion: &mut Motion,
    input: &MoveInput,
    tick: Tick,
    ground: &Ground,
    Surroundings { contacts, doors }: &Surroundings,
) {
    let tuning = ground.tuning;
    let seconds = ground.seconds();
    let offsets = ground.level.offsets_with_doors(tick.into(), ground.rate, doors);
    let mut collider = ground.collider(motion.crouch, &offsets);

    let mut feet = widen(motion.position);
    let mut carried = Point::zeros();
    // A door carries nobody.
    let is_mover = |index: &u8| usize::from(*index) < ground.level.movers().len();
    let base = motion.base.filter(is_mover);
    if let Some(index) = base.map(usize::from) {
        let before = ground.level.movers()[index].offset((tick - 1).into(), ground.rate);
        carried = offsets[index] - widen(before);
        feet = riding::carry(collider, feet + offsets[index], carried);
    }
    if placement::was_just_placed(motion) {
        feet = placement::resolve_placement(motion, &mut collider, feet, ground);
    }
    let cache = collider.cache(feet, f64::from(motion.velocity.norm()) * seconds);
    collider.scene.cache = Some(&cache);
    (collider, feet) = riding::depenetrate(collider, feet);
    crouch(motion, input.flags.contains(MoveFlags::CROUCH), &mut collider, feet, ground);

    let mut footing =
        if motion.grounded { collider.find_footing(feet, GROUND_REACH) } else { None };
    let wish = steer::wish(input, motion.crouch, tuning);
    let steer = if footing.is_some() { steer::on_ground } else { steer::in_air };
    let velocity = widen(motion.velocity).cap_magnitude(tuning.terminal_speed.into());
    let mut velocity = steer(velocity, wish, tuning, seconds);
    if starts_jump(motion, input, footing.is_some()) {
        velocity.y = (2.0 * f64::from(tuning.gravity) * f64::from(tuning.jump_height)).sqrt();
        footing = None;
    }

    let moved = contacts.travel(feet, velocity, seconds, |velocity| match footing {
        Some(footing) => collider.walk(footing, velocity, seconds),
        None => collider.fly(feet, velocity, tuning.gravity.into(), seconds),
    });
    // A character wedged between two steep slopes has no floor and stops falling. Let it jump, or
    // it would be stuck.
    let wedged = footing.is_none() && (feet.y - moved.feet.y).abs() < -velocity.y * seconds * 0.01;
    motion.grounded = moved.footing.is_some();
    motion.grace_ticks = if motion.grounded || wedged {
        ((tuning.jump_grace_seconds * ground.rate.hz() as f32) as u8).max(1)
    } else {
        motion.grace_ticks.saturating_sub(1)
    };

    motion.base = match moved.footing {
        Some(footing) => footing.mover.filter(is_mover),
        None => {
            base.filter(|&base| riding::stays_with(ground.level.scene(&offsets), base, moved.feet))
        }
    };
    let let_go = !motion.grounded && motion.base.is_none();
    motion.velocity =
        narrow(if let_go { moved.velocity + carried / seconds } else { moved.velocity });
    motion.position =
        narrow(motion.base.map_or(moved.feet, |base| moved.feet - offsets[usize::from(base)]));
    smooth_eye(motion, moved.stepped as f32, ground);

    if contacts.push() != Point::zeros() {
        let mut pushed = *motion;
        crowd::nudge_among(
            &mut pushed,
            contacts.slide(contacts.push(), seconds) * seconds,
            tick,
            ground,
            doors,
        );
        if contacts.allows(widen(pushed.position - motion.position)) {
            *motion = pushed;
        }
    }
}

fn crouch(motion: &mut Motion, held: bool, collider: &mut Collider, feet: Point, ground: &Ground) {
    let change = ground.rate.dt_seconds() / ground.tuning.crouch_seconds;
    let next = (motion.crouch + if held { change } else { -change }).clamp(0.0, 1.0);
    // Rise only if there is room to stand fully, so that nobody is left half crouched under a
    // ceiling.
    let standing = Collider { height: ground.tuning.standing_height.into(), ..*collider };
    if next >= motion.crouch || standing.fits(feet) {
        motion.crouch = next;
        collider.height = ground.tuning.height(next).into();
    }
}

fn starts_jump(motion: &mut Motion, input: &MoveInput, on_ground: bool) -> bool {
    let held = input.flags.contains(MoveFlags::JUMP);
    let starts = held && !motion.jump_held && (on_ground || motion.grace_ticks > 0);
    motion.jump_held = held;
    if starts {
        motion.jumps = motion.jumps.wrapping_add(1);
        motion.grace_ticks = 0;
    }
    starts
}

fn smooth_eye(motion: &mut Motion, stepped: f32, ground: &Ground) {
    let tuning = ground.tuning;
    // Shots start at the eye, so it must stay under any ceiling that the capsule is under.
    let lag =
        (motion.eye_lag - stepped).at_least(-tuning.step_height).at_most(tuning.eye_depth - 0.02);
    let recovery = (lag.abs() * EYE_RATE).at_least(EYE_MIN_SPEED) * ground.rate.dt_seconds();
    motion.eye_lag = if lag.abs() <= recovery { 0.0 } else { lag - recovery.copysign(lag) };
}
