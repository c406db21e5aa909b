//! What a message on a connection is. It begins with a number: an RPC's rule, or one that no rule has.

use super::Malformed;
use super::bits::{BitReader, BitWriter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MessageKind {
    Call,
    /// A component that is too large for a snapshot.
    Streamed = 255,
    /// About loading a level.
    Loading = 256,
    /// A client's report of a correction.
    Correction = 257,
}

impl MessageKind {
    /// The kind, and what follows it. A call's number is its rule, so a call is returned whole.
    pub fn split(message: &[u8]) -> Result<(MessageKind, &[u8]), Malformed> {
        let mut from = BitReader::new(message);
        let number = from.number(2)?;
        let found = [Self::Streamed, Self::Loading, Self::Correction]
            .into_iter()
            .find(|&kind| kind as u32 == number);
        Ok(found.map_or((Self::Call, message), |kind| (kind, from.rest())))
    }

    /// A message of this kind, which is not `Call`.
    pub fn join(self, head: &[u8], tail: &[u8]) -> Vec<u8> {
        let mut out = BitWriter::default();
        out.number(self as u32, 2);
        [out.bytes(), head, tail].concat()
    }
}
