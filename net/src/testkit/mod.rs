//! For testing a game's netcode with no socket and no real time.
//!
//! A [`Rig`] joins the real [`Server`](crate::Server) and real [`Client`](crate::Client)s over
//! simulated links. One seed always plays out the same way.
//!
//! ```
//! use hindsight_net::testkit::Rig;
//! use hindsight_net::transport::LinkProfile;
//! use hindsight_net::{Movement, Rules, ServerConfig, StepContext};
//! use std::time::Duration;
//!
//! struct Walk;
//!
//! impl Movement for Walk {
//!     type State = i32;
//!     type Input = i8;
//!     fn step(&mut self, x: &mut i32, stick: &i8, _: StepContext) {
//!         *x += i32::from(*stick);
//!     }
//! }
//!
//! let mut rig = Rig::new(ServerConfig::new(Rules::new()), Walk, 1);
//! let player = rig.join(Walk, LinkProfile::BAD);
//! rig.settle();
//! rig.players[player].input = 1;
//! rig.run(Duration::from_secs(10));
//! rig.players[player].input = 0;
//! rig.run(Duration::from_secs(1));
//!
//! assert_eq!(rig.players[player].mispredictions().next(), None);
//! assert_eq!(rig.players[player].client.state(), rig.server_state(player));
//! ```

pub mod cheat;
mod hooks;
mod player;
mod rig;

pub use hooks::Hooks;
pub use player::Player;
pub use rig::Rig;

/// An id for a test that has no server, such as [`check_in_world`](crate::check_in_world).
pub fn entity(number: u16) -> crate::EntityId {
    crate::EntityId::new(number.into(), 0)
}
