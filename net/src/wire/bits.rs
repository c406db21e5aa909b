//! Bit-packed writing and reading, least significant bit first.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::Malformed;

/// The most bits that one call reads or writes. With up to 7 bits of a partial byte, they still fit
/// one 64-bit word.
const MAX_BITS: u32 = 56;

#[derive(Default)]
pub(crate) struct BitWriter {
    /// Longer than what is written, so that every write can store a whole word.
    buffer: Vec<u8>,
    whole_bytes: usize,
    waiting: u64,
    waiting_bits: u32,
}

impl BitWriter {
    pub fn clear(&mut self) {
        self.whole_bytes = 0;
        self.waiting = 0;
        self.waiting_bits = 0;
    }

    #[inline]
    pub fn bit_len(&self) -> usize {
        self.whole_bytes * 8 + self.waiting_bits as usize
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.bit_len().div_ceil(8)]
    }

    /// `value` must fit in `bits`, which is at most [`MAX_BITS`].
    #[inline]
    pub fn write(&mut self, value: u64, bits: u32) {
        debug_assert!(bits <= MAX_BITS && value >> bits == 0);
        let word = self.waiting | value << self.waiting_bits;
        let total = self.waiting_bits + bits;
        match self.buffer.get_mut(self.whole_bytes..self.whole_bytes + 8) {
            Some(room) => room.copy_from_slice(&word.to_le_bytes()),
            None => self.grow_with(word),
        }
        self.whole_bytes += (total / 8) as usize;
        self.waiting = word >> (total & !7);
        self.waiting_bits = total & 7;
    }

    #[cold]
    fn grow_with(&mut self, word: u64) {
        self.grow();
        self.buffer[self.whole_bytes..][..8].copy_from_slice(&word.to_le_bytes());
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(self.buffer.len() * 2 + 64, 0);
    }

    #[inline]
    pub fn flag(&mut self, on: bool) -> bool {
        self.write(on.into(), 1);
        on
    }

    /// Any number of bits up to 64.
    #[inline]
    pub fn wide(&mut self, value: u64, bits: u32) {
        self.write(value & u64::from(u32::MAX), bits.min(32));
        self.write(value >> 32, bits.saturating_sub(32));
    }

    /// Zero takes one bit. The rest is an exponential-Golomb code: values up to `2^order` take
    /// `order + 2` bits, and each doubling two more.
    #[inline(always)]
    pub fn number(&mut self, value: u32, order: u32) {
        let (code, bits) = code_of(value, order);
        if bits <= MAX_BITS { self.write(code, bits) } else { self.long_number(value, order) }
    }

    #[inline(never)]
    fn spill(&mut self, word: u64, bits: u32, number: u32, order: u32) {
        self.write(word, bits);
        self.number(number, order);
    }

    #[cold]
    fn long_number(&mut self, value: u32, order: u32) {
        let shifted = u64::from(value - 1) + (1 << order);
        let low_bits = shifted.ilog2();
        self.write(1 << (low_bits - order + 1), low_bits - order + 2);
        self.write(shifted ^ 1 << low_bits, low_bits);
    }

    #[inline]
    pub fn signed(&mut self, value: i32, order: u32) {
        self.number(zigzag(value), order);
    }

    /// Writes several short codes in a row, faster than separate calls would.
    #[inline(always)]
    pub fn pack(&mut self, fill: impl FnOnce(&mut WordWriter)) {
        let mut writer = WordWriter { out: self, word: 0, used: 0 };
        fill(&mut writer);
        writer.flush();
    }

    pub fn blob(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u32, 3);
        for piece in bytes.chunks(MAX_BITS as usize / 8) {
            self.write(word_at(piece, 0), piece.len() as u32 * 8);
        }
    }

    /// Adds some of the bits that `source` has written.
    #[inline]
    pub fn copy(&mut self, source: &BitWriter, Range { start: mut at, end }: Range<usize>) {
        let word = |at: usize| word_at(&source.buffer, at / 8) >> (at % 8);
        if end - at > 2 * MAX_BITS as usize {
            // Align the output to a byte first, so that each word can be copied independently of
            // the one before.
            let to_edge = (8 - self.waiting_bits) & 7;
            self.write(word(at) & ((1 << to_edge) - 1), to_edge);
            at += to_edge as usize;
            let words = (end - at) / 64;
            let shift = at % 8;
            while self.whole_bytes + words * 8 > self.buffer.len() {
                self.grow();
            }
            let from = &source.buffer[at / 8..];
            let pairs = from.as_chunks().0.iter().zip(from[1..].as_chunks().0);
            let room = self.buffer[self.whole_bytes..][..words * 8].as_chunks_mut().0;
            let copied = pairs.len().min(words);
            for (out, (low, high)) in room.iter_mut().zip(pairs) {
                let [low, high] = [*low, *high].map(u64::from_le_bytes);
                *out = (low >> shift | high << (8 - shift)).to_le_bytes();
            }
            self.whole_bytes += copied * 8;
            at += copied * 64;
        }
        while at < end {
            let count = (end - at).min(MAX_BITS as usize);
            self.write(word(at) & ((1 << count) - 1), count as u32);
            at += count;
        }
    }
}

