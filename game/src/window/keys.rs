//! The keyboard and the mouse, as they were during one frame.

use std::collections::HashSet;

use glam::Vec2;
use miniquad::{KeyCode, MouseButton};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Button {
    Key(KeyCode),
    Mouse(MouseButton),
}

impl From<KeyCode> for Button {
    fn from(key: KeyCode) -> Button {
        Button::Key(key)
    }
}

impl From<MouseButton> for Button {
    fn from(button: MouseButton) -> Button {
        Button::Mouse(button)
    }
}

#[derive(Default)]
pub struct Keys {
    down: HashSet<Button>,
    pressed: HashSet<Button>,
    /// Counts of the mouse, right and down.
    pub motion: Vec2,
    /// In pixels.
    pub pointer: Vec2,
}

impl Keys {
    /// The system repeats a held key, which is no new press.
    pub fn press(&mut self, button: impl Into<Button>) {
        let button = button.into();
        if self.down.insert(button) {
            self.pressed.insert(button);
        }
    }

    pub fn release(&mut self, button: impl Into<Button>) {
        self.down.remove(&button.into());
    }

    /// Forgets a press that has had its effect, until the button goes down again.
    pub fn swallow(&mut self, button: impl Into<Button>) {
        let button = button.into();
        self.down.remove(&button);
        self.pressed.remove(&button);
    }

    pub fn release_all(&mut self) {
        self.down.clear();
    }

    pub fn end_frame(&mut self) {
        self.pressed.clear();
        self.motion = Vec2::ZERO;
    }

    pub fn pressed(&self, button: impl Into<Button>) -> bool {
        self.pressed.contains(&button.into())
    }

    /// Also true of a tap that began and ended within the frame.
    pub fn held(&self, button: impl Into<Button>) -> bool {
        let button = button.into();
        self.down.contains(&button) || self.pressed.contains(&button)
    }

    pub fn axis(&self, less: KeyCode, more: KeyCode) -> f32 {
        f32::from(self.held(more)) - f32::from(self.held(less))
    }

    /// Right and forward, from WASD, no longer than 1.
    pub fn stick(&self) -> Vec2 {
        Vec2::new(self.axis(KeyCode::A, KeyCode::D), self.axis(KeyCode::S, KeyCode::W))
            .clamp_length_max(1.0)
    }

    pub fn shift(&self) -> bool {
        self.held(KeyCode::LeftShift) || self.held(KeyCode::RightShift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tap_within_one_frame_is_held_for_that_frame_only() {
        let mut keys = Keys::default();
        keys.press(MouseButton::Left);
        keys.release(MouseButton::Left);
        assert!(keys.held(MouseButton::Left));
        keys.end_frame();
        assert!(!keys.held(MouseButton::Left));
    }

    #[test]
    fn a_repeating_key_is_pressed_once() {
        let mut keys = Keys::default();
        keys.press(KeyCode::F3);
        assert!(keys.pressed(KeyCode::F3));
        keys.end_frame();
        keys.press(KeyCode::F3);
        assert!(keys.held(KeyCode::F3) && !keys.pressed(KeyCode::F3));
    }
}
