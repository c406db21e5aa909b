//! Shows a shooter who asks for it how each of its shots was judged.

use std::collections::BTreeSet;

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use super::link::settle;
use super::{Arrivals, Links, NetServer};
use crate::frame::PlayerId;
use crate::player::{PlayerState, Weapon};
use crate::replicated::{DebugTrace, WantDebugTraces};
use crate::sim::{Journal, Player, Roster, Setup, Shot};

const MOST_CHARACTERS: usize = 3;

/// `only` names the one player who may ask, if not everyone may.
pub(super) fn system(only: Option<PlayerId>) -> impl FnMut(&mut World, &Resources, Tick) {
    let mut wanting = BTreeSet::new();
    move |world, resources, _| {
        for (player, call) in &resources.get::<Arrivals>().calls {
            match call.of() {
                Some(WantDebugTraces(true)) => wanting.insert(*player),
                Some(WantDebugTraces(false)) => wanting.remove(player),
                None => false,
            };
        }
        let links = resources.get::<Links>();
        wanting.retain(|player| {
            links.seats.contains_key(player) && only.is_none_or(|only| only == *player)
        });
        for shot in &resources.get::<Journal>().shots {
            if wanting.contains(&shot.shooter) && Weapon::of(shot.weapon).projectile_speed.is_none()
            {
                let (trace, shooter) =
                    (trace_of(shot, world, resources), links.seats[&shot.shooter].character);
                settle(&mut resources.get_mut::<NetServer>(), |net| net.call(shooter, &trace));
            }
        }
    }
}

fn trace_of(shot: &Shot, world: &mut World, resources: &Resources) -> DebugTrace {
    let (setup, roster) = (resources.get::<Setup>(), resources.get::<Roster>());
    let length =
        shot.hit.map(|hit| hit.distance).or(shot.wall).unwrap_or(Weapon::of(shot.weapon).range);
    let struck = |player| shot.hit.filter(|hit| hit.player == player);
    let mut candidates = shot.candidates.clone();
    candidates.sort_by_key(|candidate| struck(candidate.player).is_none());
    let hit = candidates
        .first()
        .and_then(|first| Some(setup.rig.pose(&first.stance)[struck(first.player)?.bone]));
    let stances = candidates.iter().take(MOST_CHARACTERS).filter_map(|candidate| {
        let (player, state) = roster.get::<(&Player, &PlayerState)>(world, candidate.player)?;
        Some([state.stance(setup.physics.feet(state, player.time)), candidate.stance])
    });
    DebugTrace { stances: stances.collect(), trace: [shot.ray.origin, shot.ray.at(length)], hit }
}
