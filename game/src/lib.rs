//! Hindsight's sample shooter, and the first customer of `hindsight-net`.
//!
//! This library exists so that the `hindsight` binary, the lab and the tests run the same code. It
//! is an example to read and copy, not an API: the supported one is `hindsight-net`.
//!
//! Start with [`rules`], then [`player`] and [`predicted`] for a move, [`sim`] for what the server decides,
//! and [`server`] and [`client`] for where those meet the network.

pub mod bindings;
pub mod bot;
#[deny(clippy::disallowed_methods)]
pub mod character;
pub mod client;
pub mod clip;
pub mod frame;
pub mod gltf_file;
#[deny(clippy::disallowed_methods)]
pub mod input;
#[deny(clippy::disallowed_methods)]
pub mod item;
#[deny(clippy::disallowed_methods)]
pub mod level;
pub mod level_files;
pub mod math;
#[deny(clippy::disallowed_methods)]
pub mod movement;
pub mod play;
#[deny(clippy::disallowed_methods)]
pub mod player;
#[deny(clippy::disallowed_methods)]
mod position_steps;
#[deny(clippy::disallowed_methods)]
pub mod predicted;
pub mod preferences;
#[deny(clippy::disallowed_methods)]
pub mod prop;
pub mod recording;
pub mod replicated;
pub mod rules;
pub mod server;
#[deny(clippy::disallowed_methods)]
pub mod sim;
pub mod sound;
pub mod texture;
#[deny(clippy::disallowed_methods)]
pub mod weapon;
#[cfg(feature = "window")]
pub mod window;
