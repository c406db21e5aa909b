//! The character movement component: one pure step over one small state.

mod crowd;
mod ground;
mod motion;
mod placement;
mod riding;
mod steer;
mod step;
mod tuning;

pub use crowd::{nudge, separation};
pub use ground::Ground;
pub use motion::Motion;
pub use step::step;
pub use tuning::{Tuning, TuningError};
