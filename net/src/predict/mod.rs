//! Client-side prediction, independent of any network.
//!
//! The game implements [`Movement`], one tick of its movement. Each tick the client calls
//! [`Predictor::predict`], which runs a move at once and saves it. When the server's state for a
//! move arrives, [`Predictor::reconcile`] compares it with the saved one. If they disagree, it
//! takes the server's state and replays the newer moves. [`Smoothing`] then hides the jump on
//! screen.
//!
//! [`Difference`] names the fields in which two states differ. [`Predicted`] marks a component that a
//! client can predict besides its player, which the crate's `world` does.

mod difference;
mod movement;
mod predicted;
mod predictor;
mod smoothing;

pub use difference::Difference;
pub(crate) use difference::list as list_differences;
pub use movement::{Movement, StepContext};
pub(crate) use predicted::PredictedType;
pub use predicted::{Located, Predicted};
pub use predictor::{Ack, Predictor, Reconciled, SavedMove};
pub use smoothing::Smoothing;
