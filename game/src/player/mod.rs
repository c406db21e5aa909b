//! All that a client predicts about its own player, and the part of it that others are sent.

mod arms;
mod body;
mod state;
mod weapon;

pub use arms::{Arms, Rounds};
pub use body::Body;
pub use state::{Physics, PlayerState};
pub use weapon::Weapon;
