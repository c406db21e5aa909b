//! Turns the tick's journal into RPCs.

use hindsight_engine::{Resources, World};
use hindsight_net::{EntityId, Tick};
use serde::Serialize;

use super::link::replicate;
use super::{Links, NetServer};
use crate::character::BodyPart;
use crate::replicated::{Exploded, Fired, HitConfirmed, Hurt, Killed, ShotEnd, ShotRefused};
use crate::sim::{Damage, Journal, Refusal, Shot};
use crate::weapon::Weapon;

pub(super) fn send(_: &mut World, resources: &Resources, _: Tick) {
    let (net, links) = (&mut *resources.get_mut::<NetServer>(), resources.get::<Links>());
    let journal = resources.get::<Journal>();
    let character = |player| links.by_player.get(&player).map(|link| link.character);

    for shot in &journal.shots {
        call(net, character(shot.shooter), &fired(shot));
    }
    for &(shooter, shot, refusal) in &journal.refused {
        if let Refusal::View(_) = refusal {
            call(net, character(shooter), &ShotRefused(shot));
        }
    }
    let rockets = journal.landed.iter().map(|end| (end.rocket.owner, end.at));
    for (owner, at) in rockets.chain(journal.grenades_exploded.iter().copied()) {
        if let Some(entity) = links.match_entity {
            replicate(net, |net| net.call_near(entity, &Exploded { owner, at }, at.into()));
        }
    }
    for &Damage { attacker, victim, weapon, from, part, dealt, killed, .. } in &journal.damage {
        let head = part == Some(BodyPart::Head);
        let other = attacker.filter(|&attacker| attacker != victim);
        call(net, other.and_then(character), &HitConfirmed { damage: dealt, head, killed });
        if dealt > 0 {
            call(net, character(victim), &Hurt { from });
        }
        if killed {
            // A call on the victim goes only to those who are near.
            let audience = if links.is_large() { character(victim) } else { links.match_entity };
            call(net, audience, &Killed { killer: attacker, victim, weapon, head });
        }
    }
}

fn call<T: Serialize + 'static>(net: &mut NetServer, entity: Option<EntityId>, rpc: &T) {
    if let Some(entity) = entity {
        replicate(net, |net| net.call(entity, rpc));
    }
}

pub(super) fn fired(shot: &Shot) -> Fired {
    let weapon = Weapon::of(shot.weapon);
    let middle = shot.pellets.first().filter(|_| weapon.projectile_speed().is_none());
    let Some(middle) = middle else {
        return Fired::new(shot.weapon, ShotEnd::Air, shot.ray.origin);
    };
    let end = match (middle.hit, middle.wall) {
        (Some(_), _) => ShotEnd::Character,
        (None, Some(_)) => ShotEnd::Level,
        (None, None) => ShotEnd::Air,
    };
    Fired::new(shot.weapon, end, middle.ray.at(middle.length().unwrap_or(weapon.range)))
}
