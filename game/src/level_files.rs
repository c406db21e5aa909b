//! The level and the rig as files for a client to download: bincode, deflated.

use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::character::{Rig, RigError, RigSource, Skin};
use crate::level::{Level, LevelError, LevelSource};
use crate::texture::Texture;

/// More than the largest level or the largest skin, with its textures.
const MAX_INFLATED_BYTES: usize = 80 << 20;
/// Textures that are larger together are not sent, so that they keep nobody from joining.
const MAX_SENT_TEXTURE_BYTES: usize = 16 << 20;
/// For bincode, which counts each number at its full width.
const MAX_DECODED_BYTES: usize = 4 * MAX_INFLATED_BYTES;

/// Why a file that has its hash still cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UnpackError {
    #[error("it cannot be inflated: {0}")]
    Inflate(#[from] std::io::Error),
    #[error("it inflates to more than the limit of {} MiB", MAX_INFLATED_BYTES >> 20)]
    TooLarge,
    #[error("it cannot be decoded: {0}")]
    Decode(#[from] bincode::error::DecodeError),
    #[error(transparent)]
    Level(#[from] LevelError),
    #[error(transparent)]
    Rig(#[from] RigError),
    #[error("it is not the one that the server plays with")]
    OtherFingerprint,
}

pub fn pack_level(level: &Level) -> Vec<u8> {
    match can_send(&level.source().textures, "level") {
        true => pack(level.source()),
        false => pack(&LevelSource { textures: Vec::new(), ..level.source().clone() }),
    }
}

pub fn pack_rig(rig: &Rig) -> Vec<u8> {
    let too_large = rig.skin().filter(|skin| !can_send(skin.textures(), "character"));
    pack(&(rig.source(), too_large.map(Skin::without_textures).as_ref().or(rig.skin())))
}

fn can_send(textures: &[Texture], owner: &str) -> bool {
    let fits = textures.iter().map(|it| it.file.len()).sum::<usize>() <= MAX_SENT_TEXTURE_BYTES;
    if !fits {
        let limit = MAX_SENT_TEXTURE_BYTES >> 20;
        tracing::warn!("the {owner}'s textures pass {limit} MiB, so it is downloaded without them");
    }
    fits
}

pub fn unpack_level(file: &[u8], fingerprint: u64) -> Result<Level, UnpackError> {
    let level = Level::from_source(unpack(file)?)?;
    (level.fingerprint() == fingerprint).then_some(level).ok_or(UnpackError::OtherFingerprint)
}

pub fn unpack_rig(file: &[u8], fingerprint: u64) -> Result<Rig, UnpackError> {
    let (source, skin): (RigSource, Option<Skin>) = unpack(file)?;
    let rig = Rig::from_source(source)?.with_skin(skin)?;
    (rig.fingerprint() == fingerprint).then_some(rig).ok_or(UnpackError::OtherFingerprint)
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    let plain = bincode::serde::encode_to_vec(value, bincode::config::standard());
    let plain = plain.expect("plain data encodes");
    let mut file = Vec::new();
    let deflated = DeflateEncoder::new(&plain[..], Compression::default()).read_to_end(&mut file);
    deflated.expect("memory can be read and written");
    file
}

fn unpack<T: DeserializeOwned>(file: &[u8]) -> Result<T, UnpackError> {
    let mut plain = Vec::new();
    DeflateDecoder::new(file).take(MAX_INFLATED_BYTES as u64 + 1).read_to_end(&mut plain)?;
    if plain.len() > MAX_INFLATED_BYTES {
        return Err(UnpackError::TooLarge);
    }
    let config = bincode::config::standard().with_limit::<MAX_DECODED_BYTES>();
    Ok(bincode::serde::decode_from_slice(&plain, config)?.0)
}

/// The level that a server in this process is on. Its bots and its host share that, with its
/// navigation graph, in place of downloading a copy each.
#[derive(Clone, Debug, Default)]
pub struct SharedLevel(Arc<Mutex<Option<Arc<Level>>>>);

impl SharedLevel {
    pub(crate) fn set(&self, level: Arc<Level>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(level);
    }

    pub(crate) fn get(&self) -> Option<Arc<Level>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn a_level_comes_back_with_its_colours_and_only_under_its_own_fingerprint() {
        let arena = Level::arena();
        let file = pack_level(&arena);
        assert_eq!(unpack_level(&file, arena.fingerprint()).unwrap().source(), arena.source());
        assert!(matches!(unpack_level(&file, 1), Err(UnpackError::OtherFingerprint)));
    }

    #[test]
    fn large_textures_are_left_out_of_a_download() {
        let file = vec![0; MAX_SENT_TEXTURE_BYTES + 1];
        let wrap = [crate::texture::Wrap::Repeat; 2];
        let textures = vec![Texture { file, wrap, is_pixelated: false, alpha_cutoff: 0 }];
        let flat = Level::flat();
        let textured = Level::from_source(LevelSource { textures, ..flat.source().clone() });
        assert_eq!(pack_level(&textured.unwrap()), pack_level(&flat));
    }

    #[test]
    fn a_small_file_that_inflates_without_end_is_refused() {
        let zeros = std::io::repeat(0).take(MAX_INFLATED_BYTES as u64 + 1);
        let mut file = Vec::new();
        DeflateEncoder::new(zeros, Compression::fast()).read_to_end(&mut file).unwrap();
        assert!(matches!(unpack_level(&file, 1), Err(UnpackError::TooLarge)));
    }

    #[test]
    fn a_level_with_any_byte_changed_is_refused_or_plays_the_same() {
        let (flat, seed) = (Level::flat(), 1);
        println!("seed {seed}");
        let mut random = Pcg32::seed_from_u64(seed);
        let plain = bincode::serde::encode_to_vec(flat.source(), bincode::config::standard());
        let plain = plain.unwrap();
        let refused = (0..200).filter(|_| {
            let (mut plain, mut file) = (plain.clone(), Vec::new());
            let at = random.random_range(0..plain.len());
            plain[at] ^= random.random_range(1..=u8::MAX);
            DeflateEncoder::new(&plain[..], Compression::fast()).read_to_end(&mut file).unwrap();
            unpack_level(&file, flat.fingerprint()).is_err()
        });
        // Only the colours are not in the fingerprint.
        assert!(refused.count() > 180);
    }
}
