//! The client and the server together, through the public API alone.

mod bandwidth;
mod calls;
mod churn;
mod congestion;
mod crowd;
mod despawn;
mod joining;
mod judge;
mod links;
mod mistakes;
mod mtu;
mod on_screen;
mod prediction;
mod recovery;
mod rewind;
mod routers;
mod shapes;
mod sharing;
mod shooting;
mod state;
mod steady;
mod walk;
