//! Decodes the textures of a level or a skin, and keeps them on the GPU.

use std::io::Cursor;

use image::error::{LimitError, LimitErrorKind};
use image::io::Reader;
use image::{ImageError, ImageResult, RgbaImage};

use crate::texture::{Texture, TextureIndex};
use crate::window::gpu::{Gpu, GpuTexture};

/// A larger image is not decoded.
const MAX_SIDE: u32 = 8192;
/// Once this many texels have been decoded, the other textures are left out. A few bytes from a server can
/// stand for a vast image, and the window waits for this.
const MAX_DECODED_TEXELS: u64 = 1 << 29;
/// Textures are scaled down so that together they have about this many texels, which is 256 MiB.
const MAX_KEPT_TEXELS: u32 = 1 << 26;

/// `None` for a texture that cannot be decoded.
pub struct Textures(Vec<Option<GpuTexture>>);

impl Textures {
    pub fn upload(gpu: &mut Gpu, textures: &[Texture]) -> Textures {
        // OpenGL 3.2 hardware all takes 4,096.
        let side = (MAX_KEPT_TEXELS / textures.len().max(4) as u32).isqrt();
        let mut texels_left = MAX_DECODED_TEXELS;
        let upload = |(number, texture): (usize, &Texture)| {
            let warn = |error| tracing::warn!("texture {number} is left out: {error}");
            let image = decode(&texture.file, side, &mut texels_left).map_err(warn).ok()?;
            Some(gpu.upload_texture(texture, image.dimensions().into(), &image))
        };
        Textures(textures.iter().enumerate().map(upload).collect())
    }

    pub fn get(&self, index: Option<TextureIndex>) -> Option<GpuTexture> {
        *self.0.get(usize::from(index?.0))?
    }

    pub fn delete(self, gpu: &mut Gpu) {
        self.0.into_iter().flatten().for_each(|texture| gpu.delete_texture(texture));
    }
}

/// The image, within `side` texels each way. Its size is charged to `texels_left` first, since one that is
/// damaged near its end takes as long as a whole one.
fn decode(file: &[u8], side: u32, texels_left: &mut u64) -> ImageResult<RgbaImage> {
    let open = || Reader::new(Cursor::new(file)).with_guessed_format();
    let (width, height) = open()?.into_dimensions()?;
    let left = texels_left.checked_sub(u64::from(width) * u64::from(height));
    *texels_left = left
        .filter(|_| width.max(height) <= MAX_SIDE)
        .ok_or(ImageError::Limits(LimitError::from_kind(LimitErrorKind::DimensionError)))?;
    let image = open()?.decode()?;
    let is_large = width.max(height) > side;
    let kept =
        if is_large { image.thumbnail_exact(width.min(side), height.min(side)) } else { image };
    Ok(kept.into_rgba8())
}

#[cfg(test)]
mod tests {
    use image::{ImageFormat, Rgb, RgbImage};

    use super::*;

    fn file(width: u32, format: ImageFormat) -> Vec<u8> {
        let mut file = Cursor::new(Vec::new());
        RgbImage::from_pixel(width, 8, Rgb([200, 40, 40])).write_to(&mut file, format).unwrap();
        file.into_inner()
    }

    #[test]
    fn an_image_is_scaled_to_its_share_and_a_vast_or_cut_one_is_refused() {
        for format in [ImageFormat::Png, ImageFormat::Jpeg] {
            let whole = file(64, format);
            let mut left = 1 << 20;
            let image = decode(&whole, 16, &mut left).unwrap();
            assert_eq!((image.dimensions(), left), ((16, 8), (1 << 20) - 64 * 8));
            assert!(image.get_pixel(3, 3)[0].abs_diff(200) < 4);
            assert!(decode(&whole[..40], 16, &mut left).is_err());
            assert!(decode(&file(MAX_SIDE + 1, format), 16, &mut left).is_err());
            assert!(decode(&whole, 16, &mut 500).is_err());
        }
    }
}
