//! Judges each accepted shot against what its shooter saw.

use hindsight_engine::{Resources, World};
use hindsight_net::{Between, History};

use super::Flight;
use crate::player::{Body, PlayerId};
use crate::replicated::Rocket;
use crate::sim::ssr::Trace;
use crate::sim::{Damage, Journal, Setup, Shot};
use crate::weapon::Weapon;

/// Picks, from a character's history, the two samples that a shot's frame was drawn from.
pub type SamplesSeen<'a> =
    dyn for<'h> Fn(&Shot, PlayerId, &'h History<Body>) -> Option<Between<&'h Body>> + 'a;

pub fn judge_shots(world: &mut World, resources: &Resources, seen: &SamplesSeen) {
    let (setup, journal) = (resources.get::<Setup>(), &mut *resources.get_mut::<Journal>());
    for shot in &mut journal.shots {
        let (weapon, movers_at) = (Weapon::of(shot.weapon), shot.view.own_time);
        if weapon.projectile_speed.is_some() {
            let rocket = Rocket {
                owner: shot.shooter,
                shot: shot.tick,
                path: shot.ray,
                launched: shot.view.time,
            };
            world.spawn((Flight::new(rocket, movers_at),));
            journal.launched.push(rocket);
            continue;
        }
        shot.wall =
            setup.physics.level.cast_ray(&shot.ray, weapon.range, movers_at, setup.physics.rate);
        let trace = Trace {
            shooter: shot.shooter,
            ray: shot.ray,
            reach: shot.wall.unwrap_or(weapon.range),
            movers_at,
        };
        (shot.hit, shot.candidates) =
            trace.run(world, resources, |player, history| seen(shot, player, history));
        let direct = shot.hit.and_then(|hit| {
            Damage::direct(shot.shooter, shot.weapon, shot.ray.origin, hit, &setup.rig)
        });
        journal.damage.extend(direct);
    }
}
