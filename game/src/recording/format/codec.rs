//! Values to bytes, and numbers to their differences, which compress far better.

use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_DECODED_BYTES: usize = 256 << 20;

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).expect("plain data encodes")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    match decode_start(bytes)? {
        (value, []) => Ok(value),
        _ => Err("it has bytes left over".into()),
    }
}

/// For a record that a later format has lengthened: what the first format stored, and the rest. That is
/// the default in an older file.
pub(super) fn decode_lengthened<T: DeserializeOwned, Rest: DeserializeOwned + Default>(
    bytes: &[u8],
) -> Result<(T, Rest), String> {
    let (first, rest) = decode_start(bytes)?;
    Ok((first, if rest.is_empty() { Rest::default() } else { decode(rest)? }))
}

fn decode_start<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), String> {
    let config = bincode::config::standard().with_limit::<MAX_DECODED_BYTES>();
    match bincode::serde::decode_from_slice(bytes, config) {
        Ok((value, used)) => Ok((value, &bytes[used..])),
        Err(error) => Err(format!("it cannot be decoded ({error})")),
    }
}

/// Lets one routine describe both the taking of differences and their undoing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Pack,
    Unpack,
}

impl Way {
    /// Turns `value` into its difference from `last`, or back, and leaves the whole value in `last`.
    pub fn step<T: Wraps>(self, value: &mut T, last: &mut T) {
        (*value, *last) = match self {
            Way::Pack => (value.minus(*last), *value),
            Way::Unpack => (value.plus(*last), value.plus(*last)),
        };
    }
}

pub(super) trait Wraps: Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
}

macro_rules! wraps {
    ($($number:ty),*) => {$(
        impl Wraps for $number {
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}
wraps!(i8, i16, i32, i64, u32);

impl<T: Wraps, const N: usize> Wraps for [T; N] {
    fn plus(self, other: Self) -> Self {
        std::array::from_fn(|at| self[at].plus(other[at]))
    }
    fn minus(self, other: Self) -> Self {
        std::array::from_fn(|at| self[at].minus(other[at]))
    }
}

/// The next value of a column that was split from its rows.
pub(super) fn next<T>(column: &mut impl Iterator<Item = T>) -> Result<T, String> {
    column.next().ok_or_else(|| "one of its columns is too short".into())
}
