//! What playing and watching share: the key help, brief notices and the menu behind Esc.

use std::time::Duration;

use glam::vec2;
use miniquad::KeyCode;

use super::canvas::{Canvas, pen};
use super::menu::{Choice, Menu};
use super::rect::Rect;
use super::status::{MARGIN, keycap, keycap_width};
use crate::bindings::Control;
use crate::window::keys::Keys;
use crate::window::palette::{ACCENT, MUTED};
use crate::window::setup::Options;

const FIRST_HELP: Duration = Duration::from_secs(15);
const NOTICE: Duration = Duration::from_millis(2500);
const HELP_LINE: f32 = 19.5;

/// Keys, and what they do.
pub type Help = Vec<(String, &'static str)>;

pub struct Overlays {
    help: fn(&Keys) -> Help,
    help_left: Duration,
    notice: String,
    notice_left: Duration,
    menu: Menu,
}

impl Overlays {
    pub fn new(help: fn(&Keys) -> Help) -> Overlays {
        let (notice, notice_left, menu) = Default::default();
        Overlays { help, help_left: FIRST_HELP, notice, notice_left, menu }
    }

    pub fn in_menu(&self) -> bool {
        self.menu.is_open()
    }

    pub fn announce(&mut self, notice: String) {
        self.notice = notice;
        self.notice_left = NOTICE;
    }

    pub fn read(
        &mut self,
        keys: &mut Keys,
        options: &mut Options,
        canvas: &Canvas,
        dt: Duration,
    ) -> Choice {
        self.help_left = self.help_left.saturating_sub(dt);
        self.notice_left = self.notice_left.saturating_sub(dt);
        if keys.pressed(KeyCode::F1) || keys.pressed(KeyCode::H) && !keys.is_bound(KeyCode::H) {
            self.help_left = if self.help_left.is_zero() { Duration::MAX } else { Duration::ZERO };
        }
        let choice = self.menu.read(keys, options, canvas);
        if let Some(changes) = self.menu.take_changes()
            && let Some(path) = &options.preferences_file
            && let Err(error) = changes.save(path)
        {
            tracing::warn!("the menu's settings are not saved in {path:?}: {error}");
            self.announce("The settings could not be saved".into());
        }
        choice
    }

    pub fn draw(&self, canvas: &mut Canvas, keys: &Keys, options: &Options) {
        let size = canvas.size();
        self.menu.draw(canvas, options);
        if self.in_menu() || (!self.help_left.is_zero() && !keys.control_held(Control::Scoreboard))
        {
            draw_help(canvas, &(self.help)(keys));
        }
        if !self.notice_left.is_zero() {
            let width = canvas.measure(&self.notice, pen(16.0)) + 36.0;
            let area = Rect::new((size.x - width) / 2.0, size.y - 160.0, width, 34.0);
            canvas.panel(area);
            canvas.text(&self.notice, area.centre(), pen(16.0).centred());
        }
    }
}

fn draw_help(canvas: &mut Canvas, help: &Help) {
    let caps = help.iter().map(|(key, _)| keycap_width(canvas, key)).fold(0.0, f32::max) + 10.0;
    let area = Rect::new(MARGIN, 142.0, caps + 160.0, help.len() as f32 * HELP_LINE + 40.0);
    canvas.panel(area);
    let mut at = area.point() + vec2(12.0, 19.0);
    canvas.text("CONTROLS", at, pen(12.0).colour(ACCENT));
    at.y += 4.0;
    for (key, effect) in help {
        at.y += HELP_LINE;
        keycap(canvas, key, at);
        canvas.text(effect, at + vec2(caps, 0.0), pen(12.0).colour(MUTED));
    }
}
