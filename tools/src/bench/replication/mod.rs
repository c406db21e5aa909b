//! N characters replicated to N clients, by any library.
//!
//! `workload` moves the `state`, and `check` compares what each client holds with it. A library
//! implements the trait in `contender`, as `hindsight` does over the in-memory `port`. `run` drives one
//! contender through a workload, and measures its time and bytes.
//!
//! The comparison with other libraries includes this folder by path, so it uses nothing else of
//! this crate.

pub mod check;
pub mod contender;
mod heading;
pub mod hindsight;
mod player;
mod port;
pub mod run;
pub mod state;
pub mod workload;
