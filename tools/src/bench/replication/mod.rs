//! N characters replicated to N clients, by any library.
//!
//! `workload` moves the characters and checks what each client holds. A library implements the
//! trait in `contender`, as `hindsight` does over the in-memory `port`. `run` drives one contender
//! through the workload, and measures its time and bytes.
//!
//! The comparison with other libraries includes this folder by path, so it uses nothing else of
//! this crate.

pub mod contender;
pub mod hindsight;
mod port;
pub mod run;
pub mod workload;
