//! The colours that the world and the HUD share.

use macroquad::color::{Color, hsl_to_rgb};

use crate::player::PlayerId;

pub const TEXT: Color = Color::from_hex(0xf4f7fb);
pub const MUTED: Color = Color::from_hex(0xaab6c6);
pub const INK: Color = Color::from_hex(0x0c121c);
pub const ACCENT: Color = Color::from_hex(0xffb238);
pub const GOOD: Color = Color::from_hex(0x5fe3a1);
pub const DANGER: Color = Color::from_hex(0xff5252);
pub const COOL: Color = Color::from_hex(0x5cc8ff);
pub const HOT: Color = Color::from_hex(0xff7a59);
pub const CARBON: Color = Color::from_hex(0x2b303a);
pub const STEEL: Color = Color::from_hex(0x555e6e);
pub const SHELL: Color = Color::from_hex(0xd5d9de);
pub const OLIVE: Color = Color::from_hex(0x5d6e4c);
pub const WOOD: Color = Color::from_hex(0x8a5a36);

/// Hues a golden angle apart, so that players who join together never look alike.
pub fn of_player(player: PlayerId) -> Color {
    hsl_to_rgb((f64::from(player.0) * 0.381_966 + 0.03).fract() as f32, 0.72, 0.54)
}

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share))
}
