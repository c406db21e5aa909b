//! Judges each accepted shot against what its shooter saw.

use hindsight_engine::{Resources, World};
use hindsight_net::{Tick, shots};

use super::Explained;
use super::rockets::{self, Flight};
use crate::math::Ray;
use crate::sim::ssr::{Rewind, SamplesSeen, Verdict, Wanted};
use crate::sim::{Candidate, Damage, Journal, Pellet, Shot};
use crate::weapon::{Attack, Weapon};

/// Traces the journal's shots, launches its rockets, and flies every rocket on to `tick`.
pub fn judge_shots(world: &mut World, resources: &Resources, tick: Tick, seen: &SamplesSeen) {
    let mut launched = Vec::new();
    let rewind = Rewind::new(world, resources);
    let is_explained = resources.get::<Explained>().0;
    let mut journal = resources.get_mut::<Journal>();
    let Journal { shots, damage, .. } = &mut *journal;
    for shot in shots {
        match Weapon::of(shot.weapon).attack {
            Attack::Rocket { speed } => launched.push(Flight::new(shot, speed, resources)),
            Attack::Bullets { .. } | Attack::Blow { .. } => {
                let verdict = trace(shot, &rewind, seen);
                shot.verdict = is_explained.then(|| Box::new(verdict));
                add_damage(shot, &rewind, damage);
            }
            Attack::Throw => {}
        }
    }
    drop(rewind);
    for flight in launched {
        journal.launched.push(flight.rocket);
        world.spawn((flight,));
    }
    drop(journal);
    rockets::fly(world, resources, tick, seen);
}

/// What the judge is asked for a weapon that is fired along `ray`. The match needs only the hits,
/// so the shot log asks again about misses.
pub fn shot_of(weapon: &Weapon, ray: &Ray) -> shots::Shot {
    let direction = ray.direction.into();
    let shot = match weapon.attack {
        Attack::Bullets { pellets: 2.., .. } => {
            shots::Shot::pellets(weapon.pellets(direction), weapon.range)
        }
        _ => shots::Shot::sphere(direction, weapon.range, weapon.radius()),
    };
    shot.from(ray.origin.into()).measuring_misses_within(0.0).named(weapon.name)
}

fn trace(shot: &mut Shot, rewind: &Rewind, seen: &SamplesSeen) -> Verdict {
    let &mut Shot { shooter, tick, view, .. } = shot;
    let fired = shot_of(Weapon::of(shot.weapon), &shot.ray);
    let verdict = rewind.judge.judge(&rewind.scene(view), shooter, view, &fired, |target, time| {
        seen(Wanted { shooter, shot: tick, target, time }, rewind.ssr(target)?)
    });
    shot.candidates = verdict.posed().iter().map(Candidate::from).collect();
    let pellets = verdict.traces().iter().map(|traced| {
        let hit = traced.outcome.hit().and_then(|contact| {
            let posed = verdict.posed().iter().find(|posed| posed.target == contact.target)?;
            Some(rewind.hit(contact, posed.before))
        });
        Pellet { ray: traced.trace.into(), wall: traced.level, hit }
    });
    shot.pellets = pellets.collect();
    verdict
}

/// One entry for each victim, however many pellets hit.
fn add_damage(shot: &Shot, rewind: &Rewind, damage: &mut Vec<Damage>) {
    let first = damage.len();
    let direct =
        |hit| Damage::direct(shot.shooter, shot.weapon, shot.ray.origin, hit, &rewind.setup.rig);
    for pellet in shot.pellets.iter().filter_map(|pellet| direct(pellet.hit?)) {
        match damage[first..].iter_mut().find(|earlier| earlier.victim == pellet.victim) {
            Some(earlier) => earlier.add_pellet(pellet),
            None => damage.push(pellet),
        }
    }
}
