//! Pixels, lines, captions and the PNG.

use std::io;

use hindsight_game::math::Vec3;
use nalgebra::Vector2;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};

/// Red, green and blue, each from 0 to 255.
pub(crate) type Colour = Vec3;

pub(crate) struct Canvas {
    width: usize,
    height: usize,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Canvas {
        Canvas::filled(width, height, Colour::zeros())
    }

    pub fn filled(width: usize, height: usize, colour: Colour) -> Canvas {
        Canvas { width, height, pixels: vec![colour; width * height] }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn blend(&mut self, x: usize, y: usize, colour: Colour, opacity: f32) {
        if x < self.width && y < self.height {
            let pixel = &mut self.pixels[y * self.width + x];
            *pixel = pixel.lerp(&colour, opacity);
        }
    }

    pub fn line(&mut self, [from, to]: [Vector2<f32>; 2], colour: Colour, opacity: f32) {
        // The limit matters only for a line that runs far outside the canvas.
        let steps = ((to - from).amax().ceil() as usize).clamp(1, self.width + self.height);
        for step in 0..=steps {
            let at = from.lerp(&to, step as f32 / steps as f32);
            if at.min() >= 0.0 {
                self.blend(at.x.round() as usize, at.y.round() as usize, colour, opacity);
            }
        }
    }

    pub fn disc(&mut self, centre: Vector2<f32>, radius: f32, colour: Colour) {
        let around = |middle: f32| (middle - radius) as usize..=(middle + radius + 1.0) as usize;
        for (x, y) in around(centre.y).flat_map(|y| around(centre.x).map(move |x| (x, y))) {
            let inside = radius + 0.5 - (Vector2::new(x as f32, y as f32) - centre).norm();
            self.blend(x, y, colour, inside.clamp(0.0, 1.0));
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
