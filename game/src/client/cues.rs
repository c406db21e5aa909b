//! One-off effects. The player's own come from its moves, and `net` has each played once.

use hindsight_net::{EventStage, StepEvent, Tick};

use crate::character::Rig;
use crate::frame::{Cue, Frame};
use crate::math::{Ray, Vec3};
use crate::player::{Physics, PlayerId};
use crate::predicted::Effect;
use crate::replicated::{Fired, ShotEnd};
use crate::weapon::{Weapon, WeaponKind};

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
}

impl Effects {
    /// `frame` is the last one drawn.
    pub fn handle_own(
        &mut self,
        (event, effect): (&StepEvent, Effect),
        frame: &Frame,
        physics: &Physics,
        rig: &Rig,
    ) {
        match (event.stage, effect) {
            (EventStage::Play, Effect::Shot { weapon, ray }) => {
                let (shooter, own_shot) = (frame.hud.player, Some(event.tick));
                self.play(
                    DrawnShot { shooter, weapon, ray, judged: None, own_shot },
                    frame,
                    physics,
                    rig,
                );
            }
            (EventStage::Play, Effect::Explosion { at }) => self.cues.push(Cue::Explosion { at }),
            (EventStage::Cancelled, Effect::Shot { .. }) => {
                self.cues.push(Cue::Cancel { own_shot: event.tick })
            }
            _ => {}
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
                let wall = frame.cast_ray(&physics.level, &ray, row.range);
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
