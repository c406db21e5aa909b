//! A colour in sRGB, with its opacity.

use glam::Vec4;

/// Each part runs from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Colour {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    pub a: f32,
}

impl Colour {
    pub const fn new(r: f32, g: f32, b: f32, a: f32) -> Colour {
        Colour { r, g, b, a }
    }

    /// From `0xrrggbb`.
    pub const fn from_hex(hex: u32) -> Colour {
        let [_, r, g, b] = hex.to_be_bytes();
        Colour::new(r as f32 / 255.0, g as f32 / 255.0, b as f32 / 255.0, 1.0)
    }

    /// The hue is in turns.
    pub fn from_hsl(hue: f32, saturation: f32, lightness: f32) -> Colour {
        let swing = saturation * lightness.min(1.0 - lightness);
        let [r, g, b] = [0.0, 1.0 / 3.0, 2.0 / 3.0].map(|primary: f32| {
            let turns_away = 0.5 - ((hue - primary).rem_euclid(1.0) - 0.5).abs();
            lightness + swing * (3.0 - 12.0 * turns_away).clamp(-1.0, 1.0)
        });
        Colour::new(r, g, b, 1.0)
    }

    pub const fn with_alpha(self, a: f32) -> Colour {
        Colour { a, ..self }
    }

    pub fn from_vec(parts: Vec4) -> Colour {
        Colour::new(parts.x, parts.y, parts.z, parts.w)
    }

    pub fn to_vec(self) -> Vec4 {
        Vec4::new(self.r, self.g, self.b, self.a)
    }
}

impl From<Colour> for [u8; 4] {
    fn from(colour: Colour) -> [u8; 4] {
        colour.to_vec().to_array().map(|part| (part * 255.0) as u8)
    }
}
