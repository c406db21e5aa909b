//! Rockets. One leaves at the time that its owner was drawing, and is caught up to the present
//! through the snapshots that its owner had.

use hindsight_engine::{Entity, Resources, World};
use hindsight_net::Tick;
use hindsight_net::shots::{Projectile, ShotView};

use super::{Explained, blasts};
use crate::math::Bounded;
use crate::player::{Body, PlayerId, PlayerState};
use crate::predicted::{Blast, knock_back};
use crate::replicated::Rocket;
use crate::sim::ssr::{Rewind, SamplesSeen, Wanted};
use crate::sim::{CatchUpSamples, Damage, Journal, RocketEnd, Roster, Setup, Shot};
use crate::weapon::Weapon;

/// In metres. A rocket that passes no nearer was about nobody.
const NEAR_MISS: f32 = 5.0;

#[derive(Clone, Debug)]
pub struct Flight {
    pub rocket: Rocket,
    pub projectile: Projectile<PlayerId, usize, Body>,
    pub view: ShotView,
    is_caught_up: bool,
}

impl Flight {
    pub(super) fn new(shot: &Shot, speed: f32, resources: &Resources) -> Flight {
        let &Shot { shooter, tick, weapon, view, ray, .. } = shot;
        let mut projectile =
            Projectile::new(shooter, view, ray.trace(Weapon::of(weapon).range), speed);
        projectile.misses_within = if resources.get::<Explained>().0 { NEAR_MISS } else { 0.0 };
        projectile.weapon = Weapon::of(weapon).name.into();
        Flight {
            rocket: Rocket { owner: shooter, shot: tick, weapon, path: ray, launched: view.time },
            projectile,
            view,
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
            &rewind.scene(self.view),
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
            at: self.rocket.path.at((landing.distance - Blast::STAND_OFF).at_least(0.0)),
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
        let flight = world.remove_one::<Flight>(entity).map(|flight| flight.projectile);
        resources.get_mut::<Journal>().projectiles_landed.extend(flight);
        let _just_queried = world.despawn(entity);
        explode(world, resources, &end, tick);
        resources.get_mut::<Journal>().landed.push(end);
    }
}

fn explode(world: &mut World, resources: &Resources, end: &RocketEnd, tick: Tick) {
    let Rocket { owner, weapon, path, .. } = end.rocket;
    let rig = &resources.get::<Setup>().rig;
    let direct = end.hit.and_then(|hit| Damage::direct(owner, weapon, end.at, hit, rig));
    resources.get_mut::<Journal>().damage.extend(direct);
    let struck = direct.map(|direct| direct.victim);
    if let Some(state) =
        struck.and_then(|it| resources.get::<Roster>().get::<&mut PlayerState>(world, it))
        && state.alive
    {
        state.motion.push(knock_back(path.direction, 1.0));
    }
    blasts::explode(world, resources, tick, (owner, Blast { weapon, at: end.at }), struck);
}
