//! The client and the server together, through the public API alone.

mod bandwidth;
mod calls;
mod checks;
mod churn;
mod compatibility;
mod congestion;
mod correction_causes;
mod crowd;
#[cfg(feature = "derive")]
mod derived;
mod despawn;
mod downloads;
mod dynamic;
#[cfg(feature = "derive")]
mod dynamic_twins;
mod joining;
mod judge;
mod large_values;
mod levels;
mod links;
#[cfg(all(feature = "derive", any(feature = "glam", feature = "nalgebra")))]
mod maths_libraries;
mod mistakes;
mod mtu;
mod on_screen;
mod peer_ids;
mod plain_deltas;
mod possession;
mod prediction;
mod range;
mod reading;
mod reconnecting;
mod recovery;
mod rewind;
mod routers;
mod shapes;
mod sharing;
mod shooting;
mod shot_log;
mod shot_log_files;
mod spawning;
mod spectators;
mod state;
mod steady;
mod step_events;
mod threads;
#[cfg(feature = "udp")]
mod tokens;
mod traps;
mod walk;
mod yard;
