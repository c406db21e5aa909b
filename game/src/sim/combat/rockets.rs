//! A rocket leaves at the time that its owner was drawing, and is caught up through history to the
//! present. It flies on that one timeline throughout, so ping does not change what it meets.

use hindsight_engine::{Entity, Resources, World};
use hindsight_net::{Moment, Tick};

use crate::math::{Ray, Vec3};
use crate::player::PlayerState;
use crate::replicated::Rocket;
use crate::sim::ssr::Trace;
use crate::sim::{Damage, Hit, Journal, Player, RocketEnd, Setup};
use crate::weapon::{Weapon, WeaponKind};

/// Targets are posed afresh for each step. In this time a sprinter moves less than 4 cm.
pub(crate) const STEP_SECONDS: f64 = 1.0 / 240.0;
const BLAST_RADIUS: f32 = 4.5;
const BLAST_DAMAGE: f32 = 70.0;
const KNOCK_BACK: f32 = 11.0;
/// A blast starts this far short of the wall, so that it is on the near side of it.
const STAND_OFF: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub struct Flight {
    pub rocket: Rocket,
    pub flown_until: Moment,
    /// Where the owner drew the movers at launch. They stay there until the rocket catches up.
    movers_at: Moment,
}

impl Flight {
    pub(super) fn new(rocket: Rocket, movers_at: Moment) -> Flight {
        Flight { rocket, flown_until: rocket.launched, movers_at }
    }

    fn advance(&mut self, world: &World, resources: &Resources, now: Moment) -> Option<RocketEnd> {
        let (rocket, physics) = (self.rocket, &resources.get::<Setup>().physics);
        let step = STEP_SECONDS * f64::from(physics.rate.hz());
        while now.since(self.flown_until) >= step {
            let (middle, end) =
                (self.flown_until.offset(step / 2.0), self.flown_until.offset(step));
            let [from, to] =
                [self.flown_until, end].map(|time| rocket.distance_at(time, physics.rate));
            self.flown_until = end;
            let movers_at =
                if middle.since(self.movers_at) > 0.0 { middle } else { self.movers_at };

            // Steps overlap a little, so that rounding leaves no crack for a wall to hide in.
            let from = (from - STAND_OFF).max(0.0);
            let ray = Ray { origin: rocket.path.at(from), ..rocket.path };
            let wall = physics.level.cast_ray(&ray, to - from, movers_at, physics.rate);
            let trace =
                Trace { shooter: rocket.owner, ray, reach: wall.unwrap_or(to - from), movers_at };
            let (hit, _) = trace.run(world, resources, |_, history| history.around(middle));
            let spent = (to >= Weapon::LAUNCHER.range).then_some(to - from);
            if let Some(distance) = hit.map(|hit| hit.distance).or(wall).or(spent) {
                let at = rocket.path.at((from + distance - STAND_OFF).max(0.0));
                return Some(RocketEnd {
                    rocket,
                    at,
                    hit: hit.map(|hit| Hit { distance: from + distance, ..hit }),
                });
            }
        }
        None
    }
}

pub fn fly_rockets(world: &mut World, resources: &Resources, tick: Tick) {
    let mut ended = Vec::new();
    for (entity, flight) in &mut world.query::<(Entity, &mut Flight)>() {
        ended.extend(flight.advance(world, resources, tick.into()).map(|end| (entity, end)));
    }
    for (entity, end) in ended {
        let _just_queried = world.despawn(entity);
        explode(world, resources, &end, tick);
        resources.get_mut::<Journal>().landed.push(end);
    }
}

/// The blast meets everyone where they are now; only the direct hit was rewound.
fn explode(world: &mut World, resources: &Resources, end: &RocketEnd, tick: Tick) {
    let (setup, mut journal) = (resources.get::<Setup>(), resources.get_mut::<Journal>());
    let (physics, owner) = (&setup.physics, end.rocket.owner);
    let direct = end
        .hit
        .and_then(|hit| Damage::direct(owner, WeaponKind::Launcher, end.at, hit, &setup.rig));
    journal.damage.extend(direct);

    for (player, state) in world
        .query_mut::<(&Player, &mut PlayerState)>()
        .into_iter()
        .filter(|(_, state)| state.alive)
    {
        let thrown =
            |way: Vec3, strength: f32| (way + Vec3::y() * 0.4).normalize() * KNOCK_BACK * strength;
        if direct.is_some_and(|direct| direct.victim == player.id) {
            state.motion.push(thrown(end.rocket.path.direction, 1.0));
            continue;
        }
        let away = (physics.feet(state, tick) + physics.eye(state, tick)) / 2.0 - end.at;
        let strength = 1.0 - away.norm() / BLAST_RADIUS;
        let ray = Ray { origin: end.at, direction: away.try_normalize(1e-6).unwrap_or(Vec3::y()) };
        if strength > 0.0
            && physics.level.cast_ray(&ray, away.norm(), tick.into(), physics.rate).is_none()
        {
            state.motion.push(thrown(ray.direction, strength));
            let base = (BLAST_DAMAGE * strength * if player.id == owner { 0.5 } else { 1.0 }).ceil()
                as u16;
            journal.damage.push(Damage::blast(Some(owner), player.id, end.at, base));
        }
    }
}
