//! Shots, rockets and damage. Every shot of a tick is judged before any damage is applied, so two
//! players who kill each other in one tick both die.

mod damage;
mod rockets;
mod shots;

pub(super) use damage::apply_damage;
pub use rockets::Flight;
pub(crate) use rockets::STEP_SECONDS;
pub(super) use rockets::fly_rockets;
pub use shots::{SamplesSeen, judge_shots};
