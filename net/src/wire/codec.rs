//! Encodes and decodes with bincode, with the checks that it leaves out.

use std::cell::Cell;
use std::marker::PhantomData;

use bincode::config::{Config, standard};
use bincode::error::{DecodeError, EncodeError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::Malformed;
use super::decode_limit::DecodeLimit;
use super::metered::Metered;
use super::sorted::Sorted;
use super::walk::{Leaf, Visitor, walk};

/// The most heap memory that decoding one value may use at once. bincode's own limit would not do:
/// with serde it counts the numbers that it reads, and not the containers that hold them.
const MAX_DECODED_BYTES: usize = 2 << 20;
/// The same limit for one input. It is lower, because a server buffers many inputs for each client.
const MAX_DECODED_INPUT_BYTES: usize = 4 << 10;

pub(crate) type Bytes = smallvec::SmallVec<[u8; 64]>;

/// Why a value cannot cross the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unsendable {
    /// It holds a NaN or an infinity, or its `Serialize` fails.
    NotFinite,
    /// It uses these serde attributes, which need a format that describes itself.
    Attribute(&'static str),
    Undecodable,
    /// It takes more than this many bytes.
    TooLarge(usize),
}

pub(crate) fn encode<T: Serialize>(value: &T) -> Result<Bytes, Unsendable> {
    encode_with(value, standard())
}

pub(crate) fn decode<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    decode_with(bytes, standard(), MAX_DECODED_BYTES).map_err(|_| Malformed)
}

/// Whether a receiver could decode these bytes. It disconnects a peer whose bytes it cannot decode,
/// so a sender tries them first.
pub(crate) fn check<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<(), Unsendable> {
    decode_with::<T>(bytes, standard(), MAX_DECODED_BYTES).map(drop)
}

/// [`encode`] and [`check`], within a limit.
pub(crate) fn encode_checked<T>(value: &T, max_bytes: usize) -> Result<Bytes, Unsendable>
where
    T: Serialize + DeserializeOwned,
{
    let bytes = within(encode(value)?, max_bytes)?;
    check::<T>(&bytes).map(|()| bytes)
}

/// [`encode_checked`] with fixed-width integers, so every field stays at the same offset and similar
/// values give similar bytes.
pub(crate) fn encode_fixed<T>(value: &T, max_bytes: usize) -> Result<Bytes, Unsendable>
where
    T: Serialize + DeserializeOwned,
{
    let config = standard().with_fixed_int_encoding();
    let bytes = within(encode_with(value, config)?, max_bytes)?;
    decode_with::<T>(&bytes, config, MAX_DECODED_INPUT_BYTES).map(|_| bytes)
}

pub(crate) fn decode_fixed<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    let config = standard().with_fixed_int_encoding();
    decode_with(bytes, config, MAX_DECODED_INPUT_BYTES).map_err(|_| Malformed)
}

/// Sixteen bits are enough: a difference that slips past one move is caught on the next.
pub(crate) fn checksum<T: Serialize>(value: &T) -> u16 {
    with_bytes(value, standard(), xxh3_64).unwrap_or(0) as u16
}

fn within(bytes: Bytes, max_bytes: usize) -> Result<Bytes, Unsendable> {
    if bytes.len() <= max_bytes { Ok(bytes) } else { Err(Unsendable::TooLarge(max_bytes)) }
}

fn encode_with<T: Serialize>(value: &T, config: impl Config) -> Result<Bytes, Unsendable> {
    let bytes = with_bytes(value, config, Bytes::from_slice).map_err(|error| match error {
        EncodeError::Serde(bincode::serde::EncodeError::SequenceMustHaveLength) => {
            Unsendable::Attribute("`flatten`, or a sequence of unknown length")
        }
        // Serde's derived code reports this with nothing but a message.
        EncodeError::OtherString(text) if text.ends_with("cannot be serialized") => {
            Unsendable::Attribute("`skip` or `skip_serializing` on a variant")
        }
        _ => Unsendable::NotFinite,
    })?;
    find_fault(value).map_or(Ok(bytes), Err)
}

/// Encodes `value` and passes the bytes to `take`. A stack buffer is tried first, because nearly
/// every value fits and writing to a slice is faster.
#[inline]
fn with_bytes<T: Serialize, R>(
    value: &T,
    config: impl Config,
    take: impl FnOnce(&[u8]) -> R,
) -> Result<R, EncodeError> {
    let mut room = [0; 256];
    match bincode::serde::encode_into_slice(Sorted(value), &mut room, config) {
        Ok(length) => Ok(take(&room[..length])),
        Err(_) => bincode::serde::encode_to_vec(Sorted(value), config).map(|bytes| take(&bytes)),
    }
}

fn decode_with<T>(bytes: &[u8], config: impl Config, max_memory: usize) -> Result<T, Unsendable>
where
    T: Serialize + DeserializeOwned,
{
    let bytes_left = Cell::new(max_memory);
    let seed = Metered { inner: PhantomData::<T>, limit: DecodeLimit::new(&bytes_left) };
    match bincode::serde::seed_decode_from_slice(seed, bytes, config) {
        Ok((value, used)) if used == bytes.len() => find_fault(&value).map_or(Ok(value), Err),
        Err(DecodeError::Serde(_)) => Err(Unsendable::Attribute("`untagged` or `tag`")),
        // Our limits report this way, and so does a type that rejects a value.
        Err(DecodeError::OtherString(_)) => Err(Unsendable::Undecodable),
        // There were bytes left over, or too few, or they were read as the wrong kind of value.
        _ => Err(Unsendable::Attribute(
            "`tag`, `skip_serializing`, `skip_serializing_if` or `skip_deserializing`, or in some \
             other way reads other fields than it writes",
        )),
    }
}

/// What bincode would write without complaint, though no receiver accepts it.
fn find_fault<T: Serialize>(value: &T) -> Option<Unsendable> {
    #[derive(Default)]
    struct Faults {
        is_not_finite: bool,
        skips_a_field: bool,
    }
    impl Visitor for Faults {
        #[inline]
        fn leaf(&mut self, leaf: Leaf<'_>) {
            self.is_not_finite |= match leaf {
                Leaf::F32(number) => !number.is_finite(),
                Leaf::F64(number) => !number.is_finite(),
                _ => false,
            };
        }

        fn skip(&mut self) {
            self.skips_a_field = true;
        }
    }
    let mut faults = Faults::default();
    walk(value, &mut faults);
    let skipped = faults.skips_a_field.then_some(Unsendable::Attribute("`skip_serializing_if`"));
    skipped.or(faults.is_not_finite.then_some(Unsendable::NotFinite))
}
