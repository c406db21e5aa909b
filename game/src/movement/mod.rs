//! The character movement component: one pure step over one small state.
//!
//! [`Motion`] is the state, [`Tuning`] the settings, and [`Ground`] bundles those settings with the
//! level and the tick rate. [`step`](fn@step) runs one tick in this order:
//!
//! 1. Carry the character along with the mover that it stands on (`riding`).
//! 2. After a spawn or a teleport, move it out of any solid (`placement`).
//! 3. Push it out of whatever it overlaps (`riding`), and then crouch or stand.
//! 4. Turn the input into a velocity (`steer`), and start a jump if there is one.
//! 5. Slide that velocity along the characters nearby (`contact`).
//! 6. Walk or fly through the level (`level::collision`), and record what it now stands on.
//! 7. Give way to any character that it overlaps.
//!
//! [`step_among`] takes the [`Surroundings`] for steps 5 to 7. In `step`, nobody is near and doors are
//! shut. A [`Vehicle`] has a step of its own, on the same collision.

mod contact;
mod crowd;
mod ground;
mod motion;
mod placement;
mod riding;
mod steer;
mod step;
mod tuning;
mod vehicle;

pub use contact::{Barrier, Contacts, Meeting, PERSONAL_RADIUS, Solid};
pub use crowd::{nudge, separation};
pub use ground::Ground;
pub use motion::Motion;
pub use step::{Surroundings, step, step_among};
pub use tuning::{Tuning, TuningError};
pub use vehicle::{Handlebars, Vehicle};
