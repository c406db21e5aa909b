//! Turns what the network brought into the sim's inbox.

use hindsight_engine::{Resources, World};
use hindsight_net::{Call, ClientId, DisconnectReason, MoveFlags, ServerEvent, Tick};

use super::link::replicate;
use super::{Arrivals, Links, NetServer, PlayerLink};
use crate::input::TRIGGERS;
use crate::player::PlayerId;
use crate::replicated::{
    Character, DropItem, Health, PickUp, Ping, Profile, Reload, UseHealthPack,
};
use crate::sim::{Command, Inbox, ItemId, Journal, Placement, PlayerMove, Refusal, Request, Setup};

const LOADING: &str = "connected, and loading";

pub(super) fn take_events(_: &mut World, resources: &Resources, tick: Tick) {
    let (net, links) = (&mut *resources.get_mut::<NetServer>(), &mut *resources.get_mut::<Links>());
    let (inbox, arrivals) =
        (&mut *resources.get_mut::<Inbox>(), &mut *resources.get_mut::<Arrivals>());
    arrivals.newcomers.clear();
    arrivals.departures.clear();
    arrivals.calls.clear();
    arrivals.voided_shots.clear();
    links.departed.retain(|_, (_, left)| left.is_after(tick - net.history_ticks()));
    while let Some(event) = net.poll_event() {
        match event {
            ServerEvent::Connected { client, name, user, is_loading, .. } => {
                links.members.add(net, client, (name, user), false);
                if is_loading {
                    log(links, client, LOADING);
                }
                enter_match(net, links, client, inbox, arrivals);
            }
            ServerEvent::SpectatorConnected { client, name, user, .. } => {
                links.members.add(net, client, (name, user), true);
                let is_loading = net.is_loading(client);
                log_spectator(links, client, if is_loading { LOADING } else { "watching" });
            }
            ServerEvent::Loaded { client, .. } => {
                log_spectator(links, client, "watching");
                enter_match(net, links, client, inbox, arrivals);
            }
            ServerEvent::Away { client, .. } => log(links, client, "away, with its place kept"),
            ServerEvent::Reconnected { client, .. } => log(links, client, "reconnected"),
            ServerEvent::Disconnected { client, reason, .. } => {
                leave(net, links, (client, reason), inbox, arrivals);
            }
            ServerEvent::Call { client, call, .. } => {
                if let Some(player) = links.player_of(client)
                    && !take_request(&call, player, links, inbox)
                {
                    arrivals.calls.push((player, call));
                }
            }
            ServerEvent::ShotVoided { client, tick, .. } => {
                arrivals.voided_shots.extend(links.player_of(client).map(|player| (player, tick)));
            }
            // `net` has kept its last good state, but the sim's own copy is still at fault.
            ServerEvent::StateRejected { client, error, .. } => {
                tracing::error!("a player is put back at a spawn point: {error}");
                let spawn = resources.get::<Setup>().physics.level.spawns()[0];
                let teleport = Command::Teleport(Placement::At(spawn.feet));
                inbox.commands.extend(links.player_of(client).map(|player| (player, teleport)));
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

/// Names are quoted and escaped, so that a player cannot forge a line.
fn log(links: &Links, client: ClientId, news: &str) {
    if let Some(member) = links.members.get(client) {
        tracing::info!(player = member.id.0, name = ?member.name, "{news}");
    }
}

/// It logs nothing for a player.
fn log_spectator(links: &Links, client: ClientId, news: &str) {
    if let Some(member) = links.members.get(client).filter(|member| member.is_spectator) {
        tracing::info!(spectator = member.id.0, name = ?member.name, "{news}");
    }
}

/// Puts a player into the sim. It does nothing for a spectator, or for one who has yet to load the level.
fn enter_match(
    net: &mut NetServer,
    links: &mut Links,
    client: ClientId,
    inbox: &mut Inbox,
    arrivals: &mut Arrivals,
) {
    let character = net.entity_of(client).filter(|_| !net.is_loading(client));
    let Some((member, character)) = links.members.get_mut(client).zip(character) else { return };
    let Ok(score_entity) = net.spawn() else { return net.kick(client) };
    let (player, name) = (member.id, &member.name);
    if !std::mem::replace(&mut member.has_played, true) {
        links.joined = links.joined.wrapping_add(1);
        arrivals.newcomers.push((player, name.clone()));
    }
    replicate(net, |net| net.set(character, &Character(player)));
    replicate(net, |net| net.set(score_entity, &Profile { player, name: name.clone() }));
    replicate(net, |net| net.set(score_entity, &Ping::default()));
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
    inbox.joins.push((player, name.clone()));
}

fn leave(
    net: &mut NetServer,
    links: &mut Links,
    (client, reason): (ClientId, DisconnectReason),
    inbox: &mut Inbox,
    arrivals: &mut Arrivals,
) {
    let Some(member) = links.members.remove(client) else { return };
    let player = member.id;
    if member.is_spectator {
        let reason = reason.to_string();
        tracing::info!(spectator = player.0, name = ?member.name, ?reason, "stopped watching");
    } else if !member.has_played {
        let reason = reason.to_string();
        tracing::info!(player = player.0, name = ?member.name, ?reason, "left while loading");
    }
    if let Some(link) = links.by_player.remove(&player) {
        replicate(net, |net| net.despawn(link.score_entity));
        links.departed.insert(player, (link.character, net.tick()));
        inbox.joins.retain(|(joining, _)| *joining != player);
        inbox.leaves.push(player);
    }
    if member.has_played {
        arrivals.departures.push((player, reason));
        let health = net.final_component(client).map(|Health(health)| health);
        let at = net.final_state(client).map(|state| <[f32; 3]>::from(state.motion.position));
        tracing::debug!(player = player.0, health, ?at, "last state");
    }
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
