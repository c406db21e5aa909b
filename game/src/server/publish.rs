//! Writes the sim's state to the replicated entities.

use hindsight_engine::{Resources, World};
use hindsight_net::{ReplicationError, Tick};

use super::link::replicate;
use super::{Links, NetServer, PlayerLink, acts};
use crate::player::PlayerState;
use crate::replicated::{Dead, DoorState, Inventory, Match, Pickup, Ping, Score};
use crate::sim::combat::Flight;
use crate::sim::ssr::Ssr;
use crate::sim::{Doors, Inbox, Item, Journal, Life, Player, Setup, Vehicles};

/// Every client is sent every ping, so they are refreshed seldom, and not for small changes.
const PING_SECONDS: u16 = 3;
const PING_NOISE_MS: u16 = 8;
/// The lines of this many players who joined in a row are refreshed in one tick. Their entities are
/// neighbours, so they travel as one run. In a large match scores wait for such a turn too.
const LINES_TOGETHER: u32 = 64;
const SCORE_SECONDS: u16 = 1;

pub(super) fn players(world: &mut World, resources: &Resources, tick: Tick) {
    let (net, mut links) = (&mut *resources.get_mut::<NetServer>(), resources.get_mut::<Links>());
    let (setup, journal) = (resources.get::<Setup>(), resources.get::<Journal>());
    let ping_ticks = setup.ticks(PING_SECONDS);
    let score_ticks = if links.is_large() { setup.ticks(SCORE_SECONDS) } else { 1 };
    type Parts<'a> = (&'a Player, &'a PlayerState, &'a Ssr, &'a Life, &'a Inventory, &'a Score);
    for (player, state, ssr, life, inventory, score) in world.query_mut::<Parts>() {
        let Some(link) = links.by_player.get_mut(&player.id) else { continue };
        // Whatever has changed the state since its moves ran was the server's own act.
        if let Some(before) = net.state(link.client).filter(|&before| before != state) {
            let act = acts::name(player.id, [before, state], &resources.get::<Inbox>(), &journal);
            net.alter_named(link.client, act, |reported| *reported = *state);
        }
        replicate(net, |net| {
            if journal.teleported.contains(&player.id) {
                net.teleport(link.character)?;
            }
            net.set_at(link.character, &ssr.body, player.time)?;
            net.place(link.character, Some(setup.physics.feet(state, player.time).into()))?;
            // The odd stride spreads the groups' turns.
            let turn = tick.0.wrapping_add(player.id.0 / LINES_TOGETHER * 7);
            if turn.is_multiple_of(ping_ticks) {
                ping(net, link)?;
            }
            let may_score = link.score.is_none() || turn.is_multiple_of(score_ticks);
            if may_score && link.score.replace(*score) != Some(*score) {
                net.set(link.score_entity, score)?;
            }
            let vitals = Some((life.health, *inventory, life.dead));
            if std::mem::replace(&mut link.published, vitals) == vitals {
                return Ok(());
            }
            net.set(link.character, &life.health)?;
            net.set(link.character, inventory)?;
            match &life.dead {
                Some(dead) => net.set(link.character, dead),
                None => net.remove::<Dead>(link.character),
            }
        });
    }
}

fn ping(net: &mut NetServer, link: &mut PlayerLink) -> Result<(), ReplicationError> {
    let ms = net.stats(link.client).map_or(0, |stats| stats.link.rtt.as_millis().min(9999) as u16);
    if ms.abs_diff(link.ping.ms) >= PING_NOISE_MS {
        link.ping = Ping { ms };
    }
    net.set(link.score_entity, &link.ping)
}

pub(super) fn world(world: &mut World, resources: &Resources, tick: Tick) {
    let (net, links) = (&mut *resources.get_mut::<NetServer>(), &mut *resources.get_mut::<Links>());
    if let Some(entity) = links.match_entity {
        replicate(net, |net| net.set(entity, &*resources.get::<Match>()));
        if std::mem::take(&mut links.members.has_new_spectators) {
            replicate(net, |net| net.set(entity, &links.members.spectators()));
        }
    }
    for item in world.query_mut::<&Item>() {
        let Some((entity, published)) = links.items.get_mut(item.id.0 as usize) else { continue };
        let lying = item.position().map(|position| Pickup { kind: item.kind, position });
        if std::mem::replace(published, lying) != lying {
            replicate(net, |net| match lying {
                Some(lying) => {
                    net.set(*entity, &lying).and(net.place(*entity, Some(lying.position.into())))
                }
                None => net.remove::<Pickup>(*entity),
            });
        }
    }
    let journal = resources.get::<Journal>();
    for rocket in &journal.launched {
        replicate(net, |net| {
            let entity = net.spawn()?;
            links.rockets.insert((rocket.owner, rocket.shot.0), entity);
            net.set(entity, rocket)
        });
    }
    for end in &journal.landed {
        if let Some(entity) = links.rockets.remove(&(end.rocket.owner, end.rocket.shot.0)) {
            replicate(net, |net| net.despawn(entity));
        }
    }
    let rate = net.tick_rate();
    for Flight { rocket, .. } in world.query_mut::<&Flight>() {
        if let Some(&entity) = links.rockets.get(&(rocket.owner, rocket.shot.0)) {
            let at = rocket.path.at(rocket.distance_at(tick.into(), rate));
            replicate(net, |net| net.place(entity, Some(at.into())));
        }
    }
}

pub(super) fn doors_and_vehicles(_: &mut World, resources: &Resources, _: Tick) {
    let (net, links) = (&mut *resources.get_mut::<NetServer>(), &mut *resources.get_mut::<Links>());
    for (&entity, (index, open)) in links.doors.iter().zip(resources.get::<Doors>().shares()) {
        replicate(net, |net| net.set(entity, &DoorState { index, open }));
    }
    // `net` writes a vehicle while a player predicts it, so the sim's only act is to bring one home.
    for ((entity, written), vehicle) in
        links.vehicles.iter_mut().zip(&resources.get::<Vehicles>().0)
    {
        if written.replace(vehicle.placements) != Some(vehicle.placements) {
            replicate(net, |net| {
                net.teleport(*entity)?;
                net.set(*entity, &vehicle.state)?;
                net.place(*entity, Some(vehicle.state.position.into()))
            });
        }
    }
}
