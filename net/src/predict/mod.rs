//! Client-side prediction, independent of any network.
//!
//! The game implements [`Movement`], one tick of its movement. Each tick the client calls
//! [`Predictor::predict`], which runs a move at once and saves it. When the server's state for a
//! move arrives, [`Predictor::reconcile`] compares it with the saved one. If they disagree, it
//! takes the server's state and replays the newer moves. [`Smoothing`] then hides the jump on
//! screen.
//!
//! For debugging, [`check_replay`] tests that a movement replays identically, and [`Difference`]
//! names the field in which two states differ.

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
