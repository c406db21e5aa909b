//! Names what the server did to a player, for the cause of its correction.

use crate::player::{PlayerId, PlayerState};
use crate::sim::{Command, Inbox, Journal, Request};

/// Of several acts in one tick, the one that changes most. `before` is the state after the player's
/// moves.
pub(super) fn name(
    player: PlayerId,
    [before, after]: [&PlayerState; 2],
    inbox: &Inbox,
    journal: &Journal,
) -> &'static str {
    let commands = inbox.commands.iter().filter(|it| it.0 == player).map(|it| match it.1 {
        Command::Teleport(_) => "teleport",
        Command::Push(_) => "push",
        Command::Give(_) => "give",
    });
    let commands: Vec<_> = commands.collect();
    if before.alive && !after.alive {
        return "death";
    }
    if journal.teleported.contains(&player) {
        return if commands.contains(&"teleport") && before.alive { "teleport" } else { "respawn" };
    }
    if before.motion != after.motion {
        return if commands.contains(&"push") { "push" } else { "blast" };
    }
    let requests = inbox.requests.iter().filter(|it| it.0 == player).filter_map(|it| match it.1 {
        Request::PickUp(_) => Some("pickup"),
        Request::Drop => Some("drop"),
        Request::Reload => Some("reload"),
        Request::UseHealthPack => None,
    });
    commands.into_iter().chain(requests).next().unwrap_or("alter")
}
