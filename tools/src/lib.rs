//! The lab: scenarios on a virtual clock, recordings, reports, load and benchmarks.
//!
//! This library exists so that the `hindsight-lab` binary and the tests run the same code. What is
//! supported is that binary's command line, its files and its JSON keys.

pub mod bench;
mod canvas;
pub mod commands;
pub mod lab;
pub mod level;
pub mod progress;
pub mod proxy;
pub mod recordings;
pub mod rig;
pub mod scenario;
pub mod sockets;
mod table;
