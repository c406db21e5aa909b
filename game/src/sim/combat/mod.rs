//! Shots, rockets and damage. Every shot of a tick is judged before any damage is applied, so two
//! players who kill each other in one tick both die.

mod blasts;
mod damage;
mod rockets;
mod shots;

pub(super) use blasts::detonate_grenades;
pub(super) use damage::apply_damage;
pub use rockets::Flight;
pub use shots::{judge_shots, shot_of};

/// Whether to keep what it takes to explain each shot, as a recording does. It changes no outcome.
#[derive(Default)]
pub struct Explained(pub bool);
