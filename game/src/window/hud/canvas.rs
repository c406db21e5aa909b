//! Flat shapes and text, in units that make the picture at least 1180 by 720.

use std::f32::consts::FRAC_PI_2;
use std::ops::Range;

use glam::{Vec2, vec2};

use super::glyphs::{Glyphs, SOLID_UV};
use super::rect::Rect;
use crate::window::colour::Colour;
use crate::window::gpu::{Gpu, Mesh, SpriteVertex};
use crate::window::palette::{INK, TEXT};

/// Text beyond this is cut, whatever room there is.
const MAX_LETTERS: usize = 200;

/// The style of a piece of text.
#[derive(Clone, Copy)]
pub struct Pen {
    size: f32,
    colour: Colour,
    /// The horizontal alignment: 0 for left, 0.5 for centred and 1 for right.
    anchor: f32,
    room: f32,
}

pub fn pen(size: f32) -> Pen {
    Pen { size, colour: TEXT, anchor: 0.0, room: f32::INFINITY }
}

impl Pen {
    pub fn colour(self, colour: Colour) -> Pen {
        Pen { colour, ..self }
    }

    pub fn centred(self) -> Pen {
        Pen { anchor: 0.5, ..self }
    }

    pub fn right(self) -> Pen {
        Pen { anchor: 1.0, ..self }
    }

    /// Ends text that is wider than `room` with an ellipsis.
    pub fn within(self, room: f32) -> Pen {
        Pen { room, ..self }
    }
}

pub struct Canvas {
    mesh: Mesh<SpriteVertex>,
    glyphs: Glyphs,
    pixels: Vec2,
    /// Pixels in a unit.
    scale: f32,
}

impl Canvas {
    pub fn new() -> Canvas {
        let pixels = vec2(1280.0, 720.0);
        Canvas { mesh: Mesh::default(), glyphs: Glyphs::new(), pixels, scale: 1.0 }
    }

    pub fn begin(&mut self, pixels: Vec2) {
        self.mesh.clear();
        self.pixels = pixels;
        self.scale = (pixels / vec2(1180.0, 720.0)).min_element();
    }

    pub fn flush(&mut self, gpu: &mut Gpu) {
        self.glyphs.flush(gpu);
        gpu.draw_canvas(&self.mesh);
    }

    pub fn size(&self) -> Vec2 {
        self.in_units(self.pixels)
    }

    pub fn in_units(&self, pixels: Vec2) -> Vec2 {
        pixels / self.scale
    }

    /// A convex polygon with a colour at each corner.
    pub fn polygon(&mut self, corners: impl IntoIterator<Item = (Vec2, Colour)>) {
        let size = self.size();
        self.mesh.fan(corners.into_iter().map(|(at, colour)| vertex(at / size, SOLID_UV, colour)));
    }

    pub fn rect(&mut self, area: Rect, colour: Colour) {
        self.polygon(CORNERS.map(|corner| (area.point() + area.size() * corner, colour)));
    }

    pub fn rounded(&mut self, area: Rect, radius: f32, colour: Colour) {
        let radius = radius.min(area.w / 2.0).min(area.h / 2.0);
        self.polygon(CORNERS.into_iter().zip(2u8..).flat_map(|(corner, quarter)| {
            let centre = area.point() + radius + (area.size() - 2.0 * radius) * corner;
            (0..=4u8).map(move |step| {
                let angle = (f32::from(quarter) + f32::from(step) / 4.0) * FRAC_PI_2;
                (centre + Vec2::from_angle(angle) * radius, colour)
            })
        }));
    }

    /// A dark background for text.
    pub fn panel(&mut self, area: Rect) {
        self.rounded(area, 7.0, INK.with_alpha(0.66));
    }

    /// A bar that is filled to `share`.
    pub fn gauge(&mut self, area: Rect, share: f32, colour: Colour) {
        self.rounded(area, 2.0, TEXT.with_alpha(0.2));
        self.rounded(Rect { w: area.w * share.clamp(0.0, 1.0), ..area }, 2.0, colour);
    }

