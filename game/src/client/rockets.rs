//! Rockets as drawn. The player's own starts at once, on the very path and timeline that the
//! server will give it, so that there is normally nothing to hide when the server's comes.

use std::time::Duration;

use hindsight_net::{EntityId, Smoothing, Tick};

use crate::character::Rig;
use crate::frame::{Frame, Projectile};
use crate::math::{Ray, Vec3};
use crate::player::{Physics, PlayerId};
use crate::replicated::Rocket;
use crate::weapon::Weapon;

const MERGE: Duration = Duration::from_millis(300);

struct Drawn {
    rocket: Rocket,
    /// `None` while it is only predicted.
    entity: Option<EntityId>,
    /// The server's, until the next frame merges with it.
    confirmed: Option<Rocket>,
    error: Smoothing<3>,
    flown: f32,
    /// It has met something in the picture, or exploded. It is kept so that it cannot come back.
    is_hidden: bool,
}

#[derive(Default)]
pub(super) struct Rockets(Vec<Drawn>);

impl Rockets {
    pub fn predict(&mut self, rocket: Rocket) {
        self.0.push(Drawn {
            rocket,
            entity: None,
            confirmed: None,
            error: Smoothing::new(MERGE),
            flown: 0.0,
            is_hidden: false,
        });
    }

    pub fn adopt(&mut self, entity: EntityId, rocket: Rocket) {
        if self.find(rocket.owner, rocket.shot).is_none() {
            self.predict(rocket);
        }
        if let Some(drawn) = self.find(rocket.owner, rocket.shot) {
            (drawn.entity, drawn.confirmed) = (Some(entity), Some(rocket));
        }
    }

    pub fn end(&mut self, owner: PlayerId, shot: Tick) {
        self.find(owner, shot).into_iter().for_each(|drawn| drawn.is_hidden = true);
    }

    pub fn cancel(&mut self, shot: Tick) {
        self.0.retain(|drawn| drawn.entity.is_some() || drawn.rocket.shot != shot);
    }

    pub fn forget(&mut self, entity: EntityId) {
        self.0.retain(|drawn| drawn.entity != Some(entity));
    }

    /// Adds them to a frame whose times and characters are in place.
    pub fn fill(&mut self, frame: &mut Frame, elapsed: Duration, physics: &Physics, rig: &Rig) {
        let distance = |rocket: &Rocket| rocket.distance_at(frame.view_time, physics.rate).max(0.0);
        self.0.retain(|drawn| distance(&drawn.rocket) <= Weapon::LAUNCHER.range);
        frame.projectiles.clear();
        for drawn in self.0.iter_mut().filter(|drawn| !drawn.is_hidden) {
            drawn.error.advance(elapsed);
            if let Some(confirmed) = drawn.confirmed.take() {
                let [was, is] =
                    [drawn.rocket, confirmed].map(|rocket| rocket.path.at(distance(&rocket)));
                drawn.error.absorb((was - is).into());
                drawn.rocket = confirmed;
            }
            let Rocket { owner, shot, path, .. } = drawn.rocket;
            let flown = distance(&drawn.rocket);
            let (ray, step) = (Ray { origin: path.at(drawn.flown), ..path }, flown - drawn.flown);
            // The news of the explosion is a round trip away for the owner, so it must not fly on.
            drawn.is_hidden = owner == frame.hud.player
                && step > 0.0
                && (physics.level.cast_ray(&ray, step, frame.own_time, physics.rate).is_some()
                    || frame.first_character(rig, &ray, step, owner).is_some());
            drawn.flown = flown;
            if !drawn.is_hidden {
                let position = path.at(flown) + Vec3::from(drawn.error.offset());
                frame.projectiles.push(Projectile {
                    owner,
                    shot,
                    position,
                    direction: path.direction,
                });
            }
        }
    }

    fn find(&mut self, owner: PlayerId, shot: Tick) -> Option<&mut Drawn> {
        self.0.iter_mut().find(|drawn| (drawn.rocket.owner, drawn.rocket.shot) == (owner, shot))
    }
}
