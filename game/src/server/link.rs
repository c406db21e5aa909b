//! Which clients and replicated entities stand for which of the sim's players and things.

use std::collections::BTreeMap;

use hindsight_net::{
    Between, Call, CheckedView, ClientId, DisconnectReason, EntityId, Move, ReplicationError,
    Server, Tick,
};

use super::Members;
use crate::input::PlayerInput;
use crate::level::Level;
use crate::player::{Body, PlayerId, PlayerState};
use crate::replicated::{Dead, Health, Inventory, Pickup, Ping, Score};
use crate::sim::ssr::{Ssr, Wanted};

/// With more players than this, news of every kill and score for everyone would cost more than
/// the characters around them.
const LARGE_MATCH: usize = 64;

pub type NetServer = Server<PlayerState, PlayerInput>;

/// One player's place on the network.
pub struct PlayerLink {
    pub client: ClientId,
    pub character: EntityId,
    /// The line on the scoreboard.
    pub(super) score_entity: EntityId,
    /// As last written, so that a quiet tick encodes none of it.
    pub(super) published: Option<(Health, Inventory, Option<Dead>)>,
    pub(super) score: Option<Score>,
    pub(super) ping: Ping,
    /// The move of a reload that was asked for and has not been seen to run.
    pub(super) reload_owed: Option<Tick>,
    pub(super) last_reload: Option<Tick>,
}

pub struct Links {
    pub members: Members,
    /// Those who have loaded the level, and so are in the sim.
    pub by_player: BTreeMap<PlayerId, PlayerLink>,
    /// The characters of those who have lately left, each with the tick in which it did.
    pub(super) departed: BTreeMap<PlayerId, (EntityId, Tick)>,
    pub(super) joined: u32,
    /// Holds the match's state, and takes the RPCs that are for everyone.
    pub(super) match_entity: Option<EntityId>,
    /// By item id, with what was last written.
    pub(super) items: Vec<(EntityId, Option<Pickup>)>,
    /// By index.
    pub(super) doors: Vec<EntityId>,
    /// By index, with the count of placements that was last written.
    pub(super) vehicles: Vec<(EntityId, Option<u8>)>,
    /// The moves of this tick, in the order of the inbox's.
    pub(super) moves: Vec<(ClientId, Move<PlayerInput>)>,
    pub(super) rockets: BTreeMap<(PlayerId, u32), EntityId>,
    /// The views of this tick's shots, by shooter and move.
    pub views: BTreeMap<(PlayerId, u32), CheckedView>,
}

impl Links {
    pub(super) fn new(net: &mut NetServer, level: &Level) -> Links {
        Links {
            members: Members::default(),
            by_player: BTreeMap::new(),
            departed: BTreeMap::new(),
            joined: 0,
            match_entity: net.spawn().ok(),
            items: level
                .item_spots()
                .iter()
                .map_while(|_| Some((net.spawn().ok()?, None)))
                .collect(),
            doors: level.doors().iter().map_while(|_| net.spawn().ok()).collect(),
            vehicles: level
                .vehicle_spots()
                .iter()
                .map_while(|_| Some((net.spawn().ok()?, None)))
                .collect(),
            moves: Vec::new(),
            rockets: BTreeMap::new(),
            views: BTreeMap::new(),
        }
    }

    /// Call it once `net` has changed level.
    pub(super) fn change_level(&mut self, net: &mut NetServer, level: &Level) {
        let mut members = std::mem::take(&mut self.members);
        members.has_new_spectators = !members.spectators().0.is_empty();
        *self = Links { members, joined: self.joined, ..Links::new(net, level) };
    }

    /// `None` unless the client is in the sim.
    pub(super) fn player_of(&self, client: ClientId) -> Option<PlayerId> {
        Some(self.members.get(client)?.id).filter(|id| self.by_player.contains_key(id))
    }

    /// How many players have ever joined.
    pub fn joined(&self) -> u32 {
        self.joined
    }

    pub(super) fn is_large(&self) -> bool {
        self.by_player.len() > LARGE_MATCH
    }

    /// The two samples of a character that a shooter of this tick drew it from.
    pub(super) fn samples_seen<'s>(
        &self,
        net: &NetServer,
        wanted: Wanted,
        ssr: &'s Ssr,
    ) -> Option<Between<&'s Body>> {
        let Wanted { shooter, shot, target, time } = wanted;
        let Some(&view) = self.views.get(&(shooter, shot.0)) else { return ssr.around(time) };
        let character = match self.by_player.get(&target) {
            Some(link) => link.character,
            None => self.departed.get(&target)?.0,
        };
        // A rocket's catch-up goes on beyond the frame that it was fired in.
        let view = if time == view.time { view } else { view.later(time) };
        ssr.history.among(net.ticks_seen(&view, character), time)
    }
}

/// What the network brought in the last tick that is none of the sim's business.
#[derive(Default)]
pub struct Arrivals {
    /// The tick is the first on a new level.
    pub is_new_level: bool,
    /// Those who have joined the match for the first time. The sim's joins repeat for each level.
    pub newcomers: Vec<(PlayerId, String)>,
    pub departures: Vec<(PlayerId, DisconnectReason)>,
    /// The shooter and the move of each shot whose move will never run.
    pub voided_shots: Vec<(PlayerId, Tick)>,
    /// RPCs for other systems.
    pub calls: Vec<(PlayerId, Call)>,
}

/// A write can only fail through a client that is too far behind, which is dropped, or through a
/// mistake in the rules, which should not end the match.
pub(super) fn replicate(
    net: &mut NetServer,
    write: impl FnOnce(&mut NetServer) -> Result<(), ReplicationError>,
) {
    match write(net) {
        Ok(()) | Err(ReplicationError::NoEntity(_)) => {}
        Err(ReplicationError::ClientsBehind(clients)) => {
            clients.into_iter().for_each(|client| net.kick(client))
        }
        Err(error) => tracing::error!("not replicated: {error}"),
    }
}
