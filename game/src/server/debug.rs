//! Shows a shooter who asks for it how each of its shots was judged.

use std::collections::BTreeSet;

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use super::link::replicate;
use super::{Arrivals, Links, NetServer};
use crate::player::{PlayerId, PlayerState};
use crate::replicated::{DebugTrace, WantDebugTraces};
use crate::sim::{Journal, Player, Roster, Setup, Shot};
use crate::weapon::Weapon;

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
            links.members.iter().any(|member| member.id == *player)
                && only.is_none_or(|only| only == *player)
        });
        for shot in &resources.get::<Journal>().shots {
            if wanting.contains(&shot.shooter)
                && Weapon::of(shot.weapon).projectile_speed().is_none()
            {
                let (trace, shooter) =
                    (trace_of(shot, world, resources), links.by_player[&shot.shooter].character);
                replicate(&mut resources.get_mut::<NetServer>(), |net| net.call(shooter, &trace));
            }
        }
    }
}

fn trace_of(shot: &Shot, world: &mut World, resources: &Resources) -> DebugTrace {
    let (setup, roster) = (resources.get::<Setup>(), resources.get::<Roster>());
    let pellet = shot.main_pellet();
    let length = pellet.length().unwrap_or(Weapon::of(shot.weapon).range);
    let struck = |player| pellet.hit.filter(|hit| hit.player == player);
    let mut candidates = shot.candidates.clone();
    candidates.sort_by_key(|candidate| struck(candidate.player).is_none());
    let hit = candidates
        .first()
        .and_then(|first| Some(setup.rig.pose(&first.stance)[struck(first.player)?.bone]));
    let stances = candidates.iter().take(MOST_CHARACTERS).filter_map(|candidate| {
        let (player, state) = roster.get::<(&Player, &PlayerState)>(world, candidate.player)?;
        Some([state.stance(setup.physics.feet(state, player.time)), candidate.stance])
    });
    DebugTrace {
        stances: stances.collect(),
        trace: [pellet.ray.origin, pellet.ray.at(length)],
        hit,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::Duration;

    use hindsight_net::MoveFlags;
    use hindsight_net::transport::{Link, LinkProfile, MemoryNetwork};

    use crate::character::Rig;
    use crate::client::{ClientSetup, GameClient};
    use crate::frame::DebugShot;
    use crate::input::{Aim, Controls};
    use crate::level::Level;
    use crate::server::{GameServer, ServerSetup};

    /// What a remote client is shown after firing at the head of a runner.
    fn shown(is_allowed: bool) -> Vec<DebugShot> {
        let (network, level, rig) =
            (MemoryNetwork::new(), Arc::new(Level::flat()), Arc::new(Rig::humanoid()));
        let mut setup = ServerSetup::new(level.clone(), rig.clone());
        (setup.allow_debug_draw, setup.rules.damage, setup.rules.spread) =
            (is_allowed, false, false);
        let mut server = GameServer::new(network.bind(), setup).unwrap();
        let [mut shooter, mut runner] = [1, 2].map(|seed| {
            let transport = network.bind_through(Link::new(LinkProfile::BAD, seed));
            GameClient::new(
                transport,
                server.net().local_addr(),
                ClientSetup::new(level.clone(), rig.clone(), ""),
            )
        });
        for frame in 0..700 {
            let now = Duration::from_millis(frame * 10);
            network.set_time(now);
            while server.poll_tick(now).is_some() {}
            runner.advance(now, &Controls { stick: [1.0, 0.0], ..Controls::default() });
            let aim = shooter.draw(now).and_then(|frame| {
                let head = rig.pose(&frame.characters.first()?.stance)[rig.bone_index("head")?];
                Some(Aim::along(head.middle() - frame.camera.eye))
            });
            if frame == 400 {
                assert_eq!(shooter.set_debug_draw(true), is_allowed);
                shooter.request(&super::WantDebugTraces(true));
            }
            let held = if frame == 550 { MoveFlags::FIRE } else { MoveFlags::empty() };
            shooter.control(&Controls {
                aim: aim.unwrap_or_default(),
                held,
                ..Controls::default()
            });
        }
        assert_eq!(shooter.tally().hits, 1);
        shooter.frame().debug.clone()
    }

    #[test]
    fn a_remote_client_sees_its_shot_judged_only_if_the_server_allows_it() {
        assert!(shown(false).is_empty());
        let [shot] = &shown(true)[..] else { panic!("one shot was fired") };
        let (hit, point) = shot.hit.unwrap();
        assert!(shot.rewound[0].contains(&hit) && (point - hit.middle()).norm() < 0.2);
        assert!((shot.present[0][0].a - shot.rewound[0][0].a).norm() > 2.0);
    }
}
