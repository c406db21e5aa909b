//! The HUD: everything that is drawn in 2D over the world.
//!
//! Every part draws on a [`Canvas`], which batches shapes and text and sends them to the GPU at the
//! end of the frame. The painter draws `debug`, `names` and [`Feedback`], which follow the camera.
//! The live or the playback window then adds `status`, `scores`, the [`NetPanel`] or the
//! [`Timeline`], and the [`Overlays`]. With no frame to paint, there is only `waiting`.

mod canvas;
#[cfg(feature = "debug-draw")]
pub mod debug;
mod feedback;
mod glyphs;
mod menu;
pub mod names;
mod net_panel;
mod overlays;
mod rect;
pub mod scores;
pub mod status;
mod timeline;
pub mod waiting;

pub use canvas::Canvas;
pub use feedback::Feedback;
pub use menu::Choice;
pub use net_panel::NetPanel;
pub use overlays::{Help, Overlays};
pub use timeline::Timeline;
