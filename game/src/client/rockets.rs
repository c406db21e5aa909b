//! Rockets as drawn. The player's own starts at once, on the very path and timeline that the
//! server will give it, so that there is normally nothing to hide when the server's comes.

use std::time::Duration;

use hindsight_engine::{Entity, World};
use hindsight_net::{EntityId, Smoothing, Tick};

use super::state::ClientState;
use crate::frame::Projectile;
use crate::math::{Ray, Vec3};
use crate::player::PlayerId;
use crate::replicated::Rocket;
use crate::weapon::Weapon;

const MERGE: Duration = Duration::from_millis(300);

/// The component that says how a [`Rocket`] is being drawn.
struct Flight {
    /// Rockets are drawn in the order in which they were spawned.
    serial: u64,
    /// The server's, until the next frame merges with it.
    confirmed: Option<Rocket>,
    error: Smoothing<3>,
    flown: f32,
    /// It has met something in the picture, or exploded. It is kept so that it cannot come back.
    is_hidden: bool,
}

#[derive(Default)]
pub(super) struct RocketSpawner {
    spawned: u64,
}

impl RocketSpawner {
    pub fn spawn(&mut self, world: &mut World, rocket: Rocket) -> Entity {
        self.spawned += 1;
        let flight = Flight {
            serial: self.spawned,
            confirmed: None,
            error: Smoothing::new(MERGE),
            flown: 0.0,
            is_hidden: false,
        };
        world.spawn((rocket, flight))
    }
}

/// Takes in a rocket from the server. If it was predicted, the predicted entity becomes the real one.
pub(super) fn confirm(state: &mut ClientState, id: EntityId, rocket: Rocket) {
    let world = &mut state.world;
    let predicted = find(world, rocket.owner, rocket.shot);
    let entity = predicted.unwrap_or_else(|| state.effects.rockets.spawn(world, rocket));
    state.entities.bind(world, id, entity);
    if let Ok(flight) = world.query_one_mut::<&mut Flight>(entity) {
        flight.confirmed = Some(rocket);
    }
}

pub(super) fn hide(world: &mut World, owner: PlayerId, shot: Tick) {
    let Some(entity) = find(world, owner, shot) else { return };
    if let Ok(flight) = world.query_one_mut::<&mut Flight>(entity) {
        flight.is_hidden = true;
    }
}

/// Takes back the player's own rocket, unless the server has confirmed it.
pub(super) fn cancel(world: &mut World, shot: Tick) {
    despawn_if(world, |rocket, is_confirmed| !is_confirmed && rocket.shot == shot);
}

/// Adds them to a frame whose times and characters are in place.
pub(super) fn draw(state: &mut ClientState) {
    let ClientState { world, frame, physics, rig, elapsed, .. } = state;
    let distance = |rocket: &Rocket| rocket.distance_at(frame.view_time, physics.rate).max(0.0);
    despawn_if(world, |rocket, _| distance(rocket) > Weapon::of(rocket.weapon).range);

    let query = world.query_mut::<(&mut Rocket, &mut Flight)>();
    let mut visible: Vec<_> = query.into_iter().filter(|(_, flight)| !flight.is_hidden).collect();
    visible.sort_unstable_by_key(|(_, flight)| flight.serial);
    frame.projectiles.clear();
    for (rocket, flight) in visible {
        flight.error.advance(*elapsed);
        if let Some(confirmed) = flight.confirmed.take() {
            let [was, is] = [*rocket, confirmed].map(|rocket| rocket.path.at(distance(&rocket)));
            flight.error.absorb((was - is).into());
            *rocket = confirmed;
        }
        let Rocket { owner, shot, path, .. } = *rocket;
        let flown = distance(rocket);
        let ray = Ray { origin: path.at(flight.flown), ..path };
        let step = flown - flight.flown;
        // The news of the explosion is a round trip away for the owner, so it must not fly on.
        flight.is_hidden = owner == frame.hud.player
            && step > 0.0
            && (physics.level.cast_ray(&ray, step, frame.own_time, physics.rate).is_some()
                || frame.first_character(rig, &ray.trace(step), owner).is_some());
        flight.flown = flown;
        if !flight.is_hidden {
            let position = path.at(flown) + Vec3::from(flight.error.offset());
            frame.projectiles.push(Projectile { owner, shot, position, direction: path.direction });
        }
    }
}

fn find(world: &mut World, owner: PlayerId, shot: Tick) -> Option<Entity> {
    let mut rockets = world.query_mut::<(Entity, &Rocket)>().into_iter();
    let (entity, _) = rockets.find(|(_, rocket)| rocket.owner == owner && rocket.shot == shot)?;
    Some(entity)
}

/// `is_over` is also told whether the server has confirmed the rocket.
fn despawn_if(world: &mut World, is_over: impl Fn(&Rocket, bool) -> bool) {
    let rockets = world.query_mut::<(Entity, &Rocket, Option<&EntityId>)>().into_iter();
    let over = rockets.filter(|(_, rocket, id)| is_over(rocket, id.is_some()));
    for entity in over.map(|(entity, ..)| entity).collect::<Vec<_>>() {
        _ = world.despawn(entity);
    }
}
