//! The colours that the world and the HUD share.

use macroquad::color::{Color, hsl_to_rgb};

use crate::item::ItemKind;
use crate::player::PlayerId;

pub const TEXT: Color = Color::from_hex(0xf4f7fb);
pub const MUTED: Color = Color::from_hex(0xaab6c6);
pub const INK: Color = Color::from_hex(0x0c121c);
pub const ACCENT: Color = Color::from_hex(0xffb238);
pub const GOOD: Color = Color::from_hex(0x5fe3a1);
pub const DANGER: Color = Color::from_hex(0xff5252);
pub const COOL: Color = Color::from_hex(0x5cc8ff);

/// Hues a golden angle apart, so that players who join together never look alike.
pub fn of_player(player: PlayerId) -> Color {
    hsl_to_rgb((f64::from(player.0) * 0.381_966 + 0.03).fract() as f32, 0.72, 0.54)
}

pub fn of_item(kind: ItemKind) -> Color {
    match kind {
        ItemKind::HealthPack => GOOD,
        ItemKind::Ammo => ACCENT,
        ItemKind::Launcher => COOL,
    }
}

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share))
}
