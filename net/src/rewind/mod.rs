//! Judging the picture that a shooter saw: histories, interpolation, views and the broad phase.

mod broad_phase;
mod history;
mod interpolate;
mod view;

pub use broad_phase::BroadPhase;
pub use history::History;
pub use interpolate::{Between, Interpolate, Sample};
pub(crate) use interpolate::{Continuity, MAX_EXTRAPOLATION_SECONDS};
pub use view::{CheckedView, View, ViewFault};
