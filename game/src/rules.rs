//! Everything that the game replicates, and to whom.
//!
//! A player's own predicted state, which holds the magazines and the reserve ammunition, is not
//! listed: it only ever goes to its owner, as a correction.

use hindsight_net::{Rpc, Rule, Rules};

use crate::character::Rig;
use crate::clip::{Clip, WantClips};
use crate::level::Level;
use crate::movement::Vehicle;
use crate::player::Body;
use crate::predicted::{Grenade, OwnRocket};
use crate::replicated::*;

/// Rises whenever a client and a server would play the same moves differently, or a replicated
/// type changes inside.
pub const GAME_VERSION: u64 = 3;

pub fn rules() -> Rules {
    let rules = Rules::new()
        // Only the value matters.
        .state(Rule::<Body>::skip_owner().quantised().interpolated())
        .state(Rule::<Match>::everyone())
        .state(Rule::<DoorState>::everyone().interpolated())
        // A player's moves step it.
        .state(Rule::<Vehicle>::everyone().quantised().predicted())
        .state(Rule::<Grenade>::everyone().quantised().predicted())
        .state(Rule::<OwnRocket>::owner_only().predicted())
        // The client must react to a change.
        .state(Rule::<Score>::everyone().on_change())
        .state(Rule::<Ping>::everyone().on_change())
        .state(Rule::<Pickup>::everyone().on_change())
        // It never changes.
        .state(Rule::<Character>::initial_only().on_change())
        .state(Rule::<Profile>::initial_only().on_change())
        .state(Rule::<Rocket>::initial_only().on_change())
        // Only the owner may know.
        .state(Rule::<Health>::owner_only())
        .state(Rule::<Inventory>::owner_only())
        .state(Rule::<Dead>::owner_only())
        // A one-off effect.
        .rpc(Rpc::<Fired>::multicast_skip_owner().unreliable())
        .rpc(Rpc::<Hurt>::to_owner().unreliable())
        // News that must not be lost.
        .rpc(Rpc::<HitConfirmed>::to_owner())
        .rpc(Rpc::<ShotRefused>::to_owner())
        .rpc(Rpc::<Exploded>::multicast())
        .rpc(Rpc::<Killed>::multicast())
        .rpc(Rpc::<Clip>::to_owner())
        // A request that must not be lost.
        .rpc(Rpc::<Reload>::to_server().per_second(10))
        .rpc(Rpc::<PickUp>::to_server().per_second(10))
        .rpc(Rpc::<UseHealthPack>::to_server().per_second(10))
        .rpc(Rpc::<DropItem>::to_server().per_second(10))
        .rpc(Rpc::<WantClips>::to_server().per_second(10));
    #[cfg(feature = "debug-draw")]
    let rules = rules
        .rpc(Rpc::<WantDebugTraces>::to_server().per_second(10).optional())
        .rpc(Rpc::<DebugTrace>::to_owner().optional());
    rules
}

/// What a client must share with its server for predictions and hitboxes to agree.
pub fn content_fingerprint(level: &Level, rig: &Rig) -> u64 {
    level.fingerprint() ^ rig.fingerprint().rotate_left(32)
}
