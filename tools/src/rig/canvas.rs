//! Pixels, captions and the PNG.

use std::io;

use hindsight_game::math::Vec3;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};

/// Red, green and blue, each from 0 to 255.
pub(super) type Colour = Vec3;

pub(super) struct Canvas {
    width: usize,
    height: usize,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Canvas {
        Canvas { width, height, pixels: vec![Colour::zeros(); width * height] }
    }

    pub fn blend(&mut self, x: usize, y: usize, colour: Colour, opacity: f32) {
        if x < self.width && y < self.height {
            let pixel = &mut self.pixels[y * self.width + x];
            *pixel = pixel.lerp(&colour, opacity);
        }
    }

    pub fn caption(&mut self, mut left: usize, top: usize, text: &str, colour: Colour) {
        let glyph = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        for glyph in text.chars().filter_map(glyph) {
            for (y, row) in glyph.rows().enumerate() {
                for (x, &ink) in row.iter().enumerate() {
                    self.blend(left + x, top + y, colour, f32::from(ink) / 255.0);
                }
            }
            left += glyph.width();
        }
    }

    pub fn to_png(&self) -> io::Result<Vec<u8>> {
        let bytes: Vec<u8> = self.pixels.iter().flatten().map(|&level| level as u8).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Best);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        writer.finish()?;
        Ok(file)
    }
}