    /// Its edges fade over a pixel, so that it is smooth at any angle.
    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, colour: Colour) {
        let across = (to - from).normalize_or_zero().perp();
        let core = (width - 1.0 / self.scale).max(0.0) / 2.0;
        let edge = core + 1.0 / self.scale;
        let clear = colour.with_alpha(0.0);
        for strip in [(-edge, clear), (-core, colour), (core, colour), (edge, clear)].windows(2) {
            let corners = [(from, strip[0]), (to, strip[0]), (to, strip[1]), (from, strip[1])];
            self.polygon(corners.map(|(end, (side, colour))| (end + across * side, colour)));
        }
    }

    /// Angles run clockwise from straight up.
    pub fn arc(
        &mut self,
        centre: Vec2,
        radius: f32,
        angles: Range<f32>,
        width: f32,
        colour: Colour,
    ) {
        let sweep = angles.end - angles.start;
        let steps = (sweep * 8.0).ceil().clamp(1.0, 64.0) as u8;
        let at = |step: u8| {
            let angle = angles.start + sweep * f32::from(step) / f32::from(steps);
            centre + Vec2::from_angle(angle - FRAC_PI_2) * radius
        };
        for step in 0..steps {
            self.line(at(step), at(step + 1), width, colour);
        }
    }

    pub fn measure(&self, text: &str, pen: Pen) -> f32 {
        self.lay_out(text, pen).1 / self.scale
    }

    /// Draws one line of text, centred vertically on `at`, and returns its width.
    pub fn text(&mut self, text: &str, at: Vec2, pen: Pen) -> f32 {
        let (letters, width) = self.lay_out(text, pen);
        let pixels = self.letter_pixels(pen);
        let start = (at * self.scale + vec2(-width * pen.anchor, f32::from(pixels) * 0.36)).round();
        let shadow = (Vec2::splat(self.scale.round()), INK.with_alpha(pen.colour.a * 0.7));
        for (shift, colour) in [shadow, (Vec2::ZERO, pen.colour)] {
            for &(letter, x) in &letters {
                let Some(glyph) = self.glyphs.get(letter, pixels) else { continue };
                let size = vec2(glyph.metrics.width as f32, glyph.metrics.height as f32);
                let bearing = vec2(glyph.metrics.xmin as f32, -glyph.metrics.ymin as f32 - size.y);
                let top_left = start + shift + bearing + vec2(x.round(), 0.0);
                let texel = Vec2::from(glyph.corner.map(|n| n as f32));
                self.mesh.fan(CORNERS.map(|corner| {
                    let at = (top_left + size * corner) / self.pixels;
                    vertex(at, (texel + size * corner).into(), colour)
                }));
            }
        }
        width / self.scale
    }

    fn letter_pixels(&self, pen: Pen) -> u16 {
        (pen.size * self.scale).round().max(1.0) as u16
    }

    /// Each letter with its distance from the start, and the whole width, in pixels.
    fn lay_out(&self, text: &str, pen: Pen) -> (Vec<(char, f32)>, f32) {
        let pixels = self.letter_pixels(pen);
        let room = pen.room * self.scale;
        let mut letters = Vec::new();
        let mut width = 0.0;
        for letter in text.chars().take(MAX_LETTERS).filter(|letter| !letter.is_control()) {
            letters.push((letter, width));
            width += self.glyphs.advance(letter, pixels);
        }
        if width > room {
            let ellipsis = self.glyphs.advance('…', pixels);
            while width + ellipsis > room
                && let Some((_, start)) = letters.pop()
            {
                width = start;
            }
            letters.push(('…', width));
            width += ellipsis;
        }
        (letters, width)
    }
}

/// Of a unit square, clockwise from the top left.
pub const CORNERS: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];

/// `share` runs from 0 at the picture's top left to 1 at its bottom right.
fn vertex(share: Vec2, uv: [f32; 2], colour: Colour) -> SpriteVertex {
    let position = [share.x * 2.0 - 1.0, 1.0 - share.y * 2.0, 0.0];
    SpriteVertex { position, uv, colour: colour.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_stays_within_its_room() {
        let mut canvas = Canvas::new();
        let pen = pen(16.0).within(120.0);
        for name in ["W".repeat(5000), "Żółć Ωμέγα Игрок 玩家 🎯\n\u{202e}".repeat(3)]
        {
            let width = canvas.text(&name, Vec2::ZERO, pen);
            assert!((90.0..=120.0).contains(&width), "{width}");
            assert_eq!(canvas.lay_out(&name, pen).0.last().unwrap().0, '…');
        }
        assert_eq!(canvas.lay_out("short", pen).0.len(), 5);
    }
}
