//! What a player sees and presses. The window paints a [`Frame`](crate::frame::Frame) and reads
//! keys; it knows nothing of the network or of the rules.
//!
//! A process can open one window, once, and on macOS only from its main thread.

mod gpu;
mod hud;
mod keys;
mod look;
mod painter;
mod palette;
mod play;
mod resolution;
mod scene_view;
mod setup;
mod shell;
mod watch;
mod world;

pub use play::{Session, play};
pub use setup::{Options, Scene};
pub use shell::NoDisplay;
pub use watch::{Playback, watch};
