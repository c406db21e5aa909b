//! What a move meets, as its client drew it.

use hindsight_net::{EntityId, Interpolate, MoveFlags, StepWorld, Tick};
use smallvec::SmallVec;

use super::{Blast, Encounters, Owned};
use crate::character::{Rig, Stance, first_hit};
use crate::input::{MoveInput, PlayerInput};
use crate::level::Openings;
use crate::math::{Bounded, Vec3};
use crate::movement::{Contacts, Meeting, PERSONAL_RADIUS, Solid, Surroundings, Tuning, Vehicle};
use crate::player::{Body, Physics, PlayerState};
use crate::replicated::DoorState;
use crate::weapon::Weapon;

/// From a player's feet, in metres.
pub const DOOR_REACH: f32 = 1.8;
const VEHICLE_REACH: f32 = 2.2;
/// From the feet of a character to those of any that it can touch, with one on the other's head.
const TOUCHING_RANGE: f32 = 2.0;
/// One that moves looks this much further ahead, for anyone who is running at it. That covers a sprint
/// with a view delay of 400 ms.
const LOOKAHEAD: f32 = 2.4;

fn solid_of(stance: &Stance, is_walking: bool, tuning: &Tuning) -> Solid {
    let &Stance { root: feet, velocity, crouch, .. } = stance;
    Solid { feet, velocity, radius: PERSONAL_RADIUS, height: tuning.height(crouch), is_walking }
}

/// Whether a vehicle is near enough to board, with no wall in between.
pub fn is_within_reach(
    vehicle: &Vehicle,
    (feet, tick): (Vec3, Tick),
    physics: &Physics,
    doors: &Openings,
) -> bool {
    (vehicle.position - feet).norm() <= VEHICLE_REACH
        && physics.ground().is_passable([feet, vehicle.position], tick, doors)
}

/// One move's questions to its world. The states are as they are before it.
pub(super) struct Reading<'a, 'w> {
    pub world: &'a mut StepWorld<'w>,
    pub physics: &'a Physics,
    pub rig: &'a Rig,
    pub state: &'a PlayerState,
    pub owned: &'a Owned,
}

impl Reading<'_, '_> {
    /// `vehicle` is the one that the player predicts. It is set if this move takes one over.
    pub fn encounters(mut self, input: &PlayerInput, vehicle: &mut Option<EntityId>) -> Encounters {
        let state = self.state;
        let may_board =
            state.alive && !state.extras.is_driving && state.extras.starts_using(input.extras);
        let doors = self.doors(may_board);
        // A shut door comes first, or nobody could open one that a vehicle is parked at.
        let is_shut = |door| doors.share(door) == 0.0;
        let may_board =
            may_board && !self.physics.level.doors_near(self.feet(), DOOR_REACH).any(is_shut);
        let taken = (may_board && vehicle.is_none()).then(|| self.take_vehicle(&doors)).flatten();
        // One that was taken may be somewhere else by now than where it was drawn.
        let own = taken.map(|(_, vehicle)| vehicle).or(self.owned.vehicle);
        let boards = may_board && own.is_some_and(|vehicle| self.can_board(&vehicle, &doors));
        *vehicle = taken.map(|(id, _)| id).or(*vehicle);
        let may_launch = input.walking.flags.contains(MoveFlags::FIRE)
            && Weapon::of(state.arms.weapon()).projectile_speed().is_some();
        Encounters {
            around: Surroundings { contacts: self.contacts(&input.walking), doors },
            rocket_hits: self.rocket_hits(),
            taken: taken.map(|(_, vehicle)| vehicle),
            boards,
            handlebars: vehicle.map(|id| self.world.input::<Vehicle>(id)).unwrap_or_default(),
            shot_time: self.world.shot_time().filter(|_| may_launch),
        }
    }

    fn feet(&self) -> Vec3 {
        self.physics.feet(self.state, self.world.tick() - 1)
    }

    fn take_vehicle(&mut self, doors: &Openings) -> Option<(EntityId, Vehicle)> {
        let mut near = self.world.near::<Vehicle>(self.feet().into(), VEHICLE_REACH);
        near.find(|(id, it)| self.can_board(it, doors) && self.world.possess::<Vehicle>(*id))?;
        self.world.predicted::<Vehicle>().next()
    }

    /// The slide into the seat meets nothing, so the way there must be clear of walls and of players.
    fn can_board(&mut self, vehicle: &Vehicle, doors: &Openings) -> bool {
        let feet = self.feet();
        let way = vehicle.position - feet;
        let is_in_the_way = |other: &Body| {
            let offset = other.stance.root - feet;
            let along = (offset.dot(&way) / way.norm_squared()).at_most(1.0);
            along > 0.0 && (offset - way * along).norm() < 1.5 * PERSONAL_RADIUS
        };
        is_within_reach(vehicle, (feet, self.world.tick()), self.physics, doors)
            && !self.characters(feet, VEHICLE_REACH + TOUCHING_RANGE).iter().any(is_in_the_way)
    }

