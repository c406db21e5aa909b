//! Rockets. One leaves at the time that its owner was drawing, and is caught up to the present
//! through the snapshots that its owner had. Its blast meets players where they are now.

use hindsight_engine::{Entity, Resources, World};
use hindsight_net::Tick;
use hindsight_net::shots::Projectile;

use crate::math::{Ray, Vec3};
use crate::player::{Body, PlayerId, PlayerState};
use crate::replicated::Rocket;
use crate::sim::ssr::{Rewind, SamplesSeen, Wanted};
use crate::sim::{CatchUpSamples, Damage, Journal, Player, RocketEnd, Setup, Shot};
use crate::weapon::Weapon;

const BLAST_RADIUS: f32 = 4.5;
const BLAST_DAMAGE: f32 = 70.0;
const KNOCK_BACK: f32 = 11.0;
/// A blast starts this far short of the wall, so that it is on the near side of it.
const STAND_OFF: f32 = 0.05;

/// How near, in metres, a rocket must pass someone for its flight to note it. It changes no
/// outcome, and is 0 unless a recording wants to explain misses.
#[derive(Default)]
pub struct RocketMisses(pub f32);

#[derive(Clone, Debug)]
pub struct Flight {
    pub rocket: Rocket,
    pub projectile: Projectile<PlayerId, usize, Body>,
    is_caught_up: bool,
}

impl Flight {
    pub(super) fn new(shot: &Shot, speed: f32, resources: &Resources) -> Flight {
        let &Shot { shooter, tick, weapon, view, ray, .. } = shot;
        let mut projectile =
            Projectile::new(shooter, view, ray.trace(Weapon::of(weapon).range), speed);
        projectile.misses_within = resources.get::<RocketMisses>().0;
        Flight {
            rocket: Rocket { owner: shooter, shot: tick, weapon, path: ray, launched: view.time },
            projectile,
            is_caught_up: !resources.get::<Setup>().rule_set.catches_rockets_up_in_view(),
        }
    }

    fn advance(
        &mut self,
        rewind: &Rewind,
        tick: Tick,
        seen: &SamplesSeen,
        used: &mut Vec<CatchUpSamples>,
    ) -> Option<RocketEnd> {
        let Rocket { owner, shot, .. } = self.rocket;
        let is_catching_up = !std::mem::replace(&mut self.is_caught_up, true);
        let landing = rewind.judge.fly(
            &rewind.scene(),
            &mut self.projectile,
            tick.into(),
            |target, time| {
                let ssr = rewind.ssr(target)?;
                if !is_catching_up {
                    return ssr.around(time).filter(|_| !ssr.has_left());
                }
                let samples = seen(Wanted { shooter: owner, shot, target, time }, ssr)?;
                let after = samples.after.as_ref().map(|after| after.tick);
                let noted =
                    CatchUpSamples { owner, shot, target, before: samples.before.tick, after };
                if !used.iter().rev().any(|other| *other == noted) {
                    used.push(noted);
                }
                Some(samples)
            },
        )?;
        let hit = landing.outcome.hit().zip(landing.posed);
        Some(RocketEnd {
            rocket: self.rocket,
            at: self.rocket.path.at((landing.distance - STAND_OFF).max(0.0)),
            hit: hit.map(|(contact, posed)| rewind.hit(contact, posed.before)),
            landing,
        })
    }
}

pub(super) fn fly(world: &mut World, resources: &Resources, tick: Tick, seen: &SamplesSeen) {
    let mut ended = Vec::new();
    let rewind = Rewind::new(world, resources);
    for (entity, flight) in &mut world.query::<(Entity, &mut Flight)>() {
        let used = &mut resources.get_mut::<Journal>().caught_up;
        ended.extend(flight.advance(&rewind, tick, seen, used).map(|end| (entity, end)));
    }
    drop(rewind);
    for (entity, end) in ended {
        let _just_queried = world.despawn(entity);
        explode(world, resources, &end, tick);
        resources.get_mut::<Journal>().landed.push(end);
    }
}

/// The blast meets everyone where they are now; only the direct hit was rewound.
fn explode(world: &mut World, resources: &Resources, end: &RocketEnd, tick: Tick) {
    let (setup, mut journal) = (resources.get::<Setup>(), resources.get_mut::<Journal>());
    let physics = &setup.physics;
    let Rocket { owner, weapon, .. } = end.rocket;
    let direct = end.hit.and_then(|hit| Damage::direct(owner, weapon, end.at, hit, &setup.rig));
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
            let amount = (BLAST_DAMAGE * strength * if player.id == owner { 0.5 } else { 1.0 })
                .ceil() as u16;
            journal.damage.push(Damage::new(Some(owner), player.id, weapon, end.at, amount));
        }
    }
}
