//! What playing and watching share: the key help, brief notices and the menu behind Esc.

use std::time::Duration;

use glam::vec2;
use miniquad::{KeyCode, MouseButton};

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use super::status::{MARGIN, keycap};
use crate::window::keys::Keys;
use crate::window::palette::{ACCENT, INK, MUTED, TEXT};

const FIRST_HELP: Duration = Duration::from_secs(15);
const NOTICE: Duration = Duration::from_millis(2500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Stay,
    Quit,
}

pub struct Overlays {
    help: &'static [(&'static str, &'static str)],
    help_left: Duration,
    notice: String,
    notice_left: Duration,
    menu: bool,
}

/// Resume, then Quit.
fn buttons(canvas: &Canvas) -> [Rect; 2] {
    let centre = canvas.size() / 2.0;
    [0.0, 56.0].map(|down| Rect::new(centre.x - 130.0, centre.y + down, 260.0, 46.0))
}

impl Overlays {
    pub fn new(help: &'static [(&'static str, &'static str)]) -> Overlays {
        let (notice, notice_left) = Default::default();
        Overlays { help, help_left: FIRST_HELP, notice, notice_left, menu: false }
    }

    pub fn in_menu(&self) -> bool {
        self.menu
    }

    pub fn announce(&mut self, notice: String) {
        (self.notice, self.notice_left) = (notice, NOTICE);
    }

    pub fn read(&mut self, keys: &mut Keys, canvas: &Canvas, dt: Duration) -> Choice {
        self.help_left = self.help_left.saturating_sub(dt);
        self.notice_left = self.notice_left.saturating_sub(dt);
        if keys.pressed(KeyCode::F1) || keys.pressed(KeyCode::H) {
            self.help_left = if self.help_left.is_zero() { Duration::MAX } else { Duration::ZERO };
        }
        // A click from before the menu opened was a shot, not a choice.
        let clicked = self.menu && keys.pressed(MouseButton::Left);
        self.menu ^= keys.pressed(KeyCode::Escape);
        let on_quit = buttons(canvas)[1].contains(canvas.in_units(keys.pointer));
        if self.menu && (keys.pressed(KeyCode::Q) || (clicked && on_quit)) {
            return Choice::Quit;
        }
        if clicked {
            self.menu = false;
            keys.swallow(MouseButton::Left);
        }
        Choice::Stay
    }

    pub fn draw(&self, canvas: &mut Canvas, keys: &Keys) {
        let size = canvas.size();
        if self.menu {
            draw_menu(canvas, keys);
        }
        if self.menu || (!self.help_left.is_zero() && !keys.held(KeyCode::Tab)) {
            self.draw_help(canvas);
        }
        if !self.notice_left.is_zero() {
            let width = canvas.measure(&self.notice, pen(16.0)) + 36.0;
            let area = Rect::new((size.x - width) / 2.0, size.y - 160.0, width, 34.0);
            canvas.panel(area);
            canvas.text(&self.notice, area.centre(), pen(16.0).centred());
        }
    }

    fn draw_help(&self, canvas: &mut Canvas) {
        let area = Rect::new(MARGIN, 142.0, 250.0, self.help.len() as f32 * 20.5 + 40.0);
        canvas.panel(area);
        let mut at = area.point() + vec2(12.0, 19.0);
        canvas.text("CONTROLS", at, pen(12.0).colour(ACCENT));
        at.y += 4.0;
        for (key, effect) in self.help {
            at.y += 20.5;
            keycap(canvas, key, at);
            canvas.text(effect, at + vec2(90.0, 0.0), pen(12.0).colour(MUTED));
        }
    }
}

fn draw_menu(canvas: &mut Canvas, keys: &Keys) {
    let size = canvas.size();
    canvas.rect(Rect::new(0.0, 0.0, size.x, size.y), INK.with_alpha(0.75));
    canvas.text("HINDSIGHT", size / 2.0 - vec2(0.0, 70.0), pen(64.0).centred());
    for (area, (label, key)) in buttons(canvas).into_iter().zip([("Resume", "Esc"), ("Quit", "Q")])
    {
        let hovered = area.contains(canvas.in_units(keys.pointer));
        canvas.rounded(
            area,
            7.0,
            if hovered { ACCENT.with_alpha(0.5) } else { TEXT.with_alpha(0.14) },
        );
        canvas.text(label, area.centre(), pen(20.0).centred());
        keycap(canvas, key, vec2(area.x + 14.0, area.centre().y));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn q_quits_only_from_the_menu_and_the_click_that_resumes_fires_nothing() {
        let (canvas, mut overlays) = (Canvas::new(), Overlays::new(&[]));
        let mut tap = |button: crate::window::keys::Button| {
            let mut keys = Keys::default();
            keys.press(button);
            let choice = overlays.read(&mut keys, &canvas, Duration::ZERO);
            (choice, overlays.in_menu(), keys.held(MouseButton::Left))
        };
        assert_eq!(tap(KeyCode::Q.into()), (Choice::Stay, false, false));
        assert_eq!(tap(KeyCode::Escape.into()), (Choice::Stay, true, false));
        assert_eq!(tap(MouseButton::Left.into()), (Choice::Stay, false, false));
        tap(KeyCode::Escape.into());
        assert_eq!(tap(KeyCode::Q.into()).0, Choice::Quit);
    }
}
