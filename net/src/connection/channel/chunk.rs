//! How messages are encoded in a datagram, between its header and its body.
//!
//! A chunk starts with 16 bits: its length, whether it is part of the reliable stream, and whether
//! it is the last. A part of the stream then gives the low 24 bits of its offset.

use crate::connection::packet::take;

pub(super) const UNRELIABLE_HEADER: usize = 2;
pub(super) const STREAM_HEADER: usize = 5;
pub(super) const OFFSET_BITS: u32 = 24;

const STREAM: u16 = 1 << 15;
const LAST: u16 = 1 << 14;

pub(super) enum Chunk<'a> {
    Unreliable(&'a [u8]),
    Stream { short_offset: u64, bytes: &'a [u8] },
}

/// Appends chunks to a payload, within a budget.
pub(super) struct ChunkWriter<'a> {
    out: &'a mut Vec<u8>,
    limit: usize,
    last: Option<Written>,
}

#[derive(Clone, Copy)]
struct Written {
    position: usize,
    stream_end: Option<u64>,
}

impl<'a> ChunkWriter<'a> {
    pub fn new(out: &'a mut Vec<u8>, room: usize) -> Self {
        Self { limit: out.len() + room, out, last: None }
    }

    /// Writes an unreliable message. Returns false, and writes nothing, if it does not fit.
    pub fn unreliable(&mut self, message: &[u8]) -> bool {
        let fits = self.out.len() + UNRELIABLE_HEADER + message.len() <= self.limit;
        if fits {
            self.last = Some(Written { position: self.out.len(), stream_end: None });
            self.out.extend((message.len() as u16).to_le_bytes());
            self.out.extend_from_slice(message);
        }
        fits
    }

    /// How many bytes of the stream, from `offset`, would still fit.
    pub fn stream_room(&self, offset: u64) -> usize {
        let header = if self.continued_by(offset).is_some() { 0 } else { STREAM_HEADER };
        self.limit.saturating_sub(self.out.len() + header)
    }

    /// Writes bytes of the reliable stream. If they continue the previous chunk, they are appended
    /// to it and need no header of their own.
    pub fn stream<'b>(&mut self, offset: u64, bytes: impl ExactSizeIterator<Item = &'b u8>) {
        let position = self.continued_by(offset).unwrap_or_else(|| {
            self.out.extend(STREAM.to_le_bytes());
            self.out.extend_from_slice(&offset.to_le_bytes()[..3]);
            self.out.len() - STREAM_HEADER
        });
        self.last = Some(Written { position, stream_end: Some(offset + bytes.len() as u64) });
        self.add_to_header(position, bytes.len() as u16);
        self.out.extend(bytes);
    }

    /// Marks the last chunk as the last, and returns whether any chunk was written.
    pub fn finish(mut self) -> bool {
        self.last.map(|last| self.add_to_header(last.position, LAST)).is_some()
    }

    fn continued_by(&self, offset: u64) -> Option<usize> {
        self.last.filter(|last| last.stream_end == Some(offset)).map(|last| last.position)
    }

    fn add_to_header(&mut self, position: usize, amount: u16) {
        let header = &mut self.out[position..position + 2];
        let sum = u16::from_le_bytes([header[0], header[1]]) + amount;
        header.copy_from_slice(&sum.to_le_bytes());
    }
}

/// Calls `visit` with each chunk, and returns the body that follows them. Returns `None` if a chunk
/// is truncated or `visit` returns `None`.
pub(super) fn read_chunks<'a>(
    mut bytes: &'a [u8],
    mut visit: impl FnMut(Chunk<'a>) -> Option<()>,
) -> Option<&'a [u8]> {
    loop {
        let header = u16::from_le_bytes(take(&mut bytes)?);
        let offset = if header & STREAM == 0 { None } else { Some(take(&mut bytes)?) };
        let content = bytes.split_off(..usize::from(header & !(STREAM | LAST)))?;
        visit(offset.map_or(Chunk::Unreliable(content), |[a, b, c]| Chunk::Stream {
            short_offset: u32::from_le_bytes([a, b, c, 0]).into(),
            bytes: content,
        }))?;
        if header & LAST != 0 {
            return Some(bytes);
        }
    }
}
