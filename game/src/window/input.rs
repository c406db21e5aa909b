//! Collects the system's events into [`Keys`].

use std::time::Duration;

use glam::Vec2;
use miniquad::KeyCode;

use super::button::TYPING_KEYS;
use super::keys::Keys;
#[cfg(target_os = "linux")]
use super::x11::X11Input;
use crate::bindings::Bindings;

const TITLE: &str = "Hindsight";

pub struct Input {
    pub keys: Keys,
    /// While there is one, it gives the typing keys and the mouse's movement in place of miniquad.
    #[cfg(target_os = "linux")]
    x11: Option<X11Input>,
}

impl Input {
    pub fn key_down(&mut self, key: KeyCode) {
        // The letter Q strafes on a French keyboard, and must quit only if it comes after Esc.
        if key == KeyCode::Escape {
            self.keys.typed.clear();
        }
        if !self.is_read_from_x11(key) {
            self.keys.press(key);
        }
    }

    pub fn key_up(&mut self, key: KeyCode) {
        if !self.is_read_from_x11(key) {
            self.keys.release(key);
        }
    }

    pub fn mouse_moved(&mut self, counts: Vec2) {
        if !self.has_x11() {
            self.keys.motion += counts;
        }
    }

    fn is_read_from_x11(&self, key: KeyCode) -> bool {
        self.has_x11() && TYPING_KEYS.contains(&key)
    }
}

#[cfg(target_os = "linux")]
impl Input {
    /// What the window must be called as it opens.
    pub fn first_title() -> String {
        format!("{TITLE} ({})", std::process::id())
    }

    pub fn new(bindings: &Bindings) -> Input {
        let mut keys = Keys::new(bindings);
        let x11 = X11Input::connect(&Input::first_title(), TITLE, &mut keys);
        Input { keys, x11: x11.inspect_err(warn).ok() }
    }

    /// Call it before each frame.
    pub fn poll(&mut self, window_size: Vec2, dt: Duration) {
        let Some(x11) = &mut self.x11 else { return };
        match x11.poll(&mut self.keys, window_size, dt).inspect_err(warn) {
            Ok(counts) => self.keys.motion += counts,
            Err(_) => self.x11 = None,
        }
    }

    fn has_x11(&self) -> bool {
        self.x11.is_some()
    }
}

#[cfg(target_os = "linux")]
fn warn(error: &super::x11::X11Error) {
    tracing::warn!("keys are read by the layout and not by their position: {error}");
}

/// Here miniquad names keys by their position already.
#[cfg(not(target_os = "linux"))]
impl Input {
    pub fn first_title() -> String {
        TITLE.into()
    }

    pub fn new(bindings: &Bindings) -> Input {
        Input { keys: Keys::new(bindings) }
    }

    pub fn poll(&mut self, _window_size: Vec2, _dt: Duration) {}

    fn has_x11(&self) -> bool {
        false
    }
}
