//! Prediction with no network: saved moves, corrections, replay, and checks that a replay is true.

mod check;
mod difference;
mod movement;
mod predictor;
mod smoothing;

pub use check::{Divergence, check_replay};
pub use difference::Difference;
pub use movement::{Movement, StepContext};
pub use predictor::{Ack, Predictor, Reconciled, SavedMove};
pub use smoothing::Smoothing;
