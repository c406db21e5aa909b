//! How a bot gets about: along routes, and from side to side in a fight.

use std::time::Duration;

use hindsight_net::MoveFlags;
use rand::Rng;
use rand_pcg::Pcg32;

use crate::frame::{Frame, Usable};
use crate::level::Level;
use crate::math::{Ray, Vec3};
use crate::weapon::Weapon;

const REPLAN: Duration = Duration::from_millis(2500);
/// Finding a route is the costliest thing that a bot does.
const SOONEST_REPLAN: Duration = Duration::from_millis(400);
const ARRIVED: f32 = 0.35;
/// How far a bot keeps from its enemy. With a weapon of short range it closes in, to strike too.
const FIGHTING_RANGE: f32 = 12.0;
const BRAWLING_RANGE: f32 = 1.2;
const STUCK: Duration = Duration::from_millis(600);

pub(super) struct Stride {
    /// Level, and of unit length or none.
    pub way: Vec3,
    pub flags: MoveFlags,
}

#[derive(Default)]
pub(super) struct Navigation {
    /// The next waypoint last.
    route: Vec<Vec3>,
    planned: Option<Duration>,
    last_moving: Option<Duration>,
    /// Sideways and forwards, relative to the enemy.
    dodge: [f32; 2],
    dodge_flags: MoveFlags,
    next_dodge: Duration,
}

fn level_way(offset: Vec3) -> Vec3 {
    Vec3::new(offset.x, 0.0, offset.z).try_normalize(1e-4).unwrap_or_default()
}

impl Navigation {
    pub fn travel(
        &mut self,
        frame: &Frame,
        level: &Level,
        now: Duration,
        goal: impl FnOnce(&mut Pcg32) -> Vec3,
        random: &mut Pcg32,
    ) -> Stride {
        let stance = &frame.camera.stance;
        if stance.velocity.xz().norm() > 1.0 || self.route.is_empty() {
            self.last_moving = Some(now);
        }
        let is_stuck = self.last_moving.take_if(|since| now > *since + STUCK).is_some();
        let patience = if self.route.is_empty() || is_stuck { SOONEST_REPLAN } else { REPLAN };
        if self.planned.is_none_or(|planned| now >= planned + patience) {
            self.route = level.paths().route(stance.root, goal(random)).unwrap_or_default();
            self.route.reverse();
            (self.planned, self.last_moving) = (Some(now), Some(now));
        }
        // A vehicle cannot turn as sharply.
        let arrived = if frame.hud.usable == Some(Usable::LeaveVehicle) { 2.0 } else { ARRIVED };
        while self.route.pop_if(|next| (*next - stance.root).xz().norm() < arrived).is_some() {}
        let towards = self.route.last().map_or(Vec3::zeros(), |next| next - stance.root);
        let mut flags = MoveFlags::empty();
        flags.set(MoveFlags::SPRINT, towards.norm() > 3.0);
        flags.set(MoveFlags::JUMP, is_stuck);
        Stride { way: level_way(towards), flags }
    }

    pub fn dodge(
        &mut self,
        frame: &Frame,
        enemy: Vec3,
        level: &Level,
        now: Duration,
        random: &mut Pcg32,
    ) -> Stride {
        let feet = frame.camera.stance.root;
        self.route.clear();
        if now >= self.next_dodge {
            self.next_dodge = now + Duration::from_millis(random.random_range(600..1600));
            let is_short = Weapon::of(frame.hud.weapon).useful_range.end < 2.0 * FIGHTING_RANGE;
            let range = if is_short { BRAWLING_RANGE } else { FIGHTING_RANGE };
            let closing = ((enemy - feet).norm() / range - 1.0).clamp(-0.7, 1.0);
            self.dodge = [if random.random() { 1.0 } else { -1.0 }, closing];
            self.dodge_flags = match random.random_range(0..10) {
                0 => MoveFlags::JUMP,
                1 => MoveFlags::CROUCH,
                _ => MoveFlags::empty(),
            };
        }
        let ahead = level_way(enemy - feet);
        let mut way = level_way(ahead.cross(&Vec3::y()) * self.dodge[0] + ahead * self.dodge[1]);
        let probe =
            |origin, direction, reach| frame.cast_ray(level, &Ray { origin, direction }, reach);
        let waist = feet + Vec3::y();
        if way != Vec3::zeros()
            && (probe(waist, way, 1.0).is_some() || probe(waist + way, -Vec3::y(), 6.0).is_none())
        {
            // A wall or a pit: stand until it is time to try another way.
            way = Vec3::zeros();
            self.next_dodge = self.next_dodge.min(now + Duration::from_millis(150));
        }
        Stride { way, flags: self.dodge_flags }
    }
}
