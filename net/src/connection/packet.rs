//! The unencrypted framing of every datagram.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The first byte of a datagram.
pub(super) mod kind {
    pub const HELLO: u8 = 1;
    pub const CHALLENGE: u8 = 2;
    pub const CONNECT: u8 = 3;
    pub const ACCEPT: u8 = 4;
    pub const REFUSE: u8 = 5;
    pub const DATA_UP: u8 = 6;
    pub const CLOSE: u8 = 7;
    pub const PROBE: u8 = 8;
    pub const PROBE_ANSWER: u8 = 9;
    pub const FRAGMENT: u8 = 10;
    /// The other seven bits are the low bits of the connection's id.
    pub const DATA_DOWN: u8 = 0x80;
}

/// Identifies a connection even if its address changes. It is not secret and authenticates nothing.
pub(super) type ConnectionId = u16;

/// Splits `N` bytes off the front.
pub(super) fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (front, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*front)
}

/// Restores a truncated number: returns the value nearest to `expected` whose low `bits` bits match
/// those of `low`.
pub(super) fn expand(low: u64, bits: u32, expected: u64) -> Option<u64> {
    let unused = 64 - bits;
    let distance = (low.wrapping_sub(expected) << unused).cast_signed() >> unused;
    expected.checked_add_signed(distance)
}

/// The id in a sealed datagram from a client.
pub(super) fn connection_id(datagram: &[u8]) -> Option<ConnectionId> {
    match *datagram {
        [kind::DATA_UP | kind::CLOSE | kind::PROBE_ANSWER | kind::FRAGMENT, low, high, ..] => {
            Some(u16::from_le_bytes([low, high]))
        }
        _ => None,
    }
}

const CHECKSUM_SEED: u64 = u64::from_le_bytes(*b"hindsigh");

/// Joins `parts` and appends a checksum. Handshake datagrams have no authentication tag, so without
/// this a corrupted one could be reported as a wrong password or version. It does not prevent
/// forgery.
pub(super) fn checksummed(parts: &[&[u8]]) -> Vec<u8> {
    let mut datagram = parts.concat();
    datagram.extend(xxh3_64_with_seed(&datagram, CHECKSUM_SEED).to_le_bytes());
    datagram
}

/// The inverse of [`checksummed`].
pub(super) fn verified(datagram: &[u8]) -> Option<&[u8]> {
    let (content, checksum) = datagram.split_last_chunk()?;
    (xxh3_64_with_seed(content, CHECKSUM_SEED).to_le_bytes() == *checksum).then_some(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_numbers_expand_across_a_wrap_in_both_directions() {
        assert_eq!(expand(2, 16, 0xffff), Some(0x1_0002));
        assert_eq!(expand(0xfffe, 16, 0x1_0003), Some(0xfffe));
        assert_eq!(expand(5, 16, 0), Some(5));
        assert_eq!(expand(0xffff, 16, 3), None);
    }
}
