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
use crate::predicted::{Effect, Grenade, OwnRocket};
use crate::replicated::*;

/// Rises whenever a client and a server would play the same moves differently, or a replicated
/// field changes its meaning.
pub const GAME_VERSION: u64 = 3;

/// Each rule is named, so that moving or renaming its type does not turn other builds away.
pub fn rules() -> Rules {
    let rules = Rules::new()
        // Only the value matters.
        .state(Rule::<Body>::skip_owner().named("body").quantised().interpolated())
        .state(Rule::<Match>::everyone().named("match"))
        .state(Rule::<DoorState>::everyone().named("door_state").interpolated())
        // A player's moves step it.
        .state(Rule::<Vehicle>::everyone().named("vehicle").quantised().predicted())
        .state(Rule::<Grenade>::everyone().named("grenade").quantised().predicted())
        .state(Rule::<OwnRocket>::owner_only().named("own_rocket").predicted())
        // The client must react to a change.
        .state(Rule::<Score>::everyone().named("score").on_change())
        .state(Rule::<Ping>::everyone().named("ping").on_change())
        .state(Rule::<Pickup>::everyone().named("pickup").on_change())
        .state(Rule::<Spectators>::everyone().named("spectators").on_change())
        // It never changes.
        .state(Rule::<Character>::initial_only().named("character").on_change())
        .state(Rule::<Profile>::initial_only().named("profile").on_change())
        .state(Rule::<Rocket>::initial_only().named("rocket").on_change())
        // Only the owner may know.
        .state(Rule::<Health>::owner_only().named("health"))
        .state(Rule::<Inventory>::owner_only().named("inventory"))
        .state(Rule::<Dead>::owner_only().named("dead"))
        // A one-off effect.
        .step_event::<Effect>("effect")
        .rpc(Rpc::<Fired>::multicast_skip_owner().named("fired").unreliable())
        .rpc(Rpc::<Hurt>::to_owner().named("hurt").unreliable())
        // News that must not be lost, but is stale once a client has loaded or come back.
        .rpc(Rpc::<HitConfirmed>::to_owner().named("hit_confirmed").skip_absent())
        .rpc(Rpc::<ShotRefused>::to_owner().named("shot_refused").skip_absent())
        .rpc(Rpc::<Exploded>::multicast().named("exploded").skip_absent())
        .rpc(Rpc::<Killed>::multicast().named("killed").skip_absent())
        .rpc(Rpc::<Clip>::to_owner().named("clip").skip_absent())
        // A request that must not be lost.
        .rpc(Rpc::<Reload>::to_server().named("reload").per_second(10))
        .rpc(Rpc::<PickUp>::to_server().named("pick_up").per_second(10))
        .rpc(Rpc::<UseHealthPack>::to_server().named("use_health_pack").per_second(10))
        .rpc(Rpc::<DropItem>::to_server().named("drop_item").per_second(10))
        .rpc(Rpc::<WantClips>::to_server().named("want_clips").per_second(10));
    #[cfg(feature = "debug-draw")]
    let rules = rules
        .rpc(
            Rpc::<WantDebugTraces>::to_server()
                .named("want_debug_traces")
                .per_second(10)
                .optional(),
        )
        .rpc(Rpc::<DebugTrace>::to_owner().named("debug_trace").optional());
    rules
}

/// What a client must share with its server for predictions and hitboxes to agree.
pub fn content_fingerprint(level: &Level, rig: &Rig) -> u64 {
    level.fingerprint() ^ rig.fingerprint().rotate_left(32)
}
