//! The client and the server together, through the public API alone.

mod bandwidth;
mod calls;
mod churn;
mod joining;
mod links;
mod mistakes;
mod prediction;
mod rewind;
mod sharing;
mod state;
mod steady;
mod walk;