/// Writes as a [`BitWriter`] does, but gathers a word in registers before it touches memory.
pub(crate) struct WordWriter<'a> {
    out: &'a mut BitWriter,
    word: u64,
    used: u32,
}

impl WordWriter<'_> {
    #[inline(always)]
    pub fn write(&mut self, value: u64, bits: u32) {
        if self.used + bits > MAX_BITS {
            self.flush();
        }
        self.word |= value << self.used;
        self.used += bits;
    }

    #[inline(always)]
    pub fn flag(&mut self, on: bool) -> bool {
        self.write(on.into(), 1);
        on
    }

    #[inline(always)]
    pub fn number(&mut self, value: u32, order: u32) {
        match code_of(value, order) {
            (code, bits) if self.used + bits <= MAX_BITS => self.write(code, bits),
            _ => {
                let word = std::mem::take(&mut self.word);
                let used = std::mem::take(&mut self.used);
                self.out.spill(word, used, value, order);
            }
        }
    }

    #[inline(always)]
    pub fn signed(&mut self, value: i32, order: u32) {
        self.number(zigzag(value), order);
    }

    #[inline(always)]
    fn flush(&mut self) {
        self.out.write(std::mem::take(&mut self.word), std::mem::take(&mut self.used));
    }
}

/// How many bits [`BitWriter::number`] takes.
#[inline]
pub(crate) fn number_bits(value: u32, order: u32) -> u32 {
    code_of(value, order).1
}

/// Returns a number's code and its length in bits. The code is valid only if that length fits a
/// word.
#[inline(always)]
fn code_of(value: u32, order: u32) -> (u64, u32) {
    let Some(less_one) = value.checked_sub(1) else { return (1, 1) };
    let shifted = u64::from(less_one) + (1 << order);
    let low_bits = shifted.ilog2();
    let zeros = low_bits - order + 1;
    (((shifted ^ 1 << low_bits) << 1 | 1) << zeros, zeros + 1 + low_bits)
}

#[inline(always)]
fn zigzag(value: i32) -> u32 {
    (value << 1 ^ value >> 31) as u32
}

