//! From the stick to a level velocity.

use hindsight_net::MoveFlags;

use super::Tuning;
use crate::input::MoveInput;
use crate::level::collision::{Point, flatten, widen};
use crate::math::Bounded;

/// The velocity that the player asks for.
pub(super) fn wish(input: &MoveInput, crouch: f32, tuning: &Tuning) -> Point {
    if input.stick == [0, 0] {
        return Point::zeros();
    }
    let speed = if crouch > 0.5 {
        tuning.crouch_speed
    } else if input.flags.contains(MoveFlags::AIM) {
        tuning.aim_speed
    } else if input.flags.contains(MoveFlags::SPRINT) {
        tuning.sprint_speed
    } else {
        tuning.run_speed
    };
    let [right, ahead] = input.stick.map(|axis| f64::from(axis) / 127.0);
    let forward = widen(input.aim.forward());
    let way = forward * ahead + Point::new(-forward.z, 0.0, forward.x) * right;
    way.cap_magnitude(1.0) * f64::from(speed)
}

/// Accelerates towards `wish` and then matches it exactly, so that a steady run has a constant
/// velocity.
pub(super) fn on_ground(velocity: Point, wish: Point, tuning: &Tuning, seconds: f64) -> Point {
    let velocity = flatten(velocity);
    let slowing = velocity.norm_squared() > wish.norm_squared() * 1.01;
    let rate = if slowing { tuning.friction } else { tuning.acceleration };
    let change = wish - velocity;
    let most = f64::from(rate) * seconds;
    let needed = change.norm();
    if needed <= most { wish } else { velocity + change * (most / needed) }
}

/// Air control can turn and brake, but never adds speed beyond `wish`, so air strafing gains
/// nothing.
pub(super) fn in_air(velocity: Point, wish: Point, tuning: &Tuning, seconds: f64) -> Point {
    let Some(way) = wish.try_normalize(1e-9) else { return velocity };
    let level = flatten(velocity);
    let gain =
        (wish.norm() - level.dot(&way)).at_most(f64::from(tuning.air_acceleration) * seconds);
    let steered =
        (level + way * gain.at_least(0.0)).cap_magnitude(level.norm().at_least(wish.norm()));
    Point::new(steered.x, velocity.y, steered.z)
}
