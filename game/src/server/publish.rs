//! Writes the sim's state to the replicated entities.

use hindsight_engine::{Resources, World};
use hindsight_net::{ReplicationError, Tick};

use super::link::settle;
use super::{Links, NetServer, Seat};
use crate::player::PlayerState;
use crate::replicated::{Dead, Inventory, Lying, Match, Ping, Score};
use crate::sim::ssr::Ssr;
use crate::sim::{Item, Journal, Life, Player, Setup};

/// Every client is sent every ping, so they are refreshed seldom, and not for small changes.
const PING_SECONDS: u16 = 3;
const PING_NOISE_MS: u16 = 8;
/// The lines of this many players who joined in a row are refreshed in one tick. Their entities are
/// neighbours, so they travel as one run. In a large match scores wait for such a turn too.
const LINES_TOGETHER: u32 = 64;
const SCORE_SECONDS: u16 = 1;

/// Straight after the moves: this is the state that each client has predicted.
pub(super) fn report_moves(world: &mut World, resources: &Resources, _: Tick) {
    let (mut net, links) = (resources.get_mut::<NetServer>(), resources.get::<Links>());
    for (player, state) in world.query_mut::<(&Player, &PlayerState)>() {
        if let Some(seat) = links.seats.get(&player.id).filter(|seat| seat.has_moved) {
            net.run_move(seat.client, |reported| *reported = *state);
        }
    }
}

pub(super) fn players(world: &mut World, resources: &Resources, tick: Tick) {
    let (net, mut links) = (&mut *resources.get_mut::<NetServer>(), resources.get_mut::<Links>());
    let (setup, journal) = (resources.get::<Setup>(), resources.get::<Journal>());
    let ping_ticks = setup.ticks(PING_SECONDS);
    let score_ticks = if links.is_large() { setup.ticks(SCORE_SECONDS) } else { 1 };
    type Parts<'a> = (&'a Player, &'a PlayerState, &'a Ssr, &'a Life, &'a Inventory, &'a Score);
    for (player, state, ssr, life, inventory, score) in world.query_mut::<Parts>() {
        let Some(seat) = links.seats.get_mut(&player.id) else { continue };
        // Whatever has changed the state since the moves were reported was the server's own act.
        if net.state(seat.client) != Some(state) {
            net.alter(seat.client, |reported| *reported = *state);
        }
        settle(net, |net| {
            if journal.teleported.contains(&player.id) {
                net.teleport(seat.character)?;
            }
            net.set_at(seat.character, &ssr.body, player.time)?;
            net.place(seat.character, Some(setup.physics.feet(state, player.time).into()))?;
            // The odd stride spreads the groups' turns.
            let turn = tick.0.wrapping_add(player.id.0 / LINES_TOGETHER * 7);
            if turn.is_multiple_of(ping_ticks) {
                ping(net, seat)?;
            }
            let may_score = seat.score.is_none() || turn.is_multiple_of(score_ticks);
            if may_score && seat.score.replace(*score) != Some(*score) {
                net.set(seat.card, score)?;
            }
            let vitals = Some((life.health, *inventory, life.dead));
            if std::mem::replace(&mut seat.published, vitals) == vitals {
                return Ok(());
            }
            net.set(seat.character, &life.health)?;
            net.set(seat.character, inventory)?;
            match &life.dead {
                Some(dead) => net.set(seat.character, dead),
                None => net.remove::<Dead>(seat.character),
            }
        });
    }
}

fn ping(net: &mut NetServer, seat: &mut Seat) -> Result<(), ReplicationError> {
    let ms = net.stats(seat.client).map_or(0, |stats| stats.link.rtt.as_millis().min(9999) as u16);
    if ms.abs_diff(seat.ping.ms) >= PING_NOISE_MS {
        seat.ping = Ping { ms };
    }
    net.set(seat.card, &seat.ping)
}

pub(super) fn world(world: &mut World, resources: &Resources, _: Tick) {
    let (net, links) = (&mut *resources.get_mut::<NetServer>(), &mut *resources.get_mut::<Links>());
    if let Some(entity) = links.match_entity {
        settle(net, |net| net.set(entity, &*resources.get::<Match>()));
    }
    for item in world.query_mut::<&Item>() {
        let Some((entity, published)) = links.items.get_mut(item.id.0 as usize) else { continue };
        let lying = item.position().map(|position| Lying { kind: item.kind, position });
        if std::mem::replace(published, lying) != lying {
            settle(net, |net| match lying {
                Some(lying) => {
                    net.set(*entity, &lying).and(net.place(*entity, Some(lying.position.into())))
                }
                None => net.remove::<Lying>(*entity),
            });
        }
    }
    let journal = resources.get::<Journal>();
    for rocket in &journal.launched {
        settle(net, |net| {
            let entity = net.spawn()?;
            links.rockets.insert((rocket.owner, rocket.shot.0), entity);
            net.set(entity, rocket)
        });
    }
    for end in &journal.landed {
        if let Some(entity) = links.rockets.remove(&(end.rocket.owner, end.rocket.shot.0)) {
            settle(net, |net| net.despawn(entity));
        }
    }
}
