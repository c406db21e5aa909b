//! Everyone who is connected. A member outlasts a level, and a [`PlayerLink`](super::PlayerLink)
//! does not.

use std::collections::BTreeMap;

use hindsight_net::{ClientId, DisconnectReason};

use super::NetServer;
use super::bans::{Bans, Identity, is_in_memory};
use crate::player::PlayerId;
use crate::replicated::Spectators;

/// A player or a spectator.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    pub id: PlayerId,
    pub client: ClientId,
    /// No other member has it.
    pub name: String,
    pub is_spectator: bool,
    /// It came over a network, and so is neither a bot nor the host.
    pub is_remote: bool,
    /// It has been in the match, on this level or an earlier one.
    pub has_played: bool,
    /// Before a number was added to tell it from another member's.
    given_name: String,
    user: Option<u64>,
}

#[derive(Default)]
pub struct Members {
    by_client: BTreeMap<ClientId, Member>,
    last_id: u32,
    bans: Bans,
    /// The list of spectators has changed since it was last published.
    pub(super) has_new_spectators: bool,
}

impl Members {
    pub fn iter(&self) -> impl Iterator<Item = &Member> {
        self.by_client.values()
    }

    pub(super) fn get_mut(&mut self, client: ClientId) -> Option<&mut Member> {
        self.by_client.get_mut(&client)
    }

    pub(super) fn get(&self, client: ClientId) -> Option<&Member> {
        self.by_client.get(&client)
    }

    /// Takes in a client that has just connected, or disconnects it if it is banned.
    pub(super) fn add(
        &mut self,
        net: &mut NetServer,
        client: ClientId,
        (name, user): (String, Option<u64>),
        is_spectator: bool,
    ) -> Option<&Member> {
        if self.bans.covers(&Identity::new(&name, net.address_of(client), user)) {
            tracing::debug!(?name, "refused, as banned");
            net.disconnect(client, DisconnectReason::Banned);
            return None;
        }
        self.last_id = self.last_id.wrapping_add(1);
        let id = PlayerId(self.last_id);
        let given_name = if name.is_empty() { format!("player{}", id.0) } else { name };
        let mut name = given_name.clone();
        while self.iter().any(|member| member.name == name) {
            name += &format!(" ({})", id.0);
        }
        net.name_in_log(client, id.0, &name);
        self.has_new_spectators |= is_spectator;
        let is_remote = !net.address_of(client).is_some_and(is_in_memory);
        let member = Member {
            id,
            client,
            name,
            is_spectator,
            is_remote,
            has_played: false,
            given_name,
            user,
        };
        Some(self.by_client.entry(client).or_insert(member))
    }

    pub(super) fn remove(&mut self, client: ClientId) -> Option<Member> {
        let member = self.by_client.remove(&client)?;
        self.has_new_spectators |= member.is_spectator;
        Some(member)
    }

    pub(super) fn ban(&mut self, net: &mut NetServer, client: ClientId) {
        if let Some(member) = self.by_client.get(&client) {
            self.bans.add(Identity::new(&member.given_name, net.address_of(client), member.user));
            net.disconnect(client, DisconnectReason::Banned);
        }
    }

    pub(super) fn spectators(&self) -> Spectators {
        let watching = self.iter().filter(|member| member.is_spectator);
        Spectators(watching.take(Spectators::MAX_LISTED).map(|it| it.name.clone()).collect())
    }
}
