//! Whom a bot looks at and when it fires, with a person's reaction time and unsteady hand.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use hindsight_net::MoveFlags;
use rand::Rng;
use rand_pcg::Pcg32;

use crate::frame::{Character, Frame};
use crate::input::{Aim, MELEE};
use crate::level::Level;
use crate::math::{Ray, Vec3};
use crate::player::PlayerId;
use crate::weapon::{Weapon, WeaponKind};

const LOOK_AROUND: Duration = Duration::from_millis(250);
const REACTION: Duration = Duration::from_millis(350);
const SIGHT_RANGE: f32 = 80.0;
/// Of the nearest enemies, this many are tested for a clear line.
const ENEMIES_TRIED: usize = 6;
const TURN_RADIANS_PER_SECOND: f32 = 7.0;
/// The share of the remaining turn that is made in a second, as a rate.
const TURN_EAGERNESS: f32 = 14.0;
/// How far beside the chest it may aim, in metres.
const WOBBLE: f32 = 0.55;
const ON_TARGET_RADIANS: f32 = 0.1;
/// At arm's length a body fills much of the view.
const STRIKING_RADIANS: f32 = 0.5;
const SIGHTS_BEYOND: f32 = 25.0;

#[derive(Default)]
pub(super) struct Aiming {
    yaw: f32,
    pitch: f32,
    target: Option<PlayerId>,
    next_look: Duration,
    /// The present burst, or the next.
    burst: std::ops::Range<Duration>,
    wobble: Vec3,
}

fn chest(character: &Character) -> Vec3 {
    character.stance.root + Vec3::y() * (1.25 - 0.45 * character.stance.crouch)
}

impl Aiming {
    pub fn aim(&self) -> Aim {
        Aim::from_radians(self.yaw, self.pitch)
    }

    pub fn face(&mut self, aim: Aim) {
        (self.yaw, self.pitch) = (aim.yaw_radians(), aim.pitch_radians());
    }

    pub fn pick_target<'f>(
        &mut self,
        frame: &'f Frame,
        level: &Level,
        now: Duration,
        random: &mut Pcg32,
    ) -> Option<&'f Character> {
        let (eye, living) = (frame.camera.eye, frame.characters.iter().filter(|other| other.alive));
        if now >= self.next_look {
            self.next_look = now + LOOK_AROUND.mul_f32(random.random_range(0.7..1.3));
            self.wobble = Vec3::from_fn(|_, _| random.random_range(-WOBBLE..WOBBLE));
            // The present target counts as nearer, so that the bot does not dither.
            let rank = |other: &Character| {
                (chest(other) - eye).norm()
                    * if self.target == Some(other.player) { 0.3 } else { 1.0 }
            };
            let mut enemies: Vec<_> = living.clone().collect();
            enemies.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
            let is_in_sight = |other: &&Character| {
                let towards = chest(other) - eye;
                let ray = Ray {
                    origin: eye,
                    direction: towards.try_normalize(1e-6).unwrap_or(Vec3::y()),
                };
                towards.norm() < SIGHT_RANGE
                    && frame.cast_ray(level, &ray, towards.norm()).is_none()
            };
            let seen =
                enemies.into_iter().take(ENEMIES_TRIED).find(is_in_sight).map(|other| other.player);
            if std::mem::replace(&mut self.target, seen) != seen {
                self.burst = now + REACTION..now + 2 * REACTION;
            }
        }
        living.into_iter().find(|other| Some(other.player) == self.target)
    }

    /// Turns towards the enemy, or else along `way`, and returns the weapon's keys.
    pub fn track(
        &mut self,
        frame: &Frame,
        enemy: Option<&Character>,
        way: Vec3,
        seconds: f32,
        now: Duration,
        random: &mut Pcg32,
    ) -> MoveFlags {
        let Some(enemy) = enemy else {
            if way != Vec3::zeros() {
                self.turn_towards(way, seconds / 2.0);
            }
            return MoveFlags::empty();
        };
        let towards = chest(enemy) + self.wobble - frame.camera.eye;
        let flight = Weapon::of(frame.hud.weapon)
            .projectile_speed()
            .map_or(0.0, |speed| towards.norm() / speed);
        // The turn trails a moving target, which leading it by the same time makes up for.
        let lead = enemy.stance.velocity * flight
            + (enemy.stance.velocity - frame.camera.stance.velocity) / TURN_EAGERNESS;
        let off = self.turn_towards(towards + lead, seconds);
        if now >= self.burst.end {
            let start = now + Duration::from_millis(random.random_range(250..600));
            self.burst = start..start + Duration::from_millis(random.random_range(250..550));
        }
        let mut keys = MoveFlags::empty();
        keys.set(
            MoveFlags::FIRE,
            self.burst.contains(&now) && off < ON_TARGET_RADIANS + lead.norm() / towards.norm(),
        );
        let is_within_reach = Weapon::of(WeaponKind::Melee).useful_range.contains(&towards.norm());
        keys.set(MELEE, is_within_reach && now >= self.burst.start && off < STRIKING_RADIANS);
        keys.set(MoveFlags::AIM, towards.norm() > SIGHTS_BEYOND);
        keys
    }

    /// Returns how far there was to turn.
    fn turn_towards(&mut self, direction: Vec3, seconds: f32) -> f32 {
        let wanted = Aim::along(direction);
        let turns = [
            (wanted.yaw_radians() - self.yaw + PI).rem_euclid(TAU) - PI,
            wanted.pitch_radians() - self.pitch,
        ];
        let most = TURN_RADIANS_PER_SECOND * seconds;
        let [yaw, pitch] =
            turns.map(|turn| (turn * (TURN_EAGERNESS * seconds).min(1.0)).clamp(-most, most));
        (self.yaw, self.pitch) = ((self.yaw + yaw).rem_euclid(TAU), self.pitch + pitch);
        turns[0].abs() + turns[1].abs()
    }
}
