//! The one place that calls bincode, with the checks that it leaves out.

use std::cell::Cell;
use std::marker::PhantomData;

use bincode::config::{Config, standard};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::Malformed;
use super::decode_limit::DecodeLimit;
use super::metered::Metered;
use super::walk::{Leaf, Visitor, walk};

/// The most heap memory that decoding one value may use at once. bincode's own limit would not do:
/// with serde it counts the numbers that it reads, and not the containers that hold them.
const MAX_DECODED_BYTES: usize = 2 << 20;
/// The same limit for one input. It is lower, because a server buffers many inputs for each client.
const MAX_DECODED_INPUT_BYTES: usize = 4 << 10;

pub(crate) type Bytes = smallvec::SmallVec<[u8; 64]>;

/// The value holds a NaN or an infinity, or something that bincode cannot write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unsendable;

pub(crate) fn encode<T: Serialize>(value: &T) -> Result<Bytes, Unsendable> {
    encode_with(value, standard())
}

pub(crate) fn decode<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    decode_with(bytes, standard(), MAX_DECODED_BYTES)
}

/// Encodes with fixed-width integers, so every field stays at the same offset and similar values
/// give similar bytes.
pub(crate) fn encode_fixed<T: Serialize>(value: &T) -> Result<Bytes, Unsendable> {
    encode_with(value, standard().with_fixed_int_encoding())
}

pub(crate) fn decode_fixed<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    decode_with(bytes, standard().with_fixed_int_encoding(), MAX_DECODED_INPUT_BYTES)
}

/// Sixteen bits are enough: a difference that slips past one move is caught on the next.
pub(crate) fn checksum<T: Serialize>(value: &T) -> u16 {
    with_bytes(value, standard(), xxh3_64).unwrap_or(0) as u16
}

fn encode_with<T: Serialize>(value: &T, config: impl Config) -> Result<Bytes, Unsendable> {
    with_bytes(value, config, Bytes::from_slice).filter(|_| is_finite(value)).ok_or(Unsendable)
}

/// Encodes `value` and passes the bytes to `take`. A stack buffer is tried first, because nearly
/// every value fits and writing to a slice is faster.
#[inline]
fn with_bytes<T: Serialize, R>(
    value: &T,
    config: impl Config,
    take: impl FnOnce(&[u8]) -> R,
) -> Option<R> {
    let mut room = [0; 256];
    match bincode::serde::encode_into_slice(value, &mut room, config) {
        Ok(length) => Some(take(&room[..length])),
        Err(_) => bincode::serde::encode_to_vec(value, config).ok().map(|bytes| take(&bytes)),
    }
}

fn decode_with<T>(bytes: &[u8], config: impl Config, max_memory: usize) -> Result<T, Malformed>
where
    T: Serialize + DeserializeOwned,
{
    let bytes_left = Cell::new(max_memory);
    let seed = Metered { inner: PhantomData::<T>, limit: DecodeLimit::new(&bytes_left) };
    match bincode::serde::seed_decode_from_slice(seed, bytes, config) {
        Ok((value, used)) if used == bytes.len() && is_finite(&value) => Ok(value),
        _ => Err(Malformed),
    }
}

fn is_finite<T: Serialize>(value: &T) -> bool {
    struct AllFinite(bool);
    impl Visitor for AllFinite {
        #[inline]
        fn leaf(&mut self, leaf: Leaf<'_>) {
            self.0 &= match leaf {
                Leaf::F32(number) => number.is_finite(),
                Leaf::F64(number) => number.is_finite(),
                _ => true,
            };
        }
    }
    let mut all = AllFinite(true);
    walk(value, &mut all);
    all.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forged_lengths_trailing_bytes_and_nan_are_refused() {
        assert_eq!(decode::<String>(&[252, 0, 0, 0, 64]), Err(Malformed));
        assert_eq!(decode::<u8>(&[1, 2]), Err(Malformed));
        assert_eq!(decode::<(f32,)>(&f32::NAN.to_le_bytes()), Err(Malformed));
        assert_eq!(encode(&vec![Some(f64::INFINITY)]), Err(Unsendable));
        assert_eq!(decode(&encode(&(7u32, 1.5f32)).unwrap()), Ok((7u32, 1.5f32)));
    }
}
