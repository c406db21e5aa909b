//! The base-colour textures of a level or a character. They do not affect play.

use serde::{Deserialize, Serialize};

/// For a level, and again for a character.
pub const MAX_TEXTURES: usize = 256;
/// Of their files together.
pub const MAX_TEXTURE_BYTES: usize = 48 << 20;

/// A place on a texture, from 0 to 1 across and down.
pub type Uv = [f32; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// A PNG or a JPEG. Only the window decodes it, so a server pays nothing for that.
    pub file: Vec<u8>,
    /// Across and down.
    pub wrap: [Wrap; 2],
    /// Whether texels are drawn as squares from close by.
    pub is_pixelated: bool,
    /// Texels that are less opaque than this are holes.
    pub alpha_cutoff: u8,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

/// An index into the textures of a level or a skin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TextureIndex(pub u8);
