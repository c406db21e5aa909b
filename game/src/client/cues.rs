//! One-off effects. The player's own are made once, when the move is first predicted; a replay
//! does not come this way, and the server sends no echo.

use std::collections::VecDeque;

use hindsight_engine::World;
use hindsight_net::{Moment, Tick};

use super::rockets::{self, RocketSpawner};
use crate::character::Rig;
use crate::frame::{Cue, Frame};
use crate::math::{Ray, Vec3};
use crate::player::{Physics, PlayerId};
use crate::replicated::{Fired, Rocket, ShotEnd};
use crate::weapon::{Weapon, WeaponKind};

/// More than a rifle fires in the longest round trip that is worth playing on.
const CANCELLABLE_SHOTS: usize = 32;

pub(super) struct Predicted {
    pub tick: Tick,
    pub weapon: WeaponKind,
    pub ray: Ray,
    pub launched: Moment,
}

#[derive(Default)]
pub(super) struct Effects {
    /// For the next frame.
    pub cues: Vec<Cue>,
    /// Other players' shots, until the frame says where those players are.
    pub heard: Vec<(PlayerId, Fired)>,
    pub rockets: RocketSpawner,
    own_shots: VecDeque<Tick>,
}

impl Effects {
    /// `frame` is the last one drawn.
    pub fn predict(
        &mut self,
        world: &mut World,
        shot: Predicted,
        frame: &Frame,
        physics: &Physics,
        rig: &Rig,
    ) {
        let Predicted { tick, weapon, ray, launched } = shot;
        let (shooter, range) = (frame.hud.player, Weapon::of(weapon).range);
        if self.own_shots.len() == CANCELLABLE_SHOTS {
            self.own_shots.pop_front();
        }
        self.own_shots.push_back(tick);
        if Weapon::of(weapon).projectile_speed.is_some() {
            self.rockets.spawn(world, Rocket { owner: shooter, shot: tick, path: ray, launched });
            return self.play(shooter, ShotEnd::Launched, [ray.origin; 2], Some(tick));
        }
        let wall = physics.level.cast_ray(&ray, range, frame.own_time, physics.rate);
        let (end, distance) =
            match (frame.first_character(rig, &ray, wall.unwrap_or(range), shooter), wall) {
                (Some(distance), _) => (ShotEnd::Character, distance),
                (None, Some(wall)) => (ShotEnd::Level, wall),
                (None, None) => (ShotEnd::Air, range),
            };
        self.play(shooter, end, [ray.origin, ray.at(distance)], Some(tick));
    }

    /// Takes back a shot's effects, at most once.
    pub fn cancel(&mut self, world: &mut World, shot: Tick) {
        if let Some(at) = self.own_shots.iter().position(|&own| own == shot) {
            self.own_shots.remove(at);
            rockets::cancel(world, shot);
            self.cues.push(Cue::Cancel { own_shot: shot });
        }
    }

    /// A correction tells of a shot whose move was void sooner than the server's refusal does.
    pub fn cancel_unfired(&mut self, world: &mut World, acked: Tick, last_fired: Option<Tick>) {
        let is_unfired = |shot: &Tick| {
            !shot.is_after(acked) && last_fired.is_none_or(|last| shot.is_after(last))
        };
        while let Some(shot) = self.own_shots.iter().copied().find(is_unfired) {
            self.cancel(world, shot);
        }
    }

    /// Moves the waiting cues into a frame whose characters are in place.
    pub fn fill(&mut self, frame: &mut Frame) {
        let mut heard = std::mem::take(&mut self.heard);
        for (shooter, fired) in heard.drain(..) {
            if let Some(character) =
                frame.characters.iter().find(|character| character.player == shooter)
            {
                let gun =
                    character.stance.root + Vec3::y() * (1.45 - 0.5 * character.stance.crouch);
                self.play(shooter, fired.end, [gun, fired.point(gun)], None);
            }
        }
        self.heard = heard;
        frame.cues.append(&mut self.cues);
    }

    pub fn play(
        &mut self,
        shooter: PlayerId,
        end: ShotEnd,
        [from, to]: [Vec3; 2],
        own_shot: Option<Tick>,
    ) {
        let weapon =
            if end == ShotEnd::Launched { WeaponKind::Launcher } else { WeaponKind::Rifle };
        self.cues.push(Cue::Muzzle { shooter, weapon, own_shot });
        if end != ShotEnd::Launched {
            self.cues.push(Cue::Tracer { shooter, from, to, own_shot });
        }
        if matches!(end, ShotEnd::Level | ShotEnd::Character) {
            self.cues.push(Cue::Impact {
                at: to,
                on_character: end == ShotEnd::Character,
                own_shot,
            });
        }
    }
}
