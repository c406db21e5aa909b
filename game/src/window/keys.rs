//! The keyboard and the mouse, as they were during one frame.

use std::collections::{HashMap, HashSet};

use glam::Vec2;
use miniquad::KeyCode;

use super::button::Button;
use crate::bindings::{Bindings, Control};

#[derive(Default)]
pub struct Keys {
    down: HashSet<Button>,
    pressed: HashSet<Button>,
    /// Counts of the mouse, right and down.
    pub motion: Vec2,
    /// In pixels.
    pub pointer: Vec2,
    /// The characters that the layout gave in this frame.
    pub typed: Vec<char>,
    /// What the layout has on each typing key, where that is known.
    pub layout: HashMap<Button, char>,
    bound: Vec<(Button, Control)>,
}

impl Keys {
    pub fn new(bindings: &Bindings) -> Keys {
        let bound = bindings.iter().map(|(key, control)| (key.into(), control));
        Keys { bound: bound.collect(), ..Keys::default() }
    }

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
        self.typed.clear();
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

    /// For the free camera, whose keys are fixed: right and forward, from WASD, no longer than 1.
    pub fn stick(&self) -> Vec2 {
        Vec2::new(self.axis(KeyCode::A, KeyCode::D), self.axis(KeyCode::S, KeyCode::W))
            .clamp_length_max(1.0)
    }

    pub fn shift(&self) -> bool {
        self.held(KeyCode::LeftShift) || self.held(KeyCode::RightShift)
    }

    pub fn buttons(&self, control: Control) -> impl Iterator<Item = Button> {
        self.bound.iter().filter(move |it| it.1 == control).map(|it| it.0)
    }

    pub fn is_bound(&self, button: impl Into<Button>) -> bool {
        let button = button.into();
        self.bound.iter().any(|it| it.0 == button)
    }

    pub fn control_pressed(&self, control: Control) -> bool {
        self.buttons(control).any(|button| self.pressed(button))
    }

    pub fn control_held(&self, control: Control) -> bool {
        self.buttons(control).any(|button| self.held(button))
    }

    /// What the player's keyboard has on these keys, with `between` between them.
    pub fn labels<B: Into<Button>>(
        &self,
        buttons: impl IntoIterator<Item = B>,
        between: &str,
    ) -> String {
        let label =
            |button: Button| self.layout.get(&button).map_or(button.label(), char::to_string);
        let mut labels: Vec<_> = buttons.into_iter().map(|button| label(button.into())).collect();
        labels.dedup();
        labels.join(between)
    }

    /// The label of the control's first key.
    pub fn label(&self, control: Control) -> String {
        self.labels(self.buttons(control).next(), "")
    }
}

#[cfg(test)]
mod tests {
    use miniquad::MouseButton;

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
