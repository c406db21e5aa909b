//! Rockets as drawn. The player's own are predicted entities, and everyone else's are the server's.

use super::entities;
use super::state::ClientState;
use crate::frame::Projectile;
use crate::predicted::OwnRocket;
use crate::replicated::Rocket;

/// Adds them to a frame whose times are in place.
pub(super) fn draw(state: &mut ClientState) {
    let ClientState { world, frame, net, .. } = state;
    let own = net.drawn::<OwnRocket>().map(|(_, rocket)| {
        (frame.hud.player, rocket.shot, rocket.path, rocket.distance_at(frame.own_time, frame.rate))
    });
    let all = entities::sorted::<Rocket>(world).into_iter();
    let others = all.filter(|(_, rocket)| rocket.owner != frame.hud.player).map(|(_, rocket)| {
        (rocket.owner, rocket.shot, rocket.path, rocket.distance_at(frame.view_time, frame.rate))
    });
    frame.projectiles.clear();
    frame.projectiles.extend(own.chain(others).map(|(owner, shot, path, flown)| Projectile {
        owner,
        shot,
        position: path.at(flown.max(0.0)),
        direction: path.direction,
    }));
}
