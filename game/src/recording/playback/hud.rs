//! The HUD of a moment in a recording.

use std::cmp::Reverse;

use hindsight_net::Tick;

use super::buffer::PlayerPicture;
use super::{NEEDED_BEFORE, Playback};
use crate::frame::{Death, Frame, Kill, ScoreLine};
use crate::player::PlayerId;
use crate::replicated::Health;

pub(super) fn fill(frame: &mut Frame, playback: &Playback, eyes: Option<PlayerId>) {
    let (buffer, hud, rate) = (&playback.buffer, &mut frame.hud, frame.rate);
    let place = buffer.place(frame.own_time);
    let Some(picture) = buffer.pictures.get(place) else { return };
    let until = |tick: Tick| rate.interval() * tick.since(picture.tick).max(0) as u32;

    (hud.phase, hud.phase_left) = (picture.state.phase, picture.state.ends_at.map(until));
    (hud.round, hud.score_limit) = (picture.state.round, picture.state.score_limit);
    let mut lines: Vec<_> =
        picture.players.iter().map(|it| line(playback, it, picture.tick)).collect();
    lines.sort_by_key(|line| (Reverse(line.kills), line.deaths, line.player));
    hud.scoreboard = lines.into();
    let oldest = buffer.place((picture.tick - rate.ticks_covering(NEEDED_BEFORE)).into());
    let kills = buffer.pictures.range(oldest..=place).flat_map(|picture| &picture.kills);
    hud.kill_feed.extend(kills.map(|kill| Kill {
        killer: kill.killer.map(|killer| playback.name(killer)),
        victim: playback.name(kill.victim),
        weapon: kill.weapon,
        head: kill.head,
    }));

    let Some(eyes) = eyes else { return };
    (hud.player, hud.max_health) = (eyes, Health::FULL.0);
    let Some(PlayerPicture { state, life, inventory, .. }) = picture.player(eyes) else {
        hud.banner = Some(format!("{} is not in the match at this time", playback.name(eyes)));
        return;
    };
    (hud.health, hud.weapon) = (life.health.0, state.arms.weapon());
    hud.health_packs = inventory.health_packs;
    hud.carried = state.arms.carried();
    hud.magazine = state.arms.rounds().magazine;
    hud.reserve = (!state.arms.endless_reserve).then_some(state.arms.rounds().reserve);
    hud.reload = state.arms.reload_progress(rate);
    hud.spread = if buffer.setup.physics.has_spread { state.spread() } else { 0.0 };
    hud.death = life.dead.map(|dead| Death {
        killer: dead.killer.map(|killer| playback.name(killer)),
        respawn_in: until(dead.respawn_at),
    });
}

fn line(playback: &Playback, player: &PlayerPicture, tick: Tick) -> ScoreLine {
    let elapsed = tick.0.wrapping_sub(playback.log.header.start_tick);
    let links = playback.log.players.get(&player.id.0).map_or(&[][..], |it| &it.links);
    let link = links.get(links.partition_point(|link| link.0 < elapsed)).or(links.last());
    ScoreLine {
        player: player.id,
        name: playback.name(player.id),
        kills: player.score.kills,
        deaths: player.score.deaths,
        ping_ms: link.map_or(0, |(_, link)| link.round_trip_ms.min(9999) as u16),
    }
}
