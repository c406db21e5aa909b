//! The screen that stands in for the match while there is no frame to paint.

use glam::vec2;

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use crate::frame::Status;
use crate::window::palette::{ACCENT, MUTED};

pub fn draw(canvas: &mut Canvas, status: Status) {
    let centre = canvas.size() / 2.0;
    canvas.text("HINDSIGHT", centre - vec2(0.0, 30.0), pen(64.0).centred());
    let words = match status {
        Status::Connecting => "Connecting…".into(),
        Status::Downloading { received_bytes, total_bytes } => {
            let [received, total] = [received_bytes, total_bytes].map(|it| it.div_ceil(1000));
            format!("Downloading the level: {received} of {total} kB")
        }
        Status::Loading | Status::Playing => "Loading the level…".into(),
        Status::Reconnecting => "The connection was lost. Reconnecting…".into(),
        Status::Disconnected => "Disconnected".into(),
    };
    canvas.text(&words, centre + vec2(0.0, 48.0), pen(18.0).colour(MUTED).centred());
    if let Status::Downloading { received_bytes, total_bytes } = status {
        let share = received_bytes as f32 / total_bytes.max(1) as f32;
        canvas.gauge(Rect::new(centre.x - 190.0, centre.y + 14.0, 380.0, 7.0), share, ACCENT);
    } else {
        canvas.rect(Rect::new(centre.x - 40.0, centre.y + 16.0, 80.0, 3.0), ACCENT);
    }
}
