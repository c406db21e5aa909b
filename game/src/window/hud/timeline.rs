//! The playback position in a recording, and the seek bar that shows and moves it.

use std::time::Duration;

use glam::vec2;
use miniquad::{KeyCode, MouseButton};

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use super::status::{MARGIN, clock};
use crate::window::keys::Keys;
use crate::window::palette::{ACCENT, MUTED, TEXT};

const SEEK: Duration = Duration::from_secs(5);
/// A frame's time is capped at this, so that playback does not skip ahead after a slow seek.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Timeline {
    at: Duration,
    paused: bool,
    /// The speed, as a power of two.
    doublings: i32,
    dragging: bool,
}

/// The panel and its bar, between the health and the ammo.
fn layout(canvas: &Canvas) -> (Rect, Rect) {
    let size = canvas.size();
    let panel =
        Rect::new(MARGIN + 242.0, size.y - MARGIN - 68.0, size.x - 2.0 * MARGIN - 484.0, 68.0);
    (panel, Rect::new(panel.x + 16.0, panel.y + 46.0, panel.w - 32.0, 7.0))
}

impl Timeline {
    pub fn paused_at(at: Duration) -> Timeline {
        Timeline { at, paused: true, ..Timeline::default() }
    }

    pub fn at(&self) -> Duration {
        self.at
    }

    /// Applies this frame's keys. Returns how much of the recording was played, or `None` after a
    /// seek.
    pub fn advance(
        &mut self,
        keys: &Keys,
        canvas: &Canvas,
        dt: Duration,
        length: Duration,
        tick: Duration,
    ) -> Option<Duration> {
        let before = self.at;
        let step = keys.pressed(KeyCode::Period);
        self.paused ^= keys.pressed(KeyCode::Space);
        self.paused |= step || keys.pressed(KeyCode::Comma);
        let change = i32::from(keys.pressed(KeyCode::Up)) - i32::from(keys.pressed(KeyCode::Down));
        self.doublings = (self.doublings + change).clamp(-4, 3);

        let (panel, bar) = layout(canvas);
        let pointer = canvas.in_units(keys.pointer);
        self.dragging &= keys.held(MouseButton::Left);
        self.dragging |= keys.pressed(MouseButton::Left) && panel.contains(pointer);
        let under_pointer = length.mul_f32(((pointer.x - bar.x) / bar.w).clamp(0.0, 1.0));
        let jumps = [
            (self.dragging, under_pointer),
            (keys.pressed(KeyCode::Comma), before.saturating_sub(tick)),
            (keys.pressed(KeyCode::Left), before.saturating_sub(SEEK)),
            (keys.pressed(KeyCode::Right), before + SEEK),
            (keys.pressed(KeyCode::Home), Duration::ZERO),
            (keys.pressed(KeyCode::End), length),
            (keys.pressed(KeyCode::Space) && !self.paused && before >= length, Duration::ZERO),
        ];
        if let Some((_, to)) = jumps.into_iter().find(|(asked, _)| *asked) {
            self.at = to.min(length);
            return None;
        }
        let played = match (step, self.paused) {
            (true, _) => tick,
            (_, true) => Duration::ZERO,
            _ => dt.min(LONGEST_FRAME).mul_f64(2f64.powi(self.doublings)),
        };
        self.at = (before + played).min(length);
        self.paused |= self.at == length;
        self.at.checked_sub(before)
    }

    pub fn draw(&self, canvas: &mut Canvas, length: Duration, eyes: Option<&str>) {
        let (panel, bar) = layout(canvas);
        canvas.panel(panel);
        let share = if length.is_zero() { 0.0 } else { self.at.div_duration_f32(length) };
        canvas.gauge(bar, share, ACCENT);
        canvas.rounded(Rect::new(bar.x + bar.w * share - 7.0, bar.y - 3.5, 14.0, 14.0), 7.0, TEXT);

        let y = panel.y + 22.0;
        let speed = match self.doublings {
            slow @ ..0 => format!("1/{}×", 1 << -slow),
            fast => format!("{}×", 1 << fast),
        };
        let state = format!("{}  {speed}", if self.paused { "PAUSED" } else { "▶" });
        canvas.text(&state, vec2(bar.x, y), pen(15.0).colour(ACCENT));
        let now = clock(self.at.as_secs());
        let all = clock(length.as_secs());
        let time = format!("{now}.{:03} / {all}", self.at.subsec_millis());
        canvas.text(&time, vec2(bar.centre().x - 60.0, y), pen(15.0));
        let view = eyes.map_or("Free camera".into(), |name| format!("Eyes of {name}"));
        canvas.text(&view, vec2(bar.right(), y), pen(15.0).colour(MUTED).right().within(210.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_step_seek_and_change_speed_within_the_recording() {
        let canvas = Canvas::new();
        let mut timeline = Timeline::default();
        let ms = Duration::from_millis;
        let mut tap = |key: KeyCode| {
            let mut keys = Keys::default();
            keys.press(key);
            let played = timeline.advance(&keys, &canvas, ms(100), ms(8000), ms(20));
            (timeline.at().as_millis(), played.is_some())
        };
        assert_eq!(tap(KeyCode::Up), (200, true));
        assert_eq!(tap(KeyCode::Period), (220, true));
        assert_eq!(tap(KeyCode::X), (220, true), "a step pauses");
        assert_eq!(tap(KeyCode::Comma), (200, false));
        assert_eq!(tap(KeyCode::Left), (0, false));
        assert_eq!(tap(KeyCode::Right), (5000, false));
        assert_eq!(tap(KeyCode::Right), (8000, false));
        assert_eq!(tap(KeyCode::Space), (0, false), "playing from the end starts again");
    }
}
