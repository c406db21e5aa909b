//! A whole move: the player among other players and doors, with the rockets, grenades and vehicle
//! that it predicts.
//!
//! A move is run in two layers, so that a recording can be simulated again with no network:
//!
//! 1. `reading` asks `net`'s `StepWorld` what the move meets, as its client drew it, and boils that down
//!    to [`Encounters`]. A recording stores those.
//! 2. [`advance`](fn@advance) is a pure function of the states, the input and the encounters.
//!
//! [`Stepper`] joins the two, on the client and on the server alike. It takes the [`Owned`] entities out
//! of the step's world, puts them back afterwards, and emits each [`Effect`].

mod advance;
mod blast;
mod grenade;
mod reading;
mod rocket;
mod stepper;
mod vehicle;

pub use advance::{Encounters, MoveOutcome, Owned, advance};
pub use blast::{Blast, knock_back};
pub use grenade::Grenade;
pub use reading::{DOOR_REACH, is_within_reach};
pub use rocket::OwnRocket;
pub use stepper::{Effect, Stepper};
