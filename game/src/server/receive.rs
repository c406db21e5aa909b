//! Turns what the network brought into the sim's inbox.

use hindsight_engine::{Resources, World};
use hindsight_net::{Call, ClientId, EntityId, MoveFlags, ServerEvent, Tick};

use super::link::replicate;
use super::{Arrivals, Links, NetServer, PlayerLink};
use crate::input::TRIGGERS;
use crate::player::PlayerId;
use crate::replicated::{Character, DropItem, PickUp, Ping, Profile, Reload, UseHealthPack};
use crate::sim::{Inbox, ItemId, Journal, PlayerMove, Refusal, Request};

pub(super) fn take_events(_: &mut World, resources: &Resources, tick: Tick) {
    let (net, links) = (&mut *resources.get_mut::<NetServer>(), &mut *resources.get_mut::<Links>());
    let (inbox, arrivals) =
        (&mut *resources.get_mut::<Inbox>(), &mut *resources.get_mut::<Arrivals>());
    arrivals.departures.clear();
    arrivals.calls.clear();
    arrivals.voided_shots.clear();
    links.departed.retain(|_, (_, left)| left.is_after(tick - net.history_ticks()));
    while let Some(event) = net.poll_event() {
        match event {
            ServerEvent::Connected { client, entity, name, .. } => {
                inbox.joins.extend(admit(net, links, client, entity, name))
            }
            ServerEvent::Disconnected { client, reason, .. } => {
                let Some(player) = links.by_client.remove(&client) else { continue };
                if let Some(link) = links.by_player.remove(&player) {
                    replicate(net, |net| net.despawn(link.score_entity));
                    links.departed.insert(player, (link.character, tick));
                }
                inbox.joins.retain(|(joining, _)| *joining != player);
                inbox.leaves.push(player);
                arrivals.departures.push((player, reason));
            }
            ServerEvent::Call { client, call, .. } => {
                if let Some(&player) = links.by_client.get(&client)
                    && !take_request(&call, player, links, inbox)
                {
                    arrivals.calls.push((player, call));
                }
            }
            ServerEvent::ShotVoided { client, tick, .. } => {
                arrivals
                    .voided_shots
                    .extend(links.by_client.get(&client).map(|&player| (player, tick)));
            }
            _ => {}
        }
    }
}

/// The sim never sees these shots, but a recording is owed their verdict.
pub(super) fn refuse_voided_shots(_: &mut World, resources: &Resources, _: Tick) {
    let voided = &resources.get::<Arrivals>().voided_shots;
    let refusals = voided.iter().map(|&(player, tick)| (player, tick, Refusal::MoveVoided));
    resources.get_mut::<Journal>().refused.extend(refusals);
}

fn admit(
    net: &mut NetServer,
    links: &mut Links,
    client: ClientId,
    character: EntityId,
    name: String,
) -> Option<(PlayerId, String)> {
    let score_entity = net.spawn().inspect_err(|_| net.kick(client)).ok()?;
    links.joined = links.joined.wrapping_add(1);
    let player = PlayerId(links.joined);
    let name = if name.is_empty() { format!("player{}", player.0) } else { name };
    replicate(net, |net| net.set(character, &Character(player)));
    replicate(net, |net| net.set(score_entity, &Profile { player, name: name.clone() }));
    replicate(net, |net| net.set(score_entity, &Ping::default()));
    links.by_client.insert(client, player);
    let link = PlayerLink {
        client,
        character,
        score_entity,
        published: None,
        score: None,
        ping: Ping::default(),
        reload_owed: None,
        last_reload: None,
    };
    links.by_player.insert(player, link);
    Some((player, name))
}

/// False if the call is not one of the game's requests.
fn take_request(call: &Call, player: PlayerId, links: &mut Links, inbox: &mut Inbox) -> bool {
    let request = if let Some(reload) = call.of::<Reload>() {
        links.by_player.entry(player).and_modify(|link| link.reload_owed = Some(reload.on));
        None
    } else if let Some(PickUp(entity)) = call.of() {
        let index = links.items.iter().position(|(item, _)| item == entity);
        index.map(|index| Request::PickUp(ItemId(index as u32)))
    } else if call.of::<UseHealthPack>().is_some() {
        Some(Request::UseHealthPack)
    } else if call.of::<DropItem>().is_some() {
        Some(Request::Drop)
    } else {
        return false;
    };
    inbox.requests.extend(request.map(|request| (player, request)));
    true
}

pub(super) fn take_moves(_: &mut World, resources: &Resources, _: Tick) {
    let (net, links) = (&mut *resources.get_mut::<NetServer>(), &mut *resources.get_mut::<Links>());
    let mut inbox = resources.get_mut::<Inbox>();
    links.views.clear();
    links.moves.clear();
    for (&player, link) in &mut links.by_player {
        while let Some(next) = net.poll_move(link.client) {
            let input = next.input.map(|input| input.walking);
            let holds = |flag| input.is_some_and(|input| input.flags.intersects(flag));
            if holds(MoveFlags::RELOAD) {
                link.last_reload = Some(next.tick);
            }
            let view = holds(TRIGGERS).then(|| {
                let view = net.check_view(link.client, &next)?;
                links.views.insert((player, next.tick.0), view);
                Ok(view.into())
            });
            let extras = next.input.unwrap_or_default().extras;
            inbox.moves.push(PlayerMove {
                player,
                tick: next.tick,
                input,
                view,
                extras,
                met: None,
            });
            links.moves.push((link.client, next));
        }
        if let Some(on) = link.reload_owed.take_if(|on| !on.is_after(net.state_time(link.client)))
            && link.last_reload.is_none_or(|last| on.is_after(last))
        {
            inbox.requests.push((player, Request::Reload));
        }
    }
}
