//! For testing a game's netcode with no socket and no real time.

pub mod cheat;
