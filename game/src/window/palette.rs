//! The colours that the world and the HUD share.

use super::colour::Colour;
use crate::player::PlayerId;

pub const TEXT: Colour = Colour::from_hex(0xf4f7fb);
pub const MUTED: Colour = Colour::from_hex(0xaab6c6);
pub const INK: Colour = Colour::from_hex(0x0c121c);
pub const ACCENT: Colour = Colour::from_hex(0xffb238);
pub const GOOD: Colour = Colour::from_hex(0x5fe3a1);
pub const DANGER: Colour = Colour::from_hex(0xff5252);
pub const COOL: Colour = Colour::from_hex(0x5cc8ff);
pub const HOT: Colour = Colour::from_hex(0xff7a59);
pub const CARBON: Colour = Colour::from_hex(0x2b303a);
pub const STEEL: Colour = Colour::from_hex(0x555e6e);
pub const SHELL: Colour = Colour::from_hex(0xd5d9de);
pub const OLIVE: Colour = Colour::from_hex(0x5d6e4c);
pub const WOOD: Colour = Colour::from_hex(0x8a5a36);

/// Hues a golden angle apart, so that players who join together never look alike.
pub fn of_player(player: PlayerId) -> Colour {
    Colour::from_hsl((f64::from(player.0) * 0.381_966 + 0.03).fract() as f32, 0.72, 0.54)
}

pub fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    Colour::from_vec(from.to_vec().lerp(to.to_vec(), share))
}
