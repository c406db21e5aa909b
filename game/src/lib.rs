//! Hindsight's sample shooter.

pub mod character;
pub mod frame;
pub mod gltf_file;
pub mod input;
pub mod level;
pub mod math;
pub mod movement;
#[cfg(feature = "window")]
pub mod window;
