//! Hindsight as a Bevy plugin: predicted movement, replicated components, and shots that are judged
//! against what the shooter saw, joint by joint. `docs/bevy.md` builds a game with it.
//!
//! Add one [`HindsightPlugin`] to the server's app and to each client's. Insert a [`NetServer`] or
//! a [`NetClient`] to start, and remove it to stop.
//!
//! | Schedule | [`NetSystems`] | Server | Client |
//! |---|---|---|---|
//! | Before the fixed loop | `Receive` | | Takes [`LocalInput`], reads the network, replays if corrected |
//! | `FixedPreUpdate` | `Receive` | Reads the network; players join and leave; calls arrive | |
//! | `FixedUpdate` | `Step` | Runs every player's due moves, and judges their shots | Makes one move |
//! | `FixedPostUpdate` | `Send` | Writes what changed, flies projectiles, sends | |
//! | After the fixed loop | `Send` | | Sends, and brings entities and messages up to date |
//! | After the fixed loop | `Pose` | Runs [`PoseTargets`] | The same |
//!
//! A server sets the fixed timestep to its tick rate. A client also steers the fixed clock, so that
//! the fixed schedule runs once for each move.

#![warn(missing_docs)]

mod client;
mod client_entities;
mod components;
mod ends;
mod hitboxes;
mod messages;
mod plugin;
mod server;
mod server_entities;
mod shots;
mod step;

pub use client::{LocalInput, NetClient};
pub use components::{
    DrawnState, Eye, LocalPlayer, NetEntities, NetEntity, Owner, Player, PredictedBy, Replicated,
    Teleported,
};
pub use hindsight_net as net;
pub use hitboxes::{Hitbox, PoseTargets};
pub use messages::{Emitted, NetClientEvent, NetServerEvent, ReceivedCall, SendCall};
pub use plugin::{HindsightPlugin, NetRules, NetSystems};
pub use server::NetServer;
pub use shots::{Hit, Judged};
pub use step::{Launch, PlayerInput, PlayerState, Step, movement};

/// What most games need. The derive macros also need `hindsight-net` as a dependency.
pub mod prelude {
    pub use hindsight_net::shots::{Shape, Shot};
    pub use hindsight_net::{
        ClientConfig, Interpolate, MoveFlags, Quantised, Rpc, Rule, ServerConfig,
    };

    pub use crate::{
        Emitted, Eye, HindsightPlugin, Hitbox, Judged, LocalInput, LocalPlayer, NetClient,
        NetRules, NetServer, NetSystems, Player, PoseTargets, ReceivedCall, Replicated, SendCall,
        Step,
    };
}
