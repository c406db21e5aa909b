//! Explosions. One meets everyone where they are now.

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use crate::player::{PlayerId, PlayerState};
use crate::predicted::{Blast, Grenade};
use crate::sim::rounds::RoundStart;
use crate::sim::{Damage, Doors, Journal, Player, Setup};
use crate::weapon::{Weapon, WeaponKind};

const ROCKET_BLAST_DAMAGE: f32 = 70.0;

pub fn detonate_grenades(world: &mut World, resources: &Resources, tick: Tick) {
    // One that was thrown before the round began is harmless.
    let fuse = resources.get::<Setup>().physics.rate.ticks_covering(Grenade::FUSE);
    if resources.get::<RoundStart>().0.is_some_and(|start| tick.since(start).unsigned_abs() <= fuse)
    {
        return;
    }
    let exploded = resources.get::<Journal>().grenades_exploded.clone();
    for (owner, at) in exploded {
        explode(world, resources, tick, (owner, Blast { weapon: WeaponKind::Grenade, at }), None);
    }
}

/// `struck` has taken a direct hit, and is spared the blast.
pub(super) fn explode(
    world: &mut World,
    resources: &Resources,
    tick: Tick,
    (owner, blast): (PlayerId, Blast),
    struck: Option<PlayerId>,
) {
    let (setup, mut journal) = (resources.get::<Setup>(), resources.get_mut::<Journal>());
    let doors = resources.get::<Doors>().now();
    let full_damage = match blast.weapon {
        WeaponKind::Grenade => Weapon::of(blast.weapon).damage.into(),
        _ => ROCKET_BLAST_DAMAGE,
    };
    let effect =
        if setup.rule_set.weighs_blasts_by_exposure() { Blast::on } else { Blast::on_the_middle };
    for (player, state) in world.query_mut::<(&Player, &mut PlayerState)>() {
        let reached = effect(&blast, state, tick, &setup.physics, &doors);
        let Some((push, strength)) = reached.filter(|_| Some(player.id) != struck) else {
            continue;
        };
        let is_owner = player.id == owner;
        // The owner's own move has pushed it, or soon will.
        if !(is_owner && setup.rule_set.predicts_the_world()) {
            state.motion.push(push);
        }
        let amount = (full_damage * strength * if is_owner { 0.5 } else { 1.0 }).ceil() as u16;
        journal.damage.push(Damage::new(Some(owner), player.id, blast.weapon, blast.at, amount));
    }
}
