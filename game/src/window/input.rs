//! Collects the system's events into [`Keys`].

use std::time::Duration;

use glam::Vec2;
use miniquad::KeyCode;

use super::keys::Keys;
#[cfg(target_os = "linux")]
use super::{button::TYPING_KEYS, x11::X11Input};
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
        if !self.is_read_elsewhere(Some(key)) {
            self.keys.press(key);
        }
    }

    pub fn key_up(&mut self, key: KeyCode) {
        if !self.is_read_elsewhere(Some(key)) {
            self.keys.release(key);
        }
    }

    pub fn mouse_moved(&mut self, counts: Vec2) {
        if !self.is_read_elsewhere(None) {
            self.keys.motion += counts;
        }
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
    pub fn poll(&mut self, window_width: f32, dt: Duration) {
        let Some(x11) = &mut self.x11 else { return };
        match x11.poll(&mut self.keys, window_width, dt).inspect_err(warn) {
            Ok(counts) => self.keys.motion += counts,
            Err(_) => self.x11 = None,
        }
    }

    /// `None` stands for the mouse's movement.
    fn is_read_elsewhere(&self, key: Option<KeyCode>) -> bool {
        self.x11.is_some() && key.is_none_or(|key| TYPING_KEYS.contains(&key))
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

    pub fn poll(&mut self, _window_width: f32, _dt: Duration) {}

    fn is_read_elsewhere(&self, _key: Option<KeyCode>) -> bool {
        false
    }
}
