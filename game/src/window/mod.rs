//! What a player sees, hears and presses. The window paints a [`Frame`](crate::frame::Frame) and reads
//! keys; it knows nothing of the network or of the rules.
//!
//! [`play`](fn@play) and [`spectate`](fn@spectate) run a live [`Session`], and [`watch`](fn@watch) a
//! recorded [`Playback`]. All use the loop in `shell`, which collects input into `keys` and calls them
//! once a frame. They get a frame from their source and give it to the `painter`. That draws the `world`
//! from a `scene_view`, then the `hud`, and hands the frame's sounds to the `speakers`. Only `gpu` calls
//! the graphics driver.
//!
//! A process can open one window, once, and on macOS only from its main thread. In a browser,
//! `play_on_page` paints on the canvas `#glcanvas`.

mod button;
mod colour;
mod gpu;
mod hud;
mod input;
mod keys;
mod look;
mod painter;
mod palette;
mod play;
#[cfg(target_os = "linux")]
mod pointer;
mod resolution;
mod scene_view;
mod setup;
mod shell;
mod speakers;
mod spectate;
mod viewer;
mod watch;
mod weapon_art;
mod world;
#[cfg(target_os = "linux")]
mod x11;

#[cfg(target_arch = "wasm32")]
pub use play::play_on_page;
pub use play::{Session, play};
pub use setup::{Options, Scene};
pub use shell::NoDisplay;
#[cfg(target_arch = "wasm32")]
pub use shell::page::is_page_playing;
pub use spectate::spectate;
pub use watch::{Playback, watch};
