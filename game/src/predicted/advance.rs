//! One move, as a pure function.

use std::time::Duration;

use hindsight_net::{Moment, Tick};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::reading::DOOR_REACH;
use super::{Blast, Grenade, OwnRocket};
use crate::input::{Extras, PlayerInput};
use crate::math::{Bounded, Ray, Vec3};
use crate::movement::{Handlebars, Motion, Surroundings, Vehicle};
use crate::player::{Physics, PlayerState};
use crate::weapon::{Weapon, WeaponKind};

/// How fast a player who has boarded slides into the seat, and how fast one who leaves hops off.
const BOARDING_SPEED: f32 = 7.0;
const HOP: f32 = 3.5;
/// A vehicle that has not come to rest by then, as on a lift, is handed back all the same.
const LONGEST_EMPTY: Duration = Duration::from_secs(10);

/// The entities that one player predicts, each list oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Owned {
    pub rockets: Vec<OwnRocket>,
    pub grenades: Vec<Grenade>,
    /// It stays after its driver has left, until it has come to rest.
    pub vehicle: Option<Vehicle>,
}

/// All that a move depends on besides its player's states and input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Encounters {
    /// The contacts are those of the vehicle, if the player drives it.
    pub around: Surroundings,
    /// Rockets that meet a character: each one's index, and how far along this move's stretch.
    pub rocket_hits: Vec<(u8, f32)>,
    /// The vehicle that the move has taken over.
    pub taken: Option<Vehicle>,
    /// The player gets on the vehicle that it predicts.
    pub boards: bool,
    pub handlebars: Handlebars,
    /// For a move that may launch a rocket: the own time of the frame that it was fired in.
    pub shot_time: Option<Moment>,
}

/// What a move did that its states do not show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MoveOutcome {
    /// The weapon that it fired or struck with.
    pub used: Option<WeaponKind>,
    pub opened_door: Option<u8>,
    /// The vehicle that it handed back, as it left it.
    pub released: Option<Vehicle>,
    /// Of its own rockets and grenades. They have pushed the player already.
    pub blasts: SmallVec<[Blast; 1]>,
}

/// Moves a player and all that it owns from the end of `tick - 1` to the end of `tick`.
pub fn advance(
    physics: &Physics,
    (state, owned): (&mut PlayerState, &mut Owned),
    input: &PlayerInput,
    tick: Tick,
    met: &Encounters,
) -> MoveOutcome {
    let mut step = Move { physics, state, owned, tick, met, outcome: MoveOutcome::default() };
    let extras = if step.state.alive { input.extras } else { Extras::empty() };
    let eye_before = physics.eye(step.state, tick - 1);
    let velocity_before = step.state.motion.velocity;

    step.use_if(step.state.extras.starts_using(extras));
    step.move_vehicle();
    step.state.extras.is_walking = !step.state.extras.is_driving && input.walking.stick != [0, 0];
    step.outcome.used = match step.state.extras.is_driving {
        true => physics.advance_in_place(step.state, &input.walking, tick),
        false => physics.advance_among(step.state, &input.walking, tick, &met.around),
    };
    step.fly_projectiles();
    if let (Some(weapon), Some(launched)) = (step.outcome.used, met.shot_time)
        && Weapon::of(weapon).projectile_speed().is_some()
    {
        let origin = eye_at(launched, (eye_before, velocity_before), step.state, tick, physics);
        let path = Ray { origin, direction: physics.shot_direction(step.state, weapon) };
        step.owned.rockets.push(OwnRocket { shot: tick, weapon, path, launched });
    }
    if step.state.extras.step(extras, physics.rate) {
        step.owned.grenades.push(Grenade::thrown(step.state, tick, physics));
    }
    step.outcome
}

/// The eye at `time`, for a state as it is after `tick`. Before this move it is known only by the
/// velocity that the move began with, which is right to within a few centimetres.
pub(super) fn eye_at(
    time: Moment,
    (eye_before, velocity_before): (Vec3, Vec3),
    state: &PlayerState,
    tick: Tick,
    physics: &Physics,
) -> Vec3 {
    match time.since(tick - 1) as f32 {
        ticks @ ..0.0 => eye_before + velocity_before * (ticks * physics.rate.dt_seconds()),
        fraction => eye_before.lerp(&physics.eye(state, tick), fraction),
    }
}

struct Move<'a> {
    physics: &'a Physics,
    state: &'a mut PlayerState,
    owned: &'a mut Owned,
    tick: Tick,
    met: &'a Encounters,
    outcome: MoveOutcome,
}

impl Move<'_> {
    /// The use key leaves a vehicle, boards one, or else opens a door.
    fn use_if(&mut self, is_pressed: bool) {
        let Move { physics, state, owned, met, .. } = self;
        owned.vehicle = met.taken.or(owned.vehicle);
        let feet = physics.feet(state, self.tick - 1);
        if state.extras.is_driving {
            state.extras.is_driving = !is_pressed && state.alive && owned.vehicle.is_some();
            if is_pressed && let Some(vehicle) = owned.vehicle {
                state.motion.push((Vec3::y() - vehicle.heading().right()) * HOP);
            }
        } else if met.boards && owned.vehicle.is_some() {
            state.extras.is_driving = true;
            state.motion = Motion { position: feet, base: None, ..state.motion };
        } else if is_pressed {
            let near = physics.level.doors_near(feet, DOOR_REACH);
            self.outcome.opened_door = near.min_by_key(|&door| met.around.doors.share(door) > 0.0);
        }
    }

    fn move_vehicle(&mut self) {
        let Move { physics, state, met, .. } = self;
        let Some(vehicle) = &mut self.owned.vehicle else { return };
        let ground = physics.ground();
        if state.extras.is_driving {
            let seat_before = vehicle.seat();
            vehicle.ticks_empty = 0;
            vehicle.step(met.handlebars, self.tick, &ground, &met.around);
            let off_seat = state.motion.position - seat_before;
            let left = (off_seat.norm() - BOARDING_SPEED * physics.rate.dt_seconds()).at_least(0.0);
            state.motion.sit(
                vehicle.seat() + off_seat.cap_magnitude(left),
                vehicle.velocity,
                &ground,
            );
            return;
        }
        vehicle.ticks_empty = vehicle.ticks_empty.saturating_add(1);
        let among_doors = Surroundings { doors: met.around.doors, ..Surroundings::default() };
        vehicle.step(Handlebars::default(), self.tick, &ground, &among_doors);
        if vehicle.is_parked
            || vehicle.position.y < physics.level.kill_height()
            || u32::from(vehicle.ticks_empty) > physics.rate.ticks_covering(LONGEST_EMPTY)
        {
            self.outcome.released = self.owned.vehicle.take();
        }
    }

    fn fly_projectiles(&mut self) {
        let Move { physics, tick, met, .. } = *self;
        let doors = &met.around.doors;
        let blasts = &mut self.outcome.blasts;
        let mut indices = 0..;
        self.owned.rockets.retain(|rocket| {
            let index = indices.next();
            let hit = met.rocket_hits.iter().find(|hit| Some(usize::from(hit.0)) == index);
            let blast = rocket.fly(tick, hit.map(|hit| hit.1), physics, doors);
            blasts.extend(blast);
            blast.is_none()
        });
        self.owned.grenades.retain_mut(|grenade| {
            let blast = grenade.fly(tick, physics, doors);
            blasts.extend(blast);
            blast.is_none()
        });
        for blast in blasts {
            if let Some((push, _)) = blast.on(self.state, tick, physics, doors) {
                self.state.motion.push(push);
            }
        }
    }
}
