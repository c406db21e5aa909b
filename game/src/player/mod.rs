//! All that a client predicts about its own player, and the part of it that others are sent.

mod arms;
mod body;
mod extras;
mod id;
mod state;

pub use arms::{Arms, Rounds};
pub use body::Body;
pub use extras::ExtrasState;
pub use id::PlayerId;
pub use state::{Physics, PlayerState};
