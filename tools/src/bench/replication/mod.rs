//! N characters replicated to N clients, by any library.
//!
//! The comparison with other libraries includes this folder by path, so it uses nothing else of
//! this crate.

pub mod contender;
pub mod hindsight;
mod port;
pub mod run;
pub mod workload;
