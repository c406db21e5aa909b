//! The subcommands that read a recording of the sample game, or any game's shot log.

pub mod explain;
mod line;
mod log_file;
pub mod report;
pub mod shots;
pub mod verify;
