//! A player on the wall clock, for the `hindsight` binary and for the page in a browser alike.
//!
//! A [`Player`] runs a client with a person or a bot at the controls, and gives its summary. For a window
//! it becomes a `SharedPlayer`, which the window's `PlayerSession` paints, and which a timer keeps in
//! the match while nothing is painted.

mod clock;
mod movement_stats;
mod player;
#[cfg(feature = "window")]
mod session;
#[cfg(feature = "window")]
mod shared;

pub use clock::Clock;
pub use player::{Interruption, Player, PlayerSummary};
#[cfg(feature = "window")]
pub use session::PlayerSession;
#[cfg(feature = "window")]
pub use shared::SharedPlayer;
