//! The character movement component: one pure step over one small state.
//!
//! [`Motion`] is the state, [`Tuning`] the settings, and [`Ground`] bundles those settings with the
//! level and the tick rate. [`step`](fn@step) runs one tick in this order:
//!
//! 1. Carry the character along with the mover that it stands on (`riding`).
//! 2. After a spawn or a teleport, move it out of any solid (`placement`).
//! 3. Push it out of whatever it overlaps (`riding`), and then crouch or stand.
//! 4. Turn the input into a velocity (`steer`), and start a jump if there is one.
//! 5. Walk or fly through the level (`level::collision`), and record what it now stands on.
//!
//! Characters do not collide during a step. Afterwards, the server alone pushes overlapping ones
//! apart with [`separation`] and [`nudge`].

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