/// Eight bytes from `at`, with zeros past the end.
#[inline]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[derive(Clone)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        BitReader { bytes, at: 0 }
    }

    #[inline]
    fn peek(&self) -> u64 {
        word_at(self.bytes, self.at / 8) >> (self.at % 8)
    }

    #[inline]
    pub fn read(&mut self, bits: u32) -> Result<u64, Malformed> {
        let value = self.peek() & ((1 << bits) - 1);
        self.at += bits as usize;
        if self.at <= self.bytes.len() * 8 { Ok(value) } else { Err(Malformed) }
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.read(1)? == 1)
    }

    /// For each byte, reads a flag and, if it is set, a new value for that byte.
    #[inline]
    pub fn changed_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Malformed> {
        for six in bytes.chunks_mut(MAX_BITS as usize / 9) {
            let word = self.peek();
            let mut used = 0;
            for byte in six {
                let is_new = word >> used & 1 == 1;
                *byte = select_unpredictable(is_new, (word >> (used + 1)) as u8, *byte);
                used += 1 + 8 * u32::from(is_new);
            }
            self.read(used)?;
        }
        Ok(())
    }

    #[inline]
    pub fn wide(&mut self, bits: u32) -> Result<u64, Malformed> {
        Ok(self.read(bits.min(32))? | self.read(bits.saturating_sub(32))? << 32)
    }

    #[inline(always)]
    pub fn number(&mut self, order: u32) -> Result<u32, Malformed> {
        let word = self.peek();
        let zeros = word.trailing_zeros();
        if zeros + order > 33 {
            return Err(Malformed);
        }
        // Whether a number is zero is hard to guess, so that takes no branch.
        let low_bits = select_unpredictable(zeros == 0, 0, (zeros + order).wrapping_sub(1));
        let low = if zeros + 1 + low_bits <= MAX_BITS {
            self.read(zeros + 1 + low_bits)? >> (zeros + 1)
        } else {
            self.read(zeros + 1)?;
            self.read(low_bits)?
        };
        let value = ((low | 1 << low_bits) + 1).wrapping_sub(1 << order);
        u32::try_from(select_unpredictable(zeros == 0, 0, value)).map_err(|_| Malformed)
    }

    #[inline(always)]
    pub fn signed(&mut self, order: u32) -> Result<i32, Malformed> {
        let folded = self.number(order)?;
        Ok((folded >> 1) as i32 ^ -((folded & 1) as i32))
    }

    pub fn blob<B: FromIterator<u8>>(&mut self) -> Result<B, Malformed> {
        let len = self.number(3)?;
        (0..len).map(|_| Ok(self.read(8)? as u8)).collect()
    }

    /// The whole bytes that are left.
    pub fn rest(self) -> &'a [u8] {
        self.bytes.get(self.at.div_ceil(8)..).unwrap_or_default()
    }

    /// Fails if more than padding is left.
    pub fn finish(self) -> Result<(), Malformed> {
        if self.at.div_ceil(8) == self.bytes.len() { Ok(()) } else { Err(Malformed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_size_and_order_come_back() {
        let values: Vec<i32> = (0..32)
            .flat_map(|bit| [-1, 0, 1].map(|step| (1i32 << bit).wrapping_add(step)))
            .flat_map(|value| [value, value.wrapping_neg()])
            .collect();
        for order in 0..=16 {
            let mut writer = BitWriter::default();
            values.iter().for_each(|&value| writer.signed(value, order));
            writer.pack(|out| values.iter().for_each(|&value| out.signed(value, order)));
            writer.blob(b"longer than one word");
            writer.wide(u64::MAX - 1, 64);
            let mut reader = BitReader::new(writer.bytes());
            for &value in values.iter().chain(&values) {
                assert_eq!(reader.signed(order), Ok(value));
            }
            assert_eq!(reader.blob::<Vec<u8>>().unwrap(), b"longer than one word");
            assert_eq!(reader.wide(64), Ok(u64::MAX - 1));
            assert_eq!(reader.finish(), Ok(()));
        }
    }

    #[test]
    fn any_stretch_of_bits_is_copied_to_any_place() {
        let bit = |at: usize| (at * at / 7 + at / 3).is_multiple_of(2);
        let mut source = BitWriter::default();
        (0..500).for_each(|at| _ = source.flag(!bit(at)));
        source.clear();
        (0..445).for_each(|at| _ = source.flag(bit(at)));
        for (before, start) in (0..9).flat_map(|before| (0..17).map(move |start| (before, start))) {
            for end in start..=source.bit_len() {
                let (mut copied, mut expected) = <(BitWriter, BitWriter)>::default();
                copied.write(0xffff, 16);
                copied.clear();
                (0..before).for_each(|_| _ = copied.flag(true));
                copied.copy(&source, start..end);
                copied.flag(true);
                let bits = (0..before).map(|_| true).chain((start..end).map(bit)).chain([true]);
                bits.for_each(|bit| _ = expected.flag(bit));
                assert_eq!(copied.bytes(), expected.bytes(), "{start}..{end} after {before}");
            }
        }
    }

    #[test]
    fn a_forged_length_or_an_endless_prefix_is_an_error() {
        let mut writer = BitWriter::default();
        writer.number(u32::MAX, 3);
        assert_eq!(BitReader::new(writer.bytes()).blob::<Vec<u8>>(), Err(Malformed));
        assert_eq!(BitReader::new(&[0; 16]).number(0), Err(Malformed));
    }
}