    /// Only the doors that the player or something of its own can meet. The rest count as shut.
    fn doors(&mut self, may_board: bool) -> Openings {
        let (level, tick) = (&self.physics.level, self.world.tick());
        let stretches = self.owned.rockets.iter().map(|it| it.stretch(tick, self.physics.rate));
        let rockets = stretches.map(|(ray, length)| (ray.origin, length + Blast::RADIUS));
        let things = self.owned.grenades.iter().map(|it| it.position);
        let things = things.chain(self.owned.vehicle.map(|it| it.position));
        let reach = DOOR_REACH + if may_board { VEHICLE_REACH } else { 0.0 };
        let places =
            things.map(|at| (at, Blast::RADIUS)).chain(rockets).chain([(self.feet(), reach)]);
        let near: SmallVec<[u8; 4]> =
            places.flat_map(|(at, range)| level.doors_near(at, range)).collect();
        let mut openings = Openings::default();
        if !near.is_empty() {
            let doors =
                self.world.all::<DoorState>().filter(|(_, door)| near.contains(&door.index));
            doors.for_each(|(_, door)| openings.set(door.index, door.open));
        }
        openings
    }

    fn contacts(&mut self, input: &MoveInput) -> Contacts {
        let Reading { physics, state, .. } = *self;
        let tuning = &physics.tuning;
        if !state.alive || tuning.separation_speed == 0.0 {
            return Contacts::default();
        }
        let driven = self.owned.vehicle.filter(|_| state.extras.is_driving);
        let own =
            driven.map_or(solid_of(&state.stance(self.feet()), false, tuning), |it| it.solid());
        let [right, forward] = input.stick.map(f32::from);
        let wish = input.aim.right() * right + input.aim.forward() * forward;
        let way = own.velocity.try_normalize(0.5).or_else(|| wish.try_normalize(0.5));
        // One sphere holds both those who are near and those who are ahead.
        let (centre, range) = match way {
            Some(way) => (own.feet + way * (LOOKAHEAD / 1.5), TOUCHING_RANGE + LOOKAHEAD / 3.0),
            None => (own.feet, TOUCHING_RANGE),
        };

        let characters = self.characters(centre, range);
        let mut others: SmallVec<[Solid; 4]> =
            characters.iter().map(|it| solid_of(&it.stance, it.is_walking, tuning)).collect();
        if !physics.level.vehicle_spots().is_empty() {
            others
                .extend(self.world.near::<Vehicle>(centre.into(), range).map(|(_, it)| it.solid()));
        }
        if others.is_empty() {
            return Contacts::default();
        }
        let seconds = physics.rate.dt_seconds();
        let meeting = Meeting {
            own,
            course: driven.map_or(wish, |it| it.velocity).try_normalize(0.5).unwrap_or_default(),
            seconds,
            reach: (own.velocity.norm()
                + tuning.acceleration.at_least(tuning.air_acceleration) * seconds
                + tuning.separation_speed)
                * seconds,
            delay: -self.world.view_time().since(self.world.tick()) as f32 * seconds,
            tie_break: state.spread_seed,
            tuning,
        };
        meeting.contacts(others)
    }

    fn rocket_hits(&mut self) -> Vec<(u8, f32)> {
        let (tick, rate) = (self.world.tick(), self.physics.rate);
        let hits = (0..).zip(&self.owned.rockets).filter_map(|(index, rocket)| {
            let (ray, length) = rocket.stretch(tick, rate);
            let characters =
                self.characters(ray.at(length / 2.0), length / 2.0 + TOUCHING_RANGE + 0.5);
            let hits = characters.into_iter().filter_map(|Body { stance, .. }| {
                // It was read as the move began, and has moved on by the time that the rocket gets there.
                let to_go =
                    length - (stance.root - ray.origin).dot(&ray.direction).clamp(0.0, length);
                let stance = stance.extrapolate(rate.dt_seconds() - to_go / rocket.speed());
                Some(first_hit(&self.rig.pose(&stance), &ray.trace(length))?.1)
            });
            Some((index, hits.min_by(f32::total_cmp)?))
        });
        hits.collect()
    }

    /// The living characters within `range`, in the world.
    fn characters(&mut self, centre: Vec3, range: f32) -> SmallVec<[Body; 4]> {
        let Reading { physics, .. } = *self;
        let on_foot = self.world.near::<Body>(centre.into(), range).map(|(_, body)| body);
        let mut found: SmallVec<[Body; 4]> =
            on_foot.filter(|body| body.alive && body.ride.is_none()).collect();
        // A rider's body is relative to its mover, so it has to be looked for there.
        let start = (self.world.tick() - 1).into();
        for (index, mover) in (0..).zip(physics.level.movers()) {
            let offset = mover.offset(start, physics.rate);
            if physics.level.mover_distance(index, centre - offset) > range + TOUCHING_RANGE {
                continue;
            }
            for (_, mut body) in self.world.near::<Body>((centre - offset).into(), range) {
                if let Some((_, share)) = body.ride.filter(|ride| body.alive && ride.0 == index) {
                    let then = mover.offset(self.world.view_time(), physics.rate);
                    body.stance.root += then.lerp(&offset, share);
                    found.push(body);
                }
            }
        }
        found
    }
}
