//! The HUD of a moment in a recording.

use std::cmp::Reverse;

use hindsight_net::Tick;

use super::units::weapon;
use super::{NEEDED_BEFORE, Playback};
use crate::frame::{Death, Frame, Kill, ScoreLine};
use crate::player::PlayerId;
use crate::recording::format::pictures::Player;
use crate::replicated::MatchPhase;
use crate::weapon::WeaponSet;

pub(super) fn fill(frame: &mut Frame, playback: &Playback, eyes: Option<PlayerId>) {
    let Frame { hud, rate, own_time, .. } = frame;
    let Some(picture) = playback.buffer.at(*own_time) else { return };
    let now = Tick(picture.tick);
    let until = |tick: u32| rate.interval() * Tick(tick).since(now).max(0) as u32;
    let name = |player: u32| playback.name(PlayerId(player));

    hud.phase = match picture.state.phase {
        0 => MatchPhase::WarmUp,
        1 => MatchPhase::Countdown,
        3 => MatchPhase::Results,
        _ => MatchPhase::Play,
    };
    hud.phase_left = picture.state.ends_at.map(until);
    hud.round = picture.state.round;
    hud.score_limit = picture.state.score_limit;
    let mut lines: Vec<_> = picture.players.iter().map(|it| line(playback, it, now)).collect();
    lines.sort_by_key(|line| (Reverse(line.kills), line.deaths, line.player));
    hud.scoreboard = lines.into();
    let oldest = now - rate.ticks_covering(NEEDED_BEFORE);
    let recent = playback.buffer.between(oldest.into(), now.into());
    let kills = recent.flat_map(|picture| &picture.damage).filter(|damage| damage.killed);
    hud.kill_feed.extend(kills.map(|kill| Kill {
        killer: kill.attacker.map(name),
        victim: name(kill.victim),
        weapon: weapon(kill.weapon),
        head: kill.head,
    }));

    let Some(eyes) = eyes else { return };
    hud.player = eyes;
    let Some(player) = picture.player(eyes.0) else {
        hud.banner = Some(format!("{} is not in the match at this time", playback.name(eyes)));
        return;
    };
    hud.health = player.health;
    hud.max_health = player.max_health;
    hud.health_packs = player.health_packs;
    hud.grenade_wait = (f32::from(player.grenade_wait) / Player::BLEND_STEPS).min(1.0);
    hud.weapon = weapon(player.weapon);
    hud.carried = WeaponSet(player.carried);
    hud.magazine = player.magazine;
    hud.reserve = player.reserve;
    hud.reload = player.reload.map(|steps| (f32::from(steps) / Player::BLEND_STEPS).min(1.0));
    hud.spread = player.spread_microradians as f32 / 1e6;
    hud.death = player
        .respawn_at
        .map(|tick| Death { killer: player.killer.map(name), respawn_in: until(tick) });
}

fn line(playback: &Playback, player: &Player, tick: Tick) -> ScoreLine {
    let links = playback.log().players.get(&player.id).map_or(&[][..], |it| &it.links);
    let link = links.get(links.partition_point(|link| tick.is_after(link.tick))).or(links.last());
    ScoreLine {
        player: PlayerId(player.id),
        name: playback.name(PlayerId(player.id)),
        kills: player.kills,
        deaths: player.deaths,
        ping_ms: link.map_or(0, |link| link.round_trip_ms.min(9999) as u16),
    }
}
