//! What the window is given before it opens.

use std::path::PathBuf;

use crate::bindings::Bindings;
pub use crate::frame::Scene;
use crate::preferences::Preferences;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Whether debug drawing is on at the start, in a build that has it.
    pub debug_draw: bool,
    /// Multiplies the turn for each count of the mouse.
    pub sensitivity: f32,
    /// From side to side of a 16:9 picture; held between 50 and 130.
    pub fov_degrees: f32,
    /// From 0 to 1.
    pub volume: f32,
    pub invert_y: bool,
    pub bindings: Bindings,
    /// Where the menu saves what is changed in it.
    pub preferences_file: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            debug_draw: false,
            sensitivity: 1.0,
            fov_degrees: 95.0,
            volume: 0.7,
            invert_y: false,
            bindings: Bindings::default(),
            preferences_file: None,
        }
    }
}

impl Options {
    pub fn apply(&mut self, chosen: Preferences) {
        self.sensitivity = chosen.sensitivity.unwrap_or(self.sensitivity);
        self.fov_degrees = chosen.fov_degrees.unwrap_or(self.fov_degrees);
        self.volume = chosen.volume.unwrap_or(self.volume);
    }
}
