//! Judging the picture that a shooter saw: histories, interpolation, views and the broad phase.

mod broad_phase;
mod history;
mod interpolate;
mod view;

pub use broad_phase::BroadPhase;
pub use history::History;
pub(crate) use interpolate::Continuity;
pub use interpolate::{Between, Interpolate, Sample};
pub use view::{CheckedView, View, ViewFault};
