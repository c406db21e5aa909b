//! The menu behind Esc, for the mouse or the arrows.

use glam::{Vec2, vec2};
use miniquad::{KeyCode, MouseButton};

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use super::status::keycap;
use crate::preferences::{FOV_DEGREES, Preferences};
use crate::window::keys::Keys;
use crate::window::palette::{ACCENT, INK, MUTED, TEXT};
use crate::window::setup::Options;

/// The slider for sensitivity doubles it in this many steps.
const STEPS_TO_DOUBLE: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Stay,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Row {
    Resume,
    Slider(Slider),
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slider {
    Sensitivity,
    FieldOfView,
    Volume,
}

const ROWS: [Row; 5] = [
    Row::Resume,
    Row::Slider(Slider::Sensitivity),
    Row::Slider(Slider::FieldOfView),
    Row::Slider(Slider::Volume),
    Row::Quit,
];

impl Slider {
    /// The least, the present and the greatest value, in presses of an arrow.
    fn steps(self, options: &Options) -> [f32; 3] {
        match self {
            Slider::Sensitivity => {
                [0.125, options.sensitivity, 8.0].map(|it| it.log2() * STEPS_TO_DOUBLE)
            }
            Slider::FieldOfView => {
                [*FOV_DEGREES.start(), options.fov_degrees, *FOV_DEGREES.end()].map(|it| it / 5.0)
            }
            Slider::Volume => [0.0, options.volume, 1.0].map(|it| it * 20.0),
        }
    }

    fn at(self, step: f32) -> Preferences {
        let mut chosen = Preferences::default();
        match self {
            Slider::Sensitivity => {
                chosen.sensitivity =
                    Some(((step / STEPS_TO_DOUBLE).exp2() * 100.0).round() / 100.0);
            }
            Slider::FieldOfView => chosen.fov_degrees = Some(step * 5.0),
            Slider::Volume => chosen.volume = Some(step / 20.0),
        }
        chosen
    }

    fn label_and_value(self, options: &Options) -> (&'static str, String) {
        match self {
            Slider::Sensitivity => ("Sensitivity", format!("{:.2}", options.sensitivity)),
            Slider::FieldOfView => ("Field of view", format!("{:.0}°", options.fov_degrees)),
            Slider::Volume => ("Volume", format!("{:.0}%", options.volume * 100.0)),
        }
    }
}

fn row_area(canvas: &Canvas, index: usize) -> Rect {
    let centre = canvas.size() / 2.0;
    Rect::new(centre.x - 220.0, centre.y - 100.0 + 56.0 * index as f32, 440.0, 46.0)
}

fn track(row: Rect) -> Rect {
    Rect::new(row.x + 160.0, row.centre().y - 3.5, 190.0, 7.0)
}

#[derive(Default)]
pub struct Menu {
    /// The selected row, while it is open.
    selected: Option<usize>,
    is_dragging: bool,
    pointer: Vec2,
    unsaved: Option<Preferences>,
}

impl Menu {
    pub fn is_open(&self) -> bool {
        self.selected.is_some()
    }

    /// What was changed since the last call. A slider is given only once it has been let go.
    pub fn take_changes(&mut self) -> Option<Preferences> {
        self.unsaved.take_if(|_| !self.is_dragging)
    }

    pub fn read(&mut self, keys: &mut Keys, options: &mut Options, canvas: &Canvas) -> Choice {
        // A click from before the menu opened was a shot, not a choice.
        let clicked = self.is_open() && keys.pressed(MouseButton::Left);
        if keys.pressed(KeyCode::Escape) {
            self.selected = self.selected.xor(Some(0));
        }
        let pointer = canvas.in_units(keys.pointer);
        let has_moved = std::mem::replace(&mut self.pointer, pointer) != pointer;
        let was_dragging = std::mem::take(&mut self.is_dragging);
        let Some(selected) = self.selected else { return Choice::Stay };
        // The letter quits wherever the layout has it, and so does its usual place.
        if keys.pressed(KeyCode::Q) || keys.typed.contains(&'q') {
            return Choice::Quit;
        }

        let hovered = (0..ROWS.len()).find(|&index| row_area(canvas, index).contains(pointer));
        let arrows = |less, more| isize::from(keys.pressed(more)) - isize::from(keys.pressed(less));
        let stepped =
            (selected + ROWS.len()).wrapping_add_signed(arrows(KeyCode::Up, KeyCode::Down));
        let pointed = hovered.filter(|_| clicked || has_moved && !was_dragging);
        let selected = *self.selected.insert(pointed.unwrap_or(stepped % ROWS.len()));
        let is_chosen = clicked || keys.pressed(KeyCode::Enter) || keys.pressed(KeyCode::KpEnter);
        match if clicked && hovered.is_none() { Row::Resume } else { ROWS[selected] } {
            Row::Quit if is_chosen => return Choice::Quit,
            Row::Resume if is_chosen => {
                self.selected = None;
                keys.swallow(MouseButton::Left);
                keys.swallow(KeyCode::Enter);
                keys.swallow(KeyCode::KpEnter);
            }
            Row::Slider(slider) => {
                let track = track(row_area(canvas, selected));
                let share = (pointer.x - track.x) / track.w;
                let is_dragged = was_dragging || clicked && (-0.1..1.1).contains(&share);
                self.is_dragging = is_dragged && keys.held(MouseButton::Left);
                let [least, now, most] = slider.steps(options);
                let step = match arrows(KeyCode::Left, KeyCode::Right) {
                    _ if self.is_dragging => least + (most - least) * share,
                    0 => return Choice::Stay,
                    // The config can set a value beyond the end of the slider.
                    ..0 if now < least => return Choice::Stay,
                    1.. if now > most => return Choice::Stay,
                    steps => now + steps as f32,
                };
                let chosen = slider.at(step.round().clamp(least, most));
                options.apply(chosen);
                self.unsaved = Some(chosen.or(self.unsaved.unwrap_or_default()));
            }
            Row::Resume | Row::Quit => {}
        }
        Choice::Stay
    }

    pub fn draw(&self, canvas: &mut Canvas, options: &Options) {
        let Some(selected) = self.selected else { return };
        let size = canvas.size();
        canvas.rect(Rect::new(0.0, 0.0, size.x, size.y), INK.with_alpha(0.75));
        canvas.text("HINDSIGHT", size / 2.0 - vec2(0.0, 165.0), pen(64.0).centred());
        for (index, row) in ROWS.into_iter().enumerate() {
            let area = row_area(canvas, index);
            let fill =
                if index == selected { ACCENT.with_alpha(0.4) } else { TEXT.with_alpha(0.14) };
            // Opaque, so that the HUD's text does not show through a row's own.
            canvas.rounded(area, 7.0, INK);
            canvas.rounded(area, 7.0, fill);
            let start = vec2(area.x + 14.0, area.centre().y);
            if let Row::Slider(slider) = row {
                let (name, value) = slider.label_and_value(options);
                canvas.text(name, start, pen(17.0));
                canvas.text(&value, vec2(area.right() - 14.0, start.y), pen(17.0).right());
                let [least, now, most] = slider.steps(options);
                let share = ((now - least) / (most - least)).clamp(0.0, 1.0);
                let track = track(area);
                canvas.gauge(track, share, ACCENT);
                let knob = Rect::new(track.x + track.w * share - 8.0, start.y - 8.0, 16.0, 16.0);
                canvas.rounded(knob, 8.0, TEXT);
            } else {
                let (label, key) = if row == Row::Quit { ("Quit", "Q") } else { ("Resume", "Esc") };
                canvas.text(label, area.centre(), pen(20.0).centred());
                keycap(canvas, key, start);
            }
        }
        let below = row_area(canvas, ROWS.len()).point() + vec2(220.0, 12.0);
        canvas.text("↑ ↓ choose    ← → change", below, pen(13.0).colour(MUTED).centred());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::button::Button;

    #[derive(Default)]
    struct Window {
        menu: Menu,
        options: Options,
        keys: Keys,
    }

    impl Window {
        fn frame(&mut self, canvas: &Canvas) -> Choice {
            let choice = self.menu.read(&mut self.keys, &mut self.options, canvas);
            self.keys.end_frame();
            choice
        }

        fn tap(&mut self, canvas: &Canvas, button: impl Into<Button> + Copy) -> Choice {
            self.keys.press(button);
            self.keys.release(button);
            self.frame(canvas)
        }
    }

    #[test]
    fn q_quits_only_from_the_menu_and_the_click_that_resumes_fires_nothing() {
        let canvas = Canvas::new();
        let mut window = Window::default();
        assert_eq!(window.tap(&canvas, KeyCode::Q), Choice::Stay);
        window.tap(&canvas, KeyCode::Escape);
        assert!(window.menu.is_open());
        window.keys.press(MouseButton::Left);
        assert_eq!(window.frame(&canvas), Choice::Stay);
        assert!(!window.menu.is_open() && !window.keys.held(MouseButton::Left));
        window.tap(&canvas, KeyCode::Escape);
        assert_eq!(window.tap(&canvas, KeyCode::Q), Choice::Quit);
    }

    #[test]
    fn the_arrows_and_a_drag_change_a_setting_and_only_what_changed_is_saved() {
        let canvas = Canvas::new();
        let mut window = Window::default();
        for key in [KeyCode::Escape, KeyCode::Down, KeyCode::Down, KeyCode::Right] {
            window.tap(&canvas, key);
        }
        let none = Preferences::default();
        assert_eq!(
            window.menu.take_changes(),
            Some(Preferences { fov_degrees: Some(100.0), ..none })
        );

        window.keys.pointer = track(row_area(&canvas, 3)).centre();
        window.keys.press(MouseButton::Left);
        window.frame(&canvas);
        assert_eq!((window.options.volume, window.menu.take_changes()), (0.5, None));
        // A drag keeps its slider, even over another row.
        window.keys.pointer = row_area(&canvas, 1).point();
        window.frame(&canvas);
        window.keys.release(MouseButton::Left);
        window.frame(&canvas);
        assert_eq!(window.menu.take_changes(), Some(Preferences { volume: Some(0.0), ..none }));
        assert_eq!(window.options.sensitivity, 1.0);
    }

    #[test]
    fn every_step_of_every_slider_is_allowed_in_the_file_and_is_found_again() {
        for slider in [Slider::Sensitivity, Slider::FieldOfView, Slider::Volume] {
            let mut options = Options::default();
            let [least, _, most] = slider.steps(&options);
            for step in (least as i16..=most as i16).map(f32::from) {
                options.apply(slider.at(step).check().unwrap());
                assert_eq!(slider.steps(&options)[1].round(), step, "{slider:?}");
            }
        }
    }
}
