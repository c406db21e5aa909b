//! The hover bike: how it steers, and how it meets the level.

use std::f32::consts::TAU;

use hindsight_net::{Interpolate, Quantised, Tick};
use serde::{Deserialize, Serialize};

use super::step::GROUND_REACH;
use super::{Ground, Solid, Surroundings, riding};
use crate::input::Aim;
use crate::level::Openings;
use crate::level::collision::{Collider, Point, UP, flatten, narrow, widen};
use crate::math::{Bounded, Vec3};
use crate::position_steps::PositionSteps;

const TOP_SPEED: f64 = 14.0;
const REVERSE_SPEED: f64 = 4.0;
const ACCELERATION: f64 = 12.0;
/// With the throttle closed. It also takes away any sideways drift.
const BRAKING: f64 = 16.0;
const TURN_RADIANS_PER_SECOND: f32 = 2.4;
/// The driver's feet are this far above the bike's.
const FOOTREST: f32 = 0.25;
/// The bike collides as a character's capsule does, and a ray keeps its nose and tail out of walls.
const HALF_LENGTH: f64 = 0.8;
const BUMPER_HEIGHT: f64 = 0.6;

/// What steers a vehicle for one tick, each with 127 for fully. A peer may send any values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handlebars {
    pub right: i8,
    pub throttle: i8,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Interpolate, Quantised,
)]
pub struct Vehicle {
    /// Into the level's vehicle spots.
    #[net(packed = 8)]
    pub index: u8,
    /// On the ground, under its middle.
    // It is extrapolated as its driver's body is, so that the two stay together.
    #[net(with = PositionSteps::<1000>, moved_by = velocity)]
    pub position: Vec3,
    #[net(step = 0.125, hold)]
    pub velocity: Vec3,
    /// As an aim's.
    #[net(wrapping, changes_by = 1024)]
    pub yaw: u16,
    #[net(packed = 1)]
    pub is_grounded: bool,
    /// It stands still on fixed ground, so it will stay where it is with nobody stepping it.
    #[net(packed = 1)]
    pub is_parked: bool,
    /// Since its driver left; 0 while it has one.
    // Others need only know whether it has a driver.
    #[net(packed = 1)]
    pub ticks_empty: u16,
}

impl Vehicle {
    pub const RADIUS: f32 = 0.6;
    pub const HEIGHT: f32 = 0.9;

    pub fn parked(index: u8, position: Vec3, yaw_radians: f32) -> Vehicle {
        let yaw = Aim::from_radians(yaw_radians, 0.0).yaw;
        Vehicle {
            index,
            position,
            yaw,
            is_grounded: true,
            is_parked: true,
            ticks_empty: 1,
            ..Vehicle::default()
        }
    }

    pub fn heading(&self) -> Aim {
        Aim { yaw: self.yaw, pitch: 0 }
    }

    /// Where its driver's feet are.
    pub fn seat(&self) -> Vec3 {
        self.position + Vec3::y() * FOOTREST
    }

    pub fn solid(&self) -> Solid {
        Solid {
            feet: self.position,
            velocity: self.velocity,
            radius: Self::RADIUS,
            height: Self::HEIGHT,
            is_walking: false,
        }
    }

    /// Moves it from the end of `tick - 1` to the end of `tick`. Bit-reproducible.
    pub fn step(&mut self, input: Handlebars, tick: Tick, ground: &Ground, around: &Surroundings) {
        let seconds = ground.seconds();
        let offsets = ground.level.offsets_with_doors(tick.into(), ground.rate, &around.doors);
        // As tall as a standing character, so that its driver can get off anywhere.
        let collider = ground.collider(0.0, &offsets);
        let (collider, feet) = riding::depenetrate(collider, self.carried(collider, tick, ground));
        let footing = self.is_grounded.then(|| collider.find_footing(feet, GROUND_REACH)).flatten();

        let mut velocity = widen(self.velocity).cap_magnitude(ground.tuning.terminal_speed.into());
        if footing.is_some() {
            let turn = f32::from(input.right) / 127.0 * TURN_RADIANS_PER_SECOND * seconds as f32;
            self.yaw = self.yaw.wrapping_add_signed((-turn / TAU * 65536.0) as i16);
            velocity = self.driven(flatten(velocity), input.throttle, seconds);
        }
        let velocity = self.bumped(velocity, feet, &collider);
        let moved = around.contacts.travel(feet, velocity, seconds, |velocity| match footing {
            Some(footing) => collider.walk(footing, velocity, seconds),
            None => collider.fly(feet, velocity, ground.tuning.gravity.into(), seconds),
        });
        self.position = narrow(moved.feet);
        self.velocity = narrow(moved.velocity);
        self.is_grounded = moved.footing.is_some();
        self.is_parked = self.velocity == Vec3::zeros()
            && moved.footing.is_some_and(|footing| footing.mover.is_none());
    }

    /// Where the mover that it stands on, if any, has taken it by the end of `tick`.
    fn carried(&self, collider: Collider, tick: Tick, ground: &Ground) -> Point {
        let feet = widen(self.position);
        if !self.is_grounded || ground.level.movers().is_empty() {
            return feet;
        }
        let before =
            ground.level.offsets_with_doors((tick - 1).into(), ground.rate, &Openings::default());
        let footing = ground.collider(0.0, &before).find_footing(feet, GROUND_REACH);
        let base = footing.and_then(|footing| footing.mover).map(usize::from);
        let Some(base) = base.filter(|&base| base < ground.level.movers().len()) else {
            return feet;
        };
        let shift = collider.scene.offsets[base] - before[base];
        riding::carry(collider, feet + shift, shift)
    }

    fn driven(&self, velocity: Point, throttle: i8, seconds: f64) -> Point {
        let towards =
            |from: f64, to: f64, rate: f64| to.clamp(from - rate * seconds, from + rate * seconds);
        let ahead = widen(self.heading().forward());
        let speed = velocity.dot(&ahead);
        let wanted =
            f64::from(throttle) / 127.0 * if throttle > 0 { TOP_SPEED } else { REVERSE_SPEED };
        let rate = if wanted * speed >= speed * speed { ACCELERATION } else { BRAKING };
        let drift = velocity - ahead * speed;
        let grip = (3.0 * BRAKING * seconds).at_most(drift.norm());
        ahead * towards(speed, wanted, rate) + drift.cap_magnitude(drift.norm() - grip)
    }

    /// Takes away the part of `velocity` that would carry the leading end into a wall.
    fn bumped(&self, velocity: Point, feet: Point, collider: &Collider) -> Point {
        let ahead = widen(self.heading().forward());
        let leading = if velocity.dot(&ahead) < 0.0 { -ahead } else { ahead };
        let met = collider.scene.cast_ray(feet + UP * BUMPER_HEIGHT, leading, HALF_LENGTH);
        let Some((_, face)) = met.filter(|(_, face)| face.normal.y.abs() < 0.3) else {
            return velocity;
        };
        let wall = flatten(face.normal).normalize() * face.normal.dot(&leading).signum();
        velocity - wall * velocity.dot(&wall).at_least(0.0)
    }
}
