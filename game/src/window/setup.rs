//! What the window is given before it opens.

pub use crate::frame::Scene;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// Whether debug drawing is on at the start, in a build that has it.
    pub debug_draw: bool,
    /// Multiplies the turn for each count of the mouse.
    pub sensitivity: f32,
    /// From side to side of a 16:9 picture; held between 50 and 130.
    pub fov_degrees: f32,
    pub invert_y: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { debug_draw: false, sensitivity: 1.0, fov_degrees: 95.0, invert_y: false }
    }
}
