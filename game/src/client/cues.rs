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

/// A shot to make the effects of.
pub(super) struct DrawnShot {
    shooter: PlayerId,
    weapon: WeaponKind,
    ray: Ray,
    /// How the server says that its first pellet ended, and how far away. Any other pellet is traced
    /// through the frame, only to be drawn.
    judged: Option<(ShotEnd, f32)>,
    pub own_shot: Option<Tick>,
}

impl DrawnShot {
    /// Somebody else's, drawn as leaving `from`.
    pub fn heard(shooter: PlayerId, fired: &Fired, from: Vec3) -> DrawnShot {
        let way = fired.point(from) - from;
        DrawnShot {
            shooter,
            weapon: fired.weapon(),
            ray: Ray { origin: from, direction: way.try_normalize(1e-6).unwrap_or(Vec3::y()) },
            judged: Some((fired.end(), way.norm())),
            own_shot: None,
        }
    }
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
        let shooter = frame.hud.player;
        if self.own_shots.len() == CANCELLABLE_SHOTS {
            self.own_shots.pop_front();
        }
        self.own_shots.push_back(tick);
        if Weapon::of(weapon).projectile_speed().is_some() {
            self.rockets
                .spawn(world, Rocket { owner: shooter, shot: tick, weapon, path: ray, launched });
        }
        let shot = DrawnShot { shooter, weapon, ray, judged: None, own_shot: Some(tick) };
        self.play(shot, frame, physics, rig);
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
    pub fn fill(&mut self, frame: &mut Frame, physics: &Physics, rig: &Rig) {
        let mut heard = std::mem::take(&mut self.heard);
        for (shooter, fired) in heard.drain(..) {
            if let Some(character) =
                frame.characters.iter().find(|character| character.player == shooter)
            {
                let gun =
                    character.stance.root + Vec3::y() * (1.45 - 0.5 * character.stance.crouch);
                self.play(DrawnShot::heard(shooter, &fired, gun), frame, physics, rig);
            }
        }
        self.heard = heard;
        frame.cues.append(&mut self.cues);
    }

    /// Makes the muzzle flash, and a tracer and an impact for each pellet. A rocket draws itself.
    pub fn play(&mut self, shot: DrawnShot, frame: &Frame, physics: &Physics, rig: &Rig) {
        let DrawnShot { shooter, weapon, ray, mut judged, own_shot } = shot;
        self.cues.push(Cue::Muzzle { shooter, weapon, own_shot });
        let row = Weapon::of(weapon);
        if row.projectile_speed().is_some() {
            return;
        }
        for direction in row.pellets(ray.direction.into()) {
            let ray = Ray { direction: direction.into(), ..ray };
            let (end, distance) = judged.take().unwrap_or_else(|| {
                let wall = physics.level.cast_ray(&ray, row.range, frame.own_time, physics.rate);
                let trace = ray.trace(wall.unwrap_or(row.range)).with_radius(row.radius());
                match (frame.first_character(rig, &trace, shooter), wall) {
                    (Some(distance), _) => (ShotEnd::Character, distance),
                    (None, Some(wall)) => (ShotEnd::Level, wall),
                    (None, None) => (ShotEnd::Air, row.range),
                }
            });
            let to = ray.at(distance);
            self.cues.push(Cue::Tracer { shooter, weapon, from: ray.origin, to, own_shot });
            if end != ShotEnd::Air {
                self.cues.push(Cue::Impact {
                    at: to,
                    on_character: end == ShotEnd::Character,
                    own_shot,
                });
            }
        }
    }
}
