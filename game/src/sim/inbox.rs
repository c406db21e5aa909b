//! Everything from outside that one tick depends on.

use hindsight_net::shots::ShotView;
use hindsight_net::{Tick, ViewFault};
use serde::{Deserialize, Serialize};

use super::ItemId;
use crate::input::{Extras, MoveInput};
use crate::math::Vec3;
use crate::player::PlayerId;
use crate::predicted::Encounters;
use crate::weapon::WeaponKind;

/// Whoever fills it also clears it, before the next tick.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inbox {
    /// Handled before the joins.
    pub leaves: Vec<PlayerId>,
    pub joins: Vec<(PlayerId, String)>,
    /// Each player's are in order.
    pub moves: Vec<PlayerMove>,
    pub requests: Vec<(PlayerId, Request)>,
    pub commands: Vec<(PlayerId, Command)>,
}

impl Inbox {
    pub fn clear(&mut self) {
        self.leaves.clear();
        self.joins.clear();
        self.moves.clear();
        self.requests.clear();
        self.commands.clear();
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlayerMove {
    pub player: PlayerId,
    pub tick: Tick,
    /// `None` for a forced move.
    pub input: Option<MoveInput>,
    /// For a move that fires: its view as checked, or why that was refused.
    pub view: Option<Result<ShotView, ViewFault>>,
    pub extras: Extras,
    /// What it meets, if anything. A server finds that out, and fills it in, as the move runs.
    pub met: Option<Box<Encounters>>,
}

/// What a player asked for. The sim validates it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// A reload whose move never ran.
    Reload,
    PickUp(ItemId),
    UseHealthPack,
    Drop,
}

/// What whoever runs the server does to a player.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Push(Vec3),
    Teleport(Placement),
    /// A weapon that is none of the level's items.
    Give(WeaponKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Placement {
    At(Vec3),
    OnMover(u8),
}
