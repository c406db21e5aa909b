//! The `hindsight` binary as its users run it: real processes, real time, and sockets on loopback.

#[cfg(unix)]
mod agones;
mod combat;
mod config;
mod console;
mod downloads;
mod failures;
mod floods;
mod matches;
mod operating;
mod process;
#[cfg(unix)]
mod sdk;
