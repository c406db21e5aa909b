//! The glyph atlas. Each letter is rasterised into it when it is first needed.

use std::collections::HashMap;

use fontdue::{Font, FontSettings, Metrics};

use crate::window::gpu::{ATLAS_TEXELS, Gpu};

/// The atlas begins with a solid square, for shapes that are not letters.
const SOLID_TEXELS: usize = 4;
pub const SOLID_UV: [f32; 2] = [2.0, 2.0];

#[derive(Clone, Copy)]
pub struct Glyph {
    pub corner: [usize; 2],
    pub metrics: Metrics,
}

pub struct Glyphs {
    font: Font,
    placed: HashMap<(char, u16), Glyph>,
    /// The corner, width and pixels of each glyph that has not been uploaded yet.
    unsent: Vec<([usize; 2], usize, Vec<u8>)>,
    next: [usize; 2],
    row_height: usize,
    full: bool,
}

impl Glyphs {
    pub fn new() -> Glyphs {
        let font = Font::from_bytes(dejavu::sans_condensed::bold(), FontSettings::default());
        Glyphs {
            font: font.expect("the built-in font is valid"),
            placed: HashMap::new(),
            unsent: vec![([0, 0], SOLID_TEXELS, vec![255; SOLID_TEXELS * SOLID_TEXELS])],
            next: [SOLID_TEXELS, 0],
            row_height: SOLID_TEXELS,
            full: false,
        }
    }

    pub fn advance(&self, letter: char, pixels: u16) -> f32 {
        self.font.metrics(letter, pixels.into()).advance_width
    }

    /// Returns `None` for whitespace, and for new glyphs during the rest of a frame in which the
    /// atlas filled up.
    pub fn get(&mut self, letter: char, pixels: u16) -> Option<Glyph> {
        if let Some(glyph) = self.placed.get(&(letter, pixels)) {
            return Some(*glyph);
        }
        let (metrics, coverage) = self.font.rasterize(letter, pixels.into());
        if coverage.is_empty() || metrics.width > ATLAS_TEXELS {
            return None;
        }
        if self.next[0] + metrics.width > ATLAS_TEXELS {
            self.next = [0, self.next[1] + std::mem::take(&mut self.row_height)];
        }
        self.full |= self.next[1] + metrics.height > ATLAS_TEXELS;
        if self.full {
            return None;
        }
        let glyph = Glyph { corner: self.next, metrics };
        self.next[0] += metrics.width;
        self.row_height = self.row_height.max(metrics.height);
        self.unsent.push((glyph.corner, metrics.width, coverage));
        self.placed.insert((letter, pixels), glyph);
        Some(glyph)
    }

    /// Sends this frame's new letters. A full atlas starts again empty in the next frame.
    pub fn flush(&mut self, gpu: &mut Gpu) {
        for (corner, width, coverage) in self.unsent.drain(..) {
            gpu.write_atlas(corner, width, &coverage);
        }
        if std::mem::take(&mut self.full) {
            self.placed.clear();
            self.next = [SOLID_TEXELS, 0];
            self.row_height = SOLID_TEXELS;
        }
    }
}
