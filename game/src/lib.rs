//! Hindsight's sample shooter.

pub mod character;
pub mod frame;
pub mod input;
pub mod math;
