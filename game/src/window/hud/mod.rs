//! Everything flat that lies over the world.

mod canvas;
#[cfg(feature = "debug-draw")]
pub mod debug;
mod feedback;
mod glyphs;
pub mod names;
mod net_panel;
mod overlays;
pub mod scores;
pub mod status;
mod timeline;

pub use canvas::Canvas;
pub use feedback::Feedback;
pub use net_panel::NetPanel;
pub use overlays::{Choice, Overlays};
pub use timeline::Timeline;
