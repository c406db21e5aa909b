//! Hindsight's sample shooter, and the first customer of `hindsight-net`.
//!
//! This library exists so that the `hindsight` binary, the lab and the tests run the same code. It
//! is an example to read and copy, not an API: the supported one is `hindsight-net`.
//!
//! Start with [`rules`], then [`player`] and [`predicted`] for a move, [`sim`] for what the server decides,
//! and [`server`] and [`client`] for where those meet the network.

pub mod bindings;
pub mod bot;
pub mod character;
pub mod client;
pub mod clip;
pub mod frame;
pub mod gltf_file;
pub mod input;
pub mod item;
pub mod level;
pub mod level_files;
pub mod math;
pub mod movement;
pub mod player;
mod position_steps;
pub mod predicted;
pub mod preferences;
pub mod prop;
pub mod recording;
pub mod replicated;
pub mod rules;
pub mod server;
pub mod sim;
pub mod sound;
pub mod texture;
pub mod weapon;
#[cfg(feature = "window")]
pub mod window;
