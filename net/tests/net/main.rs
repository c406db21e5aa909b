//! The client and the server together, through the public API alone.

mod bandwidth;
mod calls;
mod churn;
mod congestion;
mod crowd;
mod despawn;
mod joining;
mod links;
mod mistakes;
mod mtu;
mod on_screen;
mod prediction;
mod recovery;
mod rewind;
mod routers;
mod sharing;
mod state;
mod steady;
mod walk;
